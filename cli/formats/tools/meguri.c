/* Reads and writes the stage ledgers of the meguri crawler. A ledger is one trial. It has 0
   for what was not measured, where a record has no value. */
#include <ctype.h>
#include <math.h>

#include "base/json_writer.h"
#include "formats/core/import.h"
#include "rules/statistics.h"

struct field {
    const char *group; /* NULL for a member of the stage itself */
    const char *key;
    const char *figure;
    enum { WHOLE, REAL } type;
    int exponent;
    const char *needs; /* a member of the group; where that is 0, this one is unmeasured */
    bool optional;     /* left out when unmeasured; a group is, when all its members are */
};

static const struct field fields[] = {
    {NULL, "urls", "items", WHOLE, 0, NULL, false},
    {NULL, "wall_seconds", "wall_seconds", REAL, 0, "wall_seconds", false},
    {"cpu", "user_seconds", "user_seconds", REAL, 0, NULL, false},
    {"cpu", "sys_seconds", "sys_seconds", REAL, 0, NULL, false},
    {"mem", "peak_rss_bytes", "peak_rss_bytes", WHOLE, 0, "peak_rss_bytes", false},
    {"mem", "peak_heap_inuse_bytes", "peak_heap_bytes", WHOLE, 0, "peak_heap_inuse_bytes", false},
    {"mem", "held_heap_inuse_bytes", "held_heap_bytes", WHOLE, 0, "held_heap_inuse_bytes", true},
    {"mem", "total_alloc_bytes", "alloc_bytes", WHOLE, 0, "total_alloc_bytes", false},
    {"mem", "mallocs", "allocs", WHOLE, 0, "mallocs", false},
    {"mem", "num_gc", "gc_collections", WHOLE, 0, "mallocs", false},
    {"mem", "gc_pause_total_ns", "gc_pause_seconds", WHOLE, -9, "mallocs", false},
    {"mem", "gc_cpu_fraction", "gc_cpu_fraction", REAL, 0, "mallocs", false},
    {"disk", "bytes_written", "written_bytes", WHOLE, 0, NULL, false},
    {"disk", "bytes_read", "read_bytes", WHOLE, 0, NULL, false},
    {"disk", "output_bytes", "output_bytes", WHOLE, 0, NULL, false},
    {"disk", "fsync_count", "fsyncs", WHOLE, 0, NULL, false},
    {"disk", "fsync_p50_ms", "fsync_p50_seconds", REAL, -3, "fsync_p50_ms", false},
    {"disk", "fsync_p99_ms", "fsync_p99_seconds", REAL, -3, "fsync_p99_ms", false},
    {"io", "major_faults", "major_faults", WHOLE, 0, NULL, true},
    {"io", "minor_faults", "minor_faults", WHOLE, 0, NULL, true},
    {"io", "block_in", "block_in", WHOLE, 0, NULL, true},
    {"io", "block_out", "block_out", WHOLE, 0, NULL, true},
    {"rss_split", "vm_rss_bytes", "rss_bytes", WHOLE, 0, "available", true},
    {"rss_split", "rss_anon_bytes", "rss_anon_bytes", WHOLE, 0, "available", true},
    {"rss_split", "rss_file_bytes", "rss_file_bytes", WHOLE, 0, "available", true},
    {"rss_split", "rss_shmem_bytes", "rss_shmem_bytes", WHOLE, 0, "available", true},
    {"latency", "samples", "hot_samples", WHOLE, 0, NULL, true},
    {"latency", "p50_ns", "hot_p50_seconds", WHOLE, -9, "samples", true},
    {"latency", "p90_ns", "hot_p90_seconds", WHOLE, -9, "samples", true},
    {"latency", "p99_ns", "hot_p99_seconds", WHOLE, -9, "samples", true},
    {"latency", "max_ns", "hot_max_seconds", WHOLE, -9, "samples", true},
    {"latency", "engine_ops_per_second", "hot_per_second", REAL, 0, "engine_ops_per_second", true},
    {NULL, "urls_per_second", "items_per_second", REAL, 0, "urls_per_second", false},
    {NULL, "urls_per_cpu_second", "items_per_user_second", REAL, 0, "urls_per_cpu_second", false},
    {NULL, "alloc_bytes_per_url", "alloc_bytes_per_item", REAL, 0, "alloc_bytes_per_url", false},
};

static bool detect(const struct input *input)
{
    return json_member(input->document, "provenance") &&
           json_object_object_get_ex(input->document, "stages", NULL);
}

/* One stage of a trial that is being read. */
struct stage {
    struct import *import;
    struct trial *trial;
    struct json_object *object;
    const char *name;
};

static bool read_field(const struct stage *stage, const struct field *field, struct error *error)
{
    struct json_object *group = stage->object;
    if (field->group) {
        group = NULL;
        if (!json_get(stage->object, field->group, json_type_object, OPTIONAL, &group, error))
            return false;
    }
    struct json_object *number = json_member(group, field->key);
    if (!number)
        return true;
    OWNED char *name = format_text("stage.%s.%s", stage->name, field->figure);
    struct measure measure = {import_metric(stage->import, name, NULL), {field->exponent, 1}};
    struct json_object *needed = field->needs ? json_member(group, field->needs) : NULL;
    bool unmeasured = json_object_is_type(needed, json_type_boolean)
                          ? !json_object_get_boolean(needed)
                          : import_scaled(needed, UNSCALED) == 0;
    if (!unmeasured)
        return import_set_json(stage->import, stage->trial, measure, number, error) ||
               fail_within(error, "%s", field->key);
    record_mark_absent(stage->import->record, name, "the ledger did not measure it");
    return true;
}

static void keep_note(const struct stage *stage, const char *note, const char *text)
{
    OWNED char *key = format_text("stage.%s.%s", stage->name, note);
    if (text)
        text_pairs_set(&stage->trial->notes, key, text);
}

static void warn_of_unknown(const struct stage *stage, const char *group,
                            struct json_object *object)
{
    json_object_object_foreach (object, key, member) {
        bool known = IS_ONE_OF(key, "stage", "notes", "op", "available");
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            known |= text_equals(fields[i].group, group) && text_equals(fields[i].key, key);
        if (!group && json_object_is_type(member, json_type_object))
            warn_of_unknown(stage, key, member);
        else if (!known && member)
            import_warn(stage->import, "the ledger's \"%.60s\" is unknown, and left out", key);
    }
}

static bool read_stage(struct stage *stage, struct name_table *names, struct error *error)
{
    const char *written = import_text(stage->object, "stage");
    if (!written)
        return fail(error, "it has no name under \"stage\"");
    SCOPED(buffer) name = {0};
    for (; *written; written++)
        buffer_append_char(&name, (char)(*written == '.' ? '_' : *written));
    size_t index = names->entries.count;
    while (name_table_intern(names, buffer_text(&name)) < index)
        buffer_printf(&name, "#%zu", index + 1);
    stage->name = names->entries.items[index].name;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!read_field(stage, &fields[i], error))
            return false;
    struct json_object *cpu = json_member(stage->object, "cpu");
    OWNED char *cpu_name = format_text("stage.%s.cpu_seconds", stage->name);
    if (cpu)
        trial_set_real(stage->trial, import_metric(stage->import, cpu_name, NULL),
                       import_scaled(json_member(cpu, "user_seconds"), UNSCALED) +
                           import_scaled(json_member(cpu, "sys_seconds"), UNSCALED));
    keep_note(stage, "notes", import_text(stage->object, "notes"));
    keep_note(stage, "hot_operation", import_text(json_member(stage->object, "latency"), "op"));
    warn_of_unknown(stage, NULL, stage->object);
    return record_check_limits(stage->import->record, error);
}

static void read_provenance(struct import *import, struct json_object *document)
{
    struct json_object *object = json_member(document, "provenance");
    struct provenance *provenance = &import->record->provenance;
    struct host *host = import_host(import);
    replace_text(&provenance->profile, import_text(document, "profile"));
    replace_text(&provenance->corpus.name, import_text(object, "corpus"));
    replace_text(&provenance->subjects[SIDE_CANDIDATE].revision, import_text(object, "commit"));
    replace_text(&host->box, import_text(object, "box"));
    replace_text(&host->os, import_text(object, "goos"));
    replace_text(&host->architecture, import_text(object, "goarch"));
    host->logical_cpus = import_count(object, "num_cpu");
    replace_text(&provenance->stamp, host->box && provenance->corpus.name ? "measured" : "smoke");
    import_start_time(import, import_text(document, "started_at"));
    if (import_text(document, "pprof_dir"))
        text_pairs_set(&import->record->settings, "pprof_dir", import_text(document, "pprof_dir"));
}

enum { MOST_STAGES = 4096 };

static bool read_document(const struct input *input, struct record *record, struct error *error)
{
    struct import import = import_begin(record, "meguri");
    struct stage stage = {.import = &import};
    SCOPED(name_table) names = {0};
    struct json_object *stages = NULL;
    uint32_t cell;
    read_provenance(&import, input->document);
    bool ok = json_get(input->document, "stages", json_type_array, OPTIONAL, &stages, error);
    size_t count = json_item_count(stages);
    if (count > MOST_STAGES)
        ok = fail(error, "more than the limit of %d stages", MOST_STAGES);
    if (ok && count)
        ok = import_new_cell(&import, "default", NULL, &cell, error) &&
             (stage.trial = import_trial(&import, cell, SIDE_CANDIDATE, error));
    for (size_t i = 0; ok && i < count; i++) {
        stage.object = json_item(stages, i);
        ok = read_stage(&stage, &names, error) || fail_within(error, "stages[%zu]", i);
    }
    return import_end(&import, ok, NULL, error);
}

/* The trials that a ledger is written from. */
struct ledger {
    const struct record *record;
    VECTOR(const struct trial *) trials;
    struct json_writer json;
};

/* The median over the trials, which is NaN where none has the figure. */
static struct value figure_of(const struct ledger *ledger, const char *stage, const char *figure)
{
    OWNED char *name = format_text("stage.%s.%s", stage, figure);
    size_t metric = name_table_find(&ledger->record->metric_names, name, strlen(name));
    OWNED struct samples samples = {0};
    const struct value *value = NULL;
    for (size_t i = 0; metric != NAME_NOT_FOUND && i < ledger->trials.count; i++) {
        const struct value *found = trial_find(ledger->trials.items[i], (uint32_t)metric);
        if (found)
            *vector_push(&samples) = value_as_double(value = found);
    }
    return samples.count == 1 ? *value
                              : (struct value){.real = median(samples.items, samples.count)};
}

static const char *note_of(const struct ledger *ledger, const char *stage, const char *note)
{
    OWNED char *key = format_text("stage.%s.%s", stage, note);
    return text_pairs_get(&ledger->trials.items[0]->notes, key);
}

static void write_text(struct json_writer *json, const char *key, const char *text)
{
    json_write_string(json, key, text ? text : "");
}

static void write_field(struct json_writer *json, const struct field *field, struct value value)
{
    double number = value_as_double(&value);
    double scaled = number * pow(10, -field->exponent);
    json_write_raw(json, field->key, "");
    if (isnan(number))
        buffer_append_char(json->out, '0');
    else if (field->type == WHOLE && (value.type == VALUE_REAL || field->exponent) &&
             fabs(scaled) < 0x1p63)
        buffer_printf(json->out, "%.0f", scaled);
    else
        decimal_append(json->out, &value, field->exponent);
}

/* Writes the fields from `first` on that share its group, and gives the one after them. */
static size_t write_group(struct ledger *ledger, const char *stage, size_t first)
{
    const char *group = fields[first].group;
    struct value values[COUNT_OF(fields)];
    bool wanted = false;
    size_t end = first;
    for (; end < COUNT_OF(fields) && text_equals(fields[end].group, group); end++) {
        values[end] = figure_of(ledger, stage, fields[end].figure);
        wanted |= !fields[end].optional || !isnan(value_as_double(&values[end]));
    }
    if (!wanted)
        return end;
    if (group)
        json_begin_object(&ledger->json, group);
    if (text_equals(group, "latency"))
        write_text(&ledger->json, "op", note_of(ledger, stage, "hot_operation"));
    for (size_t i = first; i < end; i++)
        if (fields[first].optional || !fields[i].optional || !isnan(value_as_double(&values[i])))
            write_field(&ledger->json, &fields[i], values[i]);
    if (text_equals(group, "rss_split"))
        json_write_bool(&ledger->json, "available", true);
    if (group)
        json_end_object(&ledger->json);
    return end;
}

static void write_provenance(struct json_writer *json, const struct provenance *provenance)
{
    const struct host *host = provenance->hosts.count ? provenance->hosts.items : &(struct host){0};
    OWNED char *os = copy_text(host->os);
    for (char *at = os; at && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    write_text(json, "profile", provenance->profile);
    json_begin_object(json, "provenance");
    write_text(json, "box", host->box);
    write_text(json, "commit", provenance->subjects[SIDE_CANDIDATE].revision);
    write_text(json, "corpus", provenance->corpus.name);
    write_text(json, "goos", os);
    write_text(json, "goarch",
               text_equals(host->architecture, "x86_64")    ? "amd64"
               : text_equals(host->architecture, "aarch64") ? "arm64"
                                                            : host->architecture);
    json_write_u64(json, "num_cpu", host->logical_cpus);
    json_end_object(json);
    json_write_optional_string(json, "started_at", provenance->started_at);
}

static void write_ledger(struct ledger *ledger, const struct name_table *stages)
{
    struct json_writer *json = &ledger->json;
    json_begin_object(json, NULL);
    write_provenance(json, &ledger->record->provenance);
    json_begin_array(json, "stages");
    VECTOR_EACH (stage, &stages->entries) {
        json_begin_object(json, NULL);
        json_write_string(json, "stage", stage->name);
        for (size_t next = 0; next < COUNT_OF(fields);)
            next = write_group(ledger, stage->name, next);
        json_write_optional_string(json, "notes", note_of(ledger, stage->name, "notes"));
        json_end_object(json);
    }
    json_end_array(json);
    json_write_optional_string(json, "pprof_dir",
                               text_pairs_get(&ledger->record->settings, "pprof_dir"));
    json_end_object(json);
}

static bool write_document(const struct record *record, struct buffer *out, struct error *error)
{
    if (record->cells.count > 1)
        return fail(error, "a meguri ledger holds one run, and these results have %zu cells",
                    record->cells.count);
    struct ledger ledger = {record, .json = {.out = out, .expand_depth = 4}};
    SCOPED(name_table) stages = {0};
    VECTOR_EACH (trial, &record->trials) {
        if (trial->side != SIDE_CANDIDATE || trial->failure)
            continue;
        *vector_push(&ledger.trials) = trial;
        VECTOR_EACH (value, &trial->values) {
            const char *name = record->metrics.items[value->metric].name;
            if (!text_starts_with(name, "stage."))
                continue;
            name += strlen("stage.");
            if (name_table_add(&stages, name, strcspn(name, ".")) == NAME_NOT_FOUND)
                out_of_memory();
        }
    }
    bool ok = stages.entries.count ||
              fail(error, "a meguri ledger holds stages, and no completed trial has any");
    if (ok)
        write_ledger(&ledger, &stages);
    if (ok && record->trials.count > 1)
        print_warning("a meguri ledger holds one run, so it has the medians of the candidate's "
                      "%zu completed trial%s",
                      ledger.trials.count, plural(ledger.trials.count));
    vector_free(&ledger.trials);
    return ok;
}

const struct format meguri_format = {
    .name = "meguri",
    .is_json = true,
    .detect = detect,
    .read = read_document,
    .write = write_document,
};
