/* Undoes what a terminal or a CI service adds to a program's output. */
#include "formats/core/log_text.h"

#include <sys/stat.h>

#include "formats/core/format.h"
#include "util/file.h"

/* As ECMA-48 has them: a command string, a control sequence, or any other. */
#define ESCAPE "\\e(?:[]_][^\\a\\e\n]*+\\a?|\\[[ -?]*+[@-~]?|[ -/]*+[0-~]?)"

#define CLOCK "\\d\\d:\\d\\d:\\d\\d[-+.:Z\\d]*+"
#define ISO_TIME "\\d{4}-\\d\\d-\\d\\d[T ]" CLOCK
/* GitLab puts the stream's number after it. */
#define TIME                                                                                       \
    "(?:" ISO_TIME "(?: \\d\\d[OE])?|(?:\\d{4}/\\d\\d/\\d\\d )?" CLOCK "|\\[(?:" ISO_TIME          \
    "|" CLOCK ")])"
/* What `gh run view --log` puts first. */
#define JOB_AND_STEP "[^\t\n]*+\t[^\t\n]*+\t(?:\ufeff)?(?=" ISO_TIME ")"
/* A time that is a table's first field goes on with a zone, or ends in padding. */
#define FIELD_GOES_ON "[-+]\\d\\d|UTC|GMT|[AP]M|Z,|[,;|]"
#define TIMESTAMP "^(?:" TIME "$|(?:" JOB_AND_STEP ")?" TIME " (?!" FIELD_GOES_ON "))"

bool log_text_starts_as_json(const char *text)
{
    return pattern_find(PATTERN("\\A\\s*+(?:\\{|\\[\\s*+(?:[][{\"]|\\z))"), SPAN_OF(text), NULL);
}

static bool check_no_nul(const struct buffer *text, struct error *error)
{
    return strlen(buffer_text(text)) == text->length ||
           fail(error,
                "it holds NUL bytes, so it is no text, or is UTF-16 with no byte-order mark");
}

bool log_text_prepare(struct buffer *text, struct error *error)
{
    if (text->failed)
        out_of_memory();
    if (!text_decode(text, error) || !check_no_nul(text, error))
        return false;
    /* In a table that tare wrote, such things belong to the names. */
    if (!text->length || text_starts_with(text->data, CSV_OWN_COLUMNS))
        return true;
    pattern_replace(PATTERN(ESCAPE), text, "");
    pattern_replace(PATTERN(TIMESTAMP), text, "");
    if (!log_text_starts_as_json(text->data))
        pattern_replace(PATTERN("\u00a0"), text, " ");
    return true;
}

/* What follows the bracket that closes the one at `at`, or the text's end. */
static const char *skip_brackets(const char *at)
{
    bool in_string = false;
    for (size_t depth = 0; *at; at++) {
        if (*at == '"' || (in_string && *at == '\n'))
            in_string = !in_string;
        else if (in_string)
            at += *at == '\\' && at[1];
        else if (*at == '{' || *at == '[')
            depth++;
        else if ((*at == '}' || *at == ']') && --depth == 0)
            return at + 1;
    }
    return at;
}

bool log_text_take_json(struct span *rest, struct span *json)
{
    struct match match;
    if (!pattern_find(PATTERN("^[ \t]*+((?:\\[\\s*+)?\\{\\s*+\")"), *rest, &match))
        return false;
    const char *start = match.groups[1].start;
    const char *end = strchrnul(skip_brackets(start), '\n');
    *json = (struct span){start, (size_t)(end - start)};
    *rest = (struct span){end, (size_t)(span_end(*rest) - end)};
    return true;
}

enum { PART_BYTES = 1 << 20 };

bool text_parts_open(struct text_parts *parts, const char *path)
{
    struct stat status;
    *parts = (struct text_parts){0};
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > PART_BYTES &&
           (size_t)status.st_size <= MOST_FILE_BYTES && (parts->file = fopen(path, "re"));
}

bool text_parts_next(struct text_parts *parts, struct error *error)
{
    struct buffer *text = &parts->text;
    buffer_truncate(text, 0);
    if (!buffer_reserve(text, PART_BYTES))
        out_of_memory();
    text->length = fread(text->data, 1, PART_BYTES, parts->file);
    text->data[text->length] = '\0';
    for (int byte = 0; byte != '\n' && (byte = getc_unlocked(parts->file)) != EOF;)
        buffer_append_char(text, (char)byte);
    if (ferror(parts->file))
        return fail_errno(error, "can't read it");
    /* Checked before decoding, since UTF-16 can't be cut at a byte that looks like a line's end. */
    return check_no_nul(text, error) && log_text_prepare(text, error);
}
