/* The figures of a record with one side, which has no verdict. */
#pragma once

#include "record/record.h"
#include "report/model/sheet.h"

/* One metric of one cell, over its completed trials. */
struct measurement {
    const struct cell *cell;
    const struct metric *metric;
    bool is_main; /* time, CPU or memory, or a figure that the program or its tool reported */
    bool summary_only;
    size_t count;
    double median, least, most;
    double rank; /* cells that ran in shuffled rounds are listed from best to worst */
};

/* Points into the record. The main metrics come first, and each metric's cells together.
   It owns `all` alone, so it can be OWNED. */
struct measurements {
    VECTOR(struct measurement) all;
    size_t leading; /* how many are main, or all if none is */
};

struct measurements measurements_of(const struct record *record);

/* A row for each from `first` to before `end`. */
struct sheet measurements_sheet(const struct record *record,
                                const struct measurements *measurements, size_t first, size_t end);

/* "12 trials of ./bench; one side, so there is no verdict"; the caller frees it. */
char *describe_measurements(const struct record *record);

/* Describes the first `most` trials that failed, and gives how many did in all. */
size_t list_failures(const struct record *record, size_t most, struct text_list *sentences);

/* Whether there are several cells, or the one has a name of its own. */
bool record_names_cells(const struct record *record);
