/* A search's own folder: a worktree for each commit that it built, and a log of all that it has
   learnt, from which the same command goes on after a kill. */
#pragma once

#include "bisect/commits.h"
#include "git/git.h"
#include "runner/prepare/request.h"

/* The one metric of one cell that a search follows. It owns its texts. */
struct focus {
    char *cell; /* NULL until it is chosen */
    char *metric, *unit;
    enum direction better;
    double least_change;
    bool is_logarithmic; /* the scale of its changes; else they are plain differences */
    double start;        /* its value at the older end */
    enum statistic statistic;
    bool is_steady;
};

/* Set `commits` and leave the rest zero. */
struct workshop {
    struct commits commits;
    struct focus focus;
    char *folder;
    int log; /* locked while it is open; 0 before that */
    struct worktrees worktrees;
};

/* Takes the folder that belongs to `key`, and unless `restart` reads what an earlier run left into
   the commits, the focus and the search. The caller closes it even after a failure. */
bool workshop_open(struct workshop *workshop, const char *key, bool restart, struct search *search,
                   struct error *error);

/* Checks the commit out, and builds it as the request's candidate. */
enum step workshop_build(struct workshop *workshop, size_t commit,
                         const struct run_request *request, struct error *error);

/* Each of these adds to the log. */
bool workshop_keep_focus(struct workshop *workshop, struct error *error);
bool workshop_skip(struct workshop *workshop, size_t commit, const char *reason,
                   struct error *error);
bool workshop_add_pair(struct workshop *workshop, struct comparison *comparison, double change,
                       struct error *error);

/* Unless `keep`, removes the folder and git's notes on its worktrees. */
void workshop_close(struct workshop *workshop, bool keep);
