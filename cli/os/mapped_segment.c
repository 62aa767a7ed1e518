/* A file that shrinks under a mapping raises SIGBUS on the next load. The handler jumps
   out of the reading, which is built to be abandoned. */
#include "os/mapped_segment.h"

#include <inttypes.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/process_usage.h"
#include "os/segment_folder.h"
#include "os/writers.h"
#include "util/memory.h"

enum { MAPPING_SLACK = 4 << 20, MAPPING_ATTEMPTS = 4 };

struct mapping {
    struct segment_view view; /* first, so that `seek` can find the rest */
    int file;
    size_t length; /* past the end of the file, so that it can grow while it is read */
    bool outgrown;
    sigjmp_buf on_fault;
};

static __thread struct mapping *guarded;
static struct sigaction earlier_action;

static void on_bus_error(int signal_number, siginfo_t *info, void *context)
{
    (void)context;
    struct mapping *mapping = guarded;
    if (mapping && (uintptr_t)info->si_addr - (uintptr_t)mapping->view.bytes < mapping->length)
        siglongjmp(mapping->on_fault, 1);
    sigaction(SIGBUS, &earlier_action, NULL);
    raise(signal_number);
}

/* SA_NODEFER, since the jump does not restore the signal mask. */
static void install_guard(void)
{
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO | SA_NODEFER};
    sigaction(SIGBUS, &action, &earlier_action);
}

static void follow_growth(struct segment_view *view, uint64_t offset)
{
    (void)offset;
    struct mapping *mapping = (struct mapping *)view;
    struct stat status;
    if (fstat(mapping->file, &status) != 0 || (uint64_t)status.st_size <= view->end)
        return;
    mapping->outgrown = (uint64_t)status.st_size > mapping->length;
    view->size = view->end = mapping->outgrown ? mapping->length : (uint64_t)status.st_size;
}

__attribute__((noinline)) static enum read_result read_guarded(struct mapping *mapping,
                                                               struct segment_reader *reader)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_guard);
    /* A fault while SIGBUS is blocked ends the process, and servers block signals in threads. */
    sigset_t bus_error;
    sigemptyset(&bus_error);
    sigaddset(&bus_error, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &bus_error, NULL);
    if (sigsetjmp(mapping->on_fault, 0) != 0) {
        guarded = NULL;
        return READ_DAMAGED;
    }
    guarded = mapping;
    enum read_result result = reader_read_all(reader);
    guarded = NULL;
    return result;
}

static void explain(enum read_result result, uint64_t version, const char *path,
                    struct error *error)
{
    if (result == READ_OUT_OF_MEMORY)
        out_of_memory();
    if (result == READ_UNFINISHED)
        error_set(error, "%s: not a segment, or one that its process never finished making", path);
    else if (result == READ_NOT_A_SEGMENT)
        error_set(error, "%s: not a segment", path);
    else if (result == READ_OTHER_VERSION)
        error_set(error,
                  "%s: the segment has version %" PRIu64 " and this tare reads version %d; "
                  "use the tare that came with the program's libtare",
                  path, version, SEGMENT_VERSION);
    else
        error_set(error, "%s: the segment is damaged or cut short", path);
}

/* Sets `*outgrown` if it failed only because the file grew past the mapping. */
static enum read_result read_once(int file, const char *path, const struct bucket_choice *choice,
                                  struct snapshot_process *process, bool *outgrown,
                                  struct error *error)
{
    struct stat status;
    if (fstat(file, &status) != 0) {
        error_set_errno(error, "%s", path);
        return READ_DAMAGED;
    }
    uint64_t size = (uint64_t)status.st_size;
    if (size > SEGMENT_SIZE_LIMIT) {
        error_set(error, "%s: larger than a segment can be (16 GiB)", path);
        return READ_DAMAGED;
    }
    size_t length = size * 2 + MAPPING_SLACK;
    void *bytes = mmap(NULL, length, PROT_READ, MAP_SHARED, file, 0);
    if (bytes == MAP_FAILED) {
        error_set_errno(error, "%s: can't map it", path);
        return READ_DAMAGED;
    }
    struct mapping mapping = {
        .view = {.bytes = bytes, .end = size, .size = size, .of_file = true, .seek = follow_growth},
        .file = file,
        .length = length,
    };
    struct segment_reader reader = {.view = &mapping.view, .process = process, .choice = choice};
    enum read_result result = read_guarded(&mapping, &reader);
    /* A cut within the last page that was read raises nothing, and reads as zeroes. */
    if (result == READ_DONE && fstat(file, &status) == 0 && (uint64_t)status.st_size < size)
        result = READ_DAMAGED;
    if (result != READ_DONE) {
        explain(result, reader.version, path, error);
        process_free(process);
    }
    *outgrown = result == READ_DAMAGED && mapping.outgrown;
    reader_free(&reader);
    munmap(bytes, length);
    return result;
}

static bool read_header(int file, struct segment_header *header)
{
    return pread(file, header, sizeof *header, 0) == sizeof *header;
}

static bool has_writer(int file)
{
    struct segment_header header;
    return file_is_locked(file) || (read_header(file, &header) &&
                                    writer_outlives_lock(file, header.pid, header.pid_namespace));
}

static bool has_id(const char *path, uint64_t inode, void *header)
{
    (void)inode;
    return strtoull(strrchr(path, '-') + 1, NULL, 16) == ((struct segment_header *)header)->id[0];
}

enum process_end mapped_segment_end(int file)
{
    struct segment_header header;
    if (!read_header(file, &header))
        return END_UNKNOWN;
    enum process_end end = end_from_flags(header.flags);
    if (end == END_EXIT ||
        !process_runs_since(header.pid, header.pid_namespace, header.started_unix_ns))
        return end;
    /* A copy of a running process's segment has no writer either. */
    return writer_each_segment((int64_t)header.pid, has_id, &header) == 0 ? END_UNKNOWN : END_EXEC;
}

enum read_result mapped_segment_read(int file, const char *path, const struct bucket_choice *choice,
                                     struct snapshot *snapshot, struct error *error)
{
    /* First, so that the values of a process that is called dead are final. A writer locks
       its file before giving it a size, so an empty file's missing lock proves nothing. */
    struct stat status;
    bool alive = fstat(file, &status) != 0 || status.st_size == 0 || has_writer(file);
    struct snapshot_process process = {0};
    enum read_result result = READ_DAMAGED;
    bool outgrown = true;
    for (int attempt = 0; attempt < MAPPING_ATTEMPTS && outgrown; attempt++) {
        outgrown = false;
        process.alive = alive; /* the probes look at it as they decode */
        result = read_once(file, path, choice, &process, &outgrown, error);
    }
    if (result != READ_DONE)
        return result;
    if (!alive)
        process.end = mapped_segment_end(file);
    process.path = process_copy_text(&process, path);
    if (!process.path || !snapshot_append(snapshot, &process))
        out_of_memory();
    return READ_DONE;
}
