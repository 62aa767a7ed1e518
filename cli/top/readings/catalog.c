/* The processes that the user's target names. */
#include "top/readings/catalog.h"

#include <inttypes.h>
#include <math.h>

#include "live/source.h"
#include "probes/heap/heap_section.h"

static struct catalog_entry describe(const struct catalog *earlier,
                                     const struct snapshot_process *process, size_t position)
{
    struct catalog_entry entry = {
        .name = format_text("%s %" PRId64, process->program ? process->program : "", process->pid),
        .key = process->path ? hash_bytes(process->path, strlen(process->path), 0) : position,
        .usage = process_usage_read(process),
        .is_heap = process_section(process, &heap_probe) != NULL,
        .cpu_share = NAN,
        .read_at = (double)process->read_at_ns / 1e9,
    };
    VECTOR_EACH (old, &earlier->entries)
        if (old->key == entry.key)
            entry.cpu_share =
                (entry.usage.cpu_seconds - old->usage.cpu_seconds) / (entry.read_at - old->read_at);
    return entry;
}

bool catalog_refresh(struct catalog *catalog)
{
    if (catalog->saved)
        return true;
    struct catalog fresh = {.target = catalog->target};
    SCOPED(text_list) skipped = {0};
    struct error error = {""};
    bool done = snapshot_open(fresh.target, &fresh.snapshot, &skipped, &error);
    if (!done) {
        fresh.problem = error;
        snapshot_free(&fresh.snapshot);
    } else if (skipped.count > 0) {
        error_set(&fresh.problem, "skipped %zu segment%s: %s", skipped.count, plural(skipped.count),
                  skipped.items[0]);
    }
    for (size_t i = 0; i < fresh.snapshot.process_count; i++)
        *vector_push(&fresh.entries) = describe(catalog, &fresh.snapshot.processes[i], i);
    fresh.saved = text_equals(fresh.target, "-") ||
                  (fresh.snapshot.process_count > 0 && !fresh.snapshot.processes[0].path);
    catalog_free(catalog);
    *catalog = fresh;
    return done;
}

bool catalog_only_process(const struct catalog *catalog, size_t *position)
{
    const struct catalog_entry *entries = catalog->entries.items;
    const struct snapshot_process *processes = catalog->snapshot.processes;
    bool is_pair = catalog->entries.count == 2 && processes[0].pid == processes[1].pid &&
                   entries[0].is_heap != entries[1].is_heap;
    *position = is_pair && entries[0].is_heap;
    return is_pair || catalog->entries.count == 1;
}

void catalog_free(struct catalog *catalog)
{
    VECTOR_EACH (entry, &catalog->entries)
        free(entry->name);
    vector_free(&catalog->entries);
    snapshot_free(&catalog->snapshot);
}
