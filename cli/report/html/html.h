/* Reports as one HTML page that stands alone. */
#pragma once

#include "judge/verdict.h"

/* The verdict, each change against its budget with its samples, the stages, provenance and
   every trial. */
void verdict_write_html(const struct verdict *verdict, struct buffer *out);

/* The same for a record with one side, which has figures but no changes. */
void record_write_html(const struct record *record, struct buffer *out);

enum {
    MOST_BANNER_ITEMS = 5,
    MOST_UNFOLDED_ROWS = 20,
    MOST_PLOTTED_ROWS = 1000, /* the rest are a table, which keeps a page's size in bounds */
};

/* The sections that both pages have. In these `verdict` may be NULL. */

/* Ends the banner with the sides, the time and the host, and links to the sections. The
   page's own first section has the id "figures". */
void html_end_banner(const struct record *record, const struct verdict *verdict,
                     const char *first_section, struct buffer *out);

void html_write_flame_graphs(const struct record *record, struct buffer *out);

/* Those, the stages, provenance, and every raw trial. */
void html_write_record(const struct record *record, const struct verdict *verdict,
                       struct buffer *out);
