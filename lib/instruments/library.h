/* How the library behaves as a guest: its one lock, its errors, and its hooks in the host. */
#pragma once

#include <tare/fast_path.h>

#include "os/threads.h"

/* Static TLS is scarce in a library that is loaded late, so keep these few and small. */
#define THREAD_LOCAL __thread TARE_TLS_MODEL_

/* Sets tare_last_error and its code, and returns false. The library's one error convention. */
bool library_fail_as(tare_error code, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The code is TARE_ERROR_INVALID, unless the message is one of the two below. */
#define library_fail(...) library_fail_as(TARE_ERROR_INVALID, __VA_ARGS__)

#define OUT_OF_MEMORY "out of memory"
#define INTERRUPTED_LIBRARY "called from a signal handler that interrupted libtare"

/* Takes the lock that guards every change to the registry, the segment and the arenas.
   False in a signal handler that has interrupted its holder. While it is held the thread
   can't be cancelled, and unlocking restores errno. Never call malloc under it. */
bool library_lock(void);
/* For work that can be left undone: false as well if another thread has the lock. */
bool library_try_lock(void);
void library_unlock(void);

/* As pthread_atfork, but ordered against the library's own handlers: `prepare` runs
   before the library takes its lock, and `child` after it has left the parent's segment. */
void library_on_fork(void (*prepare)(void), void (*parent)(void), void (*child)(void));

/* What the library's own handlers do under its lock. fork.c defines them. */
extern const struct fork_steps {
    void (*prepare)(void), (*parent)(void), (*child)(void);
} fork_steps;

/* Has the call made when this thread exits, in place of any earlier one. Under the lock. */
struct thread_watch {
    void (*exited)(struct thread_watch *watch);
};
void library_watch_thread(struct thread_watch *watch);

/* Bracket the library's own use of malloc, so that libtare-heap can leave it out. They
   nest. Creating instruments and recording never call malloc; snapshots do. */
void own_allocations_begin(void);
void own_allocations_end(void);
