/* Time on an accelerator, and copies to and from it. A device's time comes only from
   that device's own clock, in a receipt; where there is none, the receipt says why.
   <tare/opencl.h> and <tare/cuda.h> make receipts from events.

   Timers and meters last until they are released, and a name (1 to 255 bytes) gives the
   same one each time. Every call takes the NULL of a failed creation. Recording takes a
   mutex, so it is not for signal handlers. All totals stop at UINT64_MAX. */
#ifndef TARE_DEVICE_H
#define TARE_DEVICE_H

#include <tare/base.h>

TARE_BEGIN_DECLARATIONS_

/* What a backend said when it was asked how long an operation took. */
typedef enum tare_answer {
    TARE_ANSWER_NONE,
    TARE_ANSWER_MEASURED,
    TARE_ANSWER_NOT_REQUESTED,
    TARE_ANSWER_BACKEND_UNSUPPORTED,
    TARE_ANSWER_BACKEND_MEASUREMENT_FAILED,
    TARE_ANSWER_DURATION_OVERFLOW
} tare_answer;

/* How one operation on a device ended. All zeroes says that timing was off. */
typedef struct tare_receipt {
    bool timing;    /* the program wanted it timed */
    bool succeeded; /* it is known to have completed */
    tare_answer answer;
    uint64_t elapsed_ns; /* with TARE_ANSWER_MEASURED */
} tare_receipt;

/* A receipt from two readings of a device's clock, such as the GPUStartTime and GPUEndTime
   of a Metal command buffer. Times that are reversed, not finite, or both 0 (never set)
   give TARE_ANSWER_BACKEND_MEASUREMENT_FAILED. */
TARE_API tare_receipt tare_receipt_from_seconds(bool timing, bool succeeded, double start,
                                                double end);
TARE_API tare_receipt tare_receipt_from_ns(bool timing, bool succeeded, uint64_t start,
                                           uint64_t end);

typedef struct tare_durations {
    uint64_t samples;
    uint64_t total_ns;
    uint64_t max_ns;
} tare_durations;

/* Each receipt counts once, under the first of these five that fits it. */
typedef struct tare_device_execution {
    uint64_t not_requested;      /* timing was off */
    uint64_t failed_or_unproven; /* the operation did not succeed */
    tare_durations measured;
    uint64_t not_reported; /* the backend answered "not requested" */
    uint64_t unavailable;  /* it gave a reason, or nothing */
    /* One of the last three tare_answers, or TARE_ANSWER_NONE while `unavailable` is 0. */
    uint64_t last_unavailable_reason;
} tare_device_execution;

typedef struct tare_device_timer tare_device_timer;

TARE_API tare_device_timer *tare_device_timer_new(const char *name);
/* Undoes one tare_device_timer_new. With a name's last, its series go. Since 1.1. */
TARE_API void tare_device_timer_release(tare_device_timer *timer);
/* Call it once for each operation, with its final receipt. */
TARE_API void tare_device_timer_record(tare_device_timer *timer, tare_receipt receipt);
/* One instant's figures since the last reset; zeroes for NULL. */
TARE_API tare_device_execution tare_device_timer_read(const tare_device_timer *timer);
/* Exported series are not reset. */
TARE_API void tare_device_timer_reset(tare_device_timer *timer);

typedef struct tare_copies {
    uint64_t samples;
    uint64_t total_bytes;
    uint64_t max_bytes;
    uint64_t total_commands;
    uint64_t max_commands;
} tare_copies;

typedef struct tare_copy_meter tare_copy_meter;

TARE_API tare_copy_meter *tare_copy_meter_new(const char *name);
/* Undoes one tare_copy_meter_new. With a name's last, its series go. Since 1.1. */
TARE_API void tare_copy_meter_release(tare_copy_meter *meter);
/* One transfer, which took that many copy commands. */
TARE_API void tare_copy_meter_record(tare_copy_meter *meter, uint64_t bytes, uint64_t commands);
/* One instant's figures since the last reset; zeroes for NULL. */
TARE_API tare_copies tare_copy_meter_read(const tare_copy_meter *meter);
/* Exported series are not reset. */
TARE_API void tare_copy_meter_reset(tare_copy_meter *meter);

TARE_END_DECLARATIONS_

#endif
