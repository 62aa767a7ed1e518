/* Asking git: what a folder has checked out, and a revision in a worktree of its own. */
#pragma once

#include "process/job.h"
#include "record/provenance.h"

/* Each worktree's path, with the repository that it belongs to. */
struct worktrees {
    struct text_pairs made;
};

/* In all of these a NULL `folder` is tare's own. */

/* Runs `git ARGUMENTS` in `folder`. `out` may be NULL, and loses its last newline. */
#define git(folder, out, error, ...)                                                               \
    run_git(folder, (const char *const[]){__VA_ARGS__, NULL}, out, error)
bool run_git(const char *folder, const char *const *arguments, struct buffer *out,
             struct error *error);

/* Sets the subject's revision, branch and `dirty`, if the folder is in a repository. */
void git_describe(const char *folder, struct subject *subject);

/* The commit that a revision names; `A...B` names the merge base, and where the local branch A
   has fallen behind its remote's, the later base that those give. A name that stands for two
   commits is refused. The caller frees it. */
char *git_resolve(const char *folder, const char *revision, struct error *error);

/* Refuses a branch, which gave `commit`, that lacks commits of a remote's copy which `candidate`
   has: they would be judged as a part of the change. NULL stands for the working tree. */
bool git_check_current(const char *folder, const char *revision, const char *commit,
                       const char *candidate, struct error *error);

/* What stands before the `...` of a merge base, or else the whole revision. The caller frees it. */
char *git_branch_in(const char *revision);

/* How many commits the range has; 0 if it is none. */
size_t git_count(const char *folder, const char *range);

/* The commit's short hash and its subject, in quotes. The caller frees it. */
char *git_title(const char *folder, const char *commit);

/* A submodule that is not at the commit which the checkout pins, or NULL. The caller frees it. */
char *git_stray_submodule(const char *folder);

/* The top of the folder's checkout, or NULL. The caller frees it. */
char *git_top(const char *folder);

/* Checks the commit out at `path`, submodules included, unless `reuse` says that it is there.
   Gives the place in it that matches `folder`, which the caller frees. */
char *git_add_worktree(struct worktrees *worktrees, const char *folder, const char *commit,
                       const char *path, bool reuse, struct error *error);

/* Frees the list, and unless `keep` removes the worktrees and git's notes on them. */
void git_release_worktrees(struct worktrees *worktrees, bool keep);
