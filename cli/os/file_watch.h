/* Tells which files some launchers' commands execute and open, static and Go programs included. It
   slows each of those calls, so it is not for a timed trial. Unless tare is privileged, the
   commands can't gain privileges, as through sudo. */
#pragma once

#include "os/launcher.h"

enum file_use { USE_READ, USE_WRITE, USE_EXECUTE };

/* Called on a thread of the watch's, before the use. `path` may be roundabout and may not exist.
   `program` is the file that the user of it is running. */
typedef void file_seen(void *context, const char *path, enum file_use use, const char *program);

/* Called as a process that runs `program` exits. One that a signal kills is not told of. */
typedef void exit_seen(void *context, const char *program, int status);

struct launchers VECTOR_OF(struct launcher *);

/* Opens the launchers under a watch, or gives NULL where the system does not allow one. The caller
   closes them in either case, and then the watch. `exited` may be NULL. */
struct file_watch *file_watch_open(const struct launchers *launchers, file_seen *seen,
                                   exit_seen *exited, void *context);
void file_watch_close(struct file_watch *watch);
