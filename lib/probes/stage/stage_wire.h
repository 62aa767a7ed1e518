/* A stage as it lies in a segment, and the parts of its probe that live in other files. */
#pragma once

#include "probes/stage/stage_section.h"

#define STAGE_PROBE_NAME "stages"

/* A record for each name, with a published value; and one of shared words for the process. */
enum stage_part { STAGE_PART_NAME, STAGE_PART_PROCESS };
enum { STAGE_SAVED_PEAK_WORD, STAGE_OWN_READ_WORD, STAGE_OWN_WRITTEN_WORD, STAGE_PROCESS_WORDS };

/* Followed by `figure_count` values, the buckets of the syncs and of the hot operation, and
   two NUL-terminated texts: the notes and the hot operation's name. */
struct stage_wire {
    uint64_t open;
    uint64_t began_ns;
    uint64_t sampled;
    uint64_t known;
    uint64_t figure_count;
    struct wire_distribution {
        uint64_t max;
        uint64_t bucket_count;
    } syncs, hot;
};

void stage_encode(const struct stage *stage, struct buffer *out);

/* Gives an empty distribution a copy of buckets that are not trusted. Those that are empty or
   out of order are left out. */
bool distribution_from_buckets(struct distribution *into, const struct bucket *buckets,
                               size_t count, uint64_t max);

/* A section with room for `capacity` stages. */
struct stage_section *stage_section_new(struct snapshot_process *process, size_t capacity);

void stage_section_write_json(const void *written, struct json_writer *json);
