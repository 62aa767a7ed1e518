/* What `tare run` prints: a one-sided record, for a person to read. */
#ifndef TARE_REPORT_TEXT_SUMMARY_H
#define TARE_REPORT_TEXT_SUMMARY_H

#include "record/record.h"

/* Per cell: the process tree's figures, then the program's own. Several runs give medians. */
void summary_write(const struct record *record, struct buffer *out);

/* A metric over one cell's completed trials; the figures are NaN if none has it. */
struct spread {
    size_t count;
    double median, least, most;
};
struct spread summary_spread(const struct record *record, const struct cell *cell,
                             const char *metric);

#endif
