/* Pages in Prometheus's protobuf format. */
#pragma once

#include <prometheus.pb-c.h>

#include "snapshot/write.h"

/* As snapshot_write_prometheus. Each histogram and timer has both classic and native buckets. */
size_t families_write(const struct snapshot *snapshot, const struct exposition_options *options,
                      struct buffer *out);

/* The family at `*at` in a page that was written here, for wire__family__free_unpacked; NULL at
   its end. */
Wire__Family *families_next(const struct buffer *page, size_t *at);

/* Messages that follow one another read as one, with their repeated fields joined. */
void message_append(struct buffer *out, const ProtobufCMessage *message);

/* It borrows both. */
static inline Wire__Label label_of(const char *name, const char *value)
{
    Wire__Label label = WIRE__LABEL__INIT;
    label.name = (char *)name;
    label.value = (char *)value;
    return label;
}
