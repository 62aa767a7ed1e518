/* Who, where and when a record was measured. Optional texts are NULL, and
   unknown numbers 0; neither is written. */
#ifndef TARE_RECORD_PROVENANCE_H
#define TARE_RECORD_PROVENANCE_H

#include <stdint.h>

#include "base/vector.h"
#include "util/error.h"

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

void provenance_copy(struct provenance *into, const struct provenance *from);
void subject_copy(struct subject *into, const struct subject *from);
void host_copy(struct host *into, const struct host *from);
/* Adds `from`'s hosts, or an unknown one if it has none, and gives the index of the first. */
uint32_t provenance_append_hosts(struct provenance *into, const struct provenance *from);
void provenance_free(struct provenance *provenance);
void host_free(struct host *host);

/* Names the stable facts in which two hosts differ, as in `logical_cpus 2 against 8`;
   NULL if none. Free disk, and a fact that one of them lacks, don't count. The caller
   frees the text. */
char *host_differences(const struct host *a, const struct host *b);

/* The same for two subjects. */
char *subject_differences(const struct subject *a, const struct subject *b);

struct json_object;
struct json_writer;

/* As members of a record's top level, whose keys these are. */
#define PROVENANCE_KEYS                                                                            \
    "tool", "started_at", "stamp", "profile", "mode", "client_image", "client_image_digest",       \
        "corpus", "reference", "candidate", "host", "hosts"
bool provenance_read(struct json_object *document, struct provenance *provenance,
                     struct error *error);
void provenance_write(struct json_writer *json, const struct provenance *provenance);

/* Writes nothing for a subject of which nothing is known. */
void subject_write(struct json_writer *json, const char *key, const struct subject *subject);

#endif
