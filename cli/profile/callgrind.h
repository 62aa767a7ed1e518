/* Callgrind's exact counts as stacks. Its addresses go through tare's own symbolizer, so inlined
   functions and names are as in a sampled profile. */
#pragma once

#include "profile/symbolizer.h"

/* Adds one of callgrind's files to the side's first run, and changes the text. It must have been
   written with addresses for positions, and no compression. */
void callgrind_add(struct symbolizer *symbolizer, char *text, struct profile *profile,
                   enum side side);
