/* The command that would most likely decide an inconclusive run. */
#pragma once

#include "commands/options/flag.h"
#include "judge/verdict.h"

/* Sets the verdict's `next_command`, from the command that ran. `kept_by` names the flag that says
   where a run is kept, which --resume reads. */
void next_command_set(struct verdict *verdict, const char *command, const char *kept_by,
                      const struct arguments *arguments);
