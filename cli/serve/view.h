/* What a scrape shows of the ledger: one process for each set of `program` and `pid`
   labels. A process that needs no merging is borrowed, not copied. */
#ifndef TARE_SERVE_VIEW_H
#define TARE_SERVE_VIEW_H

#include "serve/ledger.h"

struct view_row {
    bool is_copy;
    size_t living_count;
};

struct view {
    /* Living programs first and oldest first, since the first to use a name keeps it. */
    struct snapshot snapshot;
    VECTOR(struct view_row) rows; /* one for each process */
    size_t conflicts;             /* series that disagreed with their own program's */
};

/* The view lasts until the ledger next changes. With `per_process`, each member keeps its
   PID and the totals stand apart with none. */
void view_make(struct view *view, struct ledger *ledger, bool per_process);
void view_free(struct view *view);

#endif
