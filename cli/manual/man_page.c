/* The man pages, in roff. */
#include <ctype.h>

#include "manual/manual.h"

/* Each line starts with `lead`, and is kept from being read as a request. */
static void write_lines(struct buffer *out, const char *lead, const char *text)
{
    for (const char *at = text; *at; at++) {
        if (at == text || at[-1] == '\n')
            buffer_printf(out, "\\&%s", lead);
        const char *escape = *at == '\\'   ? "\\e"
                             : *at == '-'  ? "\\-"
                             : *at == '\'' ? "\\(aq"
                                           : NULL;
        if (escape)
            buffer_append_text(out, escape);
        else
            buffer_append_char(out, *at);
    }
    buffer_append_char(out, '\n');
}

static void write_title(struct buffer *out, const char *name, const char *summary)
{
    buffer_append_text(out, ".TH ");
    for (const char *at = name; *at; at++)
        buffer_append_char(out, (char)toupper((unsigned char)*at));
    buffer_printf(out, " 1 \"\" \"tare " TARE_RELEASE "\" \"tare manual\"\n.SH NAME\n%s \\- %s\n",
                  name, summary);
}

static void write_ending(struct buffer *out, const char *related)
{
    buffer_printf(out,
                  ".SH EXIT STATUS\n"
                  ".TP\n.B 0\nPass, or done.\n"
                  ".TP\n.B 1\nFail: a regression, or a trial that failed or is missing.\n"
                  ".TP\n.B 2\nBad usage or input, or an error of tare's own. There is no verdict.\n"
                  ".TP\n.B 3\nInconclusive.\n"
                  ".SH SEE ALSO\n.BR %s\n.PP\n"
                  "The full manual is in share/doc/tare, under the prefix of the installation.\n",
                  related);
}

void man_write_overview(struct buffer *out)
{
    write_title(out, "tare", "say whether a change made a program slower or bigger, and where");
    buffer_append_text(out, ".SH SYNOPSIS\n.B tare\nCOMMAND [FLAGS] [ARGUMENTS]\n.SH COMMANDS\n");
    EACH_COMMAND (command) {
        buffer_printf(out, ".TP\n.BR tare\\-%s (1)\n", (*command)->name);
        write_lines(out, "", (*command)->summary);
    }
    buffer_append_text(out, ".SH ENVIRONMENT\n.TP\n.B TARE_DIR\n"
                            "Where instrumented programs keep their segments; /dev/shm/tare\\-UID "
                            "unless set.\n");
    write_ending(out, "libtare (3)");
}

void man_write_command(struct buffer *out, const struct command *command)
{
    OWNED char *name = format_text("tare-%s", command->name);
    OWNED char *lead = format_text("\\fBtare %s\\fR ", command->name);
    write_title(out, name, command->summary);
    buffer_append_text(out, ".SH SYNOPSIS\n.nf\n");
    write_lines(out, lead, command->usage);
    buffer_append_text(out, ".fi\n.SH DESCRIPTION\n");
    write_lines(out, "", command->description);
    const char *heading = ".SH OPTIONS\n";
    EACH_FLAG (group, flag, command) {
        OWNED char *usage = format_text("--%s %s", flag->name, flag->value ? flag->value : "");
        buffer_printf(out, "%s.TP\n.B ", heading);
        write_lines(out, "", text_trim(usage));
        write_lines(out, "", flag->help);
        heading = "";
    }
    buffer_append_text(out, ".SH EXAMPLES\n.nf\n");
    write_lines(out, "", command->example);
    buffer_append_text(out, ".fi\n");
    write_ending(out, "tare (1)");
}
