/* Asking git, for the tool and for a program's own ledger. */
#pragma once

#include "base/buffer.h"
#include "provenance/fields.h"

/* Runs `git ARGUMENTS` without the user's hooks, and without the index refresh that a mere question
   would make. Gives what child_run does. The tool names a folder; NULL is for a host program, and
   means the repository that its own git commands would find. */
int git_run(const char *folder, const char *const *arguments, struct buffer *out,
            struct buffer *errors);

/* The revision, branch and `dirty` of what is checked out; all unknown outside a repository.
   The texts lie in `answer`. */
struct subject checkout_describe(const char *folder, struct buffer *answer);
