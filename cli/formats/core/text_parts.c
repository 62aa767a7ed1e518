/* Gives a large file as runs of whole lines. */
#include "formats/core/text_parts.h"

#include <sys/stat.h>

#include "formats/core/log_text.h"
#include "util/bounds.h"
#include "util/memory.h"

enum { PART_BYTES = 1 << 20 };

bool text_parts_open(struct text_parts *parts, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size <= PART_BYTES ||
        (size_t)status.st_size > MOST_FILE_BYTES)
        return false;
    *parts = (struct text_parts){fopen(path, "re"), .bytes_left = (size_t)status.st_size};
    if (!parts->file)
        return false;
    /* UTF-16 starts with 0xfe or 0xff. */
    int first = getc(parts->file);
    if (first < 0xfe && ungetc(first, parts->file) != EOF)
        return true;
    text_parts_close(parts);
    return false;
}

static bool read_lines(struct text_parts *parts, struct error *error)
{
    struct buffer *text = &parts->text;
    for (const char *last = NULL; !last && parts->bytes_left;) {
        size_t wanted = parts->bytes_left < PART_BYTES ? parts->bytes_left : PART_BYTES;
        if (!buffer_reserve(text, wanted))
            out_of_memory();
        char *fresh = text->data + text->length;
        if (fread(fresh, 1, wanted, parts->file) < wanted)
            return ferror(parts->file) ? fail_errno(error, "can't read it")
                                       : fail(error, "it shrank while it was read");
        parts->bytes_left -= wanted;
        text->length += wanted;
        text->data[text->length] = '\0';
        last = parts->bytes_left ? memrchr(fresh, '\n', wanted) : NULL;
        if (last) {
            size_t kept = (size_t)(last + 1 - text->data);
            buffer_append(&parts->held, last + 1, text->length - kept);
            buffer_truncate(text, kept);
        }
    }
    return true;
}

bool text_parts_next(struct text_parts *parts, struct error *error)
{
    buffer_truncate(&parts->text, 0);
    buffer_append(&parts->text, parts->held.data, parts->held.length);
    buffer_truncate(&parts->held, 0);
    if (parts->held.failed)
        out_of_memory();
    return read_lines(parts, error) && log_text_prepare(&parts->text, error);
}

void text_parts_close(struct text_parts *parts)
{
    (void)fclose(parts->file);
    buffer_free(&parts->text);
    buffer_free(&parts->held);
}
