/* Gets each side ready to run, in its own worktree if it has `git`, and says what it is. */
#pragma once

#include "runner/prepare/prepared_run.h"
#include "runner/schedule/progress.h"

struct builder {
    struct launcher *launcher;
    struct progress *progress;
    const char *parent; /* of the worktrees */
    const char *scratch;
    bool resumes;    /* an earlier run has left the sides built */
    double began_at; /* that run, in Unix seconds */
};

/* Sets the sides' folders and the subjects' revisions, and builds each side. A build that fails is
   an error, since there is then nothing to judge. */
enum step sides_build(struct prepared_run *run, const struct builder *builder,
                      struct record *record, struct error *error);

/* For a side that has a `build`. */
enum step sides_build_side(const struct prepared_run *run, struct launcher *launcher,
                           enum side side, struct error *error);

/* The commit of a side that has `git`, which the caller frees. */
char *sides_resolve(const struct run_request *request, enum side side, struct error *error);

/* Fills in the subjects, and in `settings` the digest of each executable that the sides'
   commands and variables name. */
void sides_describe(const struct prepared_run *run, struct subject subjects[SIDE_COUNT],
                    struct text_pairs *settings);
