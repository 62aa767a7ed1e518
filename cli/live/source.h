/* Where the tool gets snapshots: other processes' segments, and saved JSON.

   No segment is trusted: one that is damaged, or that shrinks while it is read, gives
   an error and never a crash or a hang. These may be called from several threads.
   The first call installs a SIGBUS handler, which passes on any fault but its own. */
#pragma once

#include "snapshot/snapshot.h"
#include "util/error.h"
#include "util/text.h"

/* $TARE_DIR, else /dev/shm/tare-UID. The caller frees it. */
char *segment_folder(void);

/* Appends a process for each segment in `folder`, live or left behind, oldest first.
   A folder that does not exist holds none. A segment that its writer has not finished
   making, or has just removed, is passed over. For one that can't be read, a message that
   names it is added to `skipped`, and the rest are still read. Fails only if the folder
   can't be listed or trusted.

   A process is `alive` if it was when its reading began, so the values of one that is
   not alive are final. A process with two copies of libtare has two segments. */
bool snapshot_read_folder(const char *folder, struct snapshot *snapshot, struct text_list *skipped,
                          struct error *error);

/* The same for the segments of one PID, as the process itself saw it. */
bool snapshot_read_pid(const char *folder, int64_t pid, struct snapshot *snapshot,
                       struct text_list *skipped, struct error *error);

/* Appends the process of one segment file, whoever owns it. */
bool snapshot_read_segment(const char *path, struct snapshot *snapshot, struct error *error);

/* Appends the processes of a saved JSON snapshot. `name` is for messages. */
bool snapshot_parse_json(const char *text, size_t length, const char *name,
                         struct snapshot *snapshot, struct error *error);

/* The same for a snapshot that is parsed already, as part of another document. */
struct json_object;
bool snapshot_from_json(struct json_object *document, struct snapshot *snapshot,
                        struct error *error);

/* Reads what a user named: NULL for the whole segment folder, a PID, a segment file,
   a folder of them, a saved JSON snapshot, "-" for one on standard input, or an exporter's URL.
   Only this reads the remains that a collector keeps. A PID with no readable segment is an
   error. */
bool snapshot_open(const char *target, struct snapshot *snapshot, struct text_list *skipped,
                   struct error *error);

/* The same, but a whole folder is read with only the chosen buckets. */
struct bucket_choice;
bool snapshot_open_partly(const char *target, const struct bucket_choice *choice,
                          struct snapshot *snapshot, struct text_list *skipped,
                          struct error *error);
