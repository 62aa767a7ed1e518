/* UTF-8 that may be broken or hostile. libc's decoders follow the host's
   locale, which the library must neither depend on nor change. */
#include "base/utf8.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>

size_t utf8_decode(const char *text, size_t length, uint32_t *code_point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (length == 0)
        return 0;
    if (bytes[0] < 0x80) {
        *code_point = bytes[0];
        return 1;
    }
    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || size > length)
        return 0;
    uint32_t value = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    if (value < least[size] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code_point = value;
    return size;
}

static size_t valid_prefix(const char *text, size_t length)
{
    size_t at = 0;
    uint32_t code_point;
    for (size_t size; (size = utf8_decode(text + at, length - at, &code_point));)
        at += size;
    return at;
}

bool utf8_is_valid(const char *text, size_t length)
{
    return valid_prefix(text, length) == length;
}

static locale_t utf8_locale;

static void load_utf8_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* The locale is this thread's alone, and only for the one call. */
static size_t columns(uint32_t code_point)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8_locale);
    locale_t hosts = uselocale(utf8_locale);
    int width = wcwidth((wchar_t)code_point);
    uselocale(hosts);
    return width < 0 ? 1 : (size_t)width;
}

size_t utf8_width(const char *text)
{
    size_t width = 0;
    for (size_t at = 0, length = strlen(text); at < length;) {
        uint32_t code_point = '?';
        size_t size = utf8_decode(text + at, length - at, &code_point);
        width += size > 1 ? columns(code_point) : 1;
        at += size ? size : 1;
    }
    return width;
}

void buffer_append_valid_utf8(struct buffer *buffer, const char *text, size_t length)
{
    for (size_t at = 0; at < length; at++) {
        size_t valid = valid_prefix(text + at, length - at);
        buffer_append(buffer, text + at, valid);
        at += valid;
        if (at < length)
            buffer_append_text(buffer, UTF8_REPLACEMENT);
    }
}

static void append_printable(struct buffer *buffer, const char *text, bool keep_lines)
{
    for (size_t at = 0, length = strlen(text); at < length;) {
        uint32_t c = 0;
        size_t size = utf8_decode(text + at, length - at, &c);
        if (c == '\n')
            buffer_append_text(buffer, keep_lines ? "\n" : "\\n");
        else if (c == '\t')
            buffer_append_text(buffer, keep_lines ? "\t" : "\\t");
        else if (c < 0x20 || c == 0x7f)
            buffer_printf(buffer, "\\x%02x", (unsigned char)text[at]);
        else if ((c >= 0x80 && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) ||
                 (c >= 0x2066 && c <= 0x2069))
            buffer_printf(buffer, "\\u%04x", c);
        else
            buffer_append(buffer, text + at, size);
        at += size ? size : 1;
    }
}

void buffer_append_printable(struct buffer *buffer, const char *text)
{
    append_printable(buffer, text, false);
}

void buffer_append_printable_lines(struct buffer *buffer, const char *text)
{
    append_printable(buffer, text, true);
}
