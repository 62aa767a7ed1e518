/* Reads a trial that a script ran: the workload's result, and the snapshots around it. */
#include "formats/krabka/krabka.h"
#include "record/record_json.h"
#include "rundir/run_directory.h"
#include "util/file.h"

static bool fail_unfinished(const char *folder, struct error *error)
{
    SCOPED(buffer) log = {0};
    const char *last = "";
    if (file_read_text_in(folder, "workload.log", &log, error)) {
        const char *text = text_trim(log.data);
        const char *line_break = strrchr(text, '\n');
        last = line_break ? line_break + 1 + strspn(line_break + 1, " \t") : text;
    }
    return fail(error, "the workload did not finish: there is no workload.json%s%.1000s",
                *last ? "; its log ends: " : ", and no log", last);
}

static bool read_any_numbers(struct json_object *result, struct record *record, struct trial *trial,
                             struct error *error)
{
    if (!json_object_is_type(result, json_type_object))
        return fail(error, "expected an object of numbers");
    json_object_object_foreach (result, key, number) {
        struct value value = {.metric = record_metric(record, key)};
        record->metrics.items[value.metric].source = SOURCE_WORKLOAD;
        if (!value_from_json(number, &value))
            return fail(error, "\"%s\" must be a finite number", key);
        trial_set(trial, value);
    }
    return true;
}

static bool read_result(const char *folder, bool krabka, struct record *record, struct trial *trial,
                        struct error *error)
{
    if (!file_exists_in(folder, "workload.json"))
        return fail_unfinished(folder, error);
    SCOPED(buffer) text = {0};
    OWNED_JSON struct json_object *result =
        file_read_text_in(folder, "workload.json", &text, error)
            ? json_parse(buffer_text(&text), text.length, "workload.json", error)
            : NULL;
    return (result &&
            (krabka ? krabka_read_workload : read_any_numbers)(result, record, trial, error)) ||
           fail_within(error, "workload.json is not a result");
}

static bool read_snapshot(const char *folder, const char *name, struct resources *resources,
                          struct error *error)
{
    if (!file_exists_in(folder, name))
        return fail(error, "the resource snapshot %s is missing", name);
    SCOPED(buffer) text = {0};
    return file_read_text_in(folder, name, &text, error) &&
           resources_parse(buffer_text(&text), text.length, name, resources, error);
}

static bool read_use(const char *folder, bool krabka, struct record *record, struct trial *trial,
                     struct error *error)
{
    static const char *const files[] = {"resources-before.txt", "resources-after.txt"};
    if (!krabka && !file_exists_in(folder, files[0]) && !file_exists_in(folder, files[1]))
        return true;
    SCOPED(resources) before = {0};
    SCOPED(resources) after = {0};
    struct resource_use use;
    bool ok =
        read_snapshot(folder, files[0], &before, error) &&
        read_snapshot(folder, files[1], &after, error) &&
        resources_difference(&before, &after,
                             record->provenance.hosts.items[0].clock_ticks_per_second, &use, error);
    if (ok && krabka) {
        krabka_set_use(record, trial, use);
    } else if (ok) {
        trial_set_real(trial, record_metric(record, "services.cpu_seconds"), use.cpu_seconds);
        trial_set_unsigned(trial, record_metric(record, "services.peak_rss_bytes"),
                           use.peak_rss_bytes);
    }
    return ok;
}

void run_directory_read_script_trial(const char *folder, bool krabka, struct record *record,
                                     struct trial *trial)
{
    struct error reason;
    if (read_result(folder, krabka, record, trial, &reason) &&
        read_use(folder, krabka, record, trial, &reason))
        return;
    trial->failure = copy_text(reason.message);
    vector_free(&trial->values);
}
