/* Plots of changes against their budgets. Worse is to the right, or upwards, whichever way
   a metric points. */
#pragma once

#include "report/model/findings.h"

/* The scale that a list of changes shares. It is linear around the budgets and logarithmic
   far from them, so that one huge change doesn't flatten the rest. */
struct change_scale {
    double knee;
    double low, high;
    size_t tick_count;
    double ticks[32];
};

struct change_scale change_scale_for(const struct finding *findings, size_t count);

/* The labels above a list of intervals. */
void draw_change_ruler(const struct change_scale *scale, struct buffer *out);

void draw_interval(const struct change_scale *scale, const struct finding *finding,
                   struct buffer *out);

/* All of a long list at once, as upright strokes from the best change to the worst. */
void draw_change_overview(const struct change_scale *scale, const struct finding *findings,
                          size_t count, struct buffer *out);

/* The style sheet's class for a concern. */
const char *concern_tone(enum concern concern);
