/* Keeps the last few dead segments, in no more room than the folder can spare. */
#include "serve/collect/remains.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "os/mapped_segment.h"
#include "os/segment_folder.h"
#include "util/file.h"

enum { MOST_REMAINS = 16, MOST_REMAINS_BYTES = 256 << 20 };

struct remains {
    const char *name;
    bool crashed;
    double kept_at;
    uint64_t size_bytes;
};

static enum process_end end_of(const struct claim *claim, const char *name)
{
    OWNED_FD int file =
        openat(claim->folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    return mapped_segment_end(file);
}

bool remains_retire(const struct claim *claim, const char *segment)
{
    enum process_end end = end_of(claim, segment);
    OWNED char *kept = format_text("%s" REMAINS_SUFFIX, segment);
    return ((end == END_CRASH || end == END_UNKNOWN) &&
            renameat(claim->folder, segment, claim->folder, kept) == 0) ||
           unlinkat(claim->folder, segment, 0) == 0 || errno == ENOENT;
}

/* Known crashes first, and then the newest. */
static int compare_worth(const void *left, const void *right)
{
    const struct remains *a = left;
    const struct remains *b = right;
    if (a->crashed != b->crashed)
        return a->crashed ? -1 : 1;
    return (a->kept_at < b->kept_at) - (a->kept_at > b->kept_at);
}

void remains_trim(const struct claim *claim)
{
    SCOPED(text_list) names = {0};
    struct error ignored;
    struct statvfs system;
    if (fstatvfs(claim->folder, &system) != 0 || !directory_list(claim->path, &names, &ignored))
        return;
    OWNED VECTOR(struct remains) all = {0};
    uint64_t room = (uint64_t)system.f_bavail * system.f_frsize;
    VECTOR_EACH (name, &names) {
        struct stat status;
        if (!folder_is_remains_name(*name) ||
            fstatat(claim->folder, *name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        *vector_push(&all) = (struct remains){*name, end_of(claim, *name) == END_CRASH,
                                              file_time(status.st_ctim), (uint64_t)status.st_size};
        room += (uint64_t)status.st_size;
    }
    vector_sort(&all, compare_worth);
    /* The living come first: half of the room that they have not taken stays free. */
    room = system.f_blocks ? room / 2 : UINT64_MAX;
    size_t count = 0;
    uint64_t used = 0;
    VECTOR_EACH (remains, &all) {
        uint64_t wanted = used + remains->size_bytes;
        if (count < MOST_REMAINS && wanted <= room &&
            (count == 0 || wanted <= MOST_REMAINS_BYTES)) {
            count++;
            used = wanted;
        } else {
            (void)unlinkat(claim->folder, remains->name, 0);
        }
    }
}
