/* Writes and reads the figures that a table of keys names. */
#include "probes/common/figure_keys.h"

#include <stdio.h>

void figures_write(struct json_writer *json, const struct figure_key *keys, const void *figures)
{
    for (; keys->key; keys++)
        json_write_u64(json, keys->key, *(const uint64_t *)((const char *)figures + keys->offset));
}

void figures_write_object(struct json_writer *json, const char *key, const struct figure_key *keys,
                          const void *figures)
{
    json_begin_object(json, key);
    figures_write(json, keys, figures);
    json_end_object(json);
}

void *saved_member(struct json_input *input, void *object, const char *key)
{
    void *member = input->member(input, object, key);
    if (!member) {
        char wanted[64];
        snprintf(wanted, sizeof wanted, "\"%s\"", key);
        input->refuse(input, wanted);
    }
    return member;
}

void figures_read(struct json_input *input, void *object, const struct figure_key *keys,
                  void *figures)
{
    for (; keys->key; keys++)
        *(uint64_t *)((char *)figures + keys->offset) =
            input->u64(input, saved_member(input, object, keys->key));
}

void figures_read_object(struct json_input *input, void *parent, const char *key,
                         const struct figure_key *keys, void *figures)
{
    figures_read(input, saved_member(input, parent, key), keys, figures);
}

const char *saved_name_copy(struct snapshot_process *process, struct json_input *input,
                            void *object)
{
    const char *name = input->text(input, input->member(input, object, "name"));
    if (!*name)
        input->refuse(input, "an item with a \"name\"");
    return process_copy_text(process, name);
}
