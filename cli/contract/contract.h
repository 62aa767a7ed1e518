/* A contract: what to run and how to judge it, fixed before the first trial.
   It owns all that it points to. Optional texts are NULL. */
#pragma once

#include "record/record.h"
#include "rules/acceptance.h"
#include "rules/rule.h"
#include "util/digest.h"

struct contract_side {
    char *label;
    char *git;
    char *build;
    char *run; /* for the cells that have no command of their own */
    char *image;
    char *image_digest;
    struct text_pairs env;
};

struct contract_service {
    char *name;
    char *start; /* NULL for one that tare does not start */
    char *ready;
    char *snapshot;
    char *metrics;
    double ready_timeout_seconds; /* 0 if not given */
    struct text_pairs env;
};

struct expectation {
    char *metric;
    double value;
};

/* A metric that a cell finds in its own output. */
struct own_metric {
    char *name;
    char *pointer;
    char *pattern;
    char *unit;
    enum direction better;
};

struct contract_cell {
    char *id; /* written as `name` where it is free text */
    char *run;
    char *setup;
    char *teardown;
    char *prepare;
    char *conclude;
    char *cleanup; /* its older name; a cell has one or the other */
    char *input;
    char *parse;      /* a format's name, or "auto" */
    char *cells_from; /* these two make it stand for a cell per benchmark; see listing.h */
    char *suite;
    const char *listed_name; /* for such a cell: the benchmark, and the index of the written cell */
    size_t listed_from;
    double timeout_seconds; /* 0 for none */
    struct text_pairs env;
    VECTOR(struct own_metric) metrics;
    VECTOR(struct expectation) expect;
    bool has_budgeted;
    struct text_list budgeted; /* which of the contract's budgets apply; all if not given */
    size_t line;               /* where it is written; not part of the text */
    struct budgets budgets;    /* its own, which come before the contract's */
    bool default_budgets;      /* its benchmarks keep tare's own beside those that are written */
    bool is_new;               /* the reference need not be able to run it */
};

/* How another tool's contract is judged differently from tare's own, which has all zeros. */
struct dialect {
    bool runs_past_failure;           /* so the rounds after a failed trial are still owed */
    bool refuses_noise;               /* even where performance is not gated */
    bool has_spare_budgets;           /* so one that no cell uses is no mistake */
    const char *const *shown_metrics; /* of those with no budget; NULL for all */
    bool (*check_record)(const struct record *record, struct error *error); /* may be NULL */
};

struct contract {
    char *name;
    const struct rule *rule;
    struct round_limits {
        uint64_t least, most;
    } rounds;
    double max_time_seconds;     /* 0 for no limit */
    double hook_timeout_seconds; /* 0 if not given */
    uint64_t warmup;
    double alpha;
    bool gate_performance;
    bool heap;
    bool lockstep;
    char *cpus;
    bool allow_missing;
    struct acceptances accept;
    bool allow_same; /* sides that should differ may run the same files */
    struct contract_side sides[SIDE_COUNT];
    VECTOR(struct contract_service) services;
    VECTOR(struct contract_cell) cells;
    struct budgets budgets;

    /* Not part of the text. */
    struct buffer bytes;
    struct digest digest;
    bool amended;             /* budgets were given at judging time */
    bool continued;           /* its limits of time and rounds are no longer those of its bytes */
    struct text_list notices; /* of how it came to be, for the record's warnings */
    struct dialect dialect;
    struct text_list ungated_modes; /* a record of such a mode is judged for correctness alone */
};

enum { DEFAULT_LEAST_ROUNDS = 10, DEFAULT_MOST_ROUNDS = 400 };
enum { COMPARE_SECONDS = 5 * 60 }; /* the time limit of `tare compare`, unless it is given one */

/* The defaults: paired, 10 to 400 rounds, alpha 0.05, performance gated. */
void contract_init(struct contract *contract);
void contract_free(struct contract *contract);

/* Reads and checks YAML or JSON, keeping the bytes and their digest. Messages start
   "NAME:LINE:COLUMN". The caller frees the contract even after a failure. */
bool contract_parse(const char *bytes, size_t length, const char *name, struct contract *contract,
                    struct error *error);

/* Gives a contract that has no name that of its file, less the ending. */
void contract_name_after(struct contract *contract, const char *path);

/* Whether the text may be written as a cell's `id`: a-z, 0-9 and - alone. */
bool contract_id_is_plain(const char *id);

/* For a contract that was built from flags: checks it as a written one is checked, and
   gives it bytes (JSON that contract_parse reads back) and their digest. */
bool contract_seal(struct contract *contract, struct error *error);

/* Appends the contract as JSON. */
void contract_to_json(const struct contract *contract, struct buffer *out);

/* Refuses a contract that can be judged by but not run: one with a cell that has no
   command, or under a rule that has no schedule. */
bool contract_check_runnable(const struct contract *contract, const char *name,
                             struct error *error);

/* Puts the contract's name, digest, bytes and notices into the record. */
void record_bind_contract(struct record *record, const struct contract *contract);

/* For a record that has no contract: its cells and rounds, the rule that its design
   allows, and no budgets. */
void contract_from_record(struct contract *contract, const struct record *record);

/* Takes the acceptance, and gives whether it is new. A short name such as `wall` or `CELL/wall`
   is expanded, unless a cell is called that. */
bool contract_accept(struct contract *contract, struct acceptance acceptance);

/* Whether any budget is written, for the contract or for a cell. */
bool contract_has_budgets(const struct contract *contract);

/* Whether the benchmarks that are parsed from a cell have tare's own budgets. */
static inline bool contract_has_default_budgets(const struct contract *contract,
                                                const struct contract_cell *cell)
{
    return cell->parse &&
           (cell->default_budgets || (!cell->budgets.count && !contract->budgets.count));
}

/* The budget for a metric in a cell, or NULL: the cell's own before the contract's, and
   among those a full name before the longest wildcard. */
const struct budget *contract_find_budget(const struct contract *contract,
                                          const struct contract_cell *cell, const char *metric);

/* Whether one of the contract's budgets applies to a cell. */
bool contract_cell_uses(const struct contract_cell *cell, const struct budget *budget);
