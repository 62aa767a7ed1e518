/* What libtare's tests share: reading series back, and running code in a child process.
   A test file is one process with one registry, so each test uses names of its own. */
#ifndef TARE_TESTS_LIBRARY_TEST_H
#define TARE_TESTS_LIBRARY_TEST_H

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <tare/tare.h>
#include <unistd.h>

#include "instruments/histogram_writer.h"
#include "instruments/library.h"
#include "instruments/own_snapshot.h"
#include "instruments/shelf.h"
#include "os/segment_folder.h"
#include "segment/segment.h"
#include "snapshot/reader.h"
#include "support/unit.h"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED 1
#endif
#endif
#ifndef SANITIZED
#define SANITIZED 0
#endif
#ifdef __GLIBC__
#define ON_GLIBC 1
#else
#define ON_GLIBC 0
#endif
#ifndef EMULATED
#define EMULATED 0
#endif

/* A count of repeats, cut down where each is many times slower. */
#define REPEATS(count) (SANITIZED || EMULATED ? (count) / 25 : (count))

/* In a child, where a failed cmocka assertion would go on to run the parent's tests. */
#define require(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition);                \
            _exit(1);                                                                              \
        }                                                                                          \
    } while (0)

/* The series that is written as `name`, such as rows{table="a"}, or NULL. */
static inline struct snapshot_series *find_series(const struct snapshot_process *process,
                                                  const char *name)
{
    struct buffer text = {0};
    struct snapshot_series *found = NULL;
    for (size_t i = 0; i < process->series_count && !found; i++) {
        buffer_truncate(&text, 0);
        series_append_name(&process->series[i], &text);
        found = strcmp(buffer_text(&text), name) == 0 ? &process->series[i] : NULL;
    }
    buffer_free(&text);
    return found;
}

/* That series of this process as it is now, or NULL. It lasts until the next call. */
static inline const struct snapshot_series *maybe_own(const char *name)
{
    static struct snapshot_process process;
    process_free(&process);
    require(own_process_read(&process));
    return find_series(&process, name);
}

static inline const struct snapshot_series *own(const char *name)
{
    const struct snapshot_series *series = maybe_own(name);
    if (!series) {
        fprintf(stderr, "there is no series %s\n", name);
        _exit(1);
    }
    return series;
}

/* This process as text, which lasts until the next call. */
static inline const char *own_text(tare_format format)
{
    static tare_snapshot *snapshot;
    tare_snapshot_free(snapshot);
    snapshot = tare_snapshot_take();
    const char *text = tare_snapshot_text(snapshot, format, NULL);
    require(text);
    return text;
}

/* The size of this process's segment, and of all its mappings. */
static inline uint64_t segment_bytes(void)
{
    return segment_own_view().size;
}

static inline uint64_t mapped_bytes(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    require(maps);
    uint64_t total = 0;
    char line[PATH_MAX + 128];
    while (fgets(line, sizeof line, maps)) {
        char *end;
        uint64_t begin = strtoull(line, &end, 16);
        total += strtoull(end + 1, NULL, 16) - begin;
    }
    fclose(maps);
    return total;
}

static inline tare_family *labelled(tare_kind kind, const char *name, const char *label)
{
    return tare_family_new(kind, name, "Help.",
                           &(tare_family_options){.labels = &label, .label_count = 1});
}

/* Whether the calling thread has buckets of its own for a histogram or timer. */
static inline bool has_own_stripe(uint64_t id)
{
    void *cell = shelf_find(id);
    return cell && writer_of(cell)->stripe;
}

/* Gives it those at once, which takes a busy thread many records. */
static inline void give_own_stripe(uint64_t id)
{
    void *cell = shelf_stripe(id, key_kind(id));
    require(cell && library_lock());
    struct histogram_writer *writer = writer_new(entry_of(id), shelf_arena());
    require(writer);
    shelf_replace(id, &writer->key);
    writer_free(writer_of(cell));
    library_unlock();
}

static inline void run_threads(size_t count, void *(*work)(void *), void *argument)
{
    pthread_t threads[count];
    for (size_t i = 0; i < count; i++)
        require(pthread_create(&threads[i], NULL, work, argument) == 0);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* The child ends as a crash would, with no exit handlers, and so leaves its segment. */
static inline pid_t start_child(void (*work)(void))
{
    fflush(NULL);
    pid_t child = fork();
    require(child >= 0);
    if (child == 0) {
        work();
        _exit(0);
    }
    return child;
}

static inline int wait_for(pid_t child)
{
    int status = -1;
    waitpid(child, &status, WUNTRACED);
    return status;
}

/* The path of a process's segment, or NULL. It lasts until the next call. */
static inline const char *segment_path(pid_t pid)
{
    static char path[PATH_MAX];
    const char *folder = getenv("TARE_DIR");
    DIR *entries = folder ? opendir(folder) : NULL;
    path[0] = '\0';
    for (struct dirent *entry; entries && (entry = readdir(entries));)
        if (folder_is_segment_name(entry->d_name) && strtol(entry->d_name, NULL, 10) == pid)
            snprintf(path, sizeof path, "%s/%s", folder, entry->d_name);
    if (entries)
        closedir(entries);
    return path[0] ? path : NULL;
}

/* Maps a segment as it is now, for reading. */
static inline struct segment_view map_segment(const char *path)
{
    struct stat status;
    int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    require(file >= 0 && fstat(file, &status) == 0);
    size_t size = (size_t)status.st_size;
    void *bytes = mmap(NULL, size + 1, PROT_READ, MAP_SHARED, file, 0);
    require(bytes != MAP_FAILED);
    close(file);
    return (struct segment_view){.bytes = bytes, .end = size, .size = size, .of_file = true};
}

static inline void unmap_segment(const struct segment_view *view)
{
    munmap((void *)view->bytes, view->size + 1);
}

/* Replaces the contents of `process`. */
static inline enum read_result read_view(struct segment_view *view,
                                         struct snapshot_process *process)
{
    process_free(process);
    struct segment_reader reader = {.view = view, .process = process};
    enum read_result result = reader_read_all(&reader);
    reader_free(&reader);
    return result;
}

static inline enum read_result read_process(pid_t pid, struct snapshot_process *process)
{
    struct segment_view view = map_segment(segment_path(pid));
    enum read_result result = read_view(&view, process);
    unmap_segment(&view);
    return result;
}

/* As cmocka's group set-up and tear-down: a segment folder that is removed afterwards. */
static char scratch_folder[] = "/tmp/tare-test-XXXXXX";

static inline int make_scratch(__attribute__((unused)) void **state)
{
    return mkdtemp(scratch_folder) ? setenv("TARE_DIR", scratch_folder, 1) : -1;
}

static inline int remove_scratch(__attribute__((unused)) void **state)
{
    DIR *entries = opendir(scratch_folder);
    for (struct dirent *entry; entries && (entry = readdir(entries));)
        unlinkat(dirfd(entries), entry->d_name, 0);
    if (entries)
        closedir(entries);
    return rmdir(scratch_folder);
}

#endif
