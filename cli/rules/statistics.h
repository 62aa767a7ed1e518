/* The statistics behind the decision rules. */
#pragma once

#include <stddef.h>

#include "base/vector.h"

struct samples VECTOR_OF(double);

void sort_doubles(double *values, size_t count);

/* Sorts `values`. The midpoint for an even count, and NaN for none. */
double median(double *values, size_t count);

/* The median absolute deviation over the median, unscaled; 0 if the median is 0. */
double relative_spread(const double *values, size_t count);

/* (candidate - reference) / |reference|: infinite from 0, and 0 from 0 to 0. */
double relative_change(double reference, double candidate);

/* The logarithm of E(wins, losses): the mean of (1+s)^wins (1-s)^losses over four stakes s.
   With a fair coin E is a martingale, so it ever reaches T with a chance of at most 1/T. */
double log_evidence(size_t wins, size_t losses);

/* The least wins in `tosses` with E at or above `threshold`; 0 if there is none. */
size_t wins_needed(size_t tosses, double threshold);

/* The least tosses in which E can reach `threshold`. */
size_t tosses_needed(double threshold);

/* The interval for the median of sorted `values` that the evidence thresholds give; an end
   that too few values leave open is NaN. */
void median_interval(const double *values, size_t count, double lower_threshold,
                     double upper_threshold, double interval[2]);

/* One-sided p-values of the Mann-Whitney test. */
struct rank_test {
    double p_above; /* of the second sample lying above the first */
    double p_below;
};

/* Exact, over the permutations of the midranks, up to 25 samples a side; beyond that the
   normal approximation, corrected for ties and continuity. Neither sample may be empty. */
struct rank_test mann_whitney(const double *first, size_t first_count, const double *second,
                              size_t second_count);

/* The smaller tail doubled. */
double two_sided(struct rank_test test);

/* The least one-sided p-value that samples of these sizes can give. */
double least_p_value(size_t first_count, size_t second_count);
