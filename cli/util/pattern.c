/* Regular expressions over bytes. */
#include "util/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdatomic.h>

/* PCRE2's own limit on steps would stop at a line of ten million bytes. */
static pcre2_match_context *unlimited;

__attribute__((constructor)) static void lift_limit(void)
{
    unlimited = must_have(pcre2_match_context_create(NULL));
    pcre2_set_match_limit(unlimited, UINT32_MAX);
}

static pcre2_code *code_of(struct pattern *pattern)
{
    void *code = pattern->code;
    if (code)
        return code;
    pcre2_code *fresh = must_have(pcre2_compile((PCRE2_SPTR)pattern->source, PCRE2_ZERO_TERMINATED,
                                                PCRE2_MULTILINE, &(int){0}, &(size_t){0}, NULL));
    (void)pcre2_jit_compile(fresh, PCRE2_JIT_COMPLETE);
    if (!atomic_compare_exchange_strong(&pattern->code, &code, fresh))
        pcre2_code_free(fresh);
    return pattern->code;
}

/* Gives PCRE2's status. Without a match, `*match` has only empty groups. */
static int find_from(const pcre2_code *code, pcre2_match_context *limits, struct span text,
                     size_t *offset, struct match *match)
{
    pcre2_match_data *data = must_have(pcre2_match_data_create(COUNT_OF(match->groups), NULL));
    int count = *offset > text.length ? PCRE2_ERROR_NOMATCH
                                      : pcre2_match(code, (PCRE2_SPTR)text.start, text.length,
                                                    *offset, 0, data, limits);
    const size_t *ends = pcre2_get_ovector_pointer(data);
    if (count >= 0)
        *offset = ends[1] + (ends[1] == *offset);
    for (int i = 0; match && i < (int)COUNT_OF(match->groups); i++, ends += 2)
        match->groups[i] = (i < count || !count) && ends[0] != PCRE2_UNSET
                               ? (struct span){text.start + ends[0], ends[1] - ends[0]}
                               : SPAN_OF("");
    pcre2_match_data_free(data);
    return count;
}

bool pattern_next(struct pattern *pattern, struct span text, size_t *offset, struct match *match)
{
    int status = find_from(code_of(pattern), unlimited, text, offset, match);
    if (status < PCRE2_ERROR_NOMATCH)
        out_of_memory();
    return status >= 0;
}

bool pattern_find(struct pattern *pattern, struct span text, struct match *match)
{
    return pattern_next(pattern, text, &(size_t){0}, match);
}

bool pattern_find_last(const char *source, struct span text, struct match *match,
                       struct error *error)
{
    int status = 0;
    size_t offset = 0;
    uint32_t groups = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED, PCRE2_MULTILINE,
                                     &status, &offset, NULL);
    bool compiled = code != NULL;
    *match = (struct match){0};
    if (compiled) {
        (void)pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &groups);
        offset = 0;
        for (struct match next; (status = find_from(code, NULL, text, &offset, &next)) >= 0;)
            *match = next;
        pcre2_code_free(code);
    }
    PCRE2_UCHAR cause[200];
    (void)pcre2_get_error_message(status, cause, sizeof cause);
    if (!compiled)
        return fail(error, "the pattern is faulty at character %zu: %s", offset, cause);
    if (!groups)
        return fail(error, "the pattern needs brackets around the number, as in \"took (\\S+)\"");
    return status == PCRE2_ERROR_NOMATCH || fail(error, "the pattern can't be matched: %s", cause);
}

bool pattern_replace(struct pattern *pattern, struct buffer *text, const char *replacement)
{
    if (text->failed)
        out_of_memory();
    if (!pattern_find(pattern, (struct span){buffer_text(text), text->length}, NULL))
        return false;
    struct buffer out = {0};
    size_t room = text->length + strlen(replacement) + 1;
    if (!buffer_reserve(&out, room) ||
        pcre2_substitute(code_of(pattern), (PCRE2_SPTR)text->data, text->length, 0,
                         PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_EXTENDED, NULL, unlimited,
                         (PCRE2_SPTR)replacement, PCRE2_ZERO_TERMINATED, (PCRE2_UCHAR *)out.data,
                         &room) < 0)
        out_of_memory();
    out.length = room;
    buffer_free(text);
    *text = out;
    return true;
}
