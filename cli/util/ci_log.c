/* Defuses the commands of CI systems in text for a log. Errors come through here, so it uses
   nothing that can fail with one. */
#include "util/ci_log.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-"

static bool opens_with_command(const char *line)
{
    static const char *const folds[] = {"--- ", "+++ ", "~~~ ", "^^^ ", "travis_"};
    for (size_t i = 0; i < sizeof folds / sizeof *folds; i++)
        if (strncmp(line, folds[i], strlen(folds[i])) == 0)
            return true;
    /* GitHub's runner trims Unicode's spaces too before it looks. */
    while (*line == ' ' || *line == '\t' || (*line & 0x80))
        line++;
    return strncmp(line, "::", 2) == 0 && memmem(line + 2, strcspn(line + 2, "\n"), "::", 2);
}

void ci_log_defuse(struct buffer *text)
{
    struct buffer safe = {.failed = text->failed};
    for (size_t i = 0; i < text->length; i++) {
        const char *at = text->data + i;
        if ((!i || at[-1] == '\n') && opens_with_command(at))
            buffer_append_text(&safe, "| ");
        buffer_append_char(&safe, *at);
        if (i && at[-1] == '#' && *at == '#' && at[1 + strspn(at + 1, LETTERS)] == '[')
            buffer_append_char(&safe, ' ');
    }
    buffer_free(text);
    *text = safe;
}
