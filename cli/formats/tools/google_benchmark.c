/* Reads the JSON of Google Benchmark. Its aggregate rows are never samples: they serve only
   as the summary of a benchmark that has no others. */
#include <math.h>

#include "formats/core/import.h"

/* A row's members that are no counters. */
static const char *const plain_keys[] = {"name",
                                         "family_index",
                                         "per_family_instance_index",
                                         "run_name",
                                         "run_type",
                                         "repetitions",
                                         "repetition_index",
                                         "threads",
                                         "iterations",
                                         "real_time",
                                         "cpu_time",
                                         "time_unit",
                                         "label",
                                         "aggregate_name",
                                         "aggregate_unit",
                                         "error_occurred",
                                         "error_message",
                                         "skipped",
                                         "skip_message",
                                         "complexity_n",
                                         NULL};

/* Which aggregate stands for a benchmark: the higher, the better. */
enum rank { RANK_NONE, RANK_UNNAMED, RANK_MEAN, RANK_MEDIAN, RANK_SAMPLE };

struct row {
    struct json_object *object;
    const char *name;
    size_t name_length; /* without an aggregate's ending */
    enum rank rank;
};

static bool detect(const struct input *input)
{
    return json_member(input->document, "context") && json_member(input->document, "benchmarks");
}

/* Before version 1.5 only a name's ending told an aggregate. */
static bool classify(struct json_object *object, struct row *row, struct error *error)
{
    *row = (struct row){object, import_text(object, "name"), .rank = RANK_SAMPLE};
    if (!row->name)
        return fail(error, "it has no \"name\"");
    row->name_length = strlen(row->name);
    const char *type = import_text(object, "run_type");
    const char *ending = strrchr(row->name, '_');
    ending = ending && IS_ONE_OF(ending + 1, "median", "mean", "stddev", "cv", "BigO", "RMS")
                 ? ending + 1
                 : NULL;
    if (type && strcasecmp(type, "aggregate") != 0 && strcasecmp(type, "iteration") != 0)
        return fail(error, "\"run_type\" is \"%.20s\"; expected iteration or aggregate", type);
    if (type ? strcasecmp(type, "iteration") == 0 : !ending)
        return true;
    const char *statistic = import_text(object, "aggregate_name");
    statistic = statistic ? statistic : ending;
    row->rank = !statistic                         ? RANK_UNNAMED
                : text_equals(statistic, "median") ? RANK_MEDIAN
                : text_equals(statistic, "mean")   ? RANK_MEAN
                                                   : RANK_NONE;
    if (import_text(object, "run_name"))
        row->name = import_text(object, "run_name");
    row->name_length = ending && !import_text(object, "run_name") ? (size_t)(ending - 1 - row->name)
                                                                  : strlen(row->name);
    return true;
}

static uint32_t counter_metric(struct import *import, const char *key)
{
    if (text_equals(key, "allocs_per_iter"))
        return import_metric(import, "allocs", NULL);
    if (text_equals(key, "max_bytes_used"))
        return import_metric(import, "peak_heap_bytes", NULL);
    OWNED char *name = format_text("%s%s", metric_name_is_reserved(key) ? "user." : "", key);
    return import_metric(import, name, NULL);
}

static bool read_values(struct import *import, struct json_object *object, struct trial *trial,
                        struct error *error)
{
    const char *label = "ns";
    if (!json_get_text(object, "time_unit", OPTIONAL, &label, error))
        return false;
    struct foreign_unit unit = foreign_unit_parse(label);
    if (unit.unit != UNIT_SECONDS)
        return fail(error, "\"time_unit\" is \"%.20s\"; expected ns, us, ms or s", label);
    if (!json_object_object_get_ex(object, "real_time", NULL))
        return fail(error, "it has no \"real_time\"");
    struct measure wall = {import_metric(import, "wall_seconds", NULL), unit.scale};
    struct measure cpu = {import_metric(import, "cpu_seconds", NULL), unit.scale};
    if (!import_set_json(import, trial, wall, json_member(object, "real_time"), error) ||
        !import_set_json(import, trial, cpu, json_member(object, "cpu_time"), error))
        return false;
    if (import_text(object, "label"))
        text_pairs_set(&trial->notes, "label", import_text(object, "label"));
    json_object_object_foreach (object, key, number) {
        if (text_find(plain_keys, key) != NAME_NOT_FOUND)
            continue;
        struct measure counter = {counter_metric(import, key), UNSCALED};
        if (!import_set_json(import, trial, counter, number, error))
            return fail_within(error, "%s", key);
    }
    return true;
}

static char *describe_failure(struct json_object *object)
{
    bool skipped = json_object_get_boolean(json_member(object, "skipped"));
    if (!skipped && !json_object_get_boolean(json_member(object, "error_occurred")))
        return NULL;
    const char *message = import_text(object, skipped ? "skip_message" : "error_message");
    return format_text("%s%s", skipped ? "skipped: " : "", message ? message : "no reason given");
}

static bool add_row(struct import *import, const struct row *row, uint32_t cell,
                    struct error *error)
{
    struct trial *trial = import_trial(import, cell, SIDE_CANDIDATE, error);
    if (!trial)
        return false;
    if ((trial->failure = describe_failure(row->object)))
        return true;
    if (row->rank != RANK_SAMPLE)
        import_summary(trial, import_count(row->object, "repetitions"), NAN, NAN);
    return read_values(import, row->object, trial, error);
}

struct best_rows VECTOR_OF(struct row);

static bool read_row(struct import *import, struct json_object *object, struct best_rows *best,
                     struct error *error)
{
    struct row row;
    uint32_t cell;
    if (!classify(object, &row, error))
        return false;
    if (row.rank == RANK_NONE)
        return true;
    if (!import_cell(import, row.name, row.name_length, NULL, &cell, error))
        return false;
    struct row *held = cell >= best->count ? vector_push(best) : &best->items[cell];
    if (row.rank == held->rank && row.rank != RANK_SAMPLE)
        import_warn(import, "%.200s has several aggregates of one kind; only the first counts",
                    row.name);
    if (row.rank > held->rank)
        *held = row;
    return row.rank != RANK_SAMPLE || add_row(import, &row, cell, error);
}

static bool read_document(const struct input *input, struct record *record, struct error *error)
{
    struct import import = import_begin(record, "Google Benchmark");
    struct json_object *rows = NULL;
    OWNED struct best_rows best = {0};
    struct json_object *context = json_member(input->document, "context");
    import_start_time(&import, import_text(context, "date"));
    replace_text(&import_host(&import)->box, import_text(context, "host_name"));
    import_host(&import)->logical_cpus = import_count(context, "num_cpus");
    replace_text(&record->provenance.subjects[SIDE_CANDIDATE].executable,
                 import_text(context, "executable"));
    bool ok = json_get(input->document, "benchmarks", json_type_array, REQUIRED, &rows, error);
    for (size_t i = 0; ok && i < json_item_count(rows); i++)
        ok = read_row(&import, json_item(rows, i), &best, error) ||
             fail_within(error, "benchmarks[%zu]", i);
    for (uint32_t cell = 0; ok && cell < best.count; cell++)
        ok = best.items[cell].rank == RANK_SAMPLE ||
             add_row(&import, &best.items[cell], cell, error) ||
             fail_within(error, "%s", best.items[cell].name);
    return import_end(&import, ok, NULL, error);
}

const struct format google_benchmark_format = {
    .name = "google-benchmark",
    .is_json = true,
    .repeats_keys = true, /* for a counter that is called "threads", say */
    .detect = detect,
    .read = read_document,
};
