/* Plots of the raw samples of one metric in one cell. */
#ifndef TARE_REPORT_HTML_SAMPLE_PLOTS_H
#define TARE_REPORT_HTML_SAMPLE_PLOTS_H

#include "record/record.h"

/* Two figures: each side's distribution, and the trials in run order. Nothing if no side has
   two samples. */
void write_sample_plots(const struct record *record, const struct cell *cell,
                        const struct metric *metric, struct buffer *out);

#endif
