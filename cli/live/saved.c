/* Reads a saved JSON snapshot back, and lends its probes' sections to them. */
#include <math.h>

#include "live/saved_series.h"
#include "live/source.h"
#include "snapshot/probe.h"
#include "snapshot/write.h"

/* Keeps the first complaint, so that a probe's reading needs no error handling. */
struct lender {
    struct json_input input; /* first, so that the calls can find the rest */
    const char *last_key;
    bool failed;
    struct error *error;
};

/* Whether `node` can be read: it is there, and `is_right`. */
static bool expect(struct json_input *input, void *node, bool is_right, const char *what)
{
    struct lender *lender = (struct lender *)input;
    if (node && !is_right && !lender->failed) {
        lender->failed = true;
        error_set(lender->error, "expected %s at or after \"%s\"", what, lender->last_key);
    }
    return node && is_right;
}

static void *lend_member(struct json_input *input, void *object, const char *key)
{
    if (!expect(input, object, json_object_is_type(object, json_type_object), "an object"))
        return NULL;
    struct lh_entry *entry = lh_table_lookup_entry(json_object_get_object(object), key);
    if (entry)
        ((struct lender *)input)->last_key = lh_entry_k(entry);
    return entry ? lh_entry_v(entry) : NULL;
}

static size_t lend_count(struct json_input *input, void *array)
{
    bool is_array = expect(input, array, json_object_is_type(array, json_type_array), "an array");
    return is_array ? json_object_array_length(array) : 0;
}

static void *lend_item(struct json_input *input, void *array, size_t position)
{
    return position < lend_count(input, array) ? json_object_array_get_idx(array, position) : NULL;
}

static uint64_t lend_u64(struct json_input *input, void *node)
{
    uint64_t number = 0;
    expect(input, node, saved_u64(node, &number), "a whole number of 0 or more");
    return number;
}

static double lend_number(struct json_input *input, void *node)
{
    bool is_finite = json_is_number(node) && isfinite(json_object_get_double(node));
    return expect(input, node, is_finite, "a number") ? json_object_get_double(node) : 0;
}

static bool lend_flag(struct json_input *input, void *node)
{
    return expect(input, node, json_object_is_type(node, json_type_boolean), "true or false") &&
           json_object_get_boolean(node);
}

static const char *lend_text(struct json_input *input, void *node)
{
    const char *text = saved_text(node);
    return expect(input, node, text != NULL, "text") ? text : "";
}

static void lend_refusal(struct json_input *input, const char *what)
{
    expect(input, input, false, what);
}

static bool read_sections(struct json_object *object, struct snapshot_process *process,
                          struct error *error)
{
    for (size_t i = 0; probe_types[i]; i++) {
        const struct probe_type *type = probe_types[i];
        struct json_object *node = json_member(object, type->name);
        struct lender lender = {
            {lend_member, lend_count, lend_item, lend_u64, lend_number, lend_flag, lend_text,
             lend_refusal},
            .last_key = type->name,
            .error = error,
        };
        if (node && type->read_json &&
            !type->read_json(process, &lender.input, node, &process->sections[i]))
            out_of_memory();
        if (lender.failed)
            return fail_within(error, "%s", type->name);
    }
    return true;
}

static bool check_process_keys(struct json_object *object, struct error *error)
{
    enum { OWN_KEYS = 8 };
    const char *keys[OWN_KEYS + PROBE_LIMIT + 1] = {
        "pid",           "program",         "alive",      "id",
        "pid_namespace", "started_unix_ns", "incomplete", "series"};
    for (size_t i = 0; probe_types[i]; i++)
        keys[OWN_KEYS + i] = probe_types[i]->name;
    return json_check_keys(object, keys, error);
}

static bool read_identity(struct json_object *object, struct snapshot_process *process,
                          struct error *error)
{
    uint64_t pid = 0;
    const char *program = "";
    const char *id = "";
    const char *incomplete = NULL;
    if (!check_process_keys(object, error) || !json_get_u64(object, "pid", REQUIRED, &pid, error) ||
        !json_get_text(object, "program", REQUIRED, &program, error) ||
        !json_get_bool(object, "alive", REQUIRED, &process->alive, error) ||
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
    return read_sections(object, process, error);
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
    struct json_object *document = json_parse(text, length, name, error);
    if (!document)
        return false;
    bool done = snapshot_from_json(document, snapshot, error) || fail_within(error, "%s", name);
    json_object_put(document);
    return done;
}
