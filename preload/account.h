/* The heap's account. Each thread counts in words of its own in the segment, so the totals are
   exact however the process ends.

   The heap in use is one figure for the process, which threads seldom touch. Each is given some
   room, which its allocations use up and its frees add to, and settles the difference when the
   room runs out or grows too large. So the figure plus the threads' differences is exact, and the
   figure alone, from which the peak is taken, is off by at most ROOM_LIMIT for each thread. */
#pragma once

#include "instruments/library.h"
#include "next.h"
#include "probes/heap/heap_hooks.h"
#include "probes/heap/heap_section.h"

enum { ROOM_LIMIT = 64 << 10 };

struct thread_account {
    uint64_t *words;     /* NULL sends a call the slow way */
    uint64_t *own_words; /* also while the thread is excluded */
    uint64_t syncs;
    int excluded;
    uint8_t loose_frees;
    bool forking, exiting;
};

extern THREAD_LOCAL struct thread_account thread __attribute__((visibility("hidden")));

INTERPOSED void tare_heap_exclude_(int step);

/* For any block, on any thread. The first gives its block back. */
void *account_take(void *block, size_t requested);
void account_free(size_t usable);

/* The constructor. Only its first call does anything. */
void heap_start(void);

/* Once, at the start. */
void account_open(void);
void account_set_coverage(enum heap_coverage coverage);
enum heap_coverage account_coverage(void);

bool account_read(struct heap_totals *totals, bool restart_peak);

/* Counts a program that is about to be started, or with -1 takes it back. Safe after vfork. */
void account_add_started(int programs);

/* The usable size of a block from glibc; false for one that libc has to be asked about.
   Reading the chunk's header here saves a call, which would double what counting costs. Other
   processors may tag that header against such a read. */
static inline bool read_usable_size(void *block, size_t *usable)
{
#ifdef __x86_64__
    enum { FLAG_BITS = 7, IS_MAPPED = 2 };
    __asm__("" : "+r"(block)); /* the compiler must not know where the block starts */
    size_t header = ((const size_t *)block)[-1];
    *usable = (header & ~(size_t)FLAG_BITS) - sizeof header;
    return !(header & IS_MAPPED);
#else
    *usable = malloc_usable_size(block);
    return true;
#endif
}

/* Only its own thread stores to a word. */
static inline void word_set(uint64_t *word, uint64_t value) // NOLINT(*-non-const-parameter)
{
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
}

static inline void count_allocation(uint64_t *words, size_t requested)
{
    word_set(&words[HEAP_ALLOCS], words[HEAP_ALLOCS] + 1);
    word_set(&words[HEAP_BYTES], words[HEAP_BYTES] + requested);
}

/* These do the usual case, or give false and do nothing. A thread has words only if the
   allocator is glibc's. */
static inline bool account_take_quickly(void *block, size_t requested)
{
    uint64_t *words = thread.words;
    size_t usable;
    uint64_t room;
    if (__builtin_expect(!words || !block || !read_usable_size(block, &usable) ||
                             __builtin_sub_overflow(words[HEAP_ROOM], usable, &room),
                         0))
        return false;
    word_set(&words[HEAP_ROOM], room);
    count_allocation(words, requested);
    return true;
}

static inline bool account_return_room(size_t usable)
{
    uint64_t *words = thread.words;
    if (__builtin_expect(!words || words[HEAP_ROOM] + usable > ROOM_LIMIT, 0))
        return false;
    word_set(&words[HEAP_ROOM], words[HEAP_ROOM] + usable);
    return true;
}

static inline bool account_free_quickly(void *block)
{
    size_t usable;
    return __builtin_expect(thread.words && block && read_usable_size(block, &usable), 1) &&
           account_return_room(usable);
}
