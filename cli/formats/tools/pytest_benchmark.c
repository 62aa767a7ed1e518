/* Reads the JSON of pytest-benchmark, whose times are seconds per call. */
#include "formats/core/import.h"

static bool detect(const struct input *input)
{
    struct json_object *benchmarks = json_member(input->document, "benchmarks");
    return json_object_is_type(benchmarks, json_type_array) &&
           (json_member(input->document, "machine_info") ||
            json_member(json_item(benchmarks, 0), "stats"));
}

static bool read_summary(struct import *import, struct json_object *stats, struct measure wall,
                         uint32_t cell, struct error *error)
{
    struct json_object *center = json_member(stats, "median");
    if (!center && !(center = json_member(stats, "mean")))
        return fail(error, "\"stats\" has no \"data\", \"median\" or \"mean\"");
    struct trial *trial = import_trial(import, cell, SIDE_CANDIDATE, error);
    if (!trial)
        return false;
    import_summary(trial, import_count(stats, "rounds"),
                   import_scaled(json_member(stats, "q1"), UNSCALED),
                   import_scaled(json_member(stats, "q3"), UNSCALED));
    return import_set_json(import, trial, wall, center, error);
}

static bool read_benchmark(struct import *import, struct json_object *benchmark,
                           struct error *error)
{
    const char *name = import_text(benchmark, "fullname");
    struct json_object *stats = NULL;
    struct json_object *data = NULL;
    uint32_t cell;
    if ((!name && !json_get_text(benchmark, "name", REQUIRED, &name, error)) ||
        !json_get(benchmark, "stats", json_type_object, REQUIRED, &stats, error) ||
        !json_get(stats, "data", json_type_array, OPTIONAL, &data, error) ||
        !import_new_cell(import, name, NULL, &cell, error))
        return false;
    struct measure wall = {import_metric(import, "wall_seconds", NULL), UNSCALED};
    size_t count = json_item_count(data);
    size_t rounds = import_count(stats, "rounds");
    /* The first few samples are the coldest, and would misstate the benchmark. */
    if (count && count < rounds)
        import_warn(import, "%.200s has %zu of its %zu samples, so its summary is read instead",
                    name, count, rounds);
    if (!count || count < rounds)
        return read_summary(import, stats, wall, cell, error);
    for (size_t i = 0; i < count; i++) {
        struct trial *trial = import_trial(import, cell, SIDE_CANDIDATE, error);
        if (!trial || !import_set_json(import, trial, wall, json_item(data, i), error))
            return fail_within(error, "data[%zu]", i);
    }
    return true;
}

static void read_machine(struct host *host, struct json_object *machine)
{
    struct json_object *cpu = json_member(machine, "cpu");
    replace_text(&host->box, import_text(machine, "node"));
    replace_text(&host->os, import_text(machine, "system"));
    replace_text(&host->architecture, import_text(machine, "machine"));
    replace_text(&host->kernel, import_text(machine, "release"));
    const char *brand = import_text(cpu, "brand_raw");
    replace_text(&host->cpu_model, brand ? brand : import_text(cpu, "brand"));
    host->logical_cpus = import_count(cpu, "count");
}

static void read_commit(struct subject *subject, struct json_object *commit)
{
    /* Outside a repository it writes one of these for the id. */
    const char *id = import_text(commit, "id");
    if (!id || text_equals(id, "unversioned") || text_equals(id, "unknown"))
        return;
    replace_text(&subject->revision, id);
    replace_text(&subject->branch, import_text(commit, "branch"));
    subject->dirty = json_object_get_boolean(json_member(commit, "dirty"));
}

static bool read_document(const struct input *input, struct record *record, struct error *error)
{
    struct import import = import_begin(record, "pytest-benchmark");
    struct json_object *list = NULL;
    if (json_member(input->document, "machine_info"))
        read_machine(import_host(&import), json_member(input->document, "machine_info"));
    read_commit(&record->provenance.subjects[SIDE_CANDIDATE],
                json_member(input->document, "commit_info"));
    import_start_time(&import, import_text(input->document, "datetime"));
    bool ok = json_get(input->document, "benchmarks", json_type_array, REQUIRED, &list, error);
    for (size_t i = 0; ok && i < json_item_count(list); i++)
        ok = read_benchmark(&import, json_item(list, i), error) ||
             fail_within(error, "benchmarks[%zu]", i);
    return import_end(&import, ok, NULL, error);
}

const struct format pytest_benchmark_format = {
    .name = "pytest-benchmark",
    .is_json = true,
    .detect = detect,
    .read = read_document,
};
