/* All that a collector remembers between readings of its folder, and across restarts.

   A segment's counts are in exactly one place: its member's reading, or the totals. The
   accounts are saved whole, and a segment is removed only once saved accounts call it
   folded. So a kill at any moment neither loses a count nor repeats one. */
#pragma once

#include "serve/collect/totals.h"
#include "util/text.h"

/* A segment that is not folded yet. */
struct member {
    char *segment; /* the name of its file */
    /* The last good one. It keeps no gauges, and is not `alive`, once a later one fails. */
    struct snapshot_process reading;
};
struct members VECTOR_OF(struct member);

/* Zero-initialise to use. */
struct accounts {
    struct totals totals;
    struct members members;   /* oldest first, then those that can't be read now */
    struct name_table folded; /* the segments that are in the totals, and may still exist */
    /* The fractional counters that were last served as sums. Added in another order they
       may round to a little less, which Prometheus would take for a restart from 0. */
    struct snapshot floors;
};

void members_free(struct members *members);
void accounts_free(struct accounts *accounts);

/* The format of docs/prometheus.md. */
void accounts_write(const struct accounts *accounts, struct buffer *out);

/* Fills empty accounts, which are to be freed either way. `name` is for messages. */
bool accounts_parse(struct accounts *accounts, const char *text, size_t length, const char *name,
                    struct error *error);
