/* What the readers of other tools' files share: a benchmark is a cell, and a sample is a
   trial of design `blocks`. */
#pragma once

#include "formats/core/foreign_unit.h"
#include "formats/core/format.h"

/* Ends each qualifier in a list of them. */
#define QUALIFIER_END "\x1f"

struct imported_cell {
    size_t name_length; /* until the end, its qualifiers follow the name */
    uint32_t rounds[SIDE_COUNT];
};

/* Where a file's column or unit goes. */
struct measure {
    uint32_t metric;
    struct scale scale;
};

struct import {
    struct record *record;
    VECTOR(struct imported_cell) cells;
    struct buffer key;
    struct name_table labels;
    VECTOR(struct measure) measures; /* one per label */
    struct name_table in_run;        /* the cells' keys in the run in hand */
    VECTOR(size_t) repeats;          /* one for each of those */
};

struct import import_begin(struct record *record, const char *tool);

/* Gives the cells their names and frees the import. Gives `ok`, or false if there was no
   result; `place` then starts the message, unless it is NULL. */
bool import_end(struct import *import, bool ok, const char *place, struct error *error);

/* Finds or adds a cell. Qualifiers, such as "pkg=a", tell apart benchmarks of one name; a
   name shows only those in which it differs from its namesakes. They may be NULL. */
bool import_cell(struct import *import, const char *name, size_t length, const char *qualifiers,
                 uint32_t *cell, struct error *error);

/* The same for a format that lists each benchmark once: a repeat becomes a new cell. */
bool import_new_cell(struct import *import, const char *name, const char *qualifiers,
                     uint32_t *cell, struct error *error);

/* The same for output that may hold several runs, each of which lists a benchmark once. A repeat
   within a run is another benchmark, and one in the next run another sample. */
bool import_cell_of_run(struct import *import, struct span name, const char *qualifiers,
                        uint32_t *cell, struct error *error);
void import_next_run(struct import *import);

/* The cell's next trial, or NULL past the limits. */
struct trial *import_trial(struct import *import, uint32_t cell, enum side side,
                           struct error *error);
void import_summary(struct trial *trial, uint64_t count, double lower_bound, double upper_bound);

/* The metric of that name. `unit` is a base unit's name, a foreign one, or NULL to follow
   the name. */
uint32_t import_metric(struct import *import, const char *name, const char *unit);

/* For values that have only a unit, such as "ns/op". */
struct measure import_measure(struct import *import, const char *label, size_t length);

/* Sets a number that decimal_length accepts. One that is not finite stays absent. */
void import_set(struct import *import, struct trial *trial, struct measure measure,
                const char *number, size_t length);
void import_set_value(struct import *import, struct trial *trial, struct value value);

/* The same for a JSON number or text. Null stays absent, and anything else fails. */
bool import_set_json(struct import *import, struct trial *trial, struct measure measure,
                     struct json_object *number, struct error *error);

/* A JSON number in the base unit; else NaN. */
double import_scaled(struct json_object *number, struct scale scale);

/* A member's text; NULL if it is missing, empty, or no text. */
const char *import_text(struct json_object *object, const char *key);
/* A member that is a number from 1 up, without its fraction; else 0. */
uint64_t import_count(struct json_object *object, const char *key);

struct host *import_host(struct import *import);
void import_start_time(struct import *import, const char *date);

/* As record_warn, but past a screenful one last warning says that there are more. */
void import_warn(struct import *import, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
