/* The functions that this library stands in front of. */
#pragma once

#include <aio.h>
#include <fcntl.h>
#include <malloc.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#define INTERPOSED __attribute__((visibility("default")))

/* What a program built with _FORTIFY_SOURCE calls. */
/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*,*-redundant-declaration) */
int __open_2(const char *path, int flags);
int __open64_2(const char *path, int flags);
int __openat_2(int folder, const char *path, int flags);
int __openat64_2(int folder, const char *path, int flags);
ssize_t __recv_chk(int from, void *bytes, size_t size, size_t room, int flags);
ssize_t __recvfrom_chk(int from, void *bytes, size_t size, size_t room, int flags,
                       __SOCKADDR_ARG address, socklen_t *length);
/* NOLINTEND(*-reserved-identifier,cert-dcl*,*-redundant-declaration) */

/* clang-format off */
#define EACH_NEXT(X)                                                                               \
    X(malloc) X(calloc) X(realloc) X(free) X(aligned_alloc) X(memalign) X(posix_memalign)          \
    X(valloc) X(pvalloc) X(malloc_usable_size)                                                     \
    X(fsync) X(fdatasync) X(msync) X(sync_file_range)                                              \
    X(sync) X(syncfs) X(aio_fsync) X(aio_fsync64) X(syscall)                                       \
    X(open) X(open64) X(openat) X(openat64) X(__open_2) X(__open64_2) X(__openat_2)                \
    X(__openat64_2) X(write) X(writev) X(pwrite) X(pwrite64) X(pwritev) X(pwritev64) X(pwritev2)   \
    X(pwritev64v2)                                                                                 \
    X(send) X(sendto) X(sendmsg) X(sendmmsg) X(recv) X(recvfrom) X(recvmsg) X(recvmmsg)            \
    X(__recv_chk) X(__recvfrom_chk) X(splice)                                                      \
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
