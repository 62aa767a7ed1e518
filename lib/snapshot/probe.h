/* How a probe's records become part of a snapshot. A probe is one probe_type and one
   row in lib/probes/table.c; instruments/probe_record.h is its writing side. */
#ifndef TARE_SNAPSHOT_PROBE_H
#define TARE_SNAPSHOT_PROBE_H

#include "base/json_writer.h"
#include "snapshot/snapshot.h"

/* One record as a reader found it. All of it comes from a file that is not trusted:
   check `word_count`, `value_size`, and every length inside the value. The memory is
   aligned to 8 and lasts until process_free. */
struct probe_reading {
    const char *name; /* valid UTF-8 */
    uint32_t part;
    uint64_t serial;
    const uint64_t *words; /* of a striped record, the sums over its threads */
    size_t word_count;
    const void *value; /* what was last published, followed by a NUL; NULL if nothing was */
    size_t value_size;
};

/* Saved JSON, as the tool lends it to a probe, since the library has no parser. A node
   is NULL where a member is missing or null, and NULL reads as 0, "" or an empty array.
   A node of the wrong type reads the same, and the tool then refuses the file. */
struct json_input {
    void *(*member)(struct json_input *input, void *object, const char *key);
    size_t (*count)(struct json_input *input, void *array);
    void *(*item)(struct json_input *input, void *array, size_t position);
    uint64_t (*u64)(struct json_input *input, void *node);
    double (*number)(struct json_input *input, void *node);
    bool (*flag)(struct json_input *input, void *node);
    const char *(*text)(struct json_input *input, void *node); /* copy it to keep it */
    /* Has the tool refuse the file for the member last fetched: "expected WHAT at ...". */
    void (*refuse)(struct json_input *input, const char *what);
};

/* A section is the probe's own struct, best allocated with process_allocate. Every
   call but `decode` may be NULL, and none is made for a section that is NULL. A call
   that returns bool fails only when memory runs out. */
struct probe_type {
    /* The probe of its records, and its section's key in a process's JSON: "stages". */
    const char *name;

    /* Makes the section from the probe's records, which come oldest first; it is not
       called if there are none. Series for Prometheus and for budgets are added here too,
       with process_add_metric (set `derived`) and process_add_series: from then on they
       are merged, subtracted, saved and exported like any other. Pass over a malformed
       record, and set process->incomplete. */
    bool (*decode)(struct snapshot_process *process, const struct probe_reading *readings,
                   size_t count, void **section);

    /* Writes one member of the process's object, under `key`. */
    void (*write_json)(const void *section, const char *key, struct json_writer *json);
    /* Reads that member back. */
    bool (*read_json)(struct snapshot_process *process, struct json_input *input, void *node,
                      void **section);

    /* For `tare dump`: a blank line, a heading indented by 2, and what belongs under it. */
    void (*write_text)(const void *section, struct buffer *out);

    /* Adds `from` to `*section`, which starts as NULL, and keeps no pointer into `from`.
       Without this call a merged process has no such section. */
    bool (*merge)(struct snapshot_process *into, void **section, const void *from);
    /* Leaves what happened since `earlier`. Without this call `later` stays whole. */
    void (*subtract)(void *later, const void *earlier);

    /* Frees whatever did not come from process_allocate. */
    void (*release)(void *section);
};

/* NULL ends the table. A process's sections[i] belongs to probe_types[i]. */
extern const struct probe_type *const probe_types[PROBE_LIMIT + 1];

/* The process's section for that probe, or NULL. */
void *process_section(const struct snapshot_process *process, const struct probe_type *type);

#endif
