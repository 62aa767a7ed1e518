/* The part of recording that is compiled into programs, and so can never change. Nothing
   here is for programs to use. Define TARE_NO_INLINE to make every record a call. */
#ifndef TARE_FAST_PATH_H
#define TARE_FAST_PATH_H

#include <tare/base.h>

/* The library exports a twin of each inline call, which serves where the compiler can't or
   won't inline. The helpers have none, so nothing may take their address. */
#define TARE_INLINE_ extern __inline __attribute__((gnu_inline))
#define TARE_HELPER_ TARE_INLINE_ __attribute__((always_inline, no_instrument_function))

/* NOLINTBEGIN(performance-no-int-to-ptr) */
#ifdef __cplusplus
#define TARE_POINTER_(type, address) reinterpret_cast<type *>(address)
#else
#define TARE_POINTER_(type, address) ((type *)(address))
#endif

#ifdef __cplusplus
#define TARE_WORD_(number) static_cast<uint64_t>(number)
#else
#define TARE_WORD_(number) ((uint64_t)(number))
#endif

/* ThreadSanitizer would take a 16-byte store for a race with the reader. */
#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define TARE_NARROW_STORES_
#endif
#endif
#if !defined(TARE_NARROW_STORES_) && (defined(__SANITIZE_THREAD__) || !defined(__SSE2__))
#define TARE_NARROW_STORES_
#endif

/* musl can't dlopen a library that has initial-exec variables. It needs none, since its other
   models never allocate. */
#ifdef __GLIBC__
#define TARE_TLS_MODEL_ __attribute__((tls_model("initial-exec")))
#else
#define TARE_TLS_MODEL_
#endif

TARE_BEGIN_DECLARATIONS_

/* The thread's table is a count followed by that many addresses of cells, or zeroes,
   indexed by the low half of an id. */
TARE_API extern __thread const uintptr_t *tare_thread_table_ TARE_TLS_MODEL_;

enum {
    /* The words of a cell. */
    TARE_CELL_ID_ = 0,
    TARE_CELL_TOTAL_ = 2, /* a counter's */
    TARE_CELL_LANE_ = 4,  /* a signed gauge's: the address of the thread's word to add to, or 0 */
    TARE_CELL_HALT_ = 5,  /* and then that of a byte which is set while the total is near a limit */
    TARE_LANE_SPAN_BITS_ = 40, /* the library checks the total when a lane enters another span */
    /* A histogram's values from 1 to this, which is below 2^63, may be recorded inline. At 0
       every value goes to the library, and the words that follow may mean anything. */
    TARE_CELL_LIMIT_ = 1,
    TARE_CELL_RANGES_ = 2, /* addresses of ranges of buckets, or zeroes */
    /* A histogram with bounds of its own has its limit here instead. Each bound below a value
       moves its bucket up by one. */
    TARE_CELL_BOUNDED_LIMIT_ = -1,
    TARE_CELL_BOUNDS_ = -2, /* the address of the bounds, which end with UINT64_MAX */
    TARE_CELL_PASSED_ = -3, /* that of a byte for each bucket: the bounds below all its values */

    /* The words of a range, which is aligned to 16. A bucket is a count, then a sum. */
    TARE_RANGE_SPARE_SUM_ = 2,
    TARE_RANGE_FIRST_BUCKET_ = 4,
    TARE_RANGE_BUCKETS_ = 64,
    TARE_SUB_BUCKET_BITS_ = 7
};

/* Set in a bucket's count while its sum is the range's spare one. */
#define TARE_SUM_IS_SPARE_ (UINT64_C(1) << 63)

/* Finds the calling thread's cell for an id. False before its first touch. */
TARE_HELPER_ bool tare_find_cell_(uint64_t id, uint64_t **cell)
{
    const uintptr_t *table = tare_thread_table_;
    uint64_t slot = id & 0xffffffffU;
    uintptr_t address;
    if (__builtin_expect(slot >= table[0], 0))
        return false;
    /* Loaded once, since a signal handler that outgrows the table empties it. */
    address = __atomic_load_n(&table[1 + slot], __ATOMIC_RELAXED);
    if (__builtin_expect(address == 0, 0))
        return false;
    *cell = TARE_POINTER_(uint64_t, address);
    return __builtin_expect((*cell)[TARE_CELL_ID_] == id, 1);
}

/* One instruction, so that a signal handler may change the same gauge. */
TARE_HELPER_ void tare_add_to_lane_(uint64_t *lane,
                                    uint64_t step) /* NOLINT(*-non-const-parameter) */
{
#ifdef __x86_64__
    __asm__ __volatile__("addq %1, %0" : "+m"(*lane) : "er"(step) : "cc");
#else
    __atomic_fetch_add(lane, step, __ATOMIC_RELAXED);
#endif
}

/* Changes a signed gauge. False, with nothing done, unless the thread has a lane for that. */
TARE_HELPER_ bool tare_change_in_lane_(uint64_t id, uint64_t step)
{
    uint64_t *cell;
    uint64_t *lane;
    uint64_t before;
    if (!tare_find_cell_((id >> 32 & 15) == 3 ? id : 0, &cell) || cell[TARE_CELL_LANE_] == 0 ||
        __atomic_load_n(TARE_POINTER_(const bool, cell[TARE_CELL_HALT_]), __ATOMIC_RELAXED))
        return false;
    lane = TARE_POINTER_(uint64_t, cell[TARE_CELL_LANE_]);
    /* Half a span on, so that a lane that goes to and fro around 0 stays within one. */
    before = __atomic_load_n(lane, __ATOMIC_RELAXED) + (UINT64_C(1) << (TARE_LANE_SPAN_BITS_ - 1));
    if (__builtin_expect((before ^ (before + step)) >> TARE_LANE_SPAN_BITS_ != 0, 0))
        return false;
    tare_add_to_lane_(lane, step);
    return true;
}

TARE_HELPER_ uint64_t tare_bucket_of_positive_(uint64_t value)
{
    uint64_t below = value - 1;
    uint64_t shift = below >> TARE_SUB_BUCKET_BITS_ | 1;
#ifdef __x86_64__
    __asm__("bsr %0, %0" : "+r"(shift) : : "cc"); /* gcc would widen the builtin's result */
#else
    shift = (63 ^ __builtin_clzll(shift)) & 63;
#endif
    return (shift << TARE_SUB_BUCKET_BITS_) + (below >> shift) + 1;
}

TARE_HELPER_ uint64_t tare_bounds_passed_(const uint64_t *cell, uint64_t number, uint64_t value)
{
    uint64_t passed = TARE_POINTER_(const uint8_t, cell[TARE_CELL_PASSED_])[number];
    while (
        __builtin_expect(TARE_POINTER_(const uint64_t, cell[TARE_CELL_BOUNDS_])[passed] < value, 0))
        passed++;
    return passed;
}

/* Changes a bucket with 8-byte stores, of which the second commits. The count must differ
   from the present one. */
TARE_HELPER_ void tare_commit_by_spare_(uint64_t *spare, uint64_t *bucket, uint64_t count,
                                        uint64_t sum)
{
    __atomic_store_n(spare, sum, __ATOMIC_RELEASE);
    __atomic_store_n(&bucket[0], count | TARE_SUM_IS_SPARE_, __ATOMIC_RELEASE);
    __atomic_store_n(&bucket[1], sum, __ATOMIC_RELEASE);
    __atomic_store_n(&bucket[0], count, __ATOMIC_RELEASE);
}

/* Adds an observation to a bucket. False, with nothing done, if a total would reach 2^63. */
TARE_HELPER_ bool tare_add_to_bucket_(uint64_t *range, uint64_t in_range_, uint64_t value)
{
    uint64_t *bucket = range + TARE_RANGE_FIRST_BUCKET_ + in_range_ * 2;
#ifdef TARE_NARROW_STORES_
    uint64_t count = __atomic_load_n(&bucket[0], __ATOMIC_RELAXED);
    uint64_t sum = __atomic_load_n(&bucket[1], __ATOMIC_RELAXED);
    if (__builtin_expect((count | sum | (count + 1) | (sum + value)) >> 63 != 0, 0))
        return false;
    tare_commit_by_spare_(&range[TARE_RANGE_SPARE_SUM_], bucket, count + 1, sum + value);
#else
    /* An aligned 16-byte store is atomic on a processor with AVX. On others the limit is 0. */
    typedef uint64_t pair_ __attribute__((vector_size(16), may_alias));
    typedef double signs_ __attribute__((vector_size(16)));
    volatile pair_ *both_ = TARE_POINTER_(volatile pair_, __builtin_assume_aligned(bucket, 16));
    pair_ one_ = {1, 0};
    pair_ step_ = {0, value};
    pair_ before_ = *both_;
    pair_ either_;
    signs_ tops_;
    __asm__("" : "+x"(step_)); /* or gcc builds the 1 anew for each record */
    step_ |= one_;
    either_ = before_ | (before_ + step_);
    __builtin_memcpy(&tops_, &either_, sizeof tops_);
    if (__builtin_expect(__builtin_ia32_movmskpd(tops_) != 0, 0))
        return false;
    *both_ = before_ + step_;
#endif
    return true;
}

/* Records to a histogram or timer. False, with nothing done, unless this is the usual
   case. Every instruction here shows in a record's cost. */
TARE_HELPER_ bool tare_record_usual_(uint64_t id, uint64_t kind, uint64_t value)
{
    uint64_t *cell;
    uint64_t number;
    uint64_t address;
    /* The id 0 has no cell. Unlike a branch, this moves out of a caller's loop. */
    id = (id >> 32 & 15) == kind ? id : 0;
    if (!tare_find_cell_(id, &cell))
        return false;
    number = tare_bucket_of_positive_(value);
    if (__builtin_expect(value - 1 >= cell[TARE_CELL_LIMIT_], 0)) {
        if (value - 1 >= cell[TARE_CELL_BOUNDED_LIMIT_])
            return false;
        number += tare_bounds_passed_(cell, number, value);
    }
    address = cell[TARE_CELL_RANGES_ + number / TARE_RANGE_BUCKETS_];
    return __builtin_expect(address != 0, 1) &&
           tare_add_to_bucket_(TARE_POINTER_(uint64_t, address), number % TARE_RANGE_BUCKETS_,
                               value);
}
/* NOLINTEND(performance-no-int-to-ptr) */

/* The other cases. Calling it also keeps a program from loading a library whose cells lack the
   words before their id. */
TARE_API void tare_record_slowly_(uint64_t id, uint64_t kind, uint64_t value);

TARE_END_DECLARATIONS_

#endif
