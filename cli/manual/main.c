/* Usage: tare-manual FOLDER. Writes man pages, completions, and the lists of flags and of
   contract keys that the compatibility test holds against the released ones. */
#include "contract/contract_keys.h"
#include "manual/manual.h"
#include "util/file.h"

/* A line for each thing that a user may type, so that a removal shows as a lost line. */
static void write_flags(struct buffer *out)
{
    static const char *const types[] = {
        [FLAG_SWITCH] = "switch", [FLAG_TEXT] = "text",         [FLAG_LIST] = "repeatable",
        [FLAG_COUNT] = "count",   [FLAG_DURATION] = "duration", [FLAG_CHOICE] = "choice"};
    EACH_COMMAND (command) {
        const char *name = (*command)->name;
        buffer_printf(out, "%s\n", name);
        for (const char *const *action = (*command)->actions; action && *action; action++)
            buffer_printf(out, "%s %s\n", name, *action);
        EACH_FLAG (group, flag, *command) {
            buffer_printf(out, "%s --%s %s\n", name, flag->name, types[flag->type]);
            for (const char *const *choice = flag->choices; choice && *choice; choice++)
                buffer_printf(out, "%s --%s=%s\n", name, flag->name, *choice);
        }
    }
}

static void write_contract_keys(struct buffer *out)
{
    static const struct {
        const char *place;
        const struct key *keys;
    } tables[] = {{"contract", contract_keys}, {"side", side_keys},     {"service", service_keys},
                  {"cell", cell_keys},         {"metric", metric_keys}, {"budget", budget_keys},
                  {"accept", accept_keys},     {"round", round_keys}};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct key *key = tables[i].keys; key->name; key++)
            buffer_printf(out, "%s %s\n", tables[i].place, key->name);
}

static bool write_all_files(const char *folder, struct error *error)
{
    static const struct {
        const char *name;
        void (*write)(struct buffer *out);
    } files[] = {
        {"tare.1", man_write_overview},  {"tare.bash", completion_write_bash},
        {"_tare", completion_write_zsh}, {"tare.fish", completion_write_fish},
        {"flags.txt", write_flags},      {"contract-keys.txt", write_contract_keys},
    };
    SCOPED(buffer) text = {0};
    bool ok = directory_make(folder, error);
    EACH_COMMAND (command) {
        OWNED char *name = format_text("tare-%s.1", (*command)->name);
        man_write_command(&text, *command);
        ok = ok && file_save_in(folder, name, &text, error);
    }
    for (size_t i = 0; ok && i < COUNT_OF(files); i++) {
        files[i].write(&text);
        ok = file_save_in(folder, files[i].name, &text, error);
    }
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
