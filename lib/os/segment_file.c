/* Neither the kept descriptor nor the path is trusted, since a daemon closes the one and
   anyone may replace the other: each is checked against the file's inode before use. */
#include "os/segment_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/words.h"
#include "os/pages.h"
#include "os/segment_folder.h"

enum {
    /* Clear of the numbers that programs count on, yet within the kernel's first table of
       64: growing that stalls a threaded process for milliseconds. */
    LOWEST_SPARE = 48,
    SMALLEST_RESERVATION = 4096,
};

static struct {
    pid_t owner; /* who made the file; 0 if there is none */
    int spare;   /* the kept descriptor; 0 if there is none, or it is lent */
    bool keeps_no_descriptor;
    bool kept;
    bool lacks_group;
    bool exiting;
    dev_t device;
    ino_t inode;
    gid_t group;
    char group_name[64]; /* what `group` was looked up from */
    char name[64];
    char folder[PATH_MAX];
} own;

/* glibc makes fstat a newfstatat, which takes a path, and so is seldom let through a sandbox. */
static bool read_status(int file, struct stat *status)
{
#if defined(__x86_64__) || defined(__aarch64__)
    return syscall(SYS_fstat, file, status) == 0;
#else
    return fstat(file, status) == 0;
#endif
}

static bool is_own_file(int file)
{
    struct stat status;
    return read_status(file, &status) && status.st_dev == own.device && status.st_ino == own.inode;
}

/* -1 if there is none, or the host has closed it. Whoever takes it is its only user. */
static int take_spare(void)
{
    int file = __atomic_exchange_n(&own.spare, 0, __ATOMIC_ACQ_REL);
    return file && is_own_file(file) ? file : -1;
}

static void close_spare(void)
{
    int file = take_spare();
    if (file >= 0)
        close(file);
}

static int reopen(void)
{
    int folder = open(own.folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return -1;
    int file = openat(folder, own.name, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    close(folder);
    if (file < 0 || is_own_file(file))
        return file;
    close(file);
    errno = ENOENT;
    return -1;
}

int segment_file_borrow(void)
{
    int file = take_spare();
    return file >= 0 ? file : reopen();
}

void segment_file_give_back(int file)
{
    bool keeps = !own.keeps_no_descriptor && !LOAD_ACQUIRE(&own.exiting);
    int spare = !keeps                 ? -1
                : file >= LOWEST_SPARE ? file
                                       : fcntl(file, F_DUPFD_CLOEXEC, LOWEST_SPARE);
    if (spare != file)
        close(file);
    if (spare >= 0)
        STORE_RELEASE(&own.spare, spare);
}

void segment_file_keep_no_descriptor(void)
{
    own.keeps_no_descriptor = true;
}

int segment_file_reserve(int file, uint64_t begin, uint64_t end)
{
    /* Past this limit the kernel would end the host with SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && end > limit.rlim_cur)
        return EFBIG;
    /* A signal makes tmpfs undo the whole call, so under a profiler's timer a large one
       would never finish. */
    for (uint64_t step = end - begin; begin < end;) {
        step = step < end - begin ? step : end - begin;
        int error = posix_fallocate(file, (off_t)begin, (off_t)step);
        if (error == 0)
            begin += step;
        else if (error != EINTR)
            return error;
        else if (step > SMALLEST_RESERVATION)
            step /= 2;
    }
    return 0;
}

/* A forked child takes its parent's answer. A lookup may wait for a lock that another of
   the parent's threads held, and finds nothing after a change of root. */
static gid_t chosen_group(void)
{
    const char *name = setting_text("TARE_GROUP");
    if (!name)
        return NO_GROUP;
    if (strcmp(name, own.group_name) != 0) {
        own.group = folder_group();
        snprintf(own.group_name, sizeof own.group_name, "%s", name);
    }
    return own.group;
}

bool segment_file_is_removed(int file)
{
    struct stat status;
    return read_status(file, &status) && status.st_nlink == 0;
}

bool segment_file_lacks_group(void)
{
    return own.lacks_group;
}

static bool lock_and_share(int file, gid_t group)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    struct stat status;
    bool shared = group != NO_GROUP && fchown(file, (uid_t)-1, group) == 0;
    if (fcntl(file, F_OFD_SETLK, &lock) != 0 || fchmod(file, shared ? 0640 : 0600) != 0 ||
        fstat(file, &status) != 0)
        return false;
    own.lacks_group = !shared && setting_text("TARE_GROUP");
    own.device = status.st_dev;
    own.inode = status.st_ino;
    return true;
}

static int refuse(struct file_problem *problem, const char *what, int error)
{
    problem->what = what;
    problem->error = error;
    return -1;
}

static int create_in(int folder, gid_t group, struct file_problem *problem)
{
    /* After the exit handler has run, nothing would remove a new file. */
    if (!own.kept && LOAD_ACQUIRE(&own.exiting) && !folder_has_collector(folder))
        return refuse(problem, "there is no segment, since the process is exiting", 0);
    int file = openat(folder, own.name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return refuse(problem, "can't make a segment", errno);
    if (lock_and_share(file, group))
        return file;
    refuse(problem, "can't lock the segment or set its mode", errno);
    unlinkat(folder, own.name, 0);
    close(file);
    return -1;
}

int segment_file_create(uint64_t id, bool kept, void (*make_room)(int folder),
                        struct file_problem *problem)
{
    *problem = (struct file_problem){.folder = ""};
    if (setting_is_on("TARE_OFF"))
        return refuse(problem, "there is no segment, since TARE_OFF is 1", 0);
    if (!folder_path(own.folder, sizeof own.folder))
        return refuse(problem, "can't make a path of TARE_DIR", ENAMETOOLONG);
    problem->folder = own.folder;
    gid_t group = chosen_group();
    int folder = folder_open(own.folder, group, true);
    if (folder < 0 && errno == EPERM)
        return refuse(problem, "the segment folder is not this user's alone; set TARE_DIR", 0);
    if (folder < 0)
        return refuse(problem, "can't make or open the segment folder", errno);
    own.kept = kept;
    snprintf(own.name, sizeof own.name, "%d-%016" PRIx64 SEGMENT_SUFFIX, (int)getpid(), id);
    if (!kept)
        make_room(folder);
    int file = create_in(folder, group, problem);
    close(folder);
    if (file >= 0)
        STORE_RELEASE(&own.owner, getpid());
    return file;
}

static void remove_file(bool despite_collector)
{
    int folder = open(own.folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    if (despite_collector || !folder_has_collector(folder))
        unlinkat(folder, own.name, 0);
    close(folder);
}

void segment_file_discard(int file)
{
    STORE_RELEASE(&own.owner, 0);
    close(file);
    remove_file(true);
}

void segment_file_abandon(void)
{
    close_spare();
    STORE_RELEASE(&own.owner, 0);
}

bool segment_file_is_inherited(void)
{
    pid_t owner = LOAD_ACQUIRE(&own.owner);
    return owner && !pages_are_reserved() && owner != getpid();
}

void segment_file_finish(void)
{
    STORE_RELEASE(&own.exiting, true);
    /* A child made without fork's handlers must not remove its parent's file. */
    if (pages_are_reserved() || LOAD_ACQUIRE(&own.owner) != getpid())
        return;
    close_spare();
    if (!own.kept)
        remove_file(false);
}
