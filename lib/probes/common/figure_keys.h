/* Structs of 64-bit figures as JSON: one table of keys serves for writing and reading. */
#ifndef TARE_PROBES_COMMON_FIGURE_KEYS_H
#define TARE_PROBES_COMMON_FIGURE_KEYS_H

#include "snapshot/probe.h"

/* A table ends with {0}. */
struct figure_key {
    const char *key;
    size_t offset;
};

#define FIGURE_KEY(type, member) .key = #member, .offset = offsetof(type, member)

/* Writes members into the object that is open. */
void figures_write(struct json_writer *json, const struct figure_key *keys, const void *figures);
/* Writes them as an object of their own. */
void figures_write_object(struct json_writer *json, const char *key, const struct figure_key *keys,
                          const void *figures);

/* A member that the object must have: a missing figure would read as a measured 0. */
void *saved_member(struct json_input *input, void *object, const char *key);
/* Each of the keys must be there. */
void figures_read(struct json_input *input, void *object, const struct figure_key *keys,
                  void *figures);
void figures_read_object(struct json_input *input, void *parent, const char *key,
                         const struct figure_key *keys, void *figures);

/* A copy of the object's "name", which it must have; NULL without memory. */
const char *saved_name_copy(struct snapshot_process *process, struct json_input *input,
                            void *object);

#endif
