/* What a command asks of the runner. */
#pragma once

#include "runner/prepare/stamp.h"
#include "runner/schedule/shard.h"

/* Whether to profile after the trials. */
enum where_choice { WHERE_AFTER_FAIL, WHERE_ALWAYS, WHERE_NEVER };

/* How to carry a contract out. Zero is the default for all but the contract. */
struct run_request {
    const struct contract *contract; /* parsed or sealed */
    const char *folder;              /* where commands run, for a side without `git` */
    bool has_seed;
    uint64_t seed;
    struct shard shard;
    size_t jobs;            /* the most cells that run side by side */
    double default_seconds; /* see struct schedule */
    bool stop_at_failure;
    bool tree_rss;
    bool count_instructions; /* even with no budget on them */
    bool ignore_failure;     /* a command that exits with an error is measured, and marked */
    /* A budget that names no metric of the first pair is an error, and not a rejection. */
    bool check_metric_names;
    /* If no command has shell syntax, start them all without a shell. */
    bool avoid_shell;
    int echo_output, echo_errors; /* descriptors that show what commands print */
    struct run_labels labels;
    const struct text_pairs *stages; /* names and commands, in place of the one cell's own */
    const char *profile_folder;
    enum where_choice where;
    const char *run_directory;
    bool takes_references_inputs; /* where its checkout has them */
    bool resume;
    const char *saved_as;             /* the file of its record, from which it may be continued */
    const struct record *earlier;     /* the run to continue, where it has no directory */
    const char *built_in[SIDE_COUNT]; /* the folder of a side with `git` that is built already */
    /* Unless NULL, this and not the verdict says after each round whether a cell has had enough. */
    bool (*watch_round)(void *watcher, const struct record *record, uint32_t round, bool *enough,
                        struct error *error);
    void *watcher;
};

/* Refuses what this machine can't run of `contract`, which is the request's own or the one that
   has its listed cells. */
bool request_check(const struct run_request *request, const struct contract *contract,
                   struct error *error);

/* The file for a cell's standard input, or NULL; the caller frees it. */
char *request_input_path(const struct run_request *request, const struct contract_cell *cell);

/* The command of a cell's trials on that side. */
static inline const char *contract_command(const struct contract *contract, size_t cell,
                                           enum side side)
{
    const char *own = contract->cells.items[cell].run;
    return own ? own : contract->sides[side].run;
}
