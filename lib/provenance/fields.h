/* Who, where and when a record was measured. Optional texts are NULL, and unknown numbers 0;
   neither is written. One table of fields for each struct drives all that is done with it. */
#pragma once

#include "base/json_writer.h"
#include "base/vector.h"

enum side { SIDE_REFERENCE, SIDE_CANDIDATE, SIDE_COUNT };
extern const char *const side_names[];

struct subject {
    char *label;
    char *revision;
    char *branch;
    bool dirty; /* the working tree differed from the revision */
    char *command;
    char *image;
    char *image_digest;
    char *executable;
    char *executable_sha256;
};

struct host {
    char *box; /* the user's label for the machine */
    char *os;
    char *architecture;
    char *kernel;
    char *cpu_model;
    uint64_t logical_cpus;
    uint64_t memory_bytes;
    uint64_t disk_available_bytes;
    uint64_t clock_ticks_per_second;
};

struct corpus {
    char *name;
    uint64_t size_bytes;
    char *sha256;
};

struct provenance {
    char *tool;       /* what measured it: "tare 1.0.0", "hyperfine" */
    char *started_at; /* RFC 3339, UTC */
    char *stamp;      /* "measured" or "smoke" */
    char *profile;
    char *mode; /* krabka's */
    char *client_image;
    char *client_image_digest;
    struct corpus corpus;
    struct subject subjects[SIDE_COUNT];
    VECTOR(struct host) hosts; /* several after shards are merged */
};

struct provenance_field {
    const char *key;
    size_t offset;
    enum { FIELD_TEXT, FIELD_COUNT, FIELD_FLAG } type;
    bool varies; /* from run to run, on one machine or for one subject */
};

/* Each ends with {0}. The last has the members of a provenance that are texts. */
enum { PROVENANCE_FIELD_LIMIT = 10 };
extern const struct provenance_field subject_fields[PROVENANCE_FIELD_LIMIT],
    host_fields[PROVENANCE_FIELD_LIMIT], corpus_fields[PROVENANCE_FIELD_LIMIT],
    provenance_fields[PROVENANCE_FIELD_LIMIT];

#define FIELD_OF(type, owner, field) (*(type *)((char *)(owner) + (field)->offset))
bool field_is_known(const struct provenance_field *field, const void *owner);

/* As members of a record's top level. */
void provenance_write(struct json_writer *json, const struct provenance *provenance);
/* Writes nothing for a subject of which nothing is known. */
void subject_write(struct json_writer *json, const char *key, const struct subject *subject);
