/* The checkpoint recorder: what it costs to capture state from a device and to restore it.
   Host phases may overlap, and the device works while the host waits, so neither are
   phases added up nor is device time added to them.

   A recorder lasts until it is released, and a name (1 to 255 bytes) gives the same one
   each time. Every call takes the NULL of a failed creation, and ignores an operation or
   phase that is none of those below. Recording takes a mutex, so it is not for signal
   handlers. All totals stop at UINT64_MAX. */
#ifndef TARE_CHECKPOINT_H
#define TARE_CHECKPOINT_H

#include <tare/device.h>

TARE_BEGIN_DECLARATIONS_

typedef struct tare_checkpoint tare_checkpoint;

typedef enum tare_operation { TARE_OPERATION_CAPTURE, TARE_OPERATION_RESTORE } tare_operation;

typedef enum tare_host_phase {
    TARE_PHASE_PREPARE_CLAIM,
    TARE_PHASE_ENCODE_SUBMIT,
    TARE_PHASE_FENCE_RECOVERY,
    TARE_PHASE_PUBLICATION
} tare_host_phase;

typedef enum tare_cache_phase {
    TARE_CACHE_MAINTENANCE,
    TARE_CACHE_REPLACEMENT_DROP,
    TARE_CACHE_EVICTION_DROP,
    TARE_CACHE_INDEX_PUBLICATION,
    TARE_CACHE_ABANDONED_RECOVERY
} tare_cache_phase;

TARE_API tare_checkpoint *tare_checkpoint_new(const char *name);

/* Undoes one tare_checkpoint_new; end its phases first. Once all of a name's are undone, the
   recorder ends and its series go. Since 1.1. */
TARE_API void tare_checkpoint_release(tare_checkpoint *recorder);

/* Each call is one sample, however many entries the phase dealt with. */
TARE_API void tare_checkpoint_record_phase(tare_checkpoint *recorder, tare_operation operation,
                                           tare_host_phase phase, uint64_t elapsed_ns);
TARE_API void tare_checkpoint_record_cache(tare_checkpoint *recorder, tare_cache_phase phase,
                                           uint64_t elapsed_ns);

/* A transfer whose copies the device accepted, and one for which that is not known. */
TARE_API void tare_checkpoint_record_submitted(tare_checkpoint *recorder, tare_operation operation,
                                               uint64_t bytes, uint64_t commands);
TARE_API void tare_checkpoint_record_indeterminate(tare_checkpoint *recorder,
                                                   tare_operation operation, uint64_t bytes,
                                                   uint64_t commands);

/* Call it once for each transfer, with its final receipt. */
TARE_API void tare_checkpoint_record_receipt(tare_checkpoint *recorder, tare_operation operation,
                                             tare_receipt receipt);

/* A phase that has begun. It may end on another thread; drop it to record nothing. */
typedef struct tare_phase_timing {
    tare_checkpoint *recorder;
    uint64_t place_;
    uint64_t began_;
} tare_phase_timing;

TARE_API tare_phase_timing tare_checkpoint_begin_phase(tare_checkpoint *recorder,
                                                       tare_operation operation,
                                                       tare_host_phase phase);
TARE_API tare_phase_timing tare_checkpoint_begin_cache(tare_checkpoint *recorder,
                                                       tare_cache_phase phase);

/* Records the time since it began, in full even if a reset came between, and returns it in
   nanoseconds. Ending a phase again records nothing and returns 0. */
TARE_API uint64_t tare_checkpoint_end(tare_phase_timing *timing);

/* These time the rest of the block, as TARE_TIME_SCOPE does, in C and in C++. */
#define TARE_PHASE_SCOPE(recorder, operation, phase)                                               \
    TARE_PHASE_GUARD_(tare_checkpoint_begin_phase(recorder, operation, phase))
#define TARE_CACHE_SCOPE(recorder, phase)                                                          \
    TARE_PHASE_GUARD_(tare_checkpoint_begin_cache(recorder, phase))
#define TARE_PHASE_GUARD_(timing)                                                                  \
    tare_phase_timing TARE_UNIQUE_NAME_(tare_phase_, __COUNTER__)                                  \
        __attribute__((cleanup(tare_checkpoint_end), unused)) = timing

typedef struct tare_operation_snapshot {
    tare_durations phases[4]; /* by tare_host_phase */
    tare_copies submitted_copies;
    tare_copies indeterminate_copies;
    tare_device_execution device_execution;
} tare_operation_snapshot;

typedef struct tare_checkpoint_snapshot {
    tare_operation_snapshot capture;
    tare_operation_snapshot restore;
    tare_durations cache[5]; /* by tare_cache_phase */
} tare_checkpoint_snapshot;

/* One instant's figures since the last reset; zeroes for NULL. */
TARE_API tare_checkpoint_snapshot tare_checkpoint_read(const tare_checkpoint *recorder);

/* Clears what snapshots show. Exported series are not reset. */
TARE_API void tare_checkpoint_reset(tare_checkpoint *recorder);

TARE_END_DECLARATIONS_

#endif
