/* Copies, compares and reads provenance, by its tables of fields. */
#include "record/provenance.h"

#include <inttypes.h>

#include "util/json_reader.h"

static void copy_fields(const struct provenance_field *field, void *into, const void *from)
{
    for (; field->key; field++) {
        if (field->type == FIELD_TEXT)
            replace_text(&FIELD_OF(char *, into, field), FIELD_OF(char *, from, field));
        else if (field->type == FIELD_COUNT)
            FIELD_OF(uint64_t, into, field) = FIELD_OF(uint64_t, from, field);
        else
            FIELD_OF(bool, into, field) = FIELD_OF(bool, from, field);
    }
}

static void free_fields(const struct provenance_field *field, void *owner)
{
    for (; field->key; field++)
        if (field->type == FIELD_TEXT)
            replace_text(&FIELD_OF(char *, owner, field), NULL);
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
    copy_fields(provenance_fields, into, from);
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
    free_fields(provenance_fields, provenance);
    free_fields(corpus_fields, &provenance->corpus);
    for (size_t side = 0; side < SIDE_COUNT; side++)
        free_fields(subject_fields, &provenance->subjects[side]);
    VECTOR_EACH (host, &provenance->hosts)
        host_free(host);
    vector_free(&provenance->hosts);
}

static char *differences(const struct provenance_field *field, const void *a, const void *b)
{
    struct buffer text = {0};
    for (; field->key; field++) {
        if (field->varies || !field_is_known(field, a) || !field_is_known(field, b))
            continue;
        const char *comma = text.length ? ", " : "";
        if (field->type == FIELD_TEXT &&
            !text_equals(FIELD_OF(char *, a, field), FIELD_OF(char *, b, field)))
            buffer_printf(&text, "%s%s \"%s\" against \"%s\"", comma, field->key,
                          FIELD_OF(char *, a, field), FIELD_OF(char *, b, field));
        if (field->type != FIELD_COUNT)
            continue;
        uint64_t first = FIELD_OF(uint64_t, a, field);
        uint64_t second = FIELD_OF(uint64_t, b, field);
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

static bool read_fields(const struct provenance_field *field, struct json_object *object,
                        void *owner, struct error *error)
{
    bool ok = true;
    for (; ok && field->key; field++) {
        void *member = (char *)owner + field->offset;
        if (field->type == FIELD_TEXT)
            ok = json_copy_text(object, field->key, OPTIONAL, member, error);
        else if (field->type == FIELD_COUNT)
            ok = json_get_u64(object, field->key, OPTIONAL, member, error);
        else
            ok = json_get_bool(object, field->key, OPTIONAL, member, error);
    }
    return ok;
}

static bool read_object(const struct provenance_field *fields, struct json_object *object,
                        const char *place, void *owner, struct error *error)
{
    const char *keys[PROVENANCE_FIELD_LIMIT];
    for (size_t i = 0; i < PROVENANCE_FIELD_LIMIT; i++)
        keys[i] = fields[i].key;
    return (json_check_keys(object, keys, error) && read_fields(fields, object, owner, error)) ||
           fail_within(error, "%s", place);
}

static bool read_member(const struct provenance_field *fields, struct json_object *document,
                        const char *key, void *owner, struct error *error)
{
    struct json_object *object = json_member(document, key);
    return !object || read_object(fields, object, key, owner, error);
}

bool provenance_read(struct json_object *document, struct provenance *provenance,
                     struct error *error)
{
    struct json_object *hosts = NULL;
    if (!read_fields(provenance_fields, document, provenance, error) ||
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
