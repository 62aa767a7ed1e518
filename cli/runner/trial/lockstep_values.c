/* A program's own clock runs on during the other side's turns. A framework's mean over many turns
   can be corrected; see framework_times.c. A single short time is stretched much or not at all, so
   timers and their like can't be, and are left out. */
#include "runner/trial/lockstep_values.h"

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

static void correct_trial(struct record *record, struct trial *trial, bool is_of_suite,
                          const struct launch_reply *reply)
{
    size_t kept = 0;
    VECTOR_EACH (value, &trial->values) {
        const struct metric *metric = &record->metrics.items[value->metric];
        bool is_wall = text_equals(metric->name, "wall_seconds");
        bool is_corrected = is_of_suite && (is_wall || text_ends_with(metric->name, "_per_second"));
        if (is_wall && !is_of_suite) {
            value->real = (double)reply->own_ns / 1e9;
        } else if (!is_corrected && is_by_the_clock(metric)) {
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
        correct_trial(record, &record->trials.items[i], cell->suite != NULL, reply);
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
