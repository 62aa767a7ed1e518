/* Completions for bash, zsh and fish. Where nothing better is known, they offer files. */
#include "manual/manual.h"

/* Appends `text` inside single quotes, with a backslash before each character of `special`. */
static void append_quoted(struct buffer *out, const char *text, const char *special)
{
    for (; *text; text++) {
        if (*text == '\'')
            buffer_append_text(out, "'\\''");
        else
            buffer_printf(out, "%s%c", strchr(special, *text) ? "\\" : "", *text);
    }
}

/* The words, between spaces, within `begin` and `end`; nothing for NULL. */
static void append_words(struct buffer *out, const char *begin, const char *const *words,
                         const char *end)
{
    for (size_t i = 0; words && words[i]; i++)
        buffer_printf(out, "%s%s%s", i ? " " : begin, words[i], words[i + 1] ? "" : end);
}

void completion_write_bash(struct buffer *out)
{
    buffer_append_text(out,
                       "_tare() {\n"
                       "    local word=${COMP_WORDS[COMP_CWORD]} flags='' words=''\n"
                       "    case $COMP_CWORD:${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD - 1]} in\n"
                       "    1:*) words='");
    EACH_COMMAND (command)
        buffer_printf(out, "%s ", (*command)->name);
    buffer_append_text(out, "' flags='--version' ;;\n");
    EACH_COMMAND (command) {
        SCOPED(buffer) flags = {0};
        EACH_FLAG (group, flag, *command) {
            buffer_printf(&flags, "--%s ", flag->name);
            if (flag->choices) {
                buffer_printf(out, "    *:%s:--%s) words=", (*command)->name, flag->name);
                append_words(out, "'", flag->choices, "' ;;\n");
            }
        }
        if ((*command)->actions) {
            buffer_printf(out, "    2:%s:*) words=", (*command)->name);
            append_words(out, "'", (*command)->actions, "' ;;\n");
        }
        buffer_printf(out, "    *:%s:*) flags='%s' ;;\n", (*command)->name, buffer_text(&flags));
    }
    buffer_append_text(out, "    esac\n"
                            "    [[ $word != -* ]] || words=\"$flags --help\"\n"
                            "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
                            "}\ncomplete -o default -F _tare tare\n");
}

static void write_zsh_command(struct buffer *out, const struct command *command)
{
    buffer_printf(out, "%s) _arguments -S '--help[show the flags and an example]'", command->name);
    EACH_FLAG (group, flag, command) {
        buffer_printf(out, " \\\n    '%s--%s%s[", flag->type == FLAG_LIST ? "*" : "", flag->name,
                      flag->value ? "=" : "");
        append_quoted(out, flag->help, "[]\\:$");
        buffer_append_char(out, ']');
        if (flag->choices)
            append_words(out, ":value:(", flag->choices, ")");
        else if (flag->value)
            buffer_append_text(out, ":value:_files");
        buffer_append_char(out, '\'');
    }
    append_words(out, " '1:action:(", command->actions, ")'");
    buffer_append_text(out, " '*:file:_files' ;;\n");
}

void completion_write_zsh(struct buffer *out)
{
    buffer_append_text(out,
                       "#compdef tare\n\nif ((CURRENT == 2)); then\n    local -a subcommands=(\n");
    EACH_COMMAND (command) {
        buffer_printf(out, "        '%s:", (*command)->name);
        append_quoted(out, (*command)->summary, "");
        buffer_append_text(out, "'\n");
    }
    buffer_append_text(out, "    )\n    _describe command subcommands\n    return\nfi\n"
                            "shift words\n((CURRENT--))\ncase $words[1] in\n");
    EACH_COMMAND (command)
        write_zsh_command(out, *command);
    buffer_append_text(out, "esac\n");
}

static void end_fish_line(struct buffer *out, const char *description)
{
    buffer_append_text(out, " -d '");
    append_quoted(out, description, "\\");
    buffer_append_text(out, "'\n");
}

void completion_write_fish(struct buffer *out)
{
    EACH_COMMAND (command) {
        const char *name = (*command)->name;
        buffer_printf(out, "complete -c tare -n __fish_use_subcommand -f -a %s", name);
        end_fish_line(out, (*command)->summary);
        if ((*command)->actions) {
            buffer_printf(out, "complete -c tare -n '__fish_seen_subcommand_from %s; and not ",
                          name);
            append_words(out, "__fish_seen_subcommand_from ", (*command)->actions, "'");
            append_words(out, " -f -a '", (*command)->actions, "'\n");
        }
        EACH_FLAG (group, flag, *command) {
            buffer_printf(out, "complete -c tare -n '__fish_seen_subcommand_from %s' -l %s%s", name,
                          flag->name, flag->value ? " -r" : "");
            append_words(out, " -f -a '", flag->choices, "'");
            end_fish_line(out, flag->help);
        }
    }
}
