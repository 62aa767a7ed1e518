/* Reads and writes the JSON of hyperfine's --export-json. */
#include <math.h>

#include "base/json_writer.h"
#include "formats/core/import.h"
#include "rules/statistics.h"

/* hyperfine gives only the means of these, which would pass for samples as values. They are
   kept as notes of a command's first trial. */
static const struct {
    const char *key;
    const char *metric;
    const char *note;
} means[] = {{"user", "user_seconds", "user_seconds.mean"},
             {"system", "sys_seconds", "sys_seconds.mean"}};

#define PARAMETER_NOTE "parameter."

static bool detect(const struct input *input)
{
    struct json_object *results = json_member(input->document, "results");
    return json_object_is_type(results, json_type_array) &&
           (!json_item_count(results) || json_member(json_item(results, 0), "command") ||
            json_member(json_item(results, 0), "times"));
}

/* An optional array with an item for each run. */
static bool get_per_run(struct json_object *result, const char *key, size_t runs,
                        struct json_object **array, struct error *error)
{
    return json_get(result, key, json_type_array, OPTIONAL, array, error) &&
           (!*array || json_item_count(*array) == runs ||
            fail(error, "\"%s\" has %zu items for %zu times", key, json_item_count(*array), runs));
}

static char *describe_exit(struct json_object *code)
{
    if (!code)
        return copy_text("ended by a signal");
    if (import_scaled(code, UNSCALED) == 0)
        return NULL;
    return format_text("exit status %.20s", json_object_get_string(code));
}

static bool read_runs(struct import *import, struct json_object *result, struct json_object *times,
                      uint32_t cell, struct error *error)
{
    size_t runs = json_item_count(times);
    struct json_object *codes = NULL;
    struct json_object *memory = NULL;
    if (!get_per_run(result, "exit_codes", runs, &codes, error) ||
        !get_per_run(result, "memory_usage_byte", runs, &memory, error))
        return false;
    struct measure wall = {import_metric(import, "wall_seconds", NULL), UNSCALED};
    for (size_t i = 0; i < runs; i++) {
        struct trial *trial = import_trial(import, cell, SIDE_CANDIDATE, error);
        if (!trial)
            return false;
        if (codes && (trial->failure = describe_exit(json_item(codes, i))))
            continue;
        if (!import_set_json(import, trial, wall, json_item(times, i), error))
            return fail_within(error, "times[%zu]", i);
        if (trial_get(trial, wall.metric) == 0)
            import_warn(import,
                        "%.200s has times of 0: it is quicker than the shell whose time "
                        "hyperfine subtracts, so run it with -N",
                        import_text(result, "command"));
        /* It is 0 where hyperfine can't measure it. */
        uint64_t bytes = json_object_get_uint64(json_item(memory, i));
        if (bytes)
            trial_set_unsigned(trial, import_metric(import, "peak_rss_bytes", NULL), bytes);
    }
    return true;
}

static bool read_summary(struct import *import, struct json_object *result, uint32_t cell,
                         struct error *error)
{
    struct json_object *center = json_member(result, "median");
    if (!center && !(center = json_member(result, "mean")))
        return fail(error, "it has no \"times\", \"median\" or \"mean\"");
    struct trial *trial = import_trial(import, cell, SIDE_CANDIDATE, error);
    if (!trial)
        return false;
    import_summary(trial, 0, import_scaled(json_member(result, "min"), UNSCALED),
                   import_scaled(json_member(result, "max"), UNSCALED));
    struct measure wall = {import_metric(import, "wall_seconds", NULL), UNSCALED};
    return import_set_json(import, trial, wall, center, error);
}

static void keep_notes(struct json_object *result, const struct text_pairs *parameters,
                       struct trial *first)
{
    for (size_t i = 0; i < COUNT_OF(means); i++)
        if (json_is_number(json_member(result, means[i].key)))
            text_pairs_set(&first->notes, means[i].note,
                           json_object_get_string(json_member(result, means[i].key)));
    VECTOR_EACH (parameter, parameters) {
        OWNED char *key = format_text(PARAMETER_NOTE "%s", parameter->key);
        text_pairs_set(&first->notes, key, parameter->value);
    }
}

static bool read_result(struct import *import, struct json_object *result, struct error *error)
{
    const char *command = import_text(result, "command");
    if (!command)
        return fail(error, "it has no \"command\"");
    struct json_object *times = NULL;
    SCOPED(text_pairs) parameters = {0};
    if (!json_get(result, "times", json_type_array, OPTIONAL, &times, error) ||
        !json_get_pairs(result, "parameters", &parameters, error))
        return false;
    SCOPED(buffer) qualifiers = {0};
    VECTOR_EACH (parameter, &parameters)
        buffer_printf(&qualifiers, "%s=%s" QUALIFIER_END, parameter->key, parameter->value);
    uint32_t cell;
    size_t first = import->record->trials.count;
    bool ok = import_new_cell(import, command, qualifiers.data, &cell, error) &&
              (json_item_count(times) ? read_runs(import, result, times, cell, error)
                                      : read_summary(import, result, cell, error));
    if (ok)
        keep_notes(result, &parameters, &import->record->trials.items[first]);
    return ok;
}

/* hyperfine 1.19 and 1.20 give, for each run, the most that any run of any command has used so
   far. Values that never fall are taken as such, and tell nothing of a command that did not raise
   them. */
static void drop_inherited_memory(struct import *import, struct json_object *results)
{
    struct record *record = import->record;
    const struct metric *metric = record_find_metric(record, "peak_rss_bytes");
    if (!metric)
        return;
    uint32_t index = metric_index(record, metric);
    double most = 0;
    VECTOR_EACH (trial, &record->trials) {
        if (trial_get(trial, index) < most)
            return;
        most = fmax(most, trial_get(trial, index));
    }
    double inherited = most = 0;
    VECTOR_EACH (trial, &record->trials) {
        inherited = trial->round == 1 ? most : inherited;
        most = fmax(most, trial_get(trial, index));
        if (trial_get(trial, index) != inherited)
            continue;
        /* It is the last of a trial's values, since they are sorted by metric. */
        trial->values.count--;
        if (trial->round == 1)
            import_warn(import, "the memory of %.200s is left out, being an earlier command's",
                        import_text(json_item(results, trial->cell), "command"));
        record_mark_absent(record, "peak_rss_bytes",
                           "hyperfine gives the most that any run so far has used, and an earlier "
                           "command used more; give each command its own run of hyperfine");
    }
}

static bool read_document(const struct input *input, struct record *record, struct error *error)
{
    struct import import = import_begin(record, "hyperfine");
    struct json_object *results = NULL;
    bool ok = json_get(input->document, "results", json_type_array, REQUIRED, &results, error);
    for (size_t i = 0; ok && i < json_item_count(results); i++)
        ok = read_result(&import, json_item(results, i), error) ||
             fail_within(error, "results[%zu]", i);
    if (ok)
        drop_inherited_memory(&import, results);
    return import_end(&import, ok, NULL, error);
}

/* One side of a cell: its completed trials that have a time. */
struct command {
    const struct record *record;
    VECTOR(const struct trial *) trials;
    const struct trial *first; /* failed or not */
};

static double mean_of(const struct command *command, const char *metric)
{
    double sum = 0;
    VECTOR_EACH (trial, &command->trials)
        sum += trial_get_named(command->record, *trial, metric);
    return sum / (double)command->trials.count;
}

static void write_statistics(struct json_writer *json, const struct command *command)
{
    size_t count = command->trials.count;
    OWNED double *times = allocate(count, sizeof *times);
    double mean = mean_of(command, "wall_seconds");
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        times[i] = trial_get_named(command->record, command->trials.items[i], "wall_seconds");
        squares += (times[i] - mean) * (times[i] - mean);
    }
    json_write_double(json, "mean", mean);
    json_write_double(json, "stddev", count > 1 ? sqrt(squares / (double)(count - 1)) : NAN);
    json_write_double(json, "median", median(times, count));
    for (size_t i = 0; i < COUNT_OF(means); i++) {
        const char *note = text_pairs_get(&command->first->notes, means[i].note);
        json_write_double(json, means[i].key,
                          note ? strtod(note, NULL) : mean_of(command, means[i].metric));
    }
    const struct summary *summary = count == 1 ? command->trials.items[0]->summary : NULL;
    json_write_double(json, "min", summary ? summary->lower_bound : times[0]);
    json_write_double(json, "max", summary ? summary->upper_bound : times[count - 1]);
}

static void write_per_run(struct json_writer *json, const struct command *command, const char *key,
                          const char *metric)
{
    if (isnan(mean_of(command, metric)))
        return;
    json_begin_array(json, key);
    VECTOR_EACH (trial, &command->trials)
        json_write_double(json, NULL, trial_get_named(command->record, *trial, metric));
    json_end_array(json);
}

static void write_command(struct json_writer *json, const struct command *command, const char *name)
{
    json_begin_object(json, NULL);
    json_write_string(json, "command", name);
    write_statistics(json, command);
    if (command->trials.count > 1 || !command->trials.items[0]->summary) {
        write_per_run(json, command, "times", "wall_seconds");
        write_per_run(json, command, "memory_usage_byte", "peak_rss_bytes");
        json_begin_array(json, "exit_codes");
        VECTOR_EACH (trial, &command->trials) {
            const char *status = text_pairs_get(&(*trial)->notes, "exit_status");
            json_write_i64(json, NULL, status ? strtol(status, NULL, 10) : 0);
        }
        json_end_array(json);
    }
    bool opened = false;
    VECTOR_EACH (note, &command->first->notes) {
        if (!text_starts_with(note->key, PARAMETER_NOTE))
            continue;
        if (!opened)
            json_begin_object(json, "parameters");
        opened = true;
        json_write_string(json, note->key + strlen(PARAMETER_NOTE), note->value);
    }
    if (opened)
        json_end_object(json);
    json_end_object(json);
}

/* Gives how many trials it wrote. */
static size_t write_side(struct json_writer *json, const struct record *record,
                         const struct cell *cell, enum side side, bool has_sides)
{
    struct command command = {.record = record};
    VECTOR_EACH (index, &cell->trials) {
        const struct trial *trial = &record->trials.items[*index];
        if (trial->side == side && !command.first)
            command.first = trial;
        if (trial->side == side && !trial->failure &&
            !isnan(trial_get_named(record, trial, "wall_seconds")))
            *vector_push(&command.trials) = trial;
    }
    const char *ran = record->cells.count == 1 && text_equals(cell->name, "default")
                          ? record->provenance.subjects[side].command
                          : NULL;
    OWNED char *name = has_sides ? format_text("%s: %s", side_names[side], ran ? ran : cell->name)
                                 : copy_text(ran ? ran : cell->name);
    size_t written = command.trials.count;
    if (written)
        write_command(json, &command, name);
    vector_free(&command.trials);
    return written;
}

static bool write_document(const struct record *record, struct buffer *out, struct error *error)
{
    struct json_writer json = {.out = out, .expand_depth = 3};
    bool has_sides = record_has_side(record, SIDE_REFERENCE);
    size_t written = 0;
    json_begin_object(&json, NULL);
    json_begin_array(&json, "results");
    VECTOR_EACH (cell, &record->cells)
        for (size_t side = 0; side < SIDE_COUNT; side++)
            written += write_side(&json, record, cell, (enum side)side, has_sides);
    json_end_array(&json);
    json_end_object(&json);
    if (!written)
        return fail(error, "hyperfine's format holds times, and no completed trial has "
                           "wall_seconds; try --to csv");
    if (written < record->trials.count)
        print_warning("left out %zu of %zu trials, which failed or have no wall_seconds",
                      record->trials.count - written, record->trials.count);
    return true;
}

const struct format hyperfine_format = {
    .name = "hyperfine",
    .is_json = true,
    .detect = detect,
    .read = read_document,
    .write = write_document,
};
