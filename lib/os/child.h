/* Runs another program to its end. */
#pragma once

#include "base/buffer.h"

/* Finds `words[0]` on the PATH, and runs it with no input and without the variables that start
   with one of `dropped`. NULL ends both lists. Appends what it wrote to `out` and `errors`.
   Gives 0 if it succeeded, -1 if it failed, and an errno if it could not be run or waited for. */
int child_run(const char *const *words, const char *const *dropped, struct buffer *out,
              struct buffer *errors);
