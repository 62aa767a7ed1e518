/* The processes that the user's target names. */
#include "top/readings/catalog.h"

#include <inttypes.h>
#include <math.h>

#include "live/remote.h"
#include "live/source.h"
#include "os/segment_folder.h"
#include "probes/heap/heap_section.h"
#include "snapshot/reader.h"

static struct catalog_entry describe(const struct catalog *earlier,
                                     const struct snapshot_process *process, size_t position)
{
    struct catalog_entry entry = {
        .name = format_text("%s %" PRId64, process->program ? process->program : "", process->pid),
        .key = process->path  ? hash_bytes(process->path, strlen(process->path), 0)
               : *process->id ? hash_bytes(process->id, strlen(process->id), 0)
                              : position,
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

bool is_worker_of(const struct snapshot_process *process, const char *program)
{
    return process->alive && text_equals(process->program, program) &&
           !process_section(process, &heap_probe);
}

static void add_program(struct catalog *catalog, const char *program)
{
    struct catalog_entry sum = {.key = hash_bytes(program, strlen(program), 1)};
    for (size_t i = 0; i < catalog->process_count; i++) {
        const struct catalog_entry *entry = &catalog->entries.items[i];
        if (!is_worker_of(&catalog->snapshot.processes[i], program))
            continue;
        if (sum.workers++ == 0)
            sum.usage.uptime_seconds = NAN;
        sum.cpu_share += entry->cpu_share;
        sum.usage.cpu_seconds += entry->usage.cpu_seconds;
        sum.usage.rss_bytes += entry->usage.rss_bytes;
        sum.usage.uptime_seconds = fmax(sum.usage.uptime_seconds, entry->usage.uptime_seconds);
        sum.usage.why_absent =
            sum.usage.why_absent ? sum.usage.why_absent : entry->usage.why_absent;
    }
    if (sum.workers < 2)
        return;
    sum.name = copy_text(program);
    *vector_push(&catalog->entries) = sum;
    struct snapshot_process empty = {.alive = true};
    empty.program = process_copy_text(&empty, program);
    if (!empty.program || !snapshot_append(&catalog->snapshot, &empty))
        out_of_memory();
}

static void describe_all(struct catalog *fresh, const struct catalog *earlier)
{
    SCOPED(name_table) programs = {0};
    fresh->process_count = fresh->snapshot.process_count;
    for (size_t i = 0; i < fresh->process_count; i++) {
        struct catalog_entry *entry = vector_push(&fresh->entries);
        *entry = describe(earlier, &fresh->snapshot.processes[i], i);
        if (fresh->remote)
            entry->usage.why_absent = "through tare serve";
        (void)name_table_intern(&programs, fresh->snapshot.processes[i].program);
    }
    VECTOR_EACH (program, &programs.entries)
        add_program(fresh, program->name);
}

/* The list shows no buckets, but the reading of a process that is opened is its first. */
static bool is_early(const struct snapshot_series *series, const void *context)
{
    (void)context;
    return series->serial <= MOST_READ_WHOLE;
}

bool catalog_refresh(struct catalog *catalog)
{
    if (catalog->saved)
        return true;
    struct catalog fresh = {.target = catalog->target, .remote = target_is_remote(catalog->target)};
    SCOPED(text_list) skipped = {0};
    struct error error = {""};
    bool done = snapshot_open_partly(fresh.target, &(struct bucket_choice){.wants = is_early},
                                     &fresh.snapshot, &skipped, &error);
    if (!done) {
        fresh.problem = error;
        snapshot_free(&fresh.snapshot);
    } else if (skipped.count > 0) {
        error_set(&fresh.problem, "skipped %zu segment%s: %s", skipped.count, plural(skipped.count),
                  skipped.items[0]);
    }
    describe_all(&fresh, catalog);
    fresh.saved =
        text_equals(fresh.target, "-") ||
        (!fresh.remote && fresh.snapshot.process_count > 0 && !fresh.snapshot.processes[0].path);
    catalog_free(catalog);
    *catalog = fresh;
    return done;
}

bool catalog_only_process(const struct catalog *catalog, size_t *position)
{
    const struct catalog_entry *entries = catalog->entries.items;
    const struct snapshot_process *processes = catalog->snapshot.processes;
    size_t found[2] = {0};
    size_t count = 0;
    for (size_t i = 0; i < catalog->process_count; i++) {
        bool is_history = processes[i].path ? text_ends_with(processes[i].path, REMAINS_SUFFIX)
                                            : catalog->remote && processes[i].pid == 0;
        if ((!is_history || catalog->process_count == 1) && count++ < 2)
            found[count - 1] = i;
    }
    bool is_pair = count == 2 && processes[found[0]].pid == processes[found[1]].pid &&
                   entries[found[0]].is_heap != entries[found[1]].is_heap;
    *position = found[is_pair && entries[found[0]].is_heap];
    return is_pair || count == 1;
}

void catalog_free(struct catalog *catalog)
{
    VECTOR_EACH (entry, &catalog->entries)
        free(entry->name);
    vector_free(&catalog->entries);
    snapshot_free(&catalog->snapshot);
}
