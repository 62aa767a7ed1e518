/* Opens and maps the segments of other processes. */
#include "os/segment_mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/segment_folder.h"

enum { MAPPING_SLACK = 64 << 20 };

/* 0, or an errno. */
static int map(struct segment_mapping *mapping, int folder, uint64_t size_limit)
{
    struct stat status;
    struct stat folder_status;
    if (fstat(mapping->file, &status) != 0 || (folder >= 0 && fstat(folder, &folder_status) != 0))
        return errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : ENODEV;
    if (folder >= 0 && folder_status.st_mode & S_IWOTH &&
        !folder_trusts_file(&folder_status, &status, folder_group()))
        return EPERM;
    if ((uint64_t)status.st_size > size_limit)
        return EFBIG;
    mapping->alive = file_is_locked(mapping->file);
    mapping->size = (uint64_t)status.st_size;
    mapping->length = mapping->size * 2 + MAPPING_SLACK;
    mapping->bytes = mmap(NULL, mapping->length, PROT_READ, MAP_SHARED, mapping->file, 0);
    return mapping->bytes == MAP_FAILED ? errno : 0;
}

bool mapping_open(struct segment_mapping *mapping, int folder, const char *path,
                  uint64_t size_limit)
{
    int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    mapping->file = folder < 0 ? open(path, flags) : openat(folder, path, flags | O_NOFOLLOW);
    if (mapping->file < 0)
        return false;
    int error = map(mapping, folder, size_limit);
    if (error)
        close(mapping->file);
    errno = error;
    return error == 0;
}

void mapping_follow(struct segment_mapping *mapping)
{
    struct stat status;
    if (fstat(mapping->file, &status) == 0 && (uint64_t)status.st_size > mapping->size)
        mapping->size =
            (uint64_t)status.st_size < mapping->length ? (uint64_t)status.st_size : mapping->length;
}

void mapping_close(struct segment_mapping *mapping)
{
    munmap((void *)mapping->bytes, mapping->length);
    close(mapping->file);
}

bool mappable_each(void (*visit)(int folder, const char *name, void *context), void *context)
{
    char path[PATH_MAX];
    errno = ENAMETOOLONG;
    int folder = folder_path(path, sizeof path) ? folder_open(path, folder_group(), false) : -1;
    if (folder < 0)
        return errno == ENOENT;
    folder_each_segment(folder, visit, context);
    close(folder);
    return true;
}
