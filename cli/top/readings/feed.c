/* Reads the process or program that is being watched. */
#include "top/readings/feed.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "live/source.h"
#include "os/clocks.h"
#include "os/mapped_segment.h"
#include "os/segment_folder.h"
#include "util/file.h"

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool add_worker(struct feed *feed, const struct snapshot_process *process)
{
    int file = open(process->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file >= 0)
        *vector_push(&feed->workers) = (struct worker){file, copy_text(process->path), 0};
    return file >= 0;
}

static void merge_one(struct snapshot_process *into, const struct snapshot_process *from)
{
    size_t conflicts = 0;
    if (!process_merge(into, from, from->alive ? 0 : MERGE_WITHOUT_LEVELS, &conflicts))
        out_of_memory();
    if (conflicts > 0)
        into->incomplete = "its workers disagree on the type or bounds of some series";
}

static void merge_program(struct feed *feed, const struct snapshot *all, bool with_dead,
                          struct snapshot_process *sum)
{
    feed->running = 0;
    for (size_t i = 0; i < all->process_count; i++) {
        const struct snapshot_process *process = &all->processes[i];
        if (!is_worker_of(process, feed->program) &&
            !(with_dead && !process->alive && text_equals(process->program, feed->program)))
            continue;
        merge_one(sum, process);
        feed->running += process->alive;
    }
    merge_one(sum, &feed->departed);
    /* A serial belongs to one worker, and would make a series seem new when another joins. */
    for (size_t i = 0; i < sum->series_count; i++)
        sum->series[i].serial = 0;
    sum->pid = 0;
    sum->alive = true; /* a program may get new workers at any time */
    sum->read_at_ns = all->process_count ? all->processes[0].read_at_ns : monotonic_ns();
    if (!(sum->program = process_copy_text(sum, feed->program)))
        out_of_memory();
}

/* Takes a reading of each worker. Adds up their usage, and moves the ended to `departed`. */
static void settle_workers(struct feed *feed, const struct snapshot *readings)
{
    struct process_usage sum = {.uptime_seconds = NAN};
    size_t kept = 0;
    for (size_t i = 0; i < readings->process_count; i++) {
        struct worker worker = feed->workers.items[i];
        if (!readings->processes[i].alive) {
            merge_one(&feed->departed, &readings->processes[i]);
            feed->departed_cpu_seconds += worker.cpu_seconds;
            close(worker.file);
            free(worker.path);
            continue;
        }
        struct process_usage usage = process_usage_read(&readings->processes[i]);
        worker.cpu_seconds = fmax(worker.cpu_seconds, usage.cpu_seconds);
        sum.cpu_seconds += usage.cpu_seconds;
        sum.rss_bytes += usage.rss_bytes;
        sum.uptime_seconds = fmax(sum.uptime_seconds, usage.uptime_seconds);
        sum.why_absent = sum.why_absent ? sum.why_absent : usage.why_absent;
        feed->workers.items[kept++] = worker;
    }
    feed->workers.count = kept;
    sum.cpu_seconds += feed->departed_cpu_seconds;
    feed->usage = sum;
}

/* Each segment is read once, to learn its program. */
static void find_new_workers(struct feed *feed)
{
    SCOPED(text_list) names = {0};
    struct error ignored;
    if (!feed->folder || !directory_list(feed->folder, &names, &ignored))
        return;
    VECTOR_EACH (name, &names) {
        SCOPED(snapshot) found = {0};
        if (!folder_is_segment_name(*name) ||
            name_table_find(&feed->seen, *name, strlen(*name)) != NAME_NOT_FOUND ||
            !snapshot_read_pid(feed->folder, strtoll(*name, NULL, 10), &found, NULL, &ignored))
            continue;
        for (size_t i = 0; i < found.process_count; i++) {
            struct snapshot_process *process = &found.processes[i];
            if (!text_equals(file_name(process->path), *name))
                continue;
            (void)name_table_intern(&feed->seen, *name);
            process->alive = true; /* one that has ended already still counts */
            if (is_worker_of(process, feed->program))
                (void)add_worker(feed, process);
        }
    }
}

static void open_program(struct feed *feed, struct catalog *catalog, size_t position)
{
    struct snapshot_process *processes = catalog->snapshot.processes;
    struct snapshot real = {.processes = processes, .process_count = catalog->process_count};
    feed->program = copy_text(processes[position].program);
    for (size_t i = 0; i < real.process_count && processes[i].path; i++) {
        const char *name = file_name(processes[i].path);
        (void)name_table_intern(&feed->seen, name);
        if (is_worker_of(&processes[i], feed->program) && add_worker(feed, &processes[i]) &&
            !feed->folder)
            feed->folder = format_text("%.*s", (int)(name - processes[i].path), processes[i].path);
    }
    process_free(&processes[position]);
    merge_program(feed, &real, feed->url != NULL, &processes[position]);
}

bool feed_open(struct feed *feed, struct catalog *catalog, size_t position, struct error *error)
{
    const struct snapshot_process *process = &catalog->snapshot.processes[position];
    feed->url = catalog->remote ? catalog->target : NULL;
    feed->saved = catalog->saved;
    feed->usage = catalog->entries.items[position].usage;
    memcpy(feed->id, process->id, sizeof feed->id);
    if (position >= catalog->process_count)
        open_program(feed, catalog, position);
    else if (process->path && process->alive && !add_worker(feed, process))
        return fail_errno(error, "these values may not be final: %s", process->path);
    return true;
}

enum feed_result feed_read(struct feed *feed, const struct bucket_choice *choice,
                           struct snapshot_process *process, struct error *error)
{
    SCOPED(snapshot) readings = {0};
    if (feed->url && !snapshot_open(feed->url, &readings, NULL, error))
        return FEED_FAILED;
    find_new_workers(feed);
    VECTOR_EACH (worker, &feed->workers)
        if (mapped_segment_read(worker->file, worker->path, choice, &readings, error) != READ_DONE)
            return FEED_FAILED;
    if (feed->program) {
        if (!feed->url)
            settle_workers(feed, &readings);
        merge_program(feed, &readings, feed->url != NULL, process);
        return FEED_READ;
    }
    struct snapshot_process *found = snapshot_find(&readings, feed->id);
    if (!found && feed->url) {
        error_set(error, "these values may not be final: the exporter no longer has the process");
        return FEED_GONE;
    }
    if (!found) {
        error_set(error, "%s is now another process's", feed->workers.items[0].path);
        return FEED_FAILED;
    }
    *process = *found;
    *found = (struct snapshot_process){0};
    if (!feed->url)
        feed->usage = process_usage_read(process);
    return FEED_READ;
}

void feed_free(struct feed *feed)
{
    VECTOR_EACH (worker, &feed->workers) {
        close(worker->file);
        free(worker->path);
    }
    vector_free(&feed->workers);
    free(feed->program);
    free(feed->folder);
    name_table_free(&feed->seen);
    process_free(&feed->departed);
}
