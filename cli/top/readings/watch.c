/* One process over time. */
#include "top/readings/watch.h"

#include <math.h>

#include "util/text.h"

double series_amount(const struct snapshot_series *series)
{
    if (metric_is_distribution(series->metric))
        return (double)series->distribution.count;
    if (series->metric->type != SERIES_GAUGE_HISTOGRAM)
        return series_number(series);
    double total = 0;
    for (size_t i = 0; i <= series->metric->bound_count; i++)
        total += (double)series->counts[i];
    return total;
}

static void free_tracks(struct watch *watch, struct track **tracks, size_t count)
{
    for (size_t i = 0; tracks && i < count; i++) {
        if (!tracks[i])
            continue;
        if (tracks[i]->heat)
            watch->heat_histories--;
        for (size_t slot = 0; tracks[i]->heat && slot < HISTORY_LENGTH; slot++)
            free(tracks[i]->heat[slot]);
        free((void *)tracks[i]->heat);
        free(tracks[i]->name);
        free(tracks[i]);
    }
    free((void *)tracks);
}

/* Series mostly keep their places, which saves building an index for each reading. */
static const struct snapshot_series *find_earlier(struct snapshot_process *earlier,
                                                  const struct snapshot_series *series,
                                                  size_t position)
{
    const struct snapshot_series *found =
        position < earlier->series_count ? &earlier->series[position] : NULL;
    if (!found || series->metric->derived || !series->serial || found->serial != series->serial)
        found = process_find(earlier, series);
    return found && found->metric->type == series->metric->type ? found : NULL;
}

double watch_rate(const struct watch *watch, uint64_t now, uint64_t earlier)
{
    /* A total that has saturated, or that was reset, hides how much was added. */
    return now == UINT64_MAX || now < earlier ? NAN : (double)(now - earlier) / watch->interval;
}

static double rate_of(const struct watch *watch, const struct snapshot_series *series,
                      const struct snapshot_series *earlier)
{
    /* A series that is new rose from zero, unless the earlier reading may have missed it. */
    if (metric_is_level(series->metric) || (!earlier && watch->earlier.incomplete))
        return NAN;
    if (metric_is_distribution(series->metric))
        return watch_rate(watch, series->distribution.count,
                          earlier ? earlier->distribution.count : 0);
    if (series->metric->number == NUMBER_DOUBLE) {
        double before = earlier ? earlier->value.as_double : 0;
        double rise = series->value.as_double - before;
        /* A sum of workers may round to a little less. */
        return rise < -1e-9 * before ? NAN : fmax(rise, 0) / watch->interval;
    }
    return watch_rate(watch, series->value.as_unsigned, earlier ? earlier->value.as_unsigned : 0);
}

bool watch_use_buckets(struct watch *watch, size_t position, bool since_start)
{
    struct track *track = watch->tracks[position];
    track->used_until = watch->reading + READINGS_IN_USE;
    bool ready = watch->feed.url || watch->feed.saved ||
                 (distribution_has_buckets(&watch->now.series[position].distribution) &&
                  (since_start || !track->earlier ||
                   distribution_has_buckets(&track->earlier->distribution)));
    watch->awaits_buckets |= !ready;
    return ready;
}

struct distribution watch_distribution(struct watch *watch, size_t position, bool since_start)
{
    const struct distribution *whole = &watch->now.series[position].distribution;
    const struct track *track = watch->tracks[position];
    struct distribution copy = {0};
    if (!watch_use_buckets(watch, position, since_start) || (!since_start && isnan(track->rate)))
        return copy;
    if (!distribution_add(&copy, whole))
        out_of_memory();
    copy.stated_quantiles = whole->stated_quantiles;
    if (!since_start && track->earlier)
        distribution_subtract(&copy, &track->earlier->distribution);
    return copy;
}

static void record_heat(struct watch *watch, size_t position)
{
    const struct snapshot_series *series = &watch->now.series[position];
    struct track *track = watch->tracks[position];
    struct heat_column **slot = &track->heat[watch->reading % HISTORY_LENGTH];
    free(*slot);
    *slot = NULL;
    if (series->metric->type == SERIES_GAUGE_HISTOGRAM) {
        *slot = heat_of_levels(series);
    } else if (watch_use_buckets(watch, position, false) && !isnan(track->rate)) {
        SCOPED(distribution) recent = watch_distribution(watch, position, false);
        *slot = heat_of_distribution(&recent, 1 / watch->interval);
    }
}

void watch_keep_heat(struct watch *watch, size_t position)
{
    struct track *track = watch->tracks[position];
    if (track->heat)
        return;
    track->heat = (struct heat_column **)allocate(HISTORY_LENGTH, sizeof(struct heat_column *));
    watch->heat_histories++;
    record_heat(watch, position);
}

static void record_series(struct watch *watch, size_t position)
{
    const struct snapshot_series *series = &watch->now.series[position];
    struct track *track = watch->tracks[position];
    track->rate = rate_of(watch, series, track->earlier);
    track->trend[watch->reading % HISTORY_LENGTH] =
        (float)(metric_is_level(series->metric) ? series_amount(series) : track->rate);
    if (track->heat)
        record_heat(watch, position);
    else if (metric_has_heat(series->metric) && watch->heat_histories < MOST_HEAT_HISTORIES)
        watch_keep_heat(watch, position);
}

/* Hands each track on from the earlier reading's series to the new one's. */
static void follow_series(struct watch *watch)
{
    struct track **old = watch->tracks;
    watch->tracks = (struct track **)allocate(watch->now.series_count + 1, sizeof(struct track *));
    for (size_t i = 0; i < watch->now.series_count; i++) {
        const struct snapshot_series *series = &watch->now.series[i];
        const struct snapshot_series *earlier =
            old ? find_earlier(&watch->earlier, series, i) : NULL;
        struct track *track = NULL;
        if (earlier) {
            track = old[earlier - watch->earlier.series];
            old[earlier - watch->earlier.series] = NULL;
        }
        if (!track) {
            struct buffer name = {0};
            series_append_name(series, &name);
            track = allocate(1, sizeof *track);
            track->key = hash_bytes(buffer_text(&name), name.length, 0);
            track->name = buffer_take(&name);
            track->first_reading = watch->reading;
        }
        watch->tracks[i] = track;
        track->earlier = earlier && earlier->serial == series->serial ? earlier : NULL;
        record_series(watch, i);
    }
    free_tracks(watch, old, watch->earlier.series_count);
}

static void put_first(double history[HISTORY_LENGTH], double value)
{
    memmove(history + 1, history, (HISTORY_LENGTH - 1) * sizeof *history);
    history[0] = value;
}

static void take_reading(struct watch *watch, struct snapshot_process *process)
{
    process_free(&watch->earlier);
    watch->earlier = watch->now;
    watch->now = *process;
    *process = (struct snapshot_process){0};
    watch->state = watch->feed.saved  ? WATCH_SAVED
                   : watch->now.alive ? WATCH_RUNNING
                                      : WATCH_EXITED;

    double time = (double)watch->now.read_at_ns / 1e9;
    watch->times[watch->reading % HISTORY_LENGTH] = time;
    /* When in the interval a process ended is unknown, and so are its rates. */
    watch->interval = watch->state == WATCH_RUNNING ? watch_age(watch, 1) : NAN;
    double cpu_seconds = watch->usage.cpu_seconds;
    watch->usage = watch->feed.usage;
    put_first(watch->cpu_shares, (watch->usage.cpu_seconds - cpu_seconds) / watch->interval);
    put_first(watch->rss_bytes, watch->usage.rss_bytes);
    follow_series(watch);
}

struct watch *watch_open(struct catalog *catalog, size_t position)
{
    struct watch *watch = allocate(1, sizeof *watch);
    bool goes_on = feed_open(&watch->feed, catalog, position, &watch->problem);
    take_reading(watch, &catalog->snapshot.processes[position]);
    if (!goes_on)
        watch->state = WATCH_EXITED;
    return watch;
}

/* Two series that share it cost no more than a needless reading. */
static uint64_t hash_of(const struct snapshot_series *series)
{
    return hash_bytes(series->labels, series->labels_size,
                      hash_bytes(series->metric->name, strlen(series->metric->name), 0));
}

static bool is_in_use(const struct snapshot_series *series, const void *in_use)
{
    uint64_t hash = hash_of(series);
    return name_table_find(in_use, (const char *)&hash, sizeof hash) != NAME_NOT_FOUND;
}

/* False if it is as well to read them all. */
static bool list_in_use(const struct watch *watch, struct name_table *in_use)
{
    size_t count = 0;
    for (size_t i = 0; i < watch->now.series_count; i++) {
        const struct snapshot_series *series = &watch->now.series[i];
        count += metric_is_distribution(series->metric);
        if (watch->tracks[i]->used_until <= watch->reading || is_in_use(series, in_use))
            continue;
        uint64_t hash = hash_of(series);
        if (name_table_add(in_use, (const char *)&hash, sizeof hash) == NAME_NOT_FOUND)
            out_of_memory();
    }
    return count > MOST_READ_WHOLE;
}

void watch_refresh(struct watch *watch)
{
    if (watch->state != WATCH_RUNNING)
        return;
    SCOPED(name_table) in_use = {0};
    struct bucket_choice choice = {is_in_use, &in_use};
    struct snapshot_process process = {0};
    enum feed_result result = feed_read(&watch->feed, list_in_use(watch, &in_use) ? &choice : NULL,
                                        &process, &watch->problem);
    watch->awaits_buckets = false;
    if (result == FEED_FAILED) {
        error_prefix(&watch->problem, "not updated");
    } else if (result == FEED_GONE) {
        watch->state = WATCH_EXITED;
        watch->interval = NAN;
        for (size_t i = 0; i < watch->now.series_count; i++)
            watch->tracks[i]->rate = NAN;
    } else {
        watch->problem.message[0] = '\0';
        watch->reading++;
        take_reading(watch, &process);
    }
}

void watch_close(struct watch *watch, struct snapshot_process *process)
{
    feed_free(&watch->feed);
    free_tracks(watch, watch->tracks, watch->now.series_count);
    *process = watch->now;
    process_free(&watch->earlier);
    free(watch);
}

static bool is_remembered(const struct watch *watch, int back)
{
    return back < HISTORY_LENGTH && (size_t)back <= watch->reading;
}

static size_t slot_of(const struct watch *watch, int back)
{
    return (watch->reading - (size_t)back) % HISTORY_LENGTH;
}

static bool has_labels(const struct snapshot_series *series, const char *const *labels)
{
    size_t i = 0;
    while (labels[i] && i < series->metric->label_count &&
           text_equals(labels[i], series_label(series, i)))
        i++;
    return !labels[i] && i == series->metric->label_count;
}

size_t watch_find(const struct watch *watch, const char *name, const char *const *labels)
{
    for (size_t i = 0; i < watch->now.series_count; i++)
        if (text_equals(watch->now.series[i].metric->name, name) &&
            has_labels(&watch->now.series[i], labels))
            return i;
    return NAME_NOT_FOUND;
}

int watch_trend(const struct watch *watch, size_t position, double values[HISTORY_LENGTH])
{
    if (position == NAME_NOT_FOUND)
        return 0;
    const struct track *track = watch->tracks[position];
    int count = 0;
    for (; count < HISTORY_LENGTH && track->first_reading + (size_t)count <= watch->reading;
         count++)
        values[count] = track->trend[slot_of(watch, count)];
    return count;
}

const struct heat_column *watch_heat(const struct watch *watch, size_t position, int back)
{
    const struct track *track = watch->tracks[position];
    return track->heat && is_remembered(watch, back) ? track->heat[slot_of(watch, back)] : NULL;
}

double watch_age(const struct watch *watch, int back)
{
    if (!is_remembered(watch, back))
        return NAN;
    return watch->times[slot_of(watch, 0)] - watch->times[slot_of(watch, back)];
}
