/* Copying, comparing and reading a record's provenance, which owns its texts. */
#pragma once

#include "provenance/fields.h"
#include "util/error.h"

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

/* As members of a record's top level, whose keys these are. */
#define PROVENANCE_KEYS                                                                            \
    "tool", "started_at", "stamp", "profile", "mode", "client_image", "client_image_digest",       \
        "corpus", "reference", "candidate", "host", "hosts"
bool provenance_read(struct json_object *document, struct provenance *provenance,
                     struct error *error);
