/* Gets each side ready to run, in its own worktree if it has `git`, and says what it is. */
#pragma once

#include "runner/prepare/prepared_run.h"
#include "runner/schedule/progress.h"

struct builder {
    struct launcher *launcher;
    struct progress *progress;
    const char *parent; /* of the worktrees */
    bool resumes;       /* an earlier run has left the sides built */
};

/* Sets the sides' folders and the subjects' revisions, and builds each side. A build that fails is
   an error, since there is then nothing to judge. */
enum step sides_build(struct prepared_run *run, const struct builder *builder,
                      struct subject subjects[SIDE_COUNT], struct error *error);

/* Fills in the subjects, and in `settings` the digest of each executable that the sides'
   commands and variables name. */
void sides_describe(const struct prepared_run *run, struct subject subjects[SIDE_COUNT],
                    struct text_pairs *settings);
