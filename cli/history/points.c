/* Reduces a record to a point per machine, cell and metric. */
#include "history/points.h"

#include <math.h>

#include "report/model/provenance_sheets.h"
#include "rules/statistics.h"

/* The box label, else the facts that stay as they are from day to day. The kernel is left
   out, or each update of a CI runner would start its series afresh. */
static char *machine_name(const struct host *host)
{
    if (host->box && *host->box)
        return copy_text(host->box);
    double grain = host->memory_bytes >> 31 ? 1 << 30 : 1 << 27;
    struct host stable = {
        .os = host->os,
        .architecture = host->architecture,
        .cpu_model = host->cpu_model,
        .logical_cpus = host->logical_cpus,
        .memory_bytes = (uint64_t)fmin(round((double)host->memory_bytes / grain) * grain, 0x1p63),
    };
    char *name = describe_host(&stable);
    if (!*name)
        replace_text(&name, "unknown");
    return name;
}

enum { MACHINE, CELL, METRIC, BY_VALGRIND, ROUND, SIDE, KEY_COUNT };
struct sample {
    uint32_t keys[KEY_COUNT];
    double value;
};
struct sample_list VECTOR_OF(struct sample);

static int compare_keys(const struct sample *a, const struct sample *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a->keys[i] != b->keys[i])
            return a->keys[i] < b->keys[i] ? -1 : 1;
    return 0;
}

static int by_keys(const void *left, const void *right)
{
    return compare_keys(left, right, KEY_COUNT);
}

static struct sample_list sorted_samples(const struct record *record, const char *machine,
                                         struct name_table *machines)
{
    size_t hosts = machine ? 0 : record->provenance.hosts.count;
    OWNED uint32_t *machine_of = allocate(hosts + 1, sizeof *machine_of);
    for (size_t i = 0; i < hosts; i++) {
        OWNED char *name = machine_name(&record->provenance.hosts.items[i]);
        machine_of[i] = (uint32_t)name_table_intern(machines, name);
    }
    if (!hosts)
        name_table_intern(machines, machine ? machine : "unknown");
    struct sample_list samples = {0};
    VECTOR_EACH (trial, &record->trials) {
        bool emulated = text_equals(text_pairs_get(&trial->notes, COUNTED_BY), "valgrind");
        for (size_t i = 0; !trial->failure && i < trial->values.count; i++) {
            uint32_t metric = trial->values.items[i].metric;
            *vector_push(&samples) = (struct sample){
                {machine_of[trial->host < hosts ? trial->host : 0], trial->cell, metric,
                 emulated && metric_is_instructions(record->metrics.items[metric].name),
                 trial->round, trial->side},
                value_as_double(&trial->values.items[i])};
        }
    }
    vector_sort(&samples, by_keys);
    return samples;
}

static void set_ratio(const struct sample *samples, size_t count, struct new_point *point)
{
    OWNED struct samples logs = {0};
    bool defined = true;
    for (size_t i = 1; i < count; i++) {
        if (compare_keys(&samples[i - 1], &samples[i], SIDE) ||
            samples[i - 1].keys[SIDE] == samples[i].keys[SIDE])
            continue;
        double reference = samples[i - 1].value;
        double step = reference == samples[i].value ? 0 : log(samples[i].value / reference);
        defined &= !isnan(step);
        *vector_push(&logs) = step;
    }
    double middle = defined ? median(logs.items, logs.count) : NAN;
    if (isfinite(middle)) {
        VECTOR_EACH (step, &logs)
            *step = fabs(*step - middle);
        /* For normal noise the deviation is 1.4826 MADs, and a median is 1.2533 times as
           uncertain as a mean. */
        double spread = 1.4826 * 1.2533 * median(logs.items, logs.count);
        point->ratio = exp(middle);
        point->ratio_error = logs.count > 2 ? spread / sqrt((double)logs.count) : NAN;
    }
}

static double side_median(const struct sample *samples, size_t count, enum side side)
{
    OWNED struct samples values = {0};
    for (size_t i = 0; i < count; i++)
        if (samples[i].keys[SIDE] == side)
            *vector_push(&values) = samples[i].value;
    return median(values.items, values.count);
}

struct new_points points_of(const struct record *record, const char *machine)
{
    struct new_points points = {0};
    OWNED struct sample_list samples = sorted_samples(record, machine, &points.machines);
    /* A comparison that ended before the candidate ran says nothing of the candidate. */
    bool is_reference = record->design == DESIGN_BLOCKS && !record_has_side(record, SIDE_CANDIDATE);
    enum side side = is_reference ? SIDE_REFERENCE : SIDE_CANDIDATE;
    for (size_t first = 0, end; first < samples.count; first = end) {
        const struct sample *group = &samples.items[first];
        for (end = first + 1; end < samples.count; end++)
            if (compare_keys(group, &samples.items[end], ROUND))
                break;
        const uint32_t *keys = group->keys;
        const char *name = points.machines.entries.items[keys[MACHINE]].name;
        double value = side_median(group, end - first, side);
        struct new_point point = {name, keys[CELL], keys[METRIC],     value,
                                  NAN,  NAN,        keys[BY_VALGRIND]};
        if (record->design != DESIGN_BLOCKS)
            set_ratio(group, end - first, &point);
        if (!isnan(point.value))
            *vector_push(&points.all) = point;
    }
    return points;
}

void new_points_free(struct new_points *points)
{
    vector_free(&points->all);
    name_table_free(&points->machines);
}
