/* A program's own clock runs on during the other side's turns. A mean over many turns is stretched
   by a known factor, and is corrected. A single short time is either not stretched or much, so
   timers and their like can't be, and are left out. */
#include "runner/trial/lockstep_values.h"

#include <math.h>

#include "runner/prepare/frameworks.h"
#include "util/pattern.h"

#define SELF_TIMED "the program timed it itself, which in lockstep includes the other side's turns"

/* By its unit, or else by a word of its name. */
static bool is_by_the_clock(const struct metric *metric)
{
    struct span name = {metric->name, strcspn(metric->name, "{")};
    enum unit unit = unit_from_name(metric->unit);
    if (text_ends_with(metric->name, ".count") ||
        pattern_find(PATTERN("(?:^|[._])(?:cpu|user|sys)_(?:seconds|ns|us|ms|micros|time)"), name,
                     NULL))
        return false;
    return unit == UNIT_SECONDS || unit == UNIT_PER_SECOND || unit == UNIT_BYTES_PER_SECOND ||
           pattern_find(PATTERN("(?:^|[^a-zA-Z]|(?<=[a-z])(?=[A-Z]))(?i:[mun]s|[mun]?secs?|"
                                "(?:milli|micro|nano)?seconds?|millis|micros|nanos|time|elapsed|"
                                "duration|latency|took|throughput|speed|cores|per_s|"
                                "(?:[qrtf]|[kmg]?b|io)ps)(?![a-z])"),
                        name, NULL);
}

/* The factor that turns a benchmark's time by its own clock into own time. */
static double correction(const struct record *record, const struct trial *trial,
                         const struct launch_reply *reply)
{
    double wall_ns = (double)reply->wall_ns;
    double running = trial_get_named(record, trial, "cpu_seconds") /
                     trial_get_named(record, trial, "wall_seconds");
    /* A framework's CPU time is exact, but leaves out other threads and processes. */
    if (isfinite(running) && !reply->had_helpers)
        return fmin(running + (double)reply->blocked_ns / wall_ns, 1);
    return (double)reply->own_ns / wall_ns;
}

static void correct_trial(struct record *record, struct trial *trial,
                          const struct contract_cell *cell, const struct launch_reply *reply)
{
    const struct framework *framework =
        cell->suite ? framework_find(cell->suite, &(struct error){""}) : NULL;
    double factor = correction(record, trial, reply);
    const char *name = record->cells.items[trial->cell].name;
    bool rates_are_own = framework && framework->rates_by_cpu_time && !strstr(name, "/real_time") &&
                         !strstr(name, "/manual_time");
    size_t kept = 0;
    VECTOR_EACH (value, &trial->values) {
        const struct metric *metric = &record->metrics.items[value->metric];
        double raw = value_as_double(value);
        if (text_equals(metric->name, "wall_seconds")) {
            *value = (struct value){value->metric, VALUE_REAL,
                                    .real = framework ? raw * factor : (double)reply->own_ns / 1e9};
        } else if (framework && text_ends_with(metric->name, "_per_second")) {
            *value = (struct value){value->metric, VALUE_REAL,
                                    .real = raw / (rates_are_own ? 1 : factor)};
        } else if (is_by_the_clock(metric)) {
            record_mark_absent(record, metric->name, SELF_TIMED);
            record_warn(record, "timers and other times that the program took itself are left "
                                "out: in lockstep they include the other side's turns");
            continue;
        }
        trial->values.items[kept++] = *value;
    }
    trial->values.count = kept;
}

void lockstep_values_correct(struct record *record, size_t first, const struct contract_cell *cell,
                             const struct launch_reply *reply)
{
    for (size_t i = first; i < record->trials.count; i++)
        correct_trial(record, &record->trials.items[i], cell, reply);
}

/* Go ends a benchmark's name with the number of CPUs, unless that is one, as in lockstep. */
static const struct trial *find_twin(const struct record *control, const char *name, size_t place)
{
    for (size_t i = 0; i < control->trials.count; i++) {
        const struct trial *trial = &control->trials.items[(place + i) % control->trials.count];
        const char *its = control->cells.items[trial->cell].name;
        if (text_starts_with(its, name) &&
            pattern_find(PATTERN("^(?:-\\d++)?$"), SPAN_OF(its + strlen(name)), NULL))
            return trial;
    }
    return NULL;
}

void lockstep_values_add_control(struct record *record, size_t first, const struct record *control)
{
    for (size_t i = first; i < record->trials.count; i++) {
        struct trial *trial = &record->trials.items[i];
        const struct trial *twin =
            trial->failure ? NULL
                           : find_twin(control, record->cells.items[trial->cell].name, i - first);
        if (!twin)
            continue;
        if (twin->failure) {
            vector_free(&trial->values);
            trial->failure = format_text("in its plain control pair: %s", twin->failure);
        }
        VECTOR_EACH (value, &trial->values) {
            const struct metric *metric =
                record_find_metric(control, record->metrics.items[value->metric].name);
            const struct value *plain =
                metric ? trial_find(twin, metric_index(control, metric)) : NULL;
            if (plain) {
                *vector_push(&trial->plain) = *plain;
                trial->plain.items[trial->plain.count - 1].metric = value->metric;
            }
        }
    }
}

bool lockstep_check_budgets(const struct record *record, const struct contract *contract,
                            size_t cell, struct error *error)
{
    VECTOR_EACH (metric, &record->metrics)
        if (text_equals(metric->absent, SELF_TIMED) &&
            contract_find_budget(contract, &contract->cells.items[cell], metric->name))
            return fail(error,
                        "can't judge %s: " SELF_TIMED "; budget wall or cpu alone, or run plain "
                        "pairs",
                        metric->name);
    return true;
}
