/* Finds, checks and lists the folder of segments. */
#include "os/segment_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_FOLDER_PREFIX "/dev/shm/tare-"

enum { GROUP_ENTRY_SIZE = 1 << 20 };

bool folder_path(char *path, size_t size)
{
    const char *chosen = setting_text("TARE_DIR");
    size_t used = 0;
    int length;
    if (!chosen) {
        length = snprintf(path, size, DEFAULT_FOLDER_PREFIX "%u", (unsigned)geteuid());
    } else if (chosen[0] == '/') {
        length = snprintf(path, size, "%s", chosen);
    } else {
        if (!setting_base_directory(path, size))
            return false;
        used = strlen(path);
        length = snprintf(path + used, size - used, "/%s", chosen);
    }
    if (length <= 0 || (size_t)length >= size - used)
        return false;
    /* A slash at the end would have a link followed unchecked. */
    for (size_t end = used + (size_t)length; end > 1 && path[end - 1] == '/'; end--)
        path[end - 1] = '\0';
    return true;
}

gid_t folder_group(void)
{
    const char *name = setting_text("TARE_GROUP");
    if (!name)
        return NO_GROUP;
    char *end;
    unsigned long number = strtoul(name, &end, 10);
    if (*end == '\0')
        return number < NO_GROUP ? (gid_t)number : NO_GROUP;

    /* Not pages_map, since readers come here without the library's lock. */
    char *storage =
        mmap(NULL, GROUP_ENTRY_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (storage == MAP_FAILED)
        return NO_GROUP;
    struct group entry;
    struct group *found = NULL;
    getgrnam_r(name, &entry, storage, GROUP_ENTRY_SIZE, &found);
    gid_t group = found ? found->gr_gid : NO_GROUP;
    munmap(storage, GROUP_ENTRY_SIZE);
    return group;
}

/* Anyone can make names in /dev/shm, so the default folder must be ours, closed to
   others, and no link. A folder that the user named may also be root's or the group's,
   as a volume shared by containers is. */
static bool folder_is_trusted(const struct stat *folder, gid_t group, bool is_default)
{
    if (is_default)
        return folder->st_uid == geteuid() && !(folder->st_mode & S_IWOTH);
    return folder->st_uid == geteuid() || folder->st_uid == 0 ||
           (group != NO_GROUP && folder->st_gid == group);
}

static bool is_default_path(const char *path)
{
    char usual[sizeof DEFAULT_FOLDER_PREFIX + 10];
    snprintf(usual, sizeof usual, DEFAULT_FOLDER_PREFIX "%u", (unsigned)geteuid());
    return strcmp(path, usual) == 0;
}

/* Whoever owns a link chooses where it leads, so only ours and root's are followed, and
   none in place of the default folder. */
static int open_unless_redirected(const char *path, bool is_default, bool follows_any)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    struct stat link;
    if (folder >= 0 || (errno != ENOTDIR && errno != ELOOP) || lstat(path, &link) != 0 ||
        !S_ISLNK(link.st_mode))
        return folder;
    if (follows_any || (!is_default && (link.st_uid == geteuid() || link.st_uid == 0)))
        return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    errno = EPERM;
    return -1;
}

int folder_open(const char *path, gid_t group, bool create)
{
    bool is_default = is_default_path(path);
    bool made = create && mkdir(path, 0700) == 0;
    int why_not_made = create && !made && errno != EEXIST ? errno : ENOENT;
    /* Root may read any folder that it names, but writes only where others would. */
    bool root_reads = !create && !is_default && geteuid() == 0;
    int folder = open_unless_redirected(path, is_default, root_reads);
    if (folder < 0) {
        errno = errno == ENOENT ? why_not_made : errno;
        return -1;
    }
    struct stat status;
    if (fstat(folder, &status) != 0 ||
        !(root_reads || folder_is_trusted(&status, group, is_default))) {
        close(folder);
        errno = EPERM;
        return -1;
    }
    /* The group writes too, since a collector removes the segments that it has folded.
       A folder that the user made keeps the permissions that they gave it. */
    if (made || (create && is_default && group != NO_GROUP))
        fchmod(folder, group != NO_GROUP && fchown(folder, (uid_t)-1, group) == 0 ? 02770 : 0700);
    return folder;
}

bool folder_trusts_file(const struct stat *folder, const struct stat *file, gid_t group)
{
    if (!S_ISREG(file->st_mode))
        return false;
    if (!(folder->st_mode & S_IWOTH))
        return true; /* only those whom its owner let in can have put the file there */
    return file->st_uid == geteuid() || file->st_uid == folder->st_uid ||
           (group != NO_GROUP && file->st_gid == group);
}

static bool is_name_with(const char *name, const char *suffix)
{
    size_t digits = strspn(name, "0123456789");
    if (digits == 0 || name[digits] != '-' || strlen(name) >= SEGMENT_NAME_SIZE)
        return false;
    const char *random = name + digits + 1;
    return strcmp(random + strspn(random, "0123456789abcdef"), suffix) == 0;
}

bool folder_is_segment_name(const char *name)
{
    return is_name_with(name, SEGMENT_SUFFIX);
}

bool folder_is_remains_name(const char *name)
{
    return is_name_with(name, SEGMENT_SUFFIX REMAINS_SUFFIX);
}

bool file_is_locked(int descriptor)
{
    struct flock lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
    return fcntl(descriptor, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

static int open_in_folder(int folder, const char *name, struct stat *status)
{
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (file >= 0 && (fstat(file, status) != 0 || !S_ISREG(status->st_mode))) {
        close(file);
        return -1;
    }
    return file;
}

bool folder_has_collector(int folder)
{
    struct stat status;
    int file = open_in_folder(folder, COLLECTOR_FILE, &status);
    if (file < 0)
        return false;
    bool collecting =
        time(NULL) - status.st_mtime < COLLECTOR_GRACE_SECONDS || file_is_locked(file);
    close(file);
    return collecting;
}

bool folder_read_dead(int folder, const char *name, void *start, size_t size, int64_t *age_seconds)
{
    /* A running PID spares five system calls. It proves nothing, but sparing is safe. */
    long pid = strtol(name, NULL, 10);
    if (pid > 0 && pid <= INT32_MAX && pid != getpid() && kill((pid_t)pid, 0) == 0)
        return false;
    struct stat status;
    int file = open_in_folder(folder, name, &status);
    if (file < 0)
        return false;
    bool dead =
        status.st_uid == geteuid() && !file_is_locked(file) && pread(file, start, size, 0) >= 0;
    close(file);
    *age_seconds = time(NULL) - status.st_mtime;
    return dead;
}

/* getdents64 stands in for readdir, which allocates. On 64 bits its entries are `dirent`s. */
size_t folder_each_segment(int folder, void (*visit)(int, const char *, void *), void *context)
{
    _Alignas(struct dirent) char entries[2048];
    size_t count = 0;
    ssize_t size;
    lseek(folder, 0, SEEK_SET);
    while ((size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0) {
        for (ssize_t at = 0; at < size; at += ((struct dirent *)(entries + at))->d_reclen) {
            const char *name = entries + at + offsetof(struct dirent, d_name);
            if (!folder_is_segment_name(name))
                continue;
            count++;
            if (visit)
                visit(folder, name, context);
        }
    }
    return count;
}

void folder_remove(int folder, const char *name)
{
    unlinkat(folder, name, 0);
}
