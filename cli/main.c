/* Finds the subcommand, runs it, and prints its error if it has one. */
#include <fcntl.h>
#include <unistd.h>

#include "commands/command.h"
#include "os/signals.h"
#include "util/file.h"

static enum exit_code invoke(const char *name, int count, char **words, struct error *error)
{
    struct suggestion suggestion = {.typed = name};
    for (const struct command *const *command = commands; *command; command++) {
        if (text_equals(name, (*command)->name))
            return command_invoke(*command, count, words, error);
        suggestion_offer(&suggestion, (*command)->name);
    }
    error_set(error, "unknown command \"%s\"%s", name,
              suggestion.nearest ? suggestion_hint(&suggestion).text : "; see tare --help");
    return EXIT_ERROR;
}

static enum exit_code dispatch(int argc, char **argv, struct error *error)
{
    struct buffer out = {0};
    if (argc < 2) {
        error_set(error, "no command given; see tare --help");
        return EXIT_ERROR;
    }
    if (text_equals(argv[1], "help") && argc > 2)
        return invoke(argv[2], 1, (char *[]){(char[]){"--help"}}, error);
    if (text_equals(argv[1], "help") || help_is_requested(argv[1]))
        help_write_overview(&out);
    else if (text_equals(argv[1], "--version"))
        buffer_append_text(&out, "tare " TARE_RELEASE "\n");
    else
        return invoke(argv[1], argc - 2, argv + 2, error);
    return print_output(&out, error) ? EXIT_PASS : EXIT_ERROR;
}

/* The next file opened would take a closed stream's number, and get what was meant for that. These
   stand-ins are open the wrong way, so that using them still fails. */
static void fill_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            (void)open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int argc, char **argv)
{
    fill_closed_streams();
    signals_let_writes_fail();
    struct error error = {""};
    enum exit_code code = dispatch(argc, argv, &error);
    if (code == EXIT_ERROR)
        error_print(&error);
    return (int)code;
}
