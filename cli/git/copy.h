/* A copy of the user's working tree that has nothing of its builds. */
#pragma once

#include "git/git.h"

/* Whether an untracked file, which git does not ignore, is to be copied. */
typedef bool copy_filter(const void *context, const char *path);

/* As git_add_worktree for HEAD, with the edits to tracked files, and the untracked ones that are
   wanted. `path` and a file beside it are written, and nothing else. */
char *git_copy_working_tree(struct worktrees *worktrees, const char *folder, const char *path,
                            copy_filter *is_wanted, const void *context, struct error *error);
