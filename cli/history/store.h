/* Puts one record into the history. */
#pragma once

#include <time.h>

#include "history/database.h"
#include "record/record.h"

/* What the user says of a record, which comes before what it says itself. Any may be NULL. */
struct labels {
    const char *revision;
    const char *branch;
    const char *machine;
    const char *time; /* RFC 3339 */
};

struct tally {
    size_t added;
    size_t known; /* were there already */
    size_t without_revision;
};

/* Stores the record, unless the history has it; a new revision or time then relabels its run.
 * `text` is its JSON as the user has it, or NULL to have that written. */
bool history_store(struct database *database, const struct record *record, const char *text,
                   const struct labels *labels, struct tally *tally, struct error *error);
