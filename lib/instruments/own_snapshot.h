/* This process's own values, read as another process would read them. These use malloc:
   call them between own_allocations_begin and own_allocations_end, and not under the lock. */
#pragma once

#include <tare/snapshot.h>

#include "base/buffer.h"
#include "snapshot/snapshot.h"

struct tare_snapshot {
    struct snapshot_process process;
    struct buffer text;
};

/* A public snapshot of whatever `read` fills in. It brackets its own allocations. */
tare_snapshot *snapshot_make(bool (*read)(struct snapshot_process *process, const void *what),
                             const void *what);

/* Fills an empty process with every series and section. On failure it stays empty,
   and tare_last_error says why. */
bool own_process_read(struct snapshot_process *process);

/* The same with only the series of a handle's id: none, if that is failed or stale. */
bool own_series_read(uint64_t key, struct snapshot_process *process);

/* Writes and flushes the text, and frees it. `what` it is goes into tare_last_error. */
bool own_text_write(struct buffer *text, FILE *stream, const char *what);
