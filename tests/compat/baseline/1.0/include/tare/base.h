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

#define TARE_JOIN_(a, b) a##b
#define TARE_UNIQUE_NAME_(prefix, number) TARE_JOIN_(prefix, number)

TARE_BEGIN_DECLARATIONS_

/* Why the calling thread's last failed call failed, or "". The text lasts until
   another of its calls fails. */
TARE_API const char *tare_last_error(void);

/* Whether other processes can read all that this one records. False, with the reason in
   tare_last_error, if it has no segment, if that could not grow or has been removed, or if
   observations were dropped. Recording goes on regardless, so this is for a warning in the
   log or a health check. It makes the segment if there is none yet, and takes a lock. */
TARE_API bool tare_segment_check(void);

TARE_END_DECLARATIONS_

#endif
