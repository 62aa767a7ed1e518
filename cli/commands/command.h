/* A subcommand and its flags, as data. Parsing, help, the man pages and the
   shell completions all read these tables. */
#pragma once

#include "commands/options/flag.h"

struct command {
    const char *name;
    const char *summary;        /* a phrase for the list of commands */
    const char *usage;          /* a line per form, each without "tare NAME " */
    const char *description;    /* a few lines of at most 80 columns */
    const char *example;        /* whole command lines */
    const char *const *actions; /* the words that may come first, ended by NULL; or NULL */
    const struct flag_group *groups;
    size_t options_size; /* options start zeroed */
    /* Gives the exit code. With EXIT_ERROR, `error` says why. */
    enum exit_code (*run)(const void *options, const struct arguments *arguments,
                          struct error *error);
};

/* Declares `flag` as a pointer to each flag of a command in turn, and `group`
   as its group; `break` leaves only that group. */
#define EACH_FLAG(group, flag_name, command)                                                       \
    for (const struct flag_group *group = (command)->groups; (group) && (group)->flags; (group)++) \
        for (const struct flag *flag_name = (group)->flags; (flag_name)->name; (flag_name)++)

/* Every command, in the order that help lists them; NULL ends the list. */
extern const struct command *const commands[];

/* Parses the words after the command's name, and runs it or prints its help. */
enum exit_code command_invoke(const struct command *command, int count, char **words,
                              struct error *error);

/* Whether `word` is -h, --help or --help-all. */
bool help_is_requested(const char *word);

void help_write_overview(struct buffer *out);
void help_write_command(struct buffer *out, const struct command *command, bool all_flags);
