/* The usual bounds of classic buckets, and how a bound is spelled. */
#include "snapshot/edges.h"

#include <math.h>

#include "base/vector.h"
#include "base/words.h"

#define POWER(exponent) (UINT64_C(1) << (exponent))

/* Powers of two are edges of buckets, so the counts up to them are exact. Scrapes are
   added up over time and over a fleet, so these lists must never change. */
static const uint64_t histogram_edges[] = {
    POWER(0),  POWER(1),  POWER(2),  POWER(3),  POWER(4),  POWER(5),  POWER(6),  POWER(7),
    POWER(8),  POWER(9),  POWER(10), POWER(12), POWER(14), POWER(16), POWER(18), POWER(20),
    POWER(22), POWER(24), POWER(26), POWER(28), POWER(30), POWER(32), POWER(36), POWER(40),
};
/* From 1 microsecond to 69 seconds; every power from a quarter of a millisecond to 4 s. */
static const uint64_t timer_edges[] = {
    POWER(10), POWER(12), POWER(14), POWER(16), POWER(18), POWER(19), POWER(20),
    POWER(21), POWER(22), POWER(23), POWER(24), POWER(25), POWER(26), POWER(27),
    POWER(28), POWER(29), POWER(30), POWER(31), POWER(32), POWER(34), POWER(36),
};

/* For doubles: 0, then a millionth to four billion; every power from 1/256 to 16. */
#define REAL(exponent) (ORDERED_ZERO + ((uint64_t)(1023 + (exponent)) << 52))
static const uint64_t real_edges[] = {
    ORDERED_ZERO, REAL(-20), REAL(-16), REAL(-12), REAL(-10), REAL(-8), REAL(-7),
    REAL(-6),     REAL(-5),  REAL(-4),  REAL(-3),  REAL(-2),  REAL(-1), REAL(0),
    REAL(1),      REAL(2),   REAL(3),   REAL(4),   REAL(6),   REAL(8),  REAL(10),
    REAL(12),     REAL(16),  REAL(20),  REAL(24),  REAL(28),  REAL(32),
};

struct edges edges_of(const struct snapshot_metric *metric)
{
    if (metric->bound_count > 0)
        return (struct edges){metric->bounds, metric->bound_count};
    if (metric_is_real_histogram(metric))
        return (struct edges){real_edges, COUNT_OF(real_edges)};
    if (metric->type == SERIES_TIMER)
        return (struct edges){timer_edges, COUNT_OF(timer_edges)};
    return (struct edges){histogram_edges, COUNT_OF(histogram_edges)};
}

double exported_value(const struct snapshot_metric *metric, uint64_t value)
{
    if (metric_is_real_histogram(metric))
        return double_from_ordered(value);
    return metric->type == SERIES_TIMER ? (double)value / 1e9 : (double)value;
}

void buffer_append_canonical(struct buffer *out, double bound)
{
    size_t start = out->length + (bound < 0);
    buffer_append_double(out, bound);
    if (out->failed || !isfinite(bound) || strchr(out->data + start, 'e'))
        return;
    char *digits = out->data + start;
    size_t whole = strcspn(digits, ".");
    if (!digits[whole])
        buffer_append_text(out, ".0");
    if (out->failed || whole <= 6)
        return;
    /* From a million up, the point moves to behind the first digit. */
    digits = out->data + start;
    memmove(digits + 2, digits + 1, whole - 1);
    digits[1] = '.';
    size_t length = out->length;
    while (out->data[length - 1] == '0')
        length--;
    buffer_truncate(out, length - (out->data[length - 1] == '.'));
    buffer_printf(out, "e+%02zu", whole - 1);
}
