/* How a probe's records become part of a snapshot. A probe is one probe_type and one
   row in lib/probes/table.c; instruments/probe_record.h is its writing side, and
   cli/live/sections.c shows it and reads it back. */
#pragma once

#include "snapshot/shape.h"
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

    /* Its member of the process's JSON: by a table, or else by a call. */
    const struct member *shape;
    void (*write_json)(const void *section, struct json_writer *json);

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
