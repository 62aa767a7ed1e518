/* Whole files and folders. */
#include "util/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unicode/ucnv.h>
#include <unistd.h>

#include "base/quantity.h"
#include "util/pattern.h"

const char *file_display_name(const char *path)
{
    return text_equals(path, "-") ? "standard input" : path;
}

static bool read_descriptor(int descriptor, size_t most_bytes, struct buffer *out,
                            struct error *error)
{
    struct stat status;
    size_t expected =
        fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    for (size_t total = 0; expected <= most_bytes && total <= most_bytes;) {
        if (!buffer_reserve(out, total < expected ? expected - total + 1 : 1 + !expected * 4095U))
            out_of_memory();
        ssize_t got = read(descriptor, out->data + out->length, out->capacity - out->length - 1);
        if (got == 0)
            return true;
        if (got < 0 && errno != EINTR)
            return fail_errno(error, "can't read it");
        if (got > 0) {
            total += (size_t)got;
            out->length += (size_t)got;
            out->data[out->length] = '\0';
        }
    }
    return fail(error, "larger than the limit of %s",
                format_quantity((double)most_bytes, UNIT_BYTES).text);
}

bool file_read(const char *path, size_t most_bytes, struct buffer *out, struct error *error)
{
    bool standard = text_equals(path, "-");
    int descriptor = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(error, "%s", path);
    bool ok = read_descriptor(descriptor, most_bytes, out, error);
    if (!standard)
        close(descriptor);
    return ok || fail_within(error, "%s", file_display_name(path));
}

bool text_decode(struct buffer *text, struct error *error)
{
    UErrorCode status = U_ZERO_ERROR;
    int32_t mark = 0;
    int32_t length = (int32_t)text->length;
    const char *encoding = ucnv_detectUnicodeSignature(buffer_text(text), length, &mark, &status);
    if (encoding) {
        UConverter *converter = must_have(ucnv_open(encoding, &status));
        /* Broken UTF-8 is mended, as it is without a mark. */
        if (ucnv_getType(converter) != UCNV_UTF8)
            ucnv_setToUCallBack(converter, UCNV_TO_U_CALLBACK_STOP, NULL, NULL, NULL, &status);
        int32_t room = length < INT32_MAX / 3 ? 3 * length : INT32_MAX;
        struct buffer decoded = {0};
        if (!buffer_reserve(&decoded, (size_t)room))
            out_of_memory();
        length = ucnv_toAlgorithmic(UCNV_UTF8, converter, decoded.data, room, text->data + mark,
                                    length - mark, &status);
        ucnv_close(converter);
        decoded.length = U_SUCCESS(status) ? (size_t)length : 0;
        decoded.data[decoded.length] = '\0';
        buffer_free(text);
        *text = decoded;
    }
    pattern_replace(PATTERN("\r\n?"), text, "\n");
    return U_SUCCESS(status) || fail(error, "broken %s; is the file cut short?", encoding);
}

bool file_read_text(const char *path, size_t most_bytes, struct buffer *out, struct error *error)
{
    return file_read(path, most_bytes, out, error) &&
           (text_decode(out, error) || fail_within(error, "%s", file_display_name(path)));
}

bool file_read_text_in(const char *folder, const char *name, struct buffer *out,
                       struct error *error)
{
    OWNED char *path = format_text("%s/%s", folder, name);
    return file_read_text(path, MOST_FILE_BYTES, out, error);
}

bool file_exists_in(const char *folder, const char *name)
{
    OWNED char *path = format_text("%s/%s", folder, name);
    return access(path, F_OK) == 0;
}

bool write_all(int descriptor, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, length - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

/* Opens where the new contents go. `*scratch` names the copy to rename over
   `*target`, or stays NULL for a device or pipe. */
static int open_replacement(const char *path, char **target, char **scratch)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return open(path, O_WRONLY | O_CLOEXEC);
    if (exists && access(path, W_OK) != 0)
        return -1;
    *target = exists ? realpath(path, NULL) : copy_text(path);
    if (!*target)
        return -1;
    *scratch = format_text("%s.%ld.partial", *target, (long)getpid());
    (void)unlink(*scratch);
    return open(*scratch, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                exists ? status.st_mode & 0777 : 0666);
}

/* With no contents it only shows that the replacement can be opened. */
static bool replace_file(const char *path, const struct buffer *contents, struct error *error)
{
    OWNED char *target = NULL;
    OWNED char *scratch = NULL;
    int descriptor = open_replacement(path, &target, &scratch);
    bool ok = descriptor >= 0;
    if (ok && contents)
        ok = write_all(descriptor, contents->data, contents->length) &&
             (!scratch || (fsync(descriptor) == 0 && rename(scratch, target) == 0));
    if (!ok)
        error_set_errno(error, "can't write %s", path);
    if (descriptor >= 0)
        close(descriptor);
    if (scratch && (!ok || !contents))
        (void)unlink(scratch);
    return ok;
}

bool file_write(const char *path, const struct buffer *contents, struct error *error)
{
    if (contents->failed)
        out_of_memory();
    return replace_file(path, contents, error);
}

bool file_check_writable(const char *path, struct error *error)
{
    struct stat status;
    /* Opening a pipe would wait for its reader, and closing it would end its input. */
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        return access(path, W_OK) == 0 || fail_errno(error, "can't write %s", path);
    return replace_file(path, NULL, error);
}

bool print_output(struct buffer *contents, struct error *error)
{
    if (contents->failed)
        out_of_memory();
    bool ok = write_all(STDOUT_FILENO, contents->data, contents->length) ||
              fail_errno(error, "can't write to standard output");
    buffer_free(contents);
    return ok;
}

bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool directory_make(const char *path, struct error *error)
{
    if (is_directory(path))
        return true;
    OWNED char *copy = copy_text(path);
    const char *parent = dirname(copy);
    bool ok = text_equals(parent, path) || directory_make(parent, error);
    return ok && (mkdir(path, 0777) == 0 || (errno == EEXIST && is_directory(path)) ||
                  fail_errno(error, "can't make the folder %s", path));
}

bool directory_list(const char *path, struct text_list *names, struct error *error)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, versionsort);
    if (count < 0)
        return fail_errno(error, "can't list %s", path);
    for (int i = 0; i < count; i++) {
        if (!text_equals(entries[i]->d_name, ".") && !text_equals(entries[i]->d_name, ".."))
            text_list_add(names, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return true;
}

bool file_save_in(const char *folder, const char *name, struct buffer *contents,
                  struct error *error)
{
    OWNED char *path = format_text("%s/%s", folder, name);
    bool ok = file_write(path, contents, error);
    buffer_free(contents);
    return ok;
}
