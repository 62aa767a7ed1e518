/* The file behind this process's segment: making it, reaching it again, and removing it.
   The caller holds the library's lock, except as noted. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Why the segment is not, or not all, in a file. */
struct file_problem {
    const char *what;   /* NULL if there is no problem */
    int error;          /* an errno, or 0 */
    const char *folder; /* lasts until the next segment is made; may be "" */
};

/* Makes an empty, locked file and lends its descriptor, or returns -1. The lock belongs to
   the open file description, which a mapping keeps alive. So it lasts until this process
   exits or execs, whatever the host does with descriptors. Unless the file is to be `kept`,
   `make_room` is first called with its folder. */
int segment_file_create(uint64_t id, bool kept, void (*make_room)(int folder),
                        struct file_problem *problem);

/* Lends a descriptor of that file. -1, with errno set, if it can't be reached. */
int segment_file_borrow(void);

/* Ends a loan. One descriptor is kept, close-on-exec, so that the file can still grow once
   the host has changed its user or its root, or has used up its descriptors. */
void segment_file_give_back(int file);

/* Ends the first loan by removing the file. */
void segment_file_discard(int file);

/* Backs the bytes from `begin` to `end` with space. Returns 0 or an errno. */
int segment_file_reserve(int file, uint64_t begin, uint64_t end);

bool segment_file_is_removed(int file);

/* Whether TARE_GROUP is set but the file could not be given to that group. */
bool segment_file_lacks_group(void);

/* For a copy of the library in a program that did not ask for it, before its first use. */
void segment_file_keep_no_descriptor(void);

/* In a forked child: lets go of the parent's file. */
void segment_file_abandon(void);

/* Whether this is known to be a child made without fork's handlers. Needs no lock. */
bool segment_file_is_inherited(void);

/* At exit: removes the file unless it is to be kept, or system calls are barred. Needs no lock. */
void segment_file_finish(void);
