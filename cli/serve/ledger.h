/* All that a collector remembers between readings of its folder, and across restarts.

   A segment's counts are in exactly one place: its member's reading, or the totals. The
   ledger is saved whole, and a segment is removed only once a saved ledger calls it
   folded. So a kill at any moment neither loses a count nor repeats one. */
#ifndef TARE_SERVE_LEDGER_H
#define TARE_SERVE_LEDGER_H

#include "serve/totals.h"
#include "util/text.h"

/* A segment that is not folded yet. */
struct member {
    char *segment; /* the name of its file */
    /* The last good one. It keeps no gauges, and is not `alive`, once a later one fails. */
    struct snapshot_process reading;
};
struct members VECTOR_OF(struct member);

/* Zero-initialise to use. */
struct ledger {
    struct totals totals;
    struct members members;   /* oldest first, then those that can't be read now */
    struct name_table folded; /* the segments that are in the totals, and may still exist */
    /* The fractional counters that were last served as sums. Added in another order they
       may round to a little less, which Prometheus would take for a restart from 0. */
    struct snapshot floors;
};

void members_free(struct members *members);
void ledger_free(struct ledger *ledger);

/* The format of docs/prometheus.md. */
void ledger_write(const struct ledger *ledger, struct buffer *out);

/* Fills an empty ledger, which is to be freed either way. `name` is for messages. */
bool ledger_parse(struct ledger *ledger, const char *text, size_t length, const char *name,
                  struct error *error);

#endif
