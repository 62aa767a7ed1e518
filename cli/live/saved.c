/* Reads a saved JSON snapshot back. */
#include "live/saved.h"

#include "live/source.h"
#include "snapshot/probe.h"
#include "snapshot/write.h"

static bool read_identity(struct json_object *object, struct snapshot_process *process,
                          struct error *error)
{
    enum { OWN_KEYS = 9 };
    const char *keys[OWN_KEYS + PROBE_LIMIT + 1] = {
        "pid",        "program", "alive",   "id", "pid_namespace", "started_unix_ns",
        "incomplete", "series",  "ended_by"};
    for (size_t i = 0; probe_types[i]; i++)
        keys[OWN_KEYS + i] = probe_types[i]->name;
    uint64_t pid = 0;
    unsigned end = END_UNKNOWN;
    const char *program = "";
    const char *id = "";
    const char *incomplete = NULL;
    if (!json_check_keys(object, keys, error) ||
        !json_get_u64(object, "pid", REQUIRED, &pid, error) ||
        !json_get_text(object, "program", REQUIRED, &program, error) ||
        !json_get_bool(object, "alive", REQUIRED, &process->alive, error) ||
        !json_get_choice(object, "ended_by", OPTIONAL, process_end_names, &end, error) ||
        !json_get_text(object, "id", OPTIONAL, &id, error) ||
        !json_get_u64(object, "pid_namespace", OPTIONAL, &process->pid_namespace, error) ||
        !json_get_u64(object, "started_unix_ns", OPTIONAL, &process->started_unix_ns, error) ||
        !json_get_text(object, "incomplete", OPTIONAL, &incomplete, error))
        return false;
    if (pid > INT32_MAX)
        return fail(error, "\"pid\" is too large");
    if (strlen(id) >= sizeof process->id)
        return fail(error, "\"id\" is longer than %zu bytes", sizeof process->id - 1);
    process->pid = (int64_t)pid;
    process->end = (enum process_end)end;
    memcpy(process->id, id, strlen(id) + 1);
    process->program = process_copy_text(process, program);
    process->incomplete = incomplete ? process_copy_text(process, incomplete) : NULL;
    if (!process->program || (incomplete && !process->incomplete))
        out_of_memory();
    return true;
}

static bool read_process(struct json_object *object, struct snapshot_process *process,
                         struct error *error)
{
    struct json_object *series = NULL;
    if (!read_identity(object, process, error) ||
        !json_get(object, "series", json_type_array, OPTIONAL, &series, error))
        return false;
    for (size_t i = 0; series && i < json_object_array_length(series); i++)
        if (!saved_series_read(json_object_array_get_idx(series, i), process, error))
            return fail_within(error, "series[%zu]", i);
    return sections_read(object, process, error);
}

bool snapshot_from_json(struct json_object *document, struct snapshot *snapshot,
                        struct error *error)
{
    struct json_object *processes = NULL;
    if (!text_equals(saved_text(json_member(document, "format")), "tare-snapshot"))
        return fail(error, "not a snapshot: its \"format\" is not \"tare-snapshot\"");
    if (!json_check_version(document, SNAPSHOT_FORMAT_VERSION, error) ||
        !json_check_keys(document, JSON_KEYS("format", "format_version", "processes"), error) ||
        !json_get(document, "processes", json_type_array, REQUIRED, &processes, error))
        return false;
    for (size_t i = 0; i < json_object_array_length(processes); i++) {
        struct snapshot_process process = {0};
        if (!read_process(json_object_array_get_idx(processes, i), &process, error)) {
            process_free(&process);
            return fail_within(error, "processes[%zu]", i);
        }
        if (!snapshot_append(snapshot, &process))
            out_of_memory();
    }
    return true;
}

bool snapshot_parse_json(const char *text, size_t length, const char *name,
                         struct snapshot *snapshot, struct error *error)
{
    OWNED_JSON struct json_object *document = json_parse(text, length, name, error);
    return document &&
           (snapshot_from_json(document, snapshot, error) || fail_within(error, "%s", name));
}
