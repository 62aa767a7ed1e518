/* Gets each side ready to run, in its own worktree if it has `git`, and says what it is. */
#ifndef TARE_RUNNER_SIDES_H
#define TARE_RUNNER_SIDES_H

#include "runner/session.h"

/* The record's settings that hold executables' digests start with this. */
#define EXECUTABLE_SETTING "sha256."

/* Sets the session's folders and builds each side. Worktrees go under `parent`. With `built`
   an earlier run has left them ready. A build that fails is an error, since there is then
   nothing to judge. */
enum step sides_build(struct session *session, const char *parent, bool built, struct error *error);

/* Fills in the subjects, and in `settings` the digest of each executable that the sides'
   commands and variables name. */
void sides_describe(const struct session *session, struct subject subjects[SIDE_COUNT],
                    struct text_pairs *settings);

#endif
