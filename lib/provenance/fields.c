/* The fields of provenance, and their JSON. */
#include "provenance/fields.h"

const char *const side_names[] = {"reference", "candidate", NULL};

#define FIELD(owner, name, kind, varying)                                                          \
    {                                                                                              \
#name, offsetof(struct owner, name), kind, varying                                         \
    }

const struct provenance_field subject_fields[PROVENANCE_FIELD_LIMIT] = {
    FIELD(subject, label, FIELD_TEXT, false),
    FIELD(subject, revision, FIELD_TEXT, false),
    FIELD(subject, branch, FIELD_TEXT, true),
    FIELD(subject, dirty, FIELD_FLAG, true),
    FIELD(subject, command, FIELD_TEXT, false),
    FIELD(subject, image, FIELD_TEXT, false),
    FIELD(subject, image_digest, FIELD_TEXT, false),
    FIELD(subject, executable, FIELD_TEXT, true),
    FIELD(subject, executable_sha256, FIELD_TEXT, false),
};

const struct provenance_field host_fields[PROVENANCE_FIELD_LIMIT] = {
    FIELD(host, box, FIELD_TEXT, false),
    FIELD(host, os, FIELD_TEXT, false),
    FIELD(host, architecture, FIELD_TEXT, false),
    FIELD(host, kernel, FIELD_TEXT, false),
    FIELD(host, cpu_model, FIELD_TEXT, false),
    FIELD(host, logical_cpus, FIELD_COUNT, false),
    FIELD(host, memory_bytes, FIELD_COUNT, false),
    FIELD(host, disk_available_bytes, FIELD_COUNT, true),
    FIELD(host, clock_ticks_per_second, FIELD_COUNT, false),
};

const struct provenance_field corpus_fields[PROVENANCE_FIELD_LIMIT] = {
    FIELD(corpus, name, FIELD_TEXT, false),
    FIELD(corpus, size_bytes, FIELD_COUNT, false),
    FIELD(corpus, sha256, FIELD_TEXT, false),
};

const struct provenance_field provenance_fields[PROVENANCE_FIELD_LIMIT] = {
    FIELD(provenance, tool, FIELD_TEXT, false),
    FIELD(provenance, started_at, FIELD_TEXT, true),
    FIELD(provenance, stamp, FIELD_TEXT, false),
    FIELD(provenance, profile, FIELD_TEXT, false),
    FIELD(provenance, mode, FIELD_TEXT, false),
    FIELD(provenance, client_image, FIELD_TEXT, false),
    FIELD(provenance, client_image_digest, FIELD_TEXT, false),
};

bool field_is_known(const struct provenance_field *field, const void *owner)
{
    if (field->type == FIELD_TEXT)
        return FIELD_OF(char *, owner, field) != NULL;
    return field->type == FIELD_COUNT ? FIELD_OF(uint64_t, owner, field) != 0
                                      : FIELD_OF(bool, owner, field);
}

static void write_fields(struct json_writer *json, const struct provenance_field *field,
                         const void *owner)
{
    for (; field->key; field++) {
        if (!field_is_known(field, owner))
            continue;
        if (field->type == FIELD_TEXT)
            json_write_string(json, field->key, FIELD_OF(char *, owner, field));
        else if (field->type == FIELD_COUNT)
            json_write_u64(json, field->key, FIELD_OF(uint64_t, owner, field));
        else
            json_write_bool(json, field->key, true);
    }
}

static void write_object(struct json_writer *json, const char *key,
                         const struct provenance_field *fields, const void *owner)
{
    /* An array item is written even if empty, since trials name hosts by position. */
    bool wanted = !key;
    for (const struct provenance_field *field = fields; field->key; field++)
        wanted |= field_is_known(field, owner);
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
    write_fields(json, provenance_fields, provenance);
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
