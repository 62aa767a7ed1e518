/* Another process's segment, mapped for reading while it grows. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct segment_mapping {
    const unsigned char *bytes;
    size_t length; /* past the end of the file, so that it can grow while it is read */
    uint64_t size; /* of the part that may be loaded from */
    int file;
    bool alive; /* before it was mapped, so the values of one that is not are final */
};

/* `path` starts from `folder`, a descriptor from folder_open, and the file must then be one that
   the folder trusts. With -1 it is any path. False, with errno set, on failure. */
bool mapping_open(struct segment_mapping *mapping, int folder, const char *path,
                  uint64_t size_limit);
/* Takes in what the file has grown by, as far as `length`. */
void mapping_follow(struct segment_mapping *mapping);
void mapping_close(struct segment_mapping *mapping);

/* Calls `visit` for each segment in the segment folder. False, with errno set, if that exists
   but can't be opened or trusted. */
bool mappable_each(void (*visit)(int folder, const char *name, void *context), void *context);
