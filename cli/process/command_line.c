/* A command as the user wrote it. */
#include "process/command_line.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* Reserved words, and the built-ins that have no program of the same name. */
static const char *const shell_words[] = {
    "!",       ".",    ":",     "{",        "alias",  "break", "case",  "cd",    "command",
    "eval",    "exec", "exit",  "export",   "for",    "if",    "local", "read",  "readonly",
    "return",  "set",  "shift", "continue", "source", "trap",  "type",  "umask", "ulimit",
    "getopts", "hash", "times", "unset",    "until",  "wait",  "while", NULL,
};

struct splitter {
    const char *next;
    struct buffer word;
    bool plain;
};

static void read_quoted(struct splitter *splitter, char quote)
{
    const char *next = splitter->next;
    for (; *next && *next != quote; next++) {
        if (quote == '"' && *next == '\\' && next[1] && strchr("\"\\$`\n", next[1]))
            splitter->plain &= *++next != '\n';
        else if (quote == '"' && strchr("$`", *next))
            splitter->plain = false;
        buffer_append_char(&splitter->word, *next);
    }
    splitter->plain &= *next == quote;
    splitter->next = next + (*next == quote);
}

static void read_word(struct splitter *splitter)
{
    splitter->plain &= !strchr("#~", *splitter->next);
    while (*splitter->next && !strchr(" \t\n|&;<>()", *splitter->next)) {
        char byte = *splitter->next++;
        if (byte == '\'' || byte == '"') {
            read_quoted(splitter, byte);
            continue;
        }
        if (byte == '\\' && *splitter->next && *splitter->next != '\n')
            byte = *splitter->next++;
        else if (strchr("\\$`*?[", byte))
            splitter->plain = false;
        buffer_append_char(&splitter->word, byte);
    }
}

static bool starts_with_shell_word(const char *command)
{
    OWNED char *word = copy_bytes(command, strcspn(command, " \t"));
    bool assigns = word[strspn(word, NAME_CHARACTERS)] == '=';
    return assigns || text_find(shell_words, word) != NAME_NOT_FOUND;
}

bool command_split(const char *command, struct text_list *words)
{
    command += strspn(command, " \t");
    struct splitter splitter = {.next = command, .plain = !starts_with_shell_word(command)};
    while (*splitter.next) {
        if (strchr(" \t\n|&;<>()", *splitter.next)) {
            splitter.plain &= strchr(" \t", *splitter.next++) != NULL;
            continue;
        }
        read_word(&splitter);
        text_list_add(words, buffer_text(&splitter.word));
        buffer_truncate(&splitter.word, 0);
    }
    buffer_free(&splitter.word);
    return splitter.plain && *command;
}

bool command_needs_shell(const char *command)
{
    SCOPED(text_list) words = {0};
    return !command_split(command, &words);
}

void command_append_word(struct buffer *out, const char *word)
{
    bool first = !out->length;
    if (!first)
        buffer_append_char(out, ' ');
    if (*word && !word[strspn(word, NAME_CHARACTERS "-+./,:@%=")] &&
        !(first && starts_with_shell_word(word))) {
        buffer_append_text(out, word);
        return;
    }
    buffer_append_char(out, '\'');
    for (; *word; word++)
        if (*word == '\'')
            buffer_append_text(out, "'\\''");
        else
            buffer_append_char(out, *word);
    buffer_append_char(out, '\'');
}

/* Takes `path` over. Sets errno where it gives NULL. */
static char *if_executable(char *path, const char *folder)
{
    if (path[0] != '/' && folder) {
        OWNED char *relative = path;
        path = format_text("%s/%s", folder, relative);
    }
    struct stat status;
    if (stat(path, &status) == 0 && access(path, X_OK) == 0) {
        if (S_ISREG(status.st_mode))
            return path;
        errno = S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    }
    free(path);
    return NULL;
}

char *command_find_program(const char *word, const char *folder, const char *search_path,
                           struct error *error)
{
    if (strchr(word, '/')) {
        char *found = if_executable(copy_text(word), folder);
        if (!found)
            error_set_errno(error, "can't run \"%s\"", word);
        return found;
    }
    search_path = search_path ? search_path : getenv("PATH");
    OWNED char *places = copy_text(search_path ? search_path : "/usr/local/bin:/usr/bin:/bin");
    for (char *rest = places, *place; (place = strsep(&rest, ":"));) {
        char *found = if_executable(format_text("%s/%s", *place ? place : ".", word), folder);
        if (found)
            return found;
    }
    OWNED char *here = if_executable(copy_text(word), folder);
    error_set(error, "can't run \"%s\": no such program on PATH%s%s", word,
              here ? "; for the one in this folder, write ./" : "", here ? word : "");
    return NULL;
}
