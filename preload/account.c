/* The heap's account, off the fast path: settling, threads that come and go, and fork. */
#include "account.h"

#include <errno.h>
#include <pthread.h>

#include "instruments/probe_record.h"

enum {
    /* Above the peak so far, a thread settles each time the heap grows by 1/1024. */
    GROWTH_SHIFT = 10,
    /* A thread that only frees gets words after this many. libc frees a few blocks after a
       thread's destructors have run, and nothing would hand back words taken then. */
    LOOSE_FREE_LIMIT = 64,
};

THREAD_LOCAL struct thread_account thread;
static THREAD_LOCAL sigset_t mask_before_fork;

static struct {
    uint64_t threads_key, process_key;
    pthread_key_t exit_key;
    enum heap_coverage coverage;
    uint64_t *shared; /* the process's words in the segment; NULL before there is one */
    /* Counts that wait for a segment: from before the constructor, or from within fork. */
    uint64_t waiting[HEAP_PROCESS_WORDS];
    int64_t unsettled_at_fork;
} account;

static _Alignas(64) struct {
    int64_t in_use;
    int64_t recent_peak; /* since a stage restarted it */
    int64_t peak;
} heap;

#define ADD(place, amount) __atomic_add_fetch(place, amount, __ATOMIC_RELAXED)

/* Within fork the segment is first the parent's and then gone, and no handler knows which. */
static uint64_t *process_words(void)
{
    uint64_t *shared = thread.forking ? NULL : LOAD_ACQUIRE(&account.shared);
    return shared ? shared : account.waiting;
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static bool raise_to(int64_t *mark, int64_t value)
{
    int64_t seen = LOAD_RELAXED(mark);
    while (value > seen)
        if (SWAP_IF_EQUAL(mark, &seen, value))
            return true;
    return false;
}

static void note_in_use(int64_t bytes)
{
    if (raise_to(&heap.recent_peak, bytes) && raise_to(&heap.peak, bytes))
        (void)raise_to((int64_t *)&process_words()[HEAP_PEAK], bytes);
}

/* Of one thread's words, or of their sums. */
static int64_t unsettled(const uint64_t *words)
{
    return (int64_t)(words[HEAP_ROOM_GIVEN] - words[HEAP_ROOM]);
}

/* Adds `change` to the heap in use. The new room ends where the peak would rise, and is at most
   half the limit, so that frees have room too. */
static void settle(int64_t change)
{
    uint64_t *words = thread.own_words;
    int64_t in_use = ADD(&heap.in_use, change + (words ? unsettled(words) : 0));
    note_in_use(in_use);
    if (!words)
        return;
    int64_t room = LOAD_RELAXED(&heap.recent_peak) - in_use;
    if (room < in_use >> GROWTH_SHIFT)
        room = in_use >> GROWTH_SHIFT;
    room = room < 0 ? 0 : room < ROOM_LIMIT / 2 ? room : ROOM_LIMIT / 2;
    word_set(&words[HEAP_ROOM], (uint64_t)room);
    word_set(&words[HEAP_ROOM_GIVEN], (uint64_t)room);
}

void tare_heap_exclude_(int step)
{
    thread.excluded += step;
    thread.words = thread.excluded > 0 ? NULL : thread.own_words;
}

static void move_waiting_counts(void)
{
    uint64_t *shared = process_words();
    static const size_t counts[] = {HEAP_ALLOCS, HEAP_BYTES, HEAP_STARTED};
    for (size_t i = 0; i < 3; i++)
        ADD(&shared[counts[i]],
            __atomic_exchange_n(&account.waiting[counts[i]], 0, __ATOMIC_RELAXED));
    (void)raise_to((int64_t *)&shared[HEAP_PEAK], LOAD_RELAXED(&heap.peak));
}

/* The words may come from a thread that has exited, and that settled first. */
static void attach_thread(void)
{
    if (thread.exiting || process_words() == account.waiting)
        return;
    int saved_errno = errno;
    tare_heap_exclude_(1);
    thread.own_words = probe_record_own_words(account.threads_key);
    pthread_setspecific(account.exit_key, &thread);
    move_waiting_counts();
    tare_heap_exclude_(-1);
    errno = saved_errno;
}

static void give_up_words(void)
{
    settle(0);
    thread.words = thread.own_words = NULL;
}

static void detach_thread(void *unused)
{
    (void)unused;
    give_up_words();
    thread.exiting = true;
}

void *account_take(void *block, size_t requested)
{
    if (!block || thread.excluded > 0 || !real.allocator_is_libc)
        return block;
    if (!thread.own_words)
        attach_thread();
    if (thread.own_words) {
        count_allocation(thread.own_words, requested);
    } else {
        ADD(&process_words()[HEAP_ALLOCS], 1);
        ADD(&process_words()[HEAP_BYTES], requested);
    }
    settle((int64_t)real.malloc_usable_size(block));
    return block;
}

void account_free(size_t usable)
{
    if (thread.excluded > 0)
        return;
    if (!thread.own_words && ++thread.loose_frees > LOOSE_FREE_LIMIT)
        attach_thread();
    settle(-(int64_t)usable);
}

void account_add_started(int programs)
{
    if (thread.excluded <= 0)
        ADD(&process_words()[HEAP_STARTED], (uint64_t)(int64_t)programs);
}

bool account_read(struct heap_totals *totals, bool restart_peak)
{
    uint64_t sums[HEAP_THREAD_WORDS];
    const uint64_t *words = process_words();
    if (account.coverage != HEAP_COUNTED || !probe_record_read(account.threads_key, sums))
        return false;
    int64_t held = LOAD_RELAXED(&heap.in_use) + unsettled(sums);
    note_in_use(held);
    int64_t peak = restart_peak ? __atomic_exchange_n(&heap.recent_peak, held, __ATOMIC_RELAXED)
                                : LOAD_RELAXED(&heap.recent_peak);
    settle(0);
    *totals = (struct heap_totals){
        .allocs = sums[HEAP_ALLOCS] + LOAD_RELAXED(&words[HEAP_ALLOCS]),
        .alloc_bytes = sums[HEAP_BYTES] + LOAD_RELAXED(&words[HEAP_BYTES]),
        .held_bytes = held > 0 ? (uint64_t)held : 0,
        .peak_bytes = peak > 0 ? (uint64_t)peak : 0,
    };
    return true;
}

static void join_segment(void)
{
    tare_heap_exclude_(1);
    uint64_t *shared = probe_record_shared_words(account.process_key);
    tare_heap_exclude_(-1);
    if (!shared)
        return;
    STORE_RELEASE(&account.shared, shared);
    move_waiting_counts();
    STORE_RELEASE(&shared[HEAP_LOADED], 1);
    STORE_RELEASE(&shared[HEAP_COVERAGE], account.coverage);
}

/* Signals wait until the child has its segment. A worker that is told to end as soon as it is
   made would otherwise pass for a program that could not be counted. */
static void prepare_to_fork(void)
{
    hold_back_signals(&mask_before_fork);
    account_add_started(1);
    give_up_words();
    thread.forking = true;
    uint64_t sums[HEAP_THREAD_WORDS];
    if (probe_record_read(account.threads_key, sums))
        __atomic_store_n(&account.unsettled_at_fork, unsettled(sums), __ATOMIC_RELAXED);
}

static void resume_in_parent(void)
{
    thread.forking = false;
    move_waiting_counts();
    restore_signals(&mask_before_fork);
}

/* The child holds its parent's blocks, but did not allocate them. It makes its segment now,
   while it can: it may be about to change its user or its root. */
static void resume_in_child(void)
{
    account.shared = NULL;
    memset(account.waiting, 0, sizeof account.waiting);
    heap.in_use += account.unsettled_at_fork;
    heap.recent_peak = heap.peak = heap.in_use;
    thread.forking = false;
    join_segment();
    restore_signals(&mask_before_fork);
}

void account_open(void)
{
    static struct probe_record_type threads = {.probe = HEAP_PROBE_NAME,
                                               .part = HEAP_PART_THREADS,
                                               .word_count = HEAP_THREAD_WORDS,
                                               .striped = true};
    static struct probe_record_type process = {
        .probe = HEAP_PROBE_NAME, .part = HEAP_PART_PROCESS, .word_count = HEAP_PROCESS_WORDS};
    /* Destructors run in the order of their keys, and this one must come before the one with
       which libtare gives the thread's words away. */
    if (pthread_key_create(&account.exit_key, detach_thread) != 0)
        return;
    tare_heap_exclude_(1);
    segment_file_keep_no_descriptor();
    account.threads_key = probe_record_new(&threads, "threads");
    account.process_key = probe_record_new(&process, "process");
    library_on_fork(prepare_to_fork, resume_in_parent, resume_in_child);
    tare_heap_exclude_(-1);
    join_segment();
}

void account_set_coverage(enum heap_coverage coverage)
{
    STORE_RELEASE(&account.coverage, coverage);
    STORE_RELEASE(&process_words()[HEAP_COVERAGE], coverage);
}

enum heap_coverage account_coverage(void)
{
    return LOAD_ACQUIRE(&account.coverage);
}
