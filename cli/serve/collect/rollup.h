/* What a scrape shows of the accounts: one process for each set of `program` and `pid`
   labels. A process that needs no merging is borrowed, not copied. */
#pragma once

#include "serve/collect/accounts.h"

struct rollup_row {
    bool is_copy;
    size_t living_count;
};

struct rollup {
    /* Living programs first and oldest first, since the first to use a name keeps it. */
    struct snapshot snapshot;
    VECTOR(struct rollup_row) rows; /* one for each process */
    size_t conflicts;               /* series that disagreed with their own program's */
};

/* Fills a zeroed rollup, which lasts until the accounts next change. With `per_process`, each
   member keeps its PID and the totals stand apart with none. */
void rollup_make(struct rollup *rollup, struct accounts *accounts, bool per_process);
void rollup_free(struct rollup *rollup);
