/* The heap's account. Each thread counts in words of its own in the segment, so the totals are
   exact however the process ends. For the peak, a thread settles with the process's one figure
   whenever its own balance leaves a narrow band. */
#ifndef TARE_PRELOAD_ACCOUNT_H
#define TARE_PRELOAD_ACCOUNT_H

#include "instruments/library.h"
#include "next.h"
#include "probes/heap_hooks.h"
#include "probes/heap_section.h"

struct thread_account {
    uint64_t *words;        /* NULL sends a call the slow way */
    int64_t ceiling, floor; /* the band */
    int64_t settled;        /* the balance that the process's figure includes */
    uint64_t *own_words;    /* also while the thread is excluded */
    uint64_t syncs;
    int excluded;
    uint8_t loose_frees;
    bool forking, exiting;
};

extern THREAD_LOCAL struct thread_account thread __attribute__((visibility("hidden")));

INTERPOSED void tare_heap_exclude_(int step);

void account_settle(void);
void account_take_slowly(void *block, size_t requested) __attribute__((cold));
void account_free_slowly(size_t usable) __attribute__((cold));

/* The constructor. Only its first call does anything. */
void heap_start(void);

/* Once, at the start. */
void account_open(void);
void account_set_coverage(enum heap_coverage coverage);
enum heap_coverage account_coverage(void);

bool account_read(struct heap_totals *totals, bool restart_peak);

/* Counts a program that is about to be started, or with -1 takes it back. Safe after vfork. */
void account_add_started(int programs);

/* Of a block from glibc. Reading the chunk's header here saves a call, which is a third of what
   counting costs. Other processors may tag that header against such a read. */
static inline size_t usable_size(void *block)
{
#ifdef __x86_64__
    enum { FLAG_BITS = 7, IS_MAPPED = 2 };
    __asm__("" : "+r"(block)); /* the compiler must not know where the block starts */
    size_t header = ((const size_t *)block)[-1];
    return (header & ~(size_t)FLAG_BITS) - 8 - (header & IS_MAPPED) * 4;
#else
    return malloc_usable_size(block);
#endif
}

/* Only this thread stores to its words. */
static inline uint64_t word_add(uint64_t *word, uint64_t amount)
{
    uint64_t sum = *word + amount;
    __atomic_store_n(word, sum, __ATOMIC_RELAXED);
    return sum;
}

static inline void account_take_in(uint64_t *words, void *block, size_t requested)
{
    word_add(&words[HEAP_ALLOCS], 1);
    word_add(&words[HEAP_BYTES], requested);
    uint64_t taken = word_add(&words[HEAP_USABLE_TAKEN], usable_size(block));
    if (__builtin_expect((int64_t)(taken - words[HEAP_USABLE_FREED]) > thread.ceiling, 0))
        account_settle();
}

static inline void account_free_in(uint64_t *words, size_t usable)
{
    uint64_t freed = word_add(&words[HEAP_USABLE_FREED], usable);
    if (__builtin_expect((int64_t)(words[HEAP_USABLE_TAKEN] - freed) < thread.floor, 0))
        account_settle();
}

#endif
