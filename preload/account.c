/* The heap's account, off the fast path: settling, threads that come and go, and fork. */
#include "account.h"

#include <errno.h>
#include <pthread.h>

#include "instruments/probe_record.h"

enum {
    /* The most that a thread's balance can differ from what it has settled. */
    BAND_BYTES = 64 << 10,
    /* Above the peak so far, a thread settles each time the heap grows by 1/1024. */
    GROWTH_SHIFT = 10,
    /* A thread that only frees gets words after this many. libc frees a few blocks after a
       thread's destructors have run, and nothing would hand back words taken then. */
    LOOSE_FREE_LIMIT = 64,
};

THREAD_LOCAL struct thread_account thread;

static struct {
    uint64_t threads_key, process_key;
    pthread_key_t exit_key;
    enum heap_coverage coverage;
    uint64_t *shared; /* the process's words in the segment; NULL before there is one */
    /* Counts that wait for a segment: from before the constructor, or from within fork. */
    uint64_t waiting[HEAP_PROCESS_WORDS];
    int64_t loose_balance; /* of the blocks that are in no thread's words */
    int64_t balance_at_fork;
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

static int64_t balance_of(const uint64_t *words)
{
    return (int64_t)(words[HEAP_USABLE_TAKEN] - words[HEAP_USABLE_FREED]);
}

void account_settle(void)
{
    int64_t balance = balance_of(thread.own_words);
    int64_t in_use = ADD(&heap.in_use, balance - thread.settled);
    note_in_use(in_use);
    int64_t room = LOAD_RELAXED(&heap.recent_peak) - in_use;
    if (room < in_use >> GROWTH_SHIFT)
        room = in_use >> GROWTH_SHIFT;
    thread.settled = balance;
    thread.ceiling = balance + (room < BAND_BYTES ? room : BAND_BYTES);
    thread.floor = balance - BAND_BYTES;
}

static void choose_path(void)
{
    thread.words = thread.excluded > 0 || thread.forking ? NULL : thread.own_words;
}

void tare_heap_exclude_(int step)
{
    thread.excluded += step;
    choose_path();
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

/* The words may come from a thread that has exited, and that settled its balance. */
static bool attach_thread(void)
{
    if (thread.exiting || process_words() == account.waiting)
        return false;
    int saved_errno = errno;
    tare_heap_exclude_(1);
    thread.own_words = probe_record_own_words(account.threads_key);
    if (thread.own_words) {
        thread.settled = balance_of(thread.own_words);
        pthread_setspecific(account.exit_key, &thread);
        account_settle();
        move_waiting_counts();
    }
    tare_heap_exclude_(-1);
    errno = saved_errno;
    return thread.own_words != NULL;
}

static void detach_thread(void *unused)
{
    (void)unused;
    if (thread.own_words)
        account_settle();
    thread.exiting = true;
    thread.words = thread.own_words = NULL;
}

static void add_loose(int64_t bytes)
{
    ADD(&account.loose_balance, bytes);
    note_in_use(ADD(&heap.in_use, bytes));
}

void account_take_slowly(void *block, size_t requested)
{
    if (thread.excluded > 0 || !real.allocator_is_libc)
        return;
    if (attach_thread()) {
        account_take_in(thread.own_words, block, requested);
        return;
    }
    uint64_t *words = process_words();
    ADD(&words[HEAP_ALLOCS], 1);
    ADD(&words[HEAP_BYTES], requested);
    add_loose((int64_t)usable_size(block));
}

void account_free_slowly(size_t usable)
{
    if (thread.excluded > 0)
        return;
    if (++thread.loose_frees > LOOSE_FREE_LIMIT && attach_thread())
        account_free_in(thread.own_words, usable);
    else
        add_loose(-(int64_t)usable);
}

void account_add_started(int programs)
{
    ADD(&process_words()[HEAP_STARTED], (uint64_t)(int64_t)programs);
}

bool account_read(struct heap_totals *totals, bool restart_peak)
{
    uint64_t sums[HEAP_THREAD_WORDS];
    const uint64_t *words = process_words();
    if (account.coverage != HEAP_COUNTED || !probe_record_read(account.threads_key, sums))
        return false;
    int64_t held = balance_of(sums) + LOAD_RELAXED(&account.loose_balance);
    note_in_use(held);
    int64_t peak = restart_peak ? __atomic_exchange_n(&heap.recent_peak, held, __ATOMIC_RELAXED)
                                : LOAD_RELAXED(&heap.recent_peak);
    if (thread.own_words)
        account_settle();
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
    STORE_RELEASE(&shared[HEAP_COVERAGE], account.coverage);
}

static void prepare_to_fork(void)
{
    uint64_t sums[HEAP_THREAD_WORDS];
    if (probe_record_read(account.threads_key, sums))
        __atomic_store_n(&account.balance_at_fork, balance_of(sums), __ATOMIC_RELAXED);
    thread.forking = true;
    choose_path();
}

static void resume_in_parent(void)
{
    thread.forking = false;
    choose_path();
    move_waiting_counts();
}

/* The child holds its parent's blocks, but did not allocate them. It makes its segment now,
   while it can: it may be about to change its user or its root. */
static void resume_in_child(void)
{
    account.shared = NULL;
    memset(account.waiting, 0, sizeof account.waiting);
    account.loose_balance += account.balance_at_fork;
    heap.in_use = heap.recent_peak = heap.peak = account.loose_balance;
    thread.own_words = NULL;
    thread.forking = false;
    join_segment();
}

void account_open(void)
{
    static struct probe_record_type threads = {.probe = HEAP_PROBE_NAME,
                                               .part = HEAP_PART_THREADS,
                                               .word_count = HEAP_THREAD_WORDS,
                                               .sharded = true};
    static struct probe_record_type process = {
        .probe = HEAP_PROBE_NAME, .part = HEAP_PART_PROCESS, .word_count = HEAP_PROCESS_WORDS};
    /* Destructors run in the order of their keys, and this one must come before the one with
       which libtare gives the thread's words away. */
    if (pthread_key_create(&account.exit_key, detach_thread) != 0)
        return;
    tare_heap_exclude_(1);
    account.threads_key = probe_record_new(&threads, "threads");
    account.process_key = probe_record_new(&process, "process");
    library_on_fork(prepare_to_fork, resume_in_parent, resume_in_child);
    tare_heap_exclude_(-1);
    join_segment();
    STORE_RELEASE(&process_words()[HEAP_LOADED], 1);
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
