/* The ledger as JSON. Its parts are ordinary saved snapshots. */
#include "serve/ledger.h"

#include "segment/folder.h"
#include "serve/series_sets.h"
#include "serve/usage.h"
#include "snapshot/source.h"
#include "snapshot/write.h"
#include "support/json_reader.h"
#include "support/json_writer.h"

#define LEDGER_FORMAT "tare-totals"
enum { LEDGER_FORMAT_VERSION = 1 };

void members_free(struct members *members)
{
    VECTOR_EACH (member, members) {
        free(member->segment);
        process_free(&member->reading);
    }
    vector_free(members);
}

void ledger_free(struct ledger *ledger)
{
    snapshot_free(&ledger->totals.programs);
    members_free(&ledger->members);
    name_table_free(&ledger->folded);
    snapshot_free(&ledger->floors);
    *ledger = (struct ledger){0};
}

static void write_snapshot(struct json_writer *json, const char *key,
                           const struct snapshot *snapshot)
{
    json_write_raw(json, key, "");
    snapshot_write_json(snapshot, json->out);
    if (text_ends_with(buffer_text(json->out), "\n"))
        buffer_truncate(json->out, json->out->length - 1);
}

/* Whether the program's series are sums, which would fall if this member's part were lost. */
static bool has_company(const struct ledger *ledger, const struct member *member)
{
    VECTOR_EACH (other, &ledger->members)
        if (other != member && text_equals(other->reading.program, member->reading.program))
            return true;
    return find_program(&ledger->totals.programs, member->reading.program) != NULL;
}

/* Only what the segment may not be able to tell the next collector. */
static void copy_worth_saving(struct snapshot *running, const struct snapshot_process *reading,
                              bool all_totals)
{
    struct snapshot_process *copy = add_program(running, reading->program);
    copy->pid = reading->pid;
    for (size_t i = 0; i < reading->series_count; i++) {
        const struct snapshot_series *series = &reading->series[i];
        if (all_totals ? !metric_is_level(series->metric) : metric_is_cpu_time(series->metric))
            (void)merge_series(copy, series);
    }
}

void ledger_write(const struct ledger *ledger, struct buffer *out)
{
    struct json_writer json = {.out = out, .expand_depth = 2};
    json_begin_object(&json, NULL);
    json_write_string(&json, "format", LEDGER_FORMAT);
    json_write_u64(&json, "format_version", LEDGER_FORMAT_VERSION);
    json_begin_array(&json, "folded_segments");
    VECTOR_EACH (segment, &ledger->folded.entries)
        json_write_string(&json, NULL, segment->name);
    json_end_array(&json);
    write_snapshot(&json, "totals", &ledger->totals.programs);

    struct snapshot running = {0};
    json_begin_array(&json, "running_segments");
    VECTOR_EACH (member, &ledger->members) {
        json_write_string(&json, NULL, member->segment);
        copy_worth_saving(&running, &member->reading,
                          !member->reading.alive || has_company(ledger, member));
    }
    json_end_array(&json);
    write_snapshot(&json, "running", &running);
    snapshot_free(&running);
    write_snapshot(&json, "floors", &ledger->floors);
    json_end_object(&json);
}

static bool read_snapshot(struct json_object *document, const char *key, struct snapshot *snapshot,
                          struct error *error)
{
    struct json_object *part = NULL;
    if (!json_get(document, key, json_type_object, REQUIRED, &part, error))
        return false;
    if (!snapshot_from_json(part, snapshot, error))
        return fail_within(error, "%s", key);
    for (size_t i = 0; i < snapshot->process_count; i++)
        if (snapshot->processes[i].alive ||
            remove_metrics(&snapshot->processes[i], metric_is_level) > 0)
            return fail(error, "%s: processes[%zu] is alive or has a gauge", key, i);
    return true;
}

/* The names are those of files that will be removed, so nothing else may pass. */
static bool read_segment_names(struct json_object *document, const char *key,
                               struct name_table *names, struct error *error)
{
    struct json_object *list = NULL;
    if (!json_get(document, key, json_type_array, REQUIRED, &list, error))
        return false;
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        const char *name = json_object_get_string(json_object_array_get_idx(list, i));
        if (!name || !folder_is_segment_name(name) || name_table_intern(names, name) != i)
            return fail(error, "%s[%zu] is not the name of a segment, or repeats one", key, i);
    }
    return true;
}

static bool read_members(struct json_object *document, struct members *members, struct error *error)
{
    struct name_table names = {0};
    struct snapshot running = {0};
    bool done = read_segment_names(document, "running_segments", &names, error) &&
                read_snapshot(document, "running", &running, error) &&
                (names.entries.count == running.process_count ||
                 fail(error, "\"running\" must have a process for each of \"running_segments\""));
    for (size_t i = 0; done && i < running.process_count; i++) {
        *vector_push(members) =
            (struct member){copy_text(names.entries.items[i].name), running.processes[i]};
        running.processes[i] = (struct snapshot_process){0};
    }
    snapshot_free(&running);
    name_table_free(&names);
    return done;
}

static bool read_document(struct json_object *document, struct ledger *ledger, struct error *error)
{
    if (!text_equals(json_object_get_string(json_member(document, "format")), LEDGER_FORMAT))
        return fail(error, "its \"format\" is not \"" LEDGER_FORMAT "\"");
    if (!json_check_version(document, LEDGER_FORMAT_VERSION, error) ||
        !json_check_keys(document,
                         JSON_KEYS("format", "format_version", "folded_segments", "totals",
                                   "running_segments", "running", "floors"),
                         error) ||
        !read_segment_names(document, "folded_segments", &ledger->folded, error) ||
        !read_snapshot(document, "totals", &ledger->totals.programs, error) ||
        !read_members(document, &ledger->members, error) ||
        !read_snapshot(document, "floors", &ledger->floors, error))
        return false;
    VECTOR_EACH (member, &ledger->members)
        if (name_table_find(&ledger->folded, member->segment, strlen(member->segment)) !=
            NAME_NOT_FOUND)
            return fail(error, "%s is both folded and running", member->segment);
    for (size_t i = 0; i < ledger->totals.programs.process_count; i++)
        ledger->totals.series_count += ledger->totals.programs.processes[i].series_count;
    return true;
}

bool ledger_parse(struct ledger *ledger, const char *text, size_t length, const char *name,
                  struct error *error)
{
    struct json_object *document = json_parse(text, length, name, error);
    if (!document)
        return false;
    bool done = read_document(document, ledger, error) || fail_within(error, "%s", name);
    json_object_put(document);
    return done;
}
