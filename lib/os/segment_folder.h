/* The folder that holds segments: where it is, whom it trusts, and what stays in it.
   Writer and reader share these rules. Nothing here calls malloc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "os/settings.h"

/* A collector (`tare serve`) holds an OFD write lock on this file in the folder, keeps
   it readable by all, and touches it at least once a minute and when it stops. While it
   is locked, and for COLLECTOR_GRACE_SECONDS after its last touch so that a restart loses
   nothing, exiting processes leave their segments and nobody prunes them. */
#define COLLECTOR_FILE "collector.lock"

#define SEGMENT_SUFFIX ".tare"
/* Follows that on a segment that a collector has counted, and keeps as evidence. */
#define REMAINS_SUFFIX ".dead"

enum {
    SEGMENT_NAME_SIZE = 48,
    COLLECTOR_GRACE_SECONDS = 600,
};

#define NO_GROUP ((gid_t)-1)

/* $TARE_DIR made absolute, else /dev/shm/tare-UID. False if it does not fit. */
bool folder_path(char *path, size_t size);

/* The group that $TARE_GROUP names or numbers, or NO_GROUP. A name is looked up
   with getgrnam_r, which may allocate: the one exception to the rule above. */
gid_t folder_group(void);

/* Opens the folder, making it first if `create`. Returns -1 and sets errno if that
   fails; errno is EPERM if another user could have planted or redirected it. */
int folder_open(const char *path, gid_t group, bool create);

/* Whether a reader may believe a file that it found in the folder. */
bool folder_trusts_file(const struct stat *folder, const struct stat *file, gid_t group);

/* Whether the name is a segment's: PID-RANDOM.tare. */
bool folder_is_segment_name(const char *name);

/* Whether it is such a name with REMAINS_SUFFIX. */
bool folder_is_remains_name(const char *name);

/* Whether a process holds a write lock on the open file, as a live writer does on its
   segment. If the system can't tell, the answer is yes, since the dead get removed. */
bool file_is_locked(int descriptor);

bool folder_has_collector(int folder);

/* Gives the number of segments. `visit` may be NULL. */
size_t folder_each_segment(int folder, void (*visit)(int folder, const char *name, void *context),
                           void *context);

/* Reads the start of a segment that is this user's and has no live writer; false for any other.
   The age is that of its last change. */
bool folder_read_dead(int folder, const char *name, void *start, size_t size, int64_t *age_seconds);

void folder_remove(int folder, const char *name);
