/* The help screens. */
#include "commands/command.h"

#include "base/table.h"

bool help_is_requested(const char *word)
{
    return text_equals(word, "-h") || text_equals(word, "--help") ||
           text_equals(word, "--help-all");
}

void help_write_overview(struct buffer *out)
{
    buffer_append_text(out, "tare measures a program and says whether a change made it slower or "
                            "bigger,\nand where.\n\nUsage: tare COMMAND [FLAGS] [ARGUMENTS]\n\n");
    struct table table = {.alignment = "ll", .indent = 2};
    for (const struct command *const *command = commands; *command; command++)
        table_add_all(&table, (*command)->name, (*command)->summary);
    table_finish(&table, out);
    buffer_append_text(out, "\nExit codes: 0 pass or done, 1 fail, 2 bad usage or input, "
                            "3 inconclusive.\nSee tare COMMAND --help for more, and "
                            "tare --version.\n\nExample: tare compare './old' './new'\n");
}

/* Writes each line after `lead`, with the label before the first alone. */
static void write_lines(struct buffer *out, const char *label, const char *lead, const char *lines)
{
    for (bool first = true; *lines; first = false) {
        size_t length = strcspn(lines, "\n");
        buffer_printf(out, "%*s%s%.*s\n", (int)strlen(label), first ? label : "", lead, (int)length,
                      lines);
        lines += length + (lines[length] == '\n');
    }
}

void help_write_command(struct buffer *out, const struct command *command, bool all_flags)
{
    OWNED char *lead = format_text("tare %s ", command->name);
    write_lines(out, "Usage: ", lead, command->usage);
    write_lines(out, "", "", command->description);
    buffer_append_char(out, '\n');

    struct table table = {.alignment = "ll", .indent = 2};
    size_t hidden = 0;
    EACH_FLAG (group, flag, command) {
        if (flag->rare && !all_flags) {
            hidden++;
            continue;
        }
        table_printf(&table, "--%s%s%s", flag->name, flag->value ? " " : "",
                     flag->value ? flag->value : "");
        table_add(&table, flag->help);
    }
    if (hidden) {
        table_add(&table, "--help-all");
        table_printf(&table, "show %zu more flag%s", hidden, plural(hidden));
    }
    if (table.fields.length) {
        table_finish(&table, out);
        buffer_append_char(out, '\n');
    }
    write_lines(out, "Example: ", "", command->example);
}
