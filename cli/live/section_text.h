/* The probes' tables in `tare dump`, and the headings and figures that they share. */
#pragma once

#include <inttypes.h>

#include "base/quantity.h"
#include "base/table.h"
#include "base/utf8.h"
#include "snapshot/snapshot.h"

void sections_write_text(const struct snapshot_process *process, struct buffer *out);

/* Each starts with a blank line and a heading indented by 2. */
void engines_write_text(const void *section, struct buffer *out);
void checkpoints_write_text(const void *section, struct buffer *out);
void device_timers_write_text(const void *section, struct buffer *out);
void copy_meters_write_text(const void *section, struct buffer *out);

enum { SECTION_INDENT = 4 };

static inline void write_section_heading(struct buffer *out, const char *kind, const char *name)
{
    buffer_printf(out, "\n  %s ", kind);
    buffer_append_printable(out, name);
    buffer_append_char(out, '\n');
}

static inline void table_add_count(struct table *table, uint64_t count)
{
    table_printf(table, "%" PRIu64, count);
}

static inline void table_add_bytes(struct table *table, uint64_t bytes)
{
    table_add(table, format_quantity((double)bytes, UNIT_BYTES).text);
}

/* A dash where there is nothing to divide by, and so no sample. */
static inline void table_add_ns(struct table *table, uint64_t ns, uint64_t divisor)
{
    double seconds = divisor ? (double)ns / (double)divisor / 1e9 : __builtin_nan("");
    table_add(table, format_quantity(seconds, UNIT_SECONDS).text);
}
