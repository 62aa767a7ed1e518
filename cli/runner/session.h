/* The state of one run, which the runner's files share. Commands use runner.h. */
#ifndef TARE_RUNNER_SESSION_H
#define TARE_RUNNER_SESSION_H

#include "git/git.h"
#include "rundir/journal.h"
#include "runner/progress.h"
#include "runner/runner.h"
#include "runner/workspace.h"

/* One side of one cell. */
struct cell_side {
    bool is_set_up;
    /* Why its setup or warm-up failed. Its trials are recorded as failed, and not run. */
    char *early_failure;
    char *program; /* found at its first trial, when no shell is used */
};

struct cell_state {
    struct cell_side sides[SIDE_COUNT];
};

struct session {
    const struct run_plan *plan;
    const struct contract *contract;
    struct record *record;
    struct schedule schedule;
    struct progress progress;
    struct journal journal;
    struct workspace workspace;
    char *heap_library;        /* with --heap */
    char *folders[SIDE_COUNT]; /* where each side's commands run */
    bool is_built[SIDE_COUNT];
    struct worktrees worktrees;
    struct cell_state *cells;
    /* What suite.c found: `plan` and `contract` then point at the first two. */
    struct run_plan listed_plan;
    struct contract *listed_contract;
    struct name_table listed_by[SIDE_COUNT];
    bool has_older_framework[SIDE_COUNT];
    bool use_shell;
    bool is_winding_up; /* after an interrupt */
    cpu_set_t cpus;
    /* A launcher ends all its processes at once, so each lifetime has its own. */
    struct launcher run_launcher;      /* what builds and setups leave lasts for the run */
    struct launcher trial_launcher;    /* what `prepare` leaves lasts for the trial */
    struct launcher workload_launcher; /* nothing outlasts these two's commands */
    struct launcher probe_launcher;
    struct launcher *service_launchers;
    struct profiler *profiler; /* only during the extra run of --profile */
};

/* Makes the plan the session's, before any of its cells has begun. */
void session_take_plan(struct session *session, const struct run_plan *plan);

/* Where and with what variables a command runs. */
struct setting {
    const char *folder;
    struct text_pairs environment;
};

/* The side's folder and variables, and the cell's unless that is NULL. The caller frees
   the environment. */
struct setting session_setting(const struct session *session, const struct contract_cell *cell,
                               enum side side);

/* Runs a command that is not measured; NULL is done at once. A failure's reason starts with
   `name`. */
enum step session_run_hook(struct session *session, struct launcher *launcher, const char *name,
                           const char *command, const struct setting *setting, struct error *error);

/* The same for a cleanup, which is given a few seconds even after an interrupt. */
enum step session_run_cleanup(struct session *session, struct launcher *launcher, const char *name,
                              const char *command, const struct setting *setting,
                              struct error *error);

#endif
