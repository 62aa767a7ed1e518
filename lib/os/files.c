/* Reads, hashes and walks files. No descriptor is kept, since a host may close them. */
#include "os/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"

size_t file_read_once(const char *path, char *text, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    ssize_t got = read(file, text, size - 1);
    close(file);
    size_t length = got > 0 ? (size_t)got : 0;
    text[length] = '\0';
    return length;
}

long file_append_once(const char *path, const char *bytes, size_t size)
{
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0)
        return 0;
    ssize_t written = write(file, bytes, size);
    close(file);
    return written;
}

bool file_sha256(const char *path, char hex[SHA256_HEX_SIZE])
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    struct sha256 hash;
    sha256_begin(&hash);
    char bytes[16384];
    ssize_t length;
    while ((length = read(file, bytes, sizeof bytes)) > 0 || (length < 0 && errno == EINTR))
        if (length > 0)
            sha256_add(&hash, bytes, (size_t)length);
    int cause = errno;
    close(file);
    sha256_finish(&hash, hex);
    errno = cause;
    return length == 0;
}

struct walk {
    struct buffer path;
    size_t root_length;
    uint64_t size_bytes;
    struct sha256 *listing; /* NULL when only the size is wanted */
};

static bool add_file(struct walk *walk)
{
    struct stat status;
    if (stat(walk->path.data, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    walk->size_bytes += (uint64_t)status.st_size;
    char hex[SHA256_HEX_SIZE];
    if (!walk->listing)
        return access(walk->path.data, R_OK) == 0;
    if (!file_sha256(walk->path.data, hex))
        return false;
    const char *const parts[] = {hex, "  ", walk->path.data + walk->root_length + 1, "\n"};
    for (size_t i = 0; i < 4; i++)
        sha256_add(walk->listing, parts[i], strlen(parts[i]));
    return true;
}

static int is_entry(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int in_byte_order(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* PATH_MAX bounds the depth. */
static bool add_folder(struct walk *walk) // NOLINT(misc-no-recursion)
{
    struct dirent **entries;
    int count = scandir(buffer_text(&walk->path), &entries, is_entry, in_byte_order);
    if (count < 0)
        return false;
    size_t length = walk->path.length;
    bool ok = true;
    for (int i = 0; i < count; i++) {
        struct stat status;
        buffer_append_char(&walk->path, '/');
        buffer_append_text(&walk->path, entries[i]->d_name);
        ok = ok && !walk->path.failed && lstat(walk->path.data, &status) == 0 &&
             (S_ISDIR(status.st_mode) ? add_folder(walk) : add_file(walk));
        buffer_truncate(&walk->path, length);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

bool corpus_measure(const char *path, uint64_t *size_bytes, char sha256[SHA256_HEX_SIZE])
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    if (S_ISREG(status.st_mode)) {
        *size_bytes = (uint64_t)status.st_size;
        return sha256 ? file_sha256(path, sha256) : access(path, R_OK) == 0;
    }
    struct sha256 listing;
    sha256_begin(&listing);
    struct walk walk = {.root_length = strlen(path), .listing = sha256 ? &listing : NULL};
    buffer_append_text(&walk.path, path);
    bool ok = add_folder(&walk);
    buffer_free(&walk.path);
    *size_bytes = walk.size_bytes;
    if (sha256)
        sha256_finish(&listing, sha256);
    return ok;
}

static size_t buffered_size(FILE *stream)
{
#ifdef __GLIBC__
    return (size_t)(stream->_IO_read_end - stream->_IO_read_ptr);
#else
    return __freadahead(stream);
#endif
}

size_t stream_read_some(FILE *stream, char *bytes, size_t size)
{
    flockfile(stream);
    size_t length = fread(bytes, 1, size > 0, stream);
    size_t ready = length ? buffered_size(stream) : 0;
    length += fread(bytes + length, 1, ready < size - length ? ready : size - length, stream);
    funlockfile(stream);
    return length;
}

const char *errno_text(int error, char *room, size_t size)
{
#ifdef __GLIBC__
    return strerror_r(error, room, size);
#else
    return strerror_r(error, room, size) == 0 ? room : "unknown error";
#endif
}
