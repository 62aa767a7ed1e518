/* Provenance: one table of fields per struct drives copying, comparing and JSON. */
#include "record/provenance.h"

#include <inttypes.h>
#include <stddef.h>

#include "base/json_writer.h"
#include "util/json_reader.h"

const char *const side_names[] = {"reference", "candidate", NULL};

struct field {
    const char *key;
    size_t offset;
    enum { TEXT, COUNT, FLAG } type;
    bool varies; /* from run to run, on one machine or for one subject */
};
#define FIELD(owner, name, kind, varying)                                                          \
    {                                                                                              \
#name, offsetof(struct owner, name), kind, varying                                         \
    }
enum { MOST_FIELDS = 10 };

static const struct field subject_fields[MOST_FIELDS] = {
    FIELD(subject, label, TEXT, false),
    FIELD(subject, revision, TEXT, false),
    FIELD(subject, branch, TEXT, true),
    FIELD(subject, dirty, FLAG, true),
    FIELD(subject, command, TEXT, false),
    FIELD(subject, image, TEXT, false),
    FIELD(subject, image_digest, TEXT, false),
    FIELD(subject, executable, TEXT, true),
    FIELD(subject, executable_sha256, TEXT, false),
};

static const struct field host_fields[MOST_FIELDS] = {
    FIELD(host, box, TEXT, false),
    FIELD(host, os, TEXT, false),
    FIELD(host, architecture, TEXT, false),
    FIELD(host, kernel, TEXT, false),
    FIELD(host, cpu_model, TEXT, false),
    FIELD(host, logical_cpus, COUNT, false),
    FIELD(host, memory_bytes, COUNT, false),
    FIELD(host, disk_available_bytes, COUNT, true),
    FIELD(host, clock_ticks_per_second, COUNT, false),
};

static const struct field corpus_fields[MOST_FIELDS] = {
    FIELD(corpus, name, TEXT, false),
    FIELD(corpus, size_bytes, COUNT, false),
    FIELD(corpus, sha256, TEXT, false),
};

static const struct field own_fields[MOST_FIELDS] = {
    FIELD(provenance, tool, TEXT, false),
    FIELD(provenance, started_at, TEXT, true),
    FIELD(provenance, stamp, TEXT, false),
    FIELD(provenance, profile, TEXT, false),
    FIELD(provenance, mode, TEXT, false),
    FIELD(provenance, client_image, TEXT, false),
    FIELD(provenance, client_image_digest, TEXT, false),
};

#define MEMBER(type, owner, field) (*(type *)((char *)(owner) + (field)->offset))

static bool is_known(const struct field *field, const void *owner)
{
    if (field->type == TEXT)
        return MEMBER(char *, owner, field) != NULL;
    return field->type == COUNT ? MEMBER(uint64_t, owner, field) != 0 : MEMBER(bool, owner, field);
}

static void copy_fields(const struct field *field, void *into, const void *from)
{
    for (; field->key; field++) {
        if (field->type == TEXT)
            replace_text(&MEMBER(char *, into, field), MEMBER(char *, from, field));
        else if (field->type == COUNT)
            MEMBER(uint64_t, into, field) = MEMBER(uint64_t, from, field);
        else
            MEMBER(bool, into, field) = MEMBER(bool, from, field);
    }
}

static void free_fields(const struct field *field, void *owner)
{
    for (; field->key; field++)
        if (field->type == TEXT)
            replace_text(&MEMBER(char *, owner, field), NULL);
}

void subject_copy(struct subject *into, const struct subject *from)
{
    copy_fields(subject_fields, into, from);
}

void host_copy(struct host *into, const struct host *from)
{
    copy_fields(host_fields, into, from);
}

void host_free(struct host *host)
{
    free_fields(host_fields, host);
}

void provenance_copy(struct provenance *into, const struct provenance *from)
{
    provenance_free(into);
    copy_fields(own_fields, into, from);
    copy_fields(corpus_fields, &into->corpus, &from->corpus);
    for (size_t side = 0; side < SIDE_COUNT; side++)
        subject_copy(&into->subjects[side], &from->subjects[side]);
    VECTOR_EACH (host, &from->hosts)
        host_copy(vector_push(&into->hosts), host);
}

uint32_t provenance_append_hosts(struct provenance *into, const struct provenance *from)
{
    uint32_t first = (uint32_t)into->hosts.count;
    VECTOR_EACH (host, &from->hosts)
        host_copy(vector_push(&into->hosts), host);
    if (!from->hosts.count)
        (void)vector_push(&into->hosts);
    return first;
}

void provenance_free(struct provenance *provenance)
{
    free_fields(own_fields, provenance);
    free_fields(corpus_fields, &provenance->corpus);
    for (size_t side = 0; side < SIDE_COUNT; side++)
        free_fields(subject_fields, &provenance->subjects[side]);
    VECTOR_EACH (host, &provenance->hosts)
        host_free(host);
    vector_free(&provenance->hosts);
}

static char *differences(const struct field *field, const void *a, const void *b)
{
    struct buffer text = {0};
    for (; field->key; field++) {
        if (field->varies || !is_known(field, a) || !is_known(field, b))
            continue;
        const char *comma = text.length ? ", " : "";
        if (field->type == TEXT && !text_equals(MEMBER(char *, a, field), MEMBER(char *, b, field)))
            buffer_printf(&text, "%s%s \"%s\" against \"%s\"", comma, field->key,
                          MEMBER(char *, a, field), MEMBER(char *, b, field));
        if (field->type != COUNT)
            continue;
        uint64_t first = MEMBER(uint64_t, a, field);
        uint64_t second = MEMBER(uint64_t, b, field);
        /* The memory that a kernel reports moves by a few pages from boot to boot. */
        if ((first > second ? first - second : second - first) > first / 1024)
            buffer_printf(&text, "%s%s %" PRIu64 " against %" PRIu64, comma, field->key, first,
                          second);
    }
    return text.length ? buffer_take(&text) : NULL;
}

char *host_differences(const struct host *a, const struct host *b)
{
    return differences(host_fields, a, b);
}

char *subject_differences(const struct subject *a, const struct subject *b)
{
    return differences(subject_fields, a, b);
}

static bool read_fields(const struct field *field, struct json_object *object, void *owner,
                        struct error *error)
{
    bool ok = true;
    for (; ok && field->key; field++) {
        void *member = (char *)owner + field->offset;
        if (field->type == TEXT)
            ok = json_copy_text(object, field->key, OPTIONAL, member, error);
        else if (field->type == COUNT)
            ok = json_get_u64(object, field->key, OPTIONAL, member, error);
        else
            ok = json_get_bool(object, field->key, OPTIONAL, member, error);
    }
    return ok;
}

static bool read_object(const struct field *fields, struct json_object *object, const char *place,
                        void *owner, struct error *error)
{
    const char *keys[MOST_FIELDS];
    for (size_t i = 0; i < MOST_FIELDS; i++)
        keys[i] = fields[i].key;
    return (json_check_keys(object, keys, error) && read_fields(fields, object, owner, error)) ||
           fail_within(error, "%s", place);
}

static bool read_member(const struct field *fields, struct json_object *document, const char *key,
                        void *owner, struct error *error)
{
    struct json_object *object = json_member(document, key);
    return !object || read_object(fields, object, key, owner, error);
}

bool provenance_read(struct json_object *document, struct provenance *provenance,
                     struct error *error)
{
    struct json_object *hosts = NULL;
    if (!read_fields(own_fields, document, provenance, error) ||
        !read_member(corpus_fields, document, "corpus", &provenance->corpus, error) ||
        !json_get(document, "hosts", json_type_array, OPTIONAL, &hosts, error))
        return false;
    for (size_t side = 0; side < SIDE_COUNT; side++)
        if (!read_member(subject_fields, document, side_names[side], &provenance->subjects[side],
                         error))
            return false;
    if (json_member(document, "host"))
        return hosts ? fail(error, "\"host\" and \"hosts\" can't both be given")
                     : read_member(host_fields, document, "host", vector_push(&provenance->hosts),
                                   error);
    for (size_t i = 0; hosts && i < json_object_array_length(hosts); i++)
        if (!read_object(host_fields, json_object_array_get_idx(hosts, i), "hosts",
                         vector_push(&provenance->hosts), error))
            return false;
    return true;
}

static void write_fields(struct json_writer *json, const struct field *field, const void *owner)
{
    for (; field->key; field++) {
        if (!is_known(field, owner))
            continue;
        if (field->type == TEXT)
            json_write_string(json, field->key, MEMBER(char *, owner, field));
        else if (field->type == COUNT)
            json_write_u64(json, field->key, MEMBER(uint64_t, owner, field));
        else
            json_write_bool(json, field->key, true);
    }
}

static void write_object(struct json_writer *json, const char *key, const struct field *fields,
                         const void *owner)
{
    /* An array item is written even if empty, since trials name hosts by position. */
    bool wanted = !key;
    for (const struct field *field = fields; field->key; field++)
        wanted |= is_known(field, owner);
    if (!wanted)
        return;
    json_begin_object(json, key);
    write_fields(json, fields, owner);
    json_end_object(json);
}

void subject_write(struct json_writer *json, const char *key, const struct subject *subject)
{
    write_object(json, key, subject_fields, subject);
}

void provenance_write(struct json_writer *json, const struct provenance *provenance)
{
    write_fields(json, own_fields, provenance);
    write_object(json, "corpus", corpus_fields, &provenance->corpus);
    for (size_t side = 0; side < SIDE_COUNT; side++)
        subject_write(json, side_names[side], &provenance->subjects[side]);
    if (provenance->hosts.count == 1)
        write_object(json, "host", host_fields, provenance->hosts.items);
    if (provenance->hosts.count > 1) {
        json_begin_array(json, "hosts");
        VECTOR_EACH (host, &provenance->hosts)
            write_object(json, NULL, host_fields, host);
        json_end_array(json);
    }
}
