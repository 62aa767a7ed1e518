/* Usage: tare-manual FOLDER. Writes man pages, completions, and flags.txt, which the
   compatibility test holds against the released one. */
#include "manual/manual.h"
#include "util/file.h"

char *command_actions(const struct command *command)
{
    struct buffer actions = {0};
    for (const char *line = command->usage; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        size_t length = strspn(line, "abcdefghijklmnopqrstuvwxyz|");
        if (length)
            buffer_printf(&actions, "%s%.*s", actions.length ? " " : "", (int)length, line);
    }
    for (size_t i = 0; i < actions.length; i++)
        if (actions.data[i] == '|')
            actions.data[i] = ' ';
    return buffer_take(&actions);
}

char *flag_choices(const struct flag *flag)
{
    struct buffer choices = {0};
    for (const char *const *choice = flag->choices; choice && *choice; choice++)
        buffer_printf(&choices, "%s%s", choices.length ? " " : "", *choice);
    return buffer_take(&choices);
}

/* A line for each thing that a user may type, so that a removal shows as a lost line. */
static void write_flags(struct buffer *out)
{
    static const char *const types[] = {
        [FLAG_SWITCH] = "switch", [FLAG_TEXT] = "text",         [FLAG_LIST] = "repeatable",
        [FLAG_COUNT] = "count",   [FLAG_DURATION] = "duration", [FLAG_CHOICE] = "choice"};
    EACH_COMMAND(command)
    {
        const char *name = (*command)->name;
        buffer_printf(out, "%s\n", name);
        char *actions = command_actions(*command);
        for (char *rest = *actions ? actions : NULL; rest;)
            buffer_printf(out, "%s %s\n", name, strsep(&rest, " "));
        free(actions);
        EACH_FLAG (group, flag, *command) {
            buffer_printf(out, "%s --%s %s\n", name, flag->name, types[flag->type]);
            for (const char *const *choice = flag->choices; choice && *choice; choice++)
                buffer_printf(out, "%s --%s=%s\n", name, flag->name, *choice);
        }
    }
}

static bool save(const char *folder, const char *name, struct buffer *text, struct error *error)
{
    char *path = format_text("%s/%s", folder, name);
    bool ok = file_write(path, text, error);
    free(path);
    buffer_free(text);
    return ok;
}

static bool write_all_files(const char *folder, struct error *error)
{
    static const struct {
        const char *name;
        void (*write)(struct buffer *out);
    } files[] = {
        {"tare.1", man_write_overview},  {"tare.bash", completion_write_bash},
        {"_tare", completion_write_zsh}, {"tare.fish", completion_write_fish},
        {"flags.txt", write_flags},
    };
    struct buffer text = {0};
    bool ok = directory_make(folder, error);
    EACH_COMMAND(command)
    {
        char *name = format_text("tare-%s.1", (*command)->name);
        man_write_command(&text, *command);
        ok = ok && save(folder, name, &text, error);
        free(name);
    }
    for (size_t i = 0; ok && i < COUNT_OF(files); i++) {
        files[i].write(&text);
        ok = save(folder, files[i].name, &text, error);
    }
    buffer_free(&text);
    return ok;
}

int main(int argc, char **argv)
{
    struct error error = {"usage: tare-manual FOLDER"};
    if (argc == 2 && write_all_files(argv[1], &error))
        return EXIT_PASS;
    error_print(&error);
    return EXIT_ERROR;
}
