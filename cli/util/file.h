/* Whole files and folders: bounded reads, and writes that are all or nothing. */
#pragma once

#include <time.h>
#include <unistd.h>

#include "util/bounds.h"
#include "util/error.h"
#include "util/text.h"

/* A local descriptor, or -1, that is closed when its scope ends. */
#define OWNED_FD __attribute__((cleanup(close_if_open)))
static inline void close_if_open(const int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
}

/* Appends the file's bytes to `out`; "-" is standard input. */
bool file_read(const char *path, size_t most_bytes, struct buffer *out, struct error *error);

/* The same, then `text_decode`. */
bool file_read_text(const char *path, size_t most_bytes, struct buffer *out, struct error *error);

/* The same for a file in a folder. */
bool file_read_text_in(const char *folder, const char *name, struct buffer *out,
                       struct error *error);
bool file_exists_in(const char *folder, const char *name);

/* Turns text as it was saved into UTF-8 with LF line ends: follows a byte-order
   mark and drops it. Bytes with no mark are taken as UTF-8. */
bool text_decode(struct buffer *text, struct error *error);

/* "standard input" for "-", else the path. */
const char *file_display_name(const char *path);

/* Replaces the file by renaming a synced copy over it, so that a crash or a
   full disk leaves the old one. A device or pipe is written in place. */
bool file_write(const char *path, const struct buffer *contents, struct error *error);

/* The same for a file in a folder; it frees the contents. */
bool file_save_in(const char *folder, const char *name, struct buffer *contents,
                  struct error *error);

/* Whether `file_write` can be expected to work; changes nothing. */
bool file_check_writable(const char *path, struct error *error);

/* Sets errno on failure. */
bool write_all(int descriptor, const void *bytes, size_t length);

/* Writes to standard output and frees the buffer. */
bool print_output(struct buffer *contents, struct error *error);

/* One of the times that stat gives, in Unix seconds. */
static inline double file_time(struct timespec stamp)
{
    return (double)stamp.tv_sec + (double)stamp.tv_nsec / 1e9;
}

bool is_directory(const char *path);

/* Makes the folder and its missing parents. */
bool directory_make(const char *path, struct error *error);

/* The names in a folder, without "." and "..", in natural order. */
bool directory_list(const char *path, struct text_list *names, struct error *error);
