/* Stages: what the whole process spends between a begin and an end, in time, memory and disk.

   A stage that begins while its thread has another open is named `outer/inner`. Runs of one
   name add up, and peaks take the maximum. Any thread may make these calls, though not from a
   signal handler, and a run may end on another thread. A forked child starts with no stages.
   After a false, tare_last_error says why. A call that is refused has changed nothing; one that
   runs out of room may have taken effect, though readers can't see that. */
#ifndef TARE_STAGE_H
#define TARE_STAGE_H

#include <tare/timer.h>

TARE_BEGIN_DECLARATIONS_

/* One run of a stage. It serves while the run is open, and after its end for as long as it is
   among the latest 16 runs of its name. */
typedef struct tare_stage {
    uint64_t id;
} tare_stage;

/* The name is UTF-8 with no dot or control character, and is copied. */
TARE_API tare_stage tare_stage_begin(const char *name);

/* Begins a run that is nested in `parent`, open or ended, or in nothing if that has an id of 0.
   It belongs to no thread, so this is the call for goroutines and async tasks. Since 1.1. */
TARE_API tare_stage tare_stage_begin_under(tare_stage parent, const char *name);

/* `items` is how many things the run handled; with 0 it has no rates. */
TARE_API bool tare_stage_end(tare_stage stage, uint64_t items);

/* Gives or corrects the run's items, which changes only the rates. A count that is given
   before the end holds if the end gives 0. */
TARE_API bool tare_stage_set_items(tare_stage stage, uint64_t items);

/* The size of what the run produced, in place of what went through counting streams. */
TARE_API bool tare_stage_set_output(tare_stage stage, uint64_t bytes);

/* Replaces the notes of the stage's name with a copy of at most 4,095 bytes. */
TARE_API bool tare_stage_set_notes(tare_stage stage, const char *notes);

/* Adds to those notes, after "; ", unless they hold that very text already. Since 1.1. */
TARE_API bool tare_stage_add_note(tare_stage stage, const char *note);

/* Makes the timer the open run's hot operation: what it records from now until the end. */
TARE_API bool tare_stage_watch(tare_stage stage, tare_timer timer);

/* For a managed runtime: adds what its collector did during the run. */
TARE_API bool tare_stage_add_collector(tare_stage stage, uint64_t collections, uint64_t pause_ns,
                                       uint64_t cpu_ns);

typedef enum tare_heap_figure {
    TARE_HEAP_ALLOCS,
    TARE_HEAP_ALLOC_BYTES,
    TARE_HEAP_HELD_BYTES, /* at the run's end */
    TARE_HEAP_PEAK_BYTES,
    TARE_HEAP_SAMPLED_PEAK_BYTES /* a peak that may have fallen between two readings */
} tare_heap_figure;

/* For a runtime with a heap of its own: gives one of the open run's heap figures. A run that is
   given any has only those, and none from the C allocator. Since 1.1. */
TARE_API bool tare_stage_set_heap(tare_stage stage, tare_heap_figure figure, uint64_t value);

/* Lets stages reset the kernel's RSS high-water mark, so that each has a peak of its own;
   otherwise a stage has one only if the mark rose during it. The reset also lowers the peak
   that getrusage, wait4 and /proc give for the whole process. `tare run` turns this on, through
   TARE_RESET_PEAK, and puts the whole peak together again. */
TARE_API void tare_stage_allow_peak_reset(bool allowed);

TARE_END_DECLARATIONS_

#endif
