/* Finds the records in what a user names, and adds them to the history. */
#pragma once

#include "history/store.h"

struct intake {
    const char *database_path;
    const char *format; /* NULL to find it from the content */
    struct labels labels;
    struct tally tally;
    struct database database; /* opened for the first record, so bad input leaves no file */
};

/* Adds files, run directories and folders of them in one transaction: all, or nothing. A
   record whose trials have notes that name their revision, time, machine or branch becomes a run
   for each. */
bool history_add(struct intake *intake, const char *const *paths, size_t count,
                 struct error *error);
