/* What every fuzz target shares: the entry point, and a check that ends the program. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/utf8.h"
#include "util/json_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition, detail)                                                                 \
    ((condition) ? (void)0 : report_breach(__FILE__, __LINE__, #condition, detail))

static inline _Noreturn void report_breach(const char *file, int line, const char *condition,
                                           const char *detail)
{
    (void)fprintf(stderr, "%s:%d: not true: %s\n%s\n", file, line, condition, detail);
    abort();
}

/* Gives `accepted`. A refusal must say why. */
static inline bool explained(bool accepted, struct error *error)
{
    REQUIRE(accepted || error->message[0], "refused without a message");
    error->message[0] = '\0';
    return accepted;
}

/* Output must be UTF-8 with no control character that a terminal would act on. Frees it. */
static inline void require_printable(struct buffer *out)
{
    for (size_t at = 0; at < out->length;) {
        uint32_t code_point = (unsigned char)out->data[at];
        size_t length =
            code_point < 0x80 ? 1 : utf8_decode(out->data + at, out->length - at, &code_point);
        REQUIRE(length > 0, out->data + at);
        REQUIRE(code_point >= ' ' || code_point == '\n' || code_point == '\t', out->data + at);
        at += length;
    }
    buffer_free(out);
}

/* Frees it. */
static inline void require_json(struct buffer *out)
{
    struct error error = {""};
    OWNED_JSON struct json_object *document =
        json_parse(buffer_text(out), out->length, "output", &error);
    REQUIRE(document, error.message);
    require_printable(out);
}

/* Frees the second. */
static inline void require_same(const struct buffer *first, struct buffer *second)
{
    REQUIRE(strcmp(buffer_text(first), buffer_text(second)) == 0,
            format_text("%s\n%s", buffer_text(first), buffer_text(second)));
    buffer_free(second);
}
