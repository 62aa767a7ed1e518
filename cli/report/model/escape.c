/* Keeps users' names as text in marked-up output. */
#include "report/model/escape.h"

#include <ctype.h>

#include "base/utf8.h"
#include "util/pattern.h"

static const char *entity_for(char byte)
{
    return byte == '<' ? "&lt;" : byte == '>' ? "&gt;" : byte == '&' ? "&amp;" : NULL;
}

static void append_xml(struct buffer *out, const char *text,
                       void (*spell_out)(struct buffer *, const char *))
{
    SCOPED(buffer) printable = {0};
    spell_out(&printable, text);
    for (const char *at = buffer_text(&printable); *at; at++) {
        const char *entity = *at == '"' ? "&quot;" : entity_for(*at);
        /* U+FFFE and U+FFFF are valid UTF-8, but XML has no way to hold them. */
        if (!strncmp(at, "\xef\xbf\xbe", 3) || !strncmp(at, "\xef\xbf\xbf", 3)) {
            entity = UTF8_REPLACEMENT;
            at += 2;
        }
        if (entity)
            buffer_append_text(out, entity);
        else
            buffer_append_char(out, *at);
    }
    out->failed |= printable.failed;
}

void buffer_append_xml(struct buffer *out, const char *text)
{
    append_xml(out, text, buffer_append_printable);
}

void buffer_append_xml_lines(struct buffer *out, const char *text)
{
    append_xml(out, text, buffer_append_printable_lines);
}

/* Forges turn mentions, references, addresses and emoji into something else after the
   Markdown is parsed, where a backslash no longer helps; they leave <code> alone. */
static bool forge_would_rewrite(const char *word, size_t length)
{
    return pattern_find(PATTERN("(?s)[@$].|[#!]\\d|(?<![[:alnum:]:]):[^:]|://|www\\."),
                        (struct span){word, length}, NULL);
}

static void append_markdown_word(struct buffer *out, const char *word, size_t length)
{
    bool as_code = forge_would_rewrite(word, length);
    buffer_append_text(out, as_code ? "<code>" : "");
    for (size_t i = 0; i < length; i++) {
        bool inner_underscore = word[i] == '_' && i > 0 && i + 1 < length &&
                                isalnum((unsigned char)word[i - 1]) &&
                                isalnum((unsigned char)word[i + 1]);
        if ((strchr("\\`*_[]|~#$", word[i]) && !inner_underscore) ||
            (as_code && strchr(":.", word[i])))
            buffer_append_char(out, '\\');
        if (entity_for(word[i]))
            buffer_append_text(out, entity_for(word[i]));
        else
            buffer_append_char(out, word[i]);
    }
    buffer_append_text(out, as_code ? "</code>" : "");
}

void buffer_append_markdown(struct buffer *out, const char *text)
{
    SCOPED(buffer) printable = {0};
    buffer_append_printable(&printable, text);
    for (const char *at = buffer_text(&printable); *at;) {
        size_t length = strcspn(at, " ");
        size_t spaces = strspn(at + length, " ");
        append_markdown_word(out, at, length);
        buffer_repeat(out, ' ', spaces);
        at += length + spaces;
    }
    out->failed |= printable.failed;
}
