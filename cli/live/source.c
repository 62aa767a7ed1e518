/* Finds the segments of a folder or a PID, and tells what sort of thing a user named. */
#include "live/source.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>

#include "live/remote.h"
#include "os/clocks.h"
#include "os/mapped_segment.h"
#include "os/process_usage.h"
#include "os/segment_folder.h"
#include "os/writers.h"
#include "util/file.h"

enum { ANY_PID = -1, OPEN_FLAGS = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY };

struct listing {
    int descriptor;
    struct stat status;
    gid_t group;
    const struct bucket_choice *choice;
};

char *segment_folder(void)
{
    char path[PATH_MAX];
    /* A name that is too long gets its error when it is opened. */
    return copy_text(folder_path(path, sizeof path) ? path : getenv("TARE_DIR"));
}

/* False, with a message, if the entry is a segment that can't be read. */
static bool read_entry(const struct listing *folder, const char *name, const char *path,
                       struct snapshot *snapshot, struct error *error)
{
    OWNED_FD int file = openat(folder->descriptor, name, OPEN_FLAGS | O_NOFOLLOW);
    if (file < 0 && errno == ELOOP)
        return fail(error, "%s: a link, and so not trusted", path);
    /* A writer opens its file to the group before giving it a size. Until then it is as
       good as absent. */
    struct stat status;
    if (file < 0 && errno == EACCES &&
        fstatat(folder->descriptor, name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
        if (status.st_size == 0)
            return true;
        file = openat(folder->descriptor, name, OPEN_FLAGS | O_NOFOLLOW);
    }
    if (file < 0)
        return errno == ENOENT || fail_errno(error, "%s", path);
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return fail(error, "%s: not a regular file", path);
    if (!folder_trusts_file(&folder->status, &status, folder->group))
        return fail(error,
                    "%s: another user's, in a folder that anyone can write to; "
                    "set TARE_GROUP to a group that you share",
                    path);
    enum read_result result = mapped_segment_read(file, path, folder->choice, snapshot, error);
    return result == READ_DONE || result == READ_UNFINISHED;
}

static int compare_processes(const void *left, const void *right)
{
    const struct snapshot_process *a = left;
    const struct snapshot_process *b = right;
    if (a->started_unix_ns != b->started_unix_ns)
        return a->started_unix_ns < b->started_unix_ns ? -1 : 1;
    return strcmp(a->path, b->path);
}

static bool read_entries(const char *folder, int64_t pid, bool with_remains,
                         const struct bucket_choice *choice, struct snapshot *snapshot,
                         struct text_list *skipped, struct error *error)
{
    struct listing listing = {.group = folder_group(), .choice = choice};
    listing.descriptor = folder_open(folder, listing.group, false);
    if (listing.descriptor < 0 && errno == EPERM)
        return fail(error,
                    "the segment folder %s is not yours alone; set TARE_DIR to one that is, "
                    "or TARE_GROUP to the group that shares it",
                    folder);
    if (listing.descriptor < 0)
        return errno == ENOENT || fail_errno(error, "can't open the segment folder %s", folder);
    DIR *entries =
        fstat(listing.descriptor, &listing.status) == 0 ? fdopendir(listing.descriptor) : NULL;
    if (!entries) {
        error_set_errno(error, "can't list %s", folder);
        close(listing.descriptor);
        return false;
    }
    size_t first = snapshot->process_count;
    for (struct dirent *entry; errno = 0, (entry = readdir(entries));) {
        const char *name = entry->d_name;
        bool is_remains = with_remains && folder_is_remains_name(name);
        if (!(is_remains || folder_is_segment_name(name)) ||
            (pid != ANY_PID && strtoll(name, NULL, 10) != pid))
            continue;
        OWNED char *path = format_text("%s/%s", folder, name);
        size_t count = snapshot->process_count;
        if (!read_entry(&listing, name, path, snapshot, error) && skipped)
            text_list_add(skipped, error->message);
        /* A collector may have renamed it since it was read under its first name. */
        if (is_remains && snapshot->process_count > count &&
            snapshot_find(snapshot, snapshot->processes[count].id) < &snapshot->processes[count])
            process_free(&snapshot->processes[--snapshot->process_count]);
    }
    bool done = errno == 0 || fail_errno(error, "can't list %s", folder);
    closedir(entries);
    if (snapshot->process_count - first > 1)
        qsort(snapshot->processes + first, snapshot->process_count - first,
              sizeof *snapshot->processes, compare_processes);
    return done;
}

bool snapshot_read_pid(const char *folder, int64_t pid, struct snapshot *snapshot,
                       struct text_list *skipped, struct error *error)
{
    return read_entries(folder, pid, false, NULL, snapshot, skipped, error);
}

bool snapshot_read_folder(const char *folder, struct snapshot *snapshot, struct text_list *skipped,
                          struct error *error)
{
    return snapshot_read_pid(folder, ANY_PID, snapshot, skipped, error);
}

bool snapshot_read_segment(const char *path, struct snapshot *snapshot, struct error *error)
{
    OWNED_FD int file = open(path, OPEN_FLAGS);
    if (file < 0)
        return fail_errno(error, "can't open %s", path);
    struct stat status;
    return fstat(file, &status) == 0 && S_ISREG(status.st_mode)
               ? mapped_segment_read(file, path, NULL, snapshot, error) == READ_DONE
               : fail(error, "%s: not a regular file", path);
}

static bool is_segment_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    uint64_t magic = 0;
    OWNED_FD int file = open(path, OPEN_FLAGS);
    bool has_magic = file >= 0 && read(file, &magic, 8) == 8 && magic == SEGMENT_MAGIC;
    return has_magic || text_ends_with(path, SEGMENT_SUFFIX);
}

static bool note_path(const char *path, uint64_t inode, void *paths)
{
    (void)inode;
    (void)name_table_intern(paths, path);
    return false;
}

/* A process in a container knows itself by another PID, and may have a /dev/shm of its own. */
static void read_contained(int64_t pid, struct snapshot *snapshot, struct text_list *skipped)
{
    SCOPED(name_table) paths = {0};
    if (writer_inner_pid(pid))
        (void)writer_each_segment(pid, note_path, &paths);
    VECTOR_EACH (path, &paths.entries) {
        struct error error;
        OWNED char *within = process_root_path(pid, path->name);
        if (!snapshot_read_segment(access(within, F_OK) == 0 ? within : path->name, snapshot,
                                   &error))
            text_list_add(skipped, error.message);
    }
}

static bool open_pid(const char *folder, const char *digits, struct snapshot *snapshot,
                     struct text_list *skipped, struct error *error)
{
    size_t process_count = snapshot->process_count;
    SCOPED(text_list) unread = {0};
    int64_t pid = strtoll(digits, NULL, 10);
    read_contained(pid, snapshot, &unread);
    if (snapshot->process_count == process_count &&
        !read_entries(folder, pid, true, NULL, snapshot, &unread, error))
        return false;
    if (snapshot->process_count > process_count) {
        for (size_t i = 0; skipped && i < unread.count; i++)
            text_list_add(skipped, unread.items[i]);
        return true;
    }
    if (unread.count > 0)
        return fail(error, "%s", unread.items[0]);
    int64_t inner = writer_inner_pid(pid);
    if (inner)
        return fail(error,
                    "process %s is in a container, and has no segment that this user can see; "
                    "if it shares %s, try the PID that it has there, %" PRId64,
                    digits, folder, inner);
    if (access(digits, F_OK) == 0)
        return fail(error, "process %s has no segment in %s; for the file, write ./%s", digits,
                    folder, digits);
    return fail(error,
                "process %s has no segment in %s; does it use libtare, "
                "as this user and with this TARE_DIR?",
                digits, folder);
}

bool snapshot_open_partly(const char *target, const struct bucket_choice *choice,
                          struct snapshot *snapshot, struct text_list *skipped, struct error *error)
{
    if (target && (!*target || target[strspn(target, "0123456789")])) {
        if (is_directory(target))
            return read_entries(target, ANY_PID, true, choice, snapshot, skipped, error);
        if (is_segment_file(target))
            return snapshot_read_segment(target, snapshot, error);
        SCOPED(buffer) text = {0};
        size_t first = snapshot->process_count;
        OWNED char *name = target_display_name(target);
        bool remote = target_is_remote(target);
        /* An exporter reads its folder as soon as it is asked. */
        uint64_t asked_ns = remote ? monotonic_ns() : 0;
        if (!(remote ? remote_fetch(target, &text, error)
                     : file_read_text(target, MOST_FILE_BYTES, &text, error)) ||
            !snapshot_parse_json(buffer_text(&text), text.length, name, snapshot, error))
            return false;
        for (size_t i = first; i < snapshot->process_count; i++) {
            snapshot->processes[i].read_at_ns = asked_ns;
            if (!process_count_saturated(&snapshot->processes[i]))
                out_of_memory();
        }
        return true;
    }
    OWNED char *folder = segment_folder();
    return target ? open_pid(folder, target, snapshot, skipped, error)
                  : read_entries(folder, ANY_PID, true, choice, snapshot, skipped, error);
}

bool snapshot_open(const char *target, struct snapshot *snapshot, struct text_list *skipped,
                   struct error *error)
{
    return snapshot_open_partly(target, NULL, snapshot, skipped, error);
}
