/* Penalised segmentation under the biweight loss: Fearnhead and Rigaill, "Changepoint
   Detection in the Presence of Outliers", arXiv:1609.07363. A point costs its squared
   distance from its segment's level, but never more than a cap, so no lone outlier can pay
   for a segment of its own. Each boundary must then also pass a rank test, which holds
   whatever shape the noise has. */
#include "history/shifts.h"

#include <math.h>

#include "rules/statistics.h"
#include "util/memory.h"

enum { LEAST_SEGMENT = 3, MOST_LEVELS = 1024 };
static const double LOSS_CAP = 9; /* three standard deviations, squared */
static const double MOST_P_VALUE = 0.01;

/* The variance of a standard normal value among the `share` of them that lie nearest 0. */
static double trimmed_variance(double share)
{
    double low = 0;
    double high = 8;
    for (int step = 0; step < 40; step++) {
        double middle = (low + high) / 2;
        *(erf(middle / M_SQRT2) < share ? &low : &high) = middle;
    }
    return 1 - low * sqrt(2 / M_PI) * exp(-low * low / 2) / share;
}

/* From the steps between neighbours, which a shift hardly touches, less the largest fifth. Their
   median would be 0 for a count that takes few values, and every step would look real. */
static double noise_of(const double *values, size_t count)
{
    size_t steps = count - 1;
    OWNED double *sizes = allocate(steps, sizeof *sizes);
    for (size_t i = 0; i < steps; i++)
        sizes[i] = fabs(values[i + 1] - values[i]);
    sort_doubles(sizes, steps);
    size_t kept = steps - (steps / 5 > 3 ? steps / 5 : 3);
    double squares = 0;
    for (size_t i = 0; i < kept; i++)
        squares += sizes[i] * sizes[i];
    return sqrt(squares / (double)kept / 2 / trimmed_variance((double)kept / (double)steps));
}

/* In units of the noise. Timings vary in proportion to their size, so a series that is all
   above 0 is taken in logarithms. */
static double *standardize(const double *values, size_t count)
{
    double least = INFINITY;
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, values[i]);
        largest = fmax(largest, fabs(values[i]));
    }
    double *scaled = allocate(count, sizeof *scaled);
    for (size_t i = 0; largest > 0 && i < count; i++)
        scaled[i] = least > 0 ? log(values[i]) : values[i] / largest;
    double noise = fmax(noise_of(scaled, count), 1e-9);
    for (size_t i = 0; i < count; i++)
        scaled[i] /= noise;
    return scaled;
}

/* The best segmentation so far that ends at one level. */
struct ending {
    double level;
    double cost;
    size_t start; /* of its last segment */
};
struct endings VECTOR_OF(struct ending);

/* Levels are taken from the values: an eighth of the noise apart, or further where there
   would be too many. */
static struct endings choose_levels(const double *values, size_t count)
{
    OWNED double *sorted = allocate(count, sizeof *sorted);
    memcpy(sorted, values, count * sizeof *sorted);
    sort_doubles(sorted, count);
    struct endings levels = {0};
    double spacing = 0.125;
    do {
        levels.count = 0;
        for (size_t i = 0; i < count; i++)
            if (!levels.count || sorted[i] - levels.items[levels.count - 1].level >= spacing)
                vector_push(&levels)->level = sorted[i];
        spacing *= 2;
    } while (levels.count > MOST_LEVELS);
    return levels;
}

/* Gives, for each point, where the last segment starts in the best segmentation that ends
   there. The penalty is twice Schwarz's, and higher where few points leave the noise in doubt. */
static size_t *segment(const double *values, size_t count)
{
    double penalty = fmax(4 * log((double)count), 2 * LOSS_CAP + 1);
    OWNED struct endings levels = choose_levels(values, count);
    size_t *starts = allocate(count, sizeof *starts);
    double best = 0;
    for (size_t i = 0; i < count; i++) {
        double afresh = best + penalty;
        best = INFINITY;
        VECTOR_EACH (ending, &levels) {
            if (ending->cost > afresh) {
                ending->cost = afresh;
                ending->start = i;
            }
            double loss = (values[i] - ending->level) * (values[i] - ending->level);
            ending->cost += loss < LOSS_CAP ? loss : LOSS_CAP;
            if (ending->cost < best) {
                best = ending->cost;
                starts[i] = ending->start;
            }
        }
    }
    return starts;
}

struct boundary {
    struct shift shift;
    double doubt; /* above 1 if it does not count as a shift */
};
struct boundaries VECTOR_OF(struct boundary);

static void weigh(const double *values, size_t count, double least_change,
                  struct boundaries *boundaries, size_t which)
{
    struct boundary *boundary = &boundaries->items[which];
    size_t start = which ? boundary[-1].shift.index : 0;
    size_t end = which + 1 < boundaries->count ? boundary[1].shift.index : count;
    size_t before = boundary->shift.index - start;
    size_t after = end - boundary->shift.index;
    OWNED double *copy = allocate(end - start, sizeof *copy);
    memcpy(copy, values + start, (end - start) * sizeof *copy);
    boundary->shift.before = median(copy, before);
    boundary->shift.after = median(copy + before, after);
    boundary->shift.change = relative_change(boundary->shift.before, boundary->shift.after);
    double size = fabs(boundary->shift.change);
    if (size == 0 || before < LEAST_SEGMENT || after < LEAST_SEGMENT)
        boundary->doubt = INFINITY;
    else
        boundary->doubt =
            fmax(least_change / size,
                 two_sided(mann_whitney(copy, before, copy + before, after)) / MOST_P_VALUE);
}

struct shifts find_shifts(const double *values, size_t count, double least_change)
{
    struct shifts shifts = {0};
    if (count < LEAST_POINTS_FOR_SHIFT)
        return shifts;
    OWNED double *scaled = standardize(values, count);
    OWNED size_t *starts = segment(scaled, count);
    OWNED struct boundaries boundaries = {0};
    for (size_t start = starts[count - 1]; start > 0; start = starts[start - 1])
        (void)vector_push(&boundaries);
    size_t last = boundaries.count;
    for (size_t start = starts[count - 1]; last > 0; start = starts[start - 1])
        boundaries.items[--last].shift.index = start;

    /* Drops the weakest boundary until all that are left count. Small steps in one direction so
       add up to a shift. */
    for (size_t i = 0; i < boundaries.count; i++)
        weigh(values, count, least_change, &boundaries, i);
    while (boundaries.count) {
        size_t weakest = 0;
        for (size_t i = 1; i < boundaries.count; i++)
            if (boundaries.items[i].doubt > boundaries.items[weakest].doubt)
                weakest = i;
        if (boundaries.items[weakest].doubt <= 1 + 1e-9)
            break;
        memmove(&boundaries.items[weakest], &boundaries.items[weakest + 1],
                (--boundaries.count - weakest) * sizeof(struct boundary));
        for (size_t i = weakest ? weakest - 1 : 0; i <= weakest && i < boundaries.count; i++)
            weigh(values, count, least_change, &boundaries, i);
    }
    VECTOR_EACH (boundary, &boundaries)
        *vector_push(&shifts) = boundary->shift;
    return shifts;
}
