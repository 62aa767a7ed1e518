/* Random bytes seldom leave a document well formed. So half of the time, this puts an extreme
   number in the place of another, or drops or repeats one item of a list or one line. */
#include <ctype.h>
#include <stdint.h>

#include "util/memory.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

static const char *const extremes[] = {
    "0",
    "-0.0",
    "-1",
    "1",
    "0.5",
    "1e-9",
    "1e19",
    "5e-324",
    "1.7e308",
    "-1.7e308",
    "1e999",
    "NaN",
    "null",
    "\"\"",
    "[]",
    "{}",
    "1000",
    "4294967296",
    "9223372036854775807",
    "18446744073709551615",
    "-9223372036854775808",
};

static void replace_number(struct buffer *out, const char *text, size_t at, unsigned *seed)
{
    at += strcspn(text + at, "0123456789");
    while (at > 0 && (isdigit((unsigned char)text[at - 1]) || text[at - 1] == '.'))
        at--;
    buffer_append(out, text, at);
    buffer_append_text(out, extremes[(size_t)rand_r(seed) % COUNT_OF(extremes)]);
    buffer_append_text(out, text + at + strspn(text + at, "0123456789."));
}

static void copy_item(struct buffer *out, const char *text, size_t at, unsigned *seed)
{
    static const char *const separators[] = {",", "\n", ",{"};
    const char *separator = separators[(size_t)rand_r(seed) % COUNT_OF(separators)];
    const char *start = strstr(text + at, separator);
    const char *end = start ? strstr(start + 1, separator) : NULL;
    if (!end)
        return;
    buffer_append(out, text, (size_t)(start - text));
    for (int copies = rand_r(seed) % 2 * 2; copies > 0; copies--)
        buffer_append(out, start, (size_t)(end - start));
    buffer_append_text(out, end);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    if (size == 0 || memchr(data, '\0', size) || rand_r(&seed) % 2)
        return LLVMFuzzerMutate(data, size, most);
    OWNED char *text = copy_bytes((const char *)data, size);
    SCOPED(buffer) out = {0};
    size_t at = (size_t)rand_r(&seed) % size;
    (rand_r(&seed) % 3 ? replace_number : copy_item)(&out, text, at, &seed);
    if (out.length > 0 && out.length <= most)
        memcpy(data, out.data, size = out.length);
    return size;
}
