/* A verdict: what judging found. Names and reasons point into the record and the
   contract that were judged, which must outlive it. NaN stands for no figure. */
#pragma once

#include "contract/contract.h"
#include "record/record.h"

enum outcome { OUTCOME_PASS, OUTCOME_FAIL, OUTCOME_INCONCLUSIVE };
extern const char *const outcome_names[];

struct verdict_cell {
    const char *name;
    VECTOR(struct result) results; /* in the record's order of metrics */
};

enum rejection_kind {
    REJECT_CORRECTNESS_FAILURE,
    REJECT_MISSING_TRIAL,
    REJECT_NOT_INTERLEAVED,
    REJECT_MATERIAL_REGRESSION,
    REJECT_EXCESS_VARIANCE,
    REJECT_OVER_LIMIT,
    REJECT_MISSING_METRIC,
};
extern const char *const rejection_names[];

/* Which fields count depends on the kind. */
struct rejection {
    enum rejection_kind kind;
    const char *cell;
    const char *metric;
    uint32_t round;
    enum side side;
    char *reason;
    bool of_whole_run;    /* a budget that any cell could have matched, and none did */
    struct result result; /* for the kinds that come from figures */
};

/* A cell, or one metric of it, that only one side has. */
struct one_sided {
    const char *cell;
    const char *metric; /* NULL for the whole cell */
    enum side side;     /* the side that has it */
    bool is_rejected;
};

enum lead_kind { LEAD_TIMER, LEAD_STAGE, LEAD_FUNCTION, LEAD_ALLOCATION };
extern const char *const lead_kind_names[];

/* Something whose cost moved: a hint where to look, not a tested claim. */
struct lead {
    const char *cell;
    char *name;
    enum lead_kind kind;
    enum profile_measure measure; /* here time is in seconds */
    double amounts[SIDE_COUNT];   /* per trial */
    double change;                /* positive when the candidate's is larger */

    /* The rest is for those that come from a profile. Any text may be NULL. */
    const struct frame *frame;
    bool waiting;
    double clarity; /* the change over what noise could explain */
    bool is_clear;
    const char *was;        /* its twin in the reference, where that has another name */
    const char *within;     /* what it calls, where most of the change lies there */
    const char *callers[3]; /* from the nearest, on the path that changed most */
    /* A call site's change in each measure of the heap. Its `change` is the greater in bytes. */
    double heap_changes[HEAP_MEASURE_COUNT];
};
struct leads VECTOR_OF(struct lead);
void leads_free(struct leads *leads);

struct verdict {
    const struct record *record;
    const struct contract *contract;
    struct contract *listed; /* the above, where the verdict had to expand and so owns it */
    enum outcome outcome;
    bool gate_performance;
    bool in_progress;      /* of a run that goes on: only its budgets are judged */
    bool could_fail;       /* false if some test ended too early to reject anything */
    bool cut_short;        /* the run was stopped before some cell had its least rounds */
    bool wants_control;    /* another plain pair would settle a doubt about a lockstep result */
    size_t rounds_spanned; /* by all cells, gaps included: what judging costs */
    size_t undecided;      /* budgets that are inconclusive */
    size_t tested;         /* budgets that were judged, those included */
    VECTOR(struct verdict_cell) cells;
    VECTOR(struct rejection) rejections;
    VECTOR(struct one_sided) one_sided;
    struct leads leads; /* by kind, each with the largest change first */
    struct text_list warnings;
    VECTOR(const char *) left_out; /* the cells that a partial run did not take */
    char *next_command;            /* set by the command that ran an inconclusive run */
};

/* Adds a missing_metric rejection, which takes `reason`. */
void verdict_reject_missing(struct verdict *verdict, const char *cell, const char *metric,
                            char *reason);

/* Whether the budgets are those of a contract that the record names. */
static inline bool verdict_fixed_in_advance(const struct verdict *verdict)
{
    return verdict->record->contract.sha256 && verdict->contract->bytes.data &&
           !verdict->contract->amended;
}

/* Turns the rejections of budgets that match nothing in the whole run into warnings, for a verdict
   on a `part` of it. */
void verdict_excuse_unmatched(struct verdict *verdict, const char *part);

/* False for a pass in which no budgeted metric is shown to have moved, and which was not profiled.
   Its leads are only noise. */
bool verdict_has_change(const struct verdict *verdict);

/* Sets the outcome from the rejections and the undecided budgets. */
void verdict_decide(struct verdict *verdict);

void verdict_free(struct verdict *verdict);
void verdict_to_json(const struct verdict *verdict, struct buffer *out);

/* The member "leads". */
void leads_write_json(struct json_writer *json, const struct leads *leads);

/* Fills the leads from the results: the program's timers, then its stages, ranked by the time
   that they gained or lost. Nothing in them is tested, so each is a lead and no claim. */
void leads_find(struct verdict *verdict);

/* Appends those of the record's functions and call sites that stand clear of the noise. */
void leads_of_profiles(const struct record *record, struct leads *leads);
