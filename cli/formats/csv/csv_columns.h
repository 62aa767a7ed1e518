/* What each column of a CSV file holds, from its name and a look at all its fields. */
#pragma once

#include "formats/core/import.h"
#include "formats/csv/csv_table.h"
#include "util/timestamp.h"

enum role {
    ROLE_CELL,
    ROLE_SIDE,
    ROLE_ROUND,
    ROLE_ORDER,
    ROLE_DESIGN,
    ROLE_TIME,
    ROLE_REVISION,
    ROLE_FAILURE,
    ROLE_SUMMARY,
    ROLE_UNIT,
    ROLE_NAME,   /* of the row's metric */
    ROLE_METRIC, /* this and those after it may occur many times */
    ROLE_NOTE,
    ROLE_OUTCOME,
    ROLE_NONE, /* row numbers, or nothing at all */
};

/* How a column says whether its row is a sample: by a word or code, which may be left out only if
   no row has one for success, by an HTTP code, by an exit code, by being true, or by being false or
   empty. */
enum outcome {
    OUTCOME_NONE,
    OUTCOME_STATUS,
    OUTCOME_STATUS_ALWAYS,
    OUTCOME_HTTP,
    OUTCOME_EXIT,
    OUTCOME_PASSED,
    OUTCOME_FAILED
};

struct csv_column {
    const char *heading;
    enum role role;
    char *name; /* of its metric or note */
    struct measure measure;
    enum unit unit; /* UNIT_COUNT where neither the heading nor a field gives one */
    bool unit_in_fields;
    bool varies;    /* each row says what it measures, or in which unit */
    unsigned marks; /* the decimal marks that its numbers use, or else the file's */
    enum date_order date_order;
    enum outcome outcome;
    bool names_cell;
};

struct csv_columns {
    VECTOR(struct csv_column) list;
    VECTOR(size_t) outcomes;     /* indices into the list */
    bool is_own;                 /* tare wrote the file, so its names stand as they are */
    size_t by_role[ROLE_METRIC]; /* NAME_NOT_FOUND where there is none */
};

/* The caller frees the columns even after a failure. */
bool csv_columns_find(const struct input *input, const struct csv_table *table,
                      struct import *import, struct csv_columns *columns, struct error *error);
void csv_columns_add_metrics(struct csv_columns *columns, struct import *import);
void csv_columns_free(struct csv_columns *columns);

/* A column that varies, as it is in a row with that metric and unit, of which either may be "".
   The caller frees its name. */
struct csv_column csv_column_in_row(const struct csv_column *column, const char *metric,
                                    const char *unit, struct import *import);

/* "" where the file has no such column. */
const char *csv_role_field(const struct csv_table *table, const struct csv_columns *columns,
                           const struct csv_row *row, enum role role);

enum outcome csv_outcome_of(const struct csv_table *table, size_t index, const char *name);

/* The first sample that a column which is no outcome may mean to mark as failed, or NULL. */
const struct csv_row *csv_doubtful_row(const struct csv_table *table,
                                       const struct csv_columns *columns, size_t index);

/* Whether the row is of a run that failed. The caller frees the reason, unless that is NULL. */
bool csv_failure(const struct csv_table *table, const struct csv_columns *columns,
                 const struct csv_row *row, char **reason);

/* A date as date_parse reads it, or as a spreadsheet counts it, in days from 2000 to 2099. A
   column that is only called "time" may hold durations, and so has none of those. */
bool csv_date_parse(const struct csv_column *column, const char *field, struct date *date);

/* The field without the apostrophe that keeps a spreadsheet from running it. */
const char *csv_unguarded(const char *field);

bool csv_write_record(const struct record *record, struct buffer *out, struct error *error);
bool csv_print_record(const struct record *record, struct error *error);
