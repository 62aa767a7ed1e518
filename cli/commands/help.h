/* The help screens, written from the command tables. */
#ifndef TARE_COMMANDS_HELP_H
#define TARE_COMMANDS_HELP_H

#include "commands/command.h"

/* Whether `word` is -h, --help or --help-all. */
bool help_is_requested(const char *word);

void help_write_overview(struct buffer *out);
void help_write_command(struct buffer *out, const struct command *command, bool all_flags);

#endif
