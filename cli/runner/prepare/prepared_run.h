/* A prepared run: a contract with every cell known, and its sides built. prepare.h makes one.
   Trials only read it, so any number of lanes may share it. */
#pragma once

#include "contract/slot.h"
#include "git/git.h"
#include "runner/lane/hook.h"
#include "runner/prepare/request.h"

#define ALLOW_SAME_HINT "if that is meant, give --allow-same or `allow_same: true`"

struct prepared_side {
    char *folder;              /* where its commands run */
    struct name_table listed;  /* the benchmarks that it has */
    struct text_pairs filters; /* for those of which the user wants only some parts */
    bool has_older_framework;
    char *borrowed; /* a source of the user's checkout that its build read in place of its own */
    bool is_surely_borrowed; /* and not a benchmark that the sides share */
};

struct prepared_run {
    const struct run_request *request;
    const struct contract *contract; /* the request's, or `listed_contract` */
    struct contract *listed_contract;
    struct prepared_side sides[SIDE_COUNT];
    struct worktrees worktrees;
    bool has_new_worktree; /* and not only those of the run that it resumes */
    double built_after;    /* a file that changed later was made by this run; 0 if unknown */
    char *heap_library;    /* with --heap */
    bool use_shell;
    bool weighs_tree; /* for `tree_peak_rss_bytes` */
};

/* The side's folder and variables, and the cell's unless that is NULL. */
struct setting prepared_setting(const struct prepared_run *run, const struct contract_cell *cell,
                                enum side side);

/* The file that both sides get as standard input, or NULL. The caller frees it. */
char *prepared_input_path(const struct prepared_run *run, const struct contract_cell *cell);

/* `keep_worktrees` leaves the builds for a resumed run. */
void prepared_run_free(struct prepared_run *run, bool keep_worktrees);
