/* Finds the dead segments that nobody is to collect, and removes the oldest. */
#include "segment/prune.h"

#include "os/segment_folder.h"
#include "segment/layout.h"

/* A writer locks its file just after making it; until this age it may be about to. */
enum { UNFINISHED_GRACE_SECONDS = 60 };

/* The newest dead segments seen so far, newest first. */
struct dead_segments {
    size_t count;
    struct dead_segment {
        uint64_t started_unix_ns;
        char name[SEGMENT_NAME_SIZE];
    } items[DEAD_SEGMENT_LIMIT + 1];
    bool over_limit;
};

static bool is_prunable(int folder, const char *name, uint64_t *started_unix_ns)
{
    struct segment_header header = {0};
    int64_t age_seconds;
    if (!folder_read_dead(folder, name, &header, sizeof header, &age_seconds))
        return false;
    /* Clean exits pass for older than any crash, and so go first. */
    *started_unix_ns = header.started_unix_ns / (header.flags & SEGMENT_EXITED ? 2 : 1);
    if (header.magic == 0)
        return age_seconds > UNFINISHED_GRACE_SECONDS;
    return header.magic == SEGMENT_MAGIC && header.version == SEGMENT_VERSION &&
           !(header.flags & SEGMENT_KEPT);
}

static void note_if_dead(int folder, const char *name, void *context)
{
    struct dead_segments *dead = context;
    uint64_t started_unix_ns;
    if (!is_prunable(folder, name, &started_unix_ns))
        return;
    size_t place = dead->count++;
    for (; place > 0 && dead->items[place - 1].started_unix_ns < started_unix_ns; place--)
        dead->items[place] = dead->items[place - 1];
    dead->items[place].started_unix_ns = started_unix_ns;
    memcpy(dead->items[place].name, name, strlen(name) + 1);
    if (dead->count > DEAD_SEGMENT_LIMIT) {
        folder_remove(folder, dead->items[--dead->count].name);
        dead->over_limit = true;
    }
}

void segments_prune(int folder)
{
    if (folder_has_collector(folder) ||
        folder_each_segment(folder, NULL, NULL) <= DEAD_SEGMENT_LIMIT)
        return;
    struct dead_segments dead = {0};
    folder_each_segment(folder, note_if_dead, &dead);
    while (dead.over_limit && dead.count > DEAD_SEGMENT_LIMIT / 2)
        folder_remove(folder, dead.items[--dead.count].name);
}
