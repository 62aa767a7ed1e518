/* The sections that a record's page has with or without a verdict. */
#pragma once

#include "judge/verdict.h"

enum {
    MOST_BANNER_ITEMS = 5,
    MOST_UNFOLDED_ROWS = 20,
    MOST_PLOTTED_ROWS = 1000, /* the rest are a table, which keeps a page's size in bounds */
};

/* In these `verdict` may be NULL. */

/* Ends the banner with the sides, the time and the host, and links to the sections. The
   page's own first section has the id "figures". */
void html_end_banner(const struct record *record, const struct verdict *verdict,
                     const char *first_section, struct buffer *out);

/* The stages, provenance, and every raw trial. */
void html_write_record(const struct record *record, const struct verdict *verdict,
                       struct buffer *out);
