/* Files other than segments. A call that fails sets errno. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/sha256.h"

/* Reads a small file of the kernel's, which comes whole in one read, and ends it with a NUL.
   Gives its length, or 0. Neither this nor the next calls malloc. */
size_t file_read_once(const char *path, char *text, size_t size);
/* Adds to a file that exists, in one write. Gives the bytes written: 0 if the file can't be
   opened, and -1 if the write fails. */
long file_append_once(const char *path, const char *bytes, size_t size);

bool file_sha256(const char *path, char hex[SHA256_HEX_SIZE]);

/* The size of a file, or of the files below a folder, and unless `sha256` is NULL its digest.
   A folder's is that of the lines "DIGEST  PATH\n" for its files, depth first, with each
   folder's names in byte order. Links to folders are not followed. */
bool corpus_measure(const char *path, uint64_t *size_bytes, char sha256[SHA256_HEX_SIZE]);

/* As fread, but it waits only for the first byte, as a pipe's or a socket's reader needs. */
size_t stream_read_some(FILE *stream, char *bytes, size_t size);

/* What the write function of a stream from fopencookie returns for an error. */
#ifdef __GLIBC__
enum { COOKIE_WRITE_FAILED = 0 };
#else
enum { COOKIE_WRITE_FAILED = -1 };
#endif

/* As strerror, for any thread. */
const char *errno_text(int error, char *room, size_t size);
