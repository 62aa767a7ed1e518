/* The snapshots of other processes that the public interface offers. */
#include <errno.h>

#include "instruments/library.h"
#include "instruments/own_snapshot.h"
#include "instruments/registry.h"
#include "os/files.h"
#include "os/segment_mapping.h"
#include "os/writers.h"
#include "snapshot/reader.h"

struct file_view {
    struct segment_view view; /* first, so that `seek` can find the rest */
    struct segment_mapping mapping;
};

static void follow_growth(struct segment_view *view, uint64_t offset)
{
    (void)offset;
    struct segment_mapping *mapping = &((struct file_view *)view)->mapping;
    mapping_follow(mapping);
    view->size = view->end = mapping->size;
}

static bool fail_to_open(const char *what)
{
    char reason[80];
    return library_fail_as(errno == ENOENT ? TARE_ERROR_NOT_FOUND : TARE_ERROR_SYSTEM,
                           "can't read %.120s: %s", what, errno_text(errno, reason, sizeof reason));
}

static enum read_result read_mapping(const struct segment_mapping *mapping,
                                     struct snapshot_process *process)
{
    struct file_view file = {
        {mapping->bytes, 0, mapping->size, mapping->size, .of_file = true, .seek = follow_growth},
        *mapping};
    const struct segment_header *header = (const void *)mapping->bytes;
    process->alive =
        mapping->alive || (mapping->size >= sizeof *header &&
                           writer_outlives_lock(mapping->file, header->pid, header->pid_namespace));
    struct segment_reader reader = {.view = &file.view, .process = process};
    enum read_result result = reader_read_all(&reader);
    reader_free(&reader);
    return result;
}

static bool explain(enum read_result result, const char *name)
{
    if (result == READ_OUT_OF_MEMORY)
        return library_fail(OUT_OF_MEMORY);
    return result == READ_DONE ||
           library_fail_as(TARE_ERROR_SEGMENT, "%.140s: %s", name,
                           result == READ_OTHER_VERSION ? "a segment of another version"
                           : result == READ_DAMAGED     ? "the segment is damaged or cut short"
                                                        : "not a segment");
}

static bool read_file(struct snapshot_process *process, const void *path)
{
    struct segment_mapping mapping;
    if (!mapping_open(&mapping, -1, path, SEGMENT_SIZE_LIMIT))
        return fail_to_open(path);
    enum read_result result = read_mapping(&mapping, process);
    mapping_close(&mapping);
    return explain(result, path);
}

tare_snapshot *tare_snapshot_read_segment(const char *path)
{
    return snapshot_make(read_file, path ? path : "");
}

/* For the segments of a program, or if that is NULL of a PID. */
struct search {
    const char *program;
    int64_t pid;
    struct snapshot found;
    bool failed;
};

/* The header tells, which spares reading the segments of other programs. */
static bool is_wanted(const struct search *search, const struct segment_mapping *mapping)
{
    const struct segment_header *header = (const void *)mapping->bytes;
    return mapping->size >= sizeof *header && LOAD_ACQUIRE(&header->magic) == SEGMENT_MAGIC &&
           (!search->program ||
            strncmp((const char *)header->program, search->program, PROGRAM_SIZE - 1) == 0);
}

/* A sum that lacked one worker would pass for a restart, so one that is damaged fails it all.
   A file that can't be opened has just gone, or is another user's. */
static void read_if_wanted(int folder, const char *name, void *context)
{
    struct search *search = context;
    struct segment_mapping mapping;
    if (search->failed || (!search->program && strtoll(name, NULL, 10) != search->pid))
        return;
    if (!mapping_open(&mapping, folder, name, SEGMENT_SIZE_LIMIT)) {
        if (errno != ENOENT && (!search->program || (errno != EACCES && errno != EPERM)))
            search->failed = !fail_to_open(name);
        return;
    }
    struct snapshot_process process = {0};
    if (is_wanted(search, &mapping))
        search->failed =
            !explain(read_mapping(&mapping, &process), name) ||
            !(snapshot_append(&search->found, &process) || library_fail(OUT_OF_MEMORY));
    process_free(&process);
    mapping_close(&mapping);
}

/* The living come first, and then the newest, since the first to use a name keeps it. */
static int compare_processes(const void *left, const void *right)
{
    const struct snapshot_process *a = left;
    const struct snapshot_process *b = right;
    if (a->alive != b->alive)
        return a->alive ? -1 : 1;
    return (a->started_unix_ns < b->started_unix_ns) - (a->started_unix_ns > b->started_unix_ns);
}

static bool merge_found(struct search *search, struct snapshot_process *into)
{
    struct snapshot_process *found = search->found.processes;
    size_t conflicts = 0;
    qsort(found, search->found.process_count, sizeof *found, compare_processes);
    for (size_t i = 0; i < search->found.process_count; i++) {
        /* A dead process of the same PID is another one. */
        if (!search->program && i > 0 && !found[i].alive)
            break;
        unsigned flags = search->program && !found[i].alive ? MERGE_WITHOUT_LEVELS : 0;
        if (!process_merge(into, &found[i], flags, &conflicts))
            return library_fail(OUT_OF_MEMORY);
    }
    if (conflicts)
        into->incomplete = "its processes use one name for different things, and some are left out";
    into->pid = search->pid;
    return true;
}

static bool read_folder(struct snapshot_process *process, const void *wanted)
{
    struct search search = *(const struct search *)wanted;
    bool done = (mappable_each(read_if_wanted, &search) || fail_to_open("the segment folder")) &&
                !search.failed;
    if (done && search.found.process_count > 0)
        done = merge_found(&search, process);
    else if (done && search.program)
        done = library_fail_as(TARE_ERROR_NOT_FOUND, "no process of %.100s has a segment",
                               search.program);
    else if (done)
        done = library_fail_as(TARE_ERROR_NOT_FOUND, "process %lld has no segment",
                               (long long)search.pid);
    snapshot_free(&search.found);
    return done;
}

tare_snapshot *tare_snapshot_read_process(int64_t pid)
{
    return snapshot_make(read_folder, &(struct search){.pid = pid});
}

tare_snapshot *tare_snapshot_read_program(const char *program)
{
    char own[PROGRAM_SIZE] = "";
    if (!program) {
        if (!library_lock()) {
            library_fail(INTERRUPTED_LIBRARY);
            return NULL;
        }
        if (registry_open())
            words_load(own, registry.header->program, PROGRAM_SIZE / 8);
        library_unlock();
    }
    return snapshot_make(read_folder, &(struct search){.program = program ? program : own});
}
