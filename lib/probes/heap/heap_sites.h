/* The file in which libtare-sites counts one process's allocations by their stacks. It is read only
   by the tare that it was installed with, and is not kept, so its layout is free to change. */
#pragma once

#include <stdint.h>

#define SITES_FILE_PREFIX "sites-"

enum { MOST_SITES = 1 << 16, MOST_SITE_MODULES = 255, SITE_DEPTH = 48, SITE_PATH_SIZE = 512 };

/* The counts are estimates once allocations are sampled. */
struct site {
    uint64_t bytes, calls, held_bytes;
    /* What it held at peak number `peak`, noted at its first change after that peak. */
    uint64_t peak, bytes_at_peak;
    uint64_t depth;
    uint64_t addresses[SITE_DEPTH]; /* from the innermost; each lies in a call */
    uint8_t modules[SITE_DEPTH];
};

struct sites_heading {
    uint64_t site_count, module_count;
    uint64_t peak; /* counts the times that the heap reached a new height */
    char modules[MOST_SITE_MODULES][SITE_PATH_SIZE]; /* the first is the program */
};

struct sites_file {
    struct sites_heading heading;
    struct site sites[MOST_SITES];
};

static inline uint64_t site_bytes_at_peak(const struct sites_heading *file, const struct site *site)
{
    return site->peak == file->peak ? site->bytes_at_peak : site->held_bytes;
}
