/* What every part of libtare's interface shares: errors, and a few macros.

   A handle is a small value that names one series. Copy it freely, between threads and
   across fork; nothing needs freeing. Its `id` is 0 if its creation failed. Recording
   to such a handle, or to one whose series was removed, does nothing. Recording never
   changes errno. Names that end in an underscore are not for programs to use. */
#ifndef TARE_BASE_H
#define TARE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A library that carries its own hidden copy of libtare defines this as nothing. */
#ifndef TARE_API
#define TARE_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
#define TARE_BEGIN_DECLARATIONS_ extern "C" {
#define TARE_END_DECLARATIONS_ }
#else
#define TARE_BEGIN_DECLARATIONS_
#define TARE_END_DECLARATIONS_
#endif

/* The release of these headers. tare_version gives that of the library in use. */
#define TARE_VERSION "1.1.0"
#define TARE_VERSION_MAJOR 1
#define TARE_VERSION_MINOR 1
#define TARE_VERSION_PATCH 0

#define TARE_JOIN_(a, b) a##b
#define TARE_UNIQUE_NAME_(prefix, number) TARE_JOIN_(prefix, number)

TARE_BEGIN_DECLARATIONS_

TARE_API const char *tare_version(void);

/* Why the calling thread's last failed call failed, or "". The text lasts until
   another of its calls fails. */
TARE_API const char *tare_last_error(void);

/* A later release may add codes. */
typedef enum tare_error {
    TARE_ERROR_NONE,
    TARE_ERROR_INVALID,  /* a bad argument, or a call out of order */
    TARE_ERROR_CONFLICT, /* the name is in use for something else */
    TARE_ERROR_LIMIT,    /* past one of the library's stated limits */
    TARE_ERROR_NO_MEMORY,
    TARE_ERROR_INTERRUPTED, /* called from a signal handler that interrupted the library */
    TARE_ERROR_SEGMENT,     /* a segment is missing, full, damaged or out of reach */
    TARE_ERROR_NOT_FOUND,
    TARE_ERROR_SYSTEM /* a file or a stream could not be used */
} tare_error;

/* The same failure as a code. */
TARE_API tare_error tare_last_error_code(void);

/* Whether other processes can read all that this one records. False, with the reason in
   tare_last_error, if it has no segment, if that could not grow, has been removed or could not
   be shared with TARE_GROUP, or if observations were dropped or placed roughly. Recording goes
   on regardless, so this is for a warning in the log or a health check. It makes the segment if
   there is none yet, and takes a lock. */
TARE_API bool tare_segment_check(void);

/* For a host that is about to enter a sandbox: sets `size_bytes` aside in the segment. From
   then on, making instruments, recording and exiting need no system call but futex, and the
   clock's where there is no vDSO. When that room is used up, the library goes on as in a full
   folder. False if the room could not be had; the calls stop all the same. The segment is left
   behind at exit. A forked child starts without a reserve. */
TARE_API bool tare_segment_reserve(size_t size_bytes);

/* Names the program, unless TARE_PROGRAM does. Fails once the process has a segment, so it
   comes before the first instrument. */
TARE_API bool tare_program_set(const char *name);

TARE_END_DECLARATIONS_

#endif
