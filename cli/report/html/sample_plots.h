/* Plots of the raw samples of one metric in one cell. */
#pragma once

#include "record/record.h"

/* Two figures: each side's distribution, and the trials in run order. Nothing if no side has
   two samples. */
void write_sample_plots(const struct record *record, const struct cell *cell,
                        const struct metric *metric, struct buffer *out);
