/* The functions that this library stands in front of. */
#pragma once

#include <fcntl.h>
#include <malloc.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define INTERPOSED __attribute__((visibility("default")))

/* clang-format off */
#define EACH_NEXT(X)                                                                               \
    X(malloc) X(calloc) X(realloc) X(free) X(aligned_alloc) X(memalign) X(posix_memalign)          \
    X(valloc) X(pvalloc) X(malloc_usable_size)                                                     \
    X(fsync) X(fdatasync) X(msync) X(sync_file_range)                                              \
    X(fork) X(execve) X(execvpe) X(fexecve) X(posix_spawn) X(posix_spawnp) X(popen) X(system)
/* clang-format on */

struct next_functions {
#define DECLARE_NEXT(name) __typeof__(name) *name;
    EACH_NEXT(DECLARE_NEXT)
#undef DECLARE_NEXT
    /* glibc has it from 2.34. */
    int (*execveat)(int, const char *, char *const[], char *const[], int);
    bool found;
    bool allocator_is_libc; /* and not one that was linked or preloaded after this library */
};

extern struct next_functions real __attribute__((visibility("hidden")));

/* False only inside the search itself: dlsym before glibc 2.34 calls calloc, and does without. */
bool next_find(void) __attribute__((cold));

/* Other libraries' constructors may call before this one's has run. */
static inline bool next_ready(void)
{
    return __builtin_expect(__atomic_load_n(&real.found, __ATOMIC_ACQUIRE), 1) || next_find();
}
