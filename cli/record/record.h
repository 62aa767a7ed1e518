/* A record: every raw trial of one measurement, with its provenance. It owns
   all that it points to. Optional texts are NULL, and optional numbers 0. */
#pragma once

#include <stdint.h>

#include "record/metric.h"
#include "record/profile.h"
#include "record/provenance.h"
#include "util/error.h"
#include "util/text.h"

enum design { DESIGN_RANDOMIZED, DESIGN_ALTERNATING, DESIGN_BLOCKS };
extern const char *const design_names[];

/* Integers stay exact where a double would round them. */
enum value_type { VALUE_REAL, VALUE_UNSIGNED, VALUE_SIGNED };
struct value {
    uint32_t metric;
    enum value_type type;
    union {
        double real;
        uint64_t unsigned_integer;
        int64_t signed_integer;
    };
};

/* For a benchmark known only by its central value. */
struct summary {
    uint64_t count;                  /* samples behind it; 0 if unknown */
    double lower_bound, upper_bound; /* of its main metric; NaN if unknown */
};

struct values VECTOR_OF(struct value);

struct trial {
    uint32_t cell;
    enum side side;
    uint32_t round; /* from 1 */
    uint32_t host;  /* an index into the record's hosts */
    uint64_t order; /* position in the whole run, from 1 */
    char *failure;  /* the reason; NULL if the trial completed */
    struct values values;
    struct values plain; /* in lockstep: this side's, in the round's control pair; in any order */
    struct summary *summary;
    /* Facts that are no numbers, named like metrics: `exit_status` for a failure
       that was kept, `stage.load.notes`. */
    struct text_pairs notes;
    char *extra; /* JSON text */
};

/* The note on a trial whose instructions are not the hardware's count. Counts are comparable only
   where it is the same. */
#define COUNTED_BY "instructions_source"

/* The setting of a run in lockstep, whose wall time is each side's own. */
#define TIMING_SETTING "timing"

/* The setting of a run that stopped by today's rule; docs/verdicts.md has what 1.0's lacks. */
#define RULE_VERSION_SETTING "rule_version"

/* The settings of a run that went on past its contract's limits, and of one that took only some
   cells; and the time that a comparison's trials have taken, for --resume. */
#define CONTINUED_SETTING "continued"
#define PARTIAL_SETTING "partial"
#define SPENT_SETTING "trial_seconds"

/* The name of the one cell of a run that names none. Saved records hold it. */
#define UNNAMED_CELL "default"

struct cell {
    const char *name;
    VECTOR(uint32_t) trials; /* indices, in the record's order */
};

/* The contract that the trials ran under. A record from elsewhere may only name it. */
struct record_contract {
    char *name;
    char *sha256;
    struct buffer bytes;
};

/* The benchmarks that were listed for one of the contract's cells; see contract/listing.h. */
struct listing {
    char *cell;
    struct text_list names;
};

/* A setting whose key starts so is a sentence that a verdict shows. */
#define REMARK_SETTING "remark."

/* Zero-initialise to use. Add cells, metrics, trials and warnings through the calls below. */
struct record {
    enum design design;
    bool incomplete; /* the run was cut short */
    bool has_seed;
    uint64_t seed;
    struct record_contract contract;
    VECTOR(struct listing) listings;
    struct provenance provenance;
    struct text_pairs settings;
    struct text_list warnings; /* what a reader of the results should know */
    char *extra;               /* JSON text */
    struct profiles profiles;

    VECTOR(struct cell) cells;
    VECTOR(struct metric) metrics;
    VECTOR(struct trial) trials;
    struct name_table cell_names;
    struct name_table metric_names;
    struct name_table warned;
};

void record_free(struct record *record);

/* The index of a cell or metric, which is added if it is new. A new metric starts
   with what its name says; whoever knows better sets its fields. */
uint32_t record_cell(struct record *record, const char *name);
uint32_t record_metric(struct record *record, const char *name);

/* NULL if the record has none of that name. */
const struct cell *record_find_cell(const struct record *record, const char *name);
const struct metric *record_find_metric(const struct record *record, const char *name);

/* "wall_seconds" for a budget on "wall_seconds.p90", if the record has that metric and none of the
   whole name; else `name` itself. */
const char *record_metric_behind(const struct record *record, const char *name);

static inline uint32_t metric_index(const struct record *record, const struct metric *metric)
{
    return (uint32_t)(metric - record->metrics.items);
}

/* The address holds until the next trial is added. */
struct trial *record_add_trial(struct record *record, uint32_t cell, uint32_t round, enum side side,
                               uint64_t order);

/* Adds a warning, unless the record has that very text. */
void record_warn(struct record *record, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Notes why a metric has no value. The first reason stays. */
void record_mark_absent(struct record *record, const char *metric, const char *reason);

/* "valgrind" or "hardware counters" for a trial that has instructions; else NULL. */
const char *trial_counted_by(const struct record *record, const struct trial *trial);

/* Refuses a cell whose counts have two sources. `other`, which may be NULL, is a record whose cell
   of that name is to join it. */
bool cell_check_counts(const struct record *record, const struct cell *cell,
                       const struct record *other, struct error *error);

bool record_has_side(const struct record *record, enum side side);

/* Whether two records listed the same names. */
bool listings_equal(const struct record *a, const struct record *b);

/* Refuses a record that is past the limits of util/bounds.h. A reader calls it
   as it adds, so that a refusal comes early; it takes constant time. */
bool record_check_limits(const struct record *record, struct error *error);

/* The limit that takes a pass over the whole record. Judging and reports look for each of a
   cell's metrics in each of its trials, however few have it. */
bool record_check_fields(const struct record *record, struct error *error);

/* Refuses two trials of one `order` in a cell, or with NULL in the whole record. */
bool record_check_orders(const struct record *record, const struct cell *cell, struct error *error);

/* Release 1.0 guessed the direction of a workload's metric by the name's ending alone, and stored
   that. A guess that the name's words contradict is corrected, and one that they doubt is kept. */
void record_correct_guess(const struct record *record, struct metric *metric);
bool record_guess_is_doubtful(const struct record *record, const struct metric *metric);

/* Adds another record's metric with its meaning. Fails if the two disagree on its unit. */
bool record_copy_metric(struct record *into, const struct metric *metric, uint32_t *index,
                        struct error *error);

/* The same for all of a record's metrics, the absent ones too. */
bool record_copy_metrics(struct record *into, const struct record *from, struct error *error);

/* Copies a trial of `from` into `into`, with its cell and the meaning of its metrics. Gives NULL
   if the two disagree on a metric's unit. */
struct trial *record_copy_trial(struct record *into, const struct record *from,
                                const struct trial *trial, struct error *error);

/* Sorts the trials by `order`, keeping the sequence of equal ones. */
void record_sort_trials(struct record *record);

/* Values are kept sorted by metric. Setting one again replaces it, and setting a
   real that is not finite leaves it absent. */
void trial_set(struct trial *trial, struct value value);
void trial_set_real(struct trial *trial, uint32_t metric, double real);
void trial_set_unsigned(struct trial *trial, uint32_t metric, uint64_t integer);
void trial_set_signed(struct trial *trial, uint32_t metric, int64_t integer);

/* NULL, or NaN, where the trial has no value. */
const struct value *trial_find(const struct trial *trial, uint32_t metric);
double trial_get(const struct trial *trial, uint32_t metric);
double trial_get_plain(const struct trial *trial, uint32_t metric); /* `trial` may be NULL */
double trial_get_named(const struct record *record, const struct trial *trial, const char *metric);

double value_as_double(const struct value *value);
/* Appends the value with all its digits. */
void buffer_append_value(struct buffer *buffer, const struct value *value);
