/* What happened in a service between two scrapes. */
#include <math.h>

#include "formats/prometheus/prometheus.h"

struct taker {
    scraped_value_fn *take;
    void *context;
};

static void give(const struct taker *taker, const struct scraped_series *series,
                 const char *statistic, struct value value)
{
    bool past_buckets = text_starts_with(statistic, ".p") && isinf(value.real);
    if (!past_buckets && !isfinite(value_as_double(&value)))
        return;
    enum metric_source source = series->kind == SCRAPED_GAUGE ? SOURCE_GAUGE : SOURCE_COUNTER;
    if (series->kind == SCRAPED_DISTRIBUTION)
        source =
            metric_meaning_of(series->name).unit == UNIT_SECONDS ? SOURCE_TIMER : SOURCE_HISTOGRAM;
    OWNED char *name = format_text("%s%s", series->name, statistic);
    taker->take(taker->context, name, source, value);
}

static struct value real(double number)
{
    return (struct value){.type = VALUE_REAL, .real = number};
}

static struct value subtract(struct value later, struct value earlier)
{
    if (later.type != VALUE_UNSIGNED || earlier.type != VALUE_UNSIGNED)
        return real(value_as_double(&later) - value_as_double(&earlier));
    if (later.unsigned_integer < earlier.unsigned_integer)
        return real(-1);
    later.unsigned_integer -= earlier.unsigned_integer;
    return later;
}

/* Some exporters list a bucket only once it has a count, so the two lists may differ. */
static double quantile(const struct scraped_series *before, const struct scraped_series *after,
                       double rank)
{
    double lower_bound = 0;
    double below = 0;
    double earlier = 0;
    size_t next = 0;
    VECTOR_EACH (bucket, &after->buckets) {
        for (; next < before->buckets.count &&
               before->buckets.items[next].upper_bound <= bucket->upper_bound;
             next++)
            earlier = before->buckets.items[next].count;
        double reached = bucket->count - earlier;
        if (reached >= rank && bucket == after->buckets.items && bucket->upper_bound <= 0)
            return bucket->upper_bound;
        if (reached >= rank)
            return lower_bound +
                   (bucket->upper_bound - lower_bound) * (rank - below) / (reached - below);
        lower_bound = bucket->upper_bound;
        below = reached;
    }
    return NAN;
}

static void give_distribution(const struct taker *taker, const struct scraped_series *before,
                              const struct scraped_series *after, struct value count)
{
    double samples = value_as_double(&count);
    give(taker, after, ".count", count);
    give(taker, after, ".sum", real(after->sum - before->sum));
    if (!(samples > 0))
        return;
    give(taker, after, ".mean", real((after->sum - before->sum) / samples));
    give(taker, after, ".p50", real(quantile(before, after, 0.5 * samples)));
    give(taker, after, ".p90", real(quantile(before, after, 0.9 * samples)));
    give(taker, after, ".p99", real(quantile(before, after, 0.99 * samples)));
}

bool prometheus_difference(const struct scrape *before, const struct scrape *after,
                           scraped_value_fn *take, void *context, struct error *error)
{
    static const struct scraped_series nothing_yet = {.value.type = VALUE_UNSIGNED};
    struct taker taker = {take, context};
    for (size_t i = 0; i < after->series.count; i++) {
        const struct scraped_series *later = &after->series.items[i];
        const struct name_entry *key = &after->keys.entries.items[i];
        size_t index = name_table_find(&before->keys, key->name, key->length);
        const struct scraped_series *earlier =
            index == NAME_NOT_FOUND ? &nothing_yet : &before->series.items[index];
        struct value change = subtract(later->value, earlier->value);
        if (later->kind == SCRAPED_GAUGE)
            give(&taker, later, "", later->value);
        else if (value_as_double(&change) < 0)
            return fail(error, "%s fell from %.15g to %.15g, so the service has restarted",
                        later->name, value_as_double(&earlier->value),
                        value_as_double(&later->value));
        else if (later->kind == SCRAPED_COUNTER)
            give(&taker, later, "", change);
        else
            give_distribution(&taker, earlier, later, change);
    }
    return true;
}
