/* A subcommand and its flags, as data. Parsing, help, the man pages and the
   shell completions all read these tables. */
#ifndef TARE_COMMANDS_COMMAND_H
#define TARE_COMMANDS_COMMAND_H

#include <stddef.h>
#include <stdint.h>

#include "util/error.h"
#include "util/text.h"

/* How a flag is stored, and the type of the field that it is stored in. */
enum flag_type {
    FLAG_SWITCH,   /* bool */
    FLAG_TEXT,     /* const char * */
    FLAG_LIST,     /* struct text_list: repeatable */
    FLAG_COUNT,    /* struct flag_count */
    FLAG_DURATION, /* struct flag_duration */
    FLAG_CHOICE,   /* struct flag_count: the index in `choices` */
};

struct flag_count {
    bool given;
    uint64_t value;
};

struct flag_duration {
    bool given;
    double seconds;
};

struct flag {
    const char *name;  /* without its dashes; NULL ends a table */
    const char *value; /* what help calls the value; FILE and DIR complete as paths */
    enum flag_type type;
    size_t offset;
    const char *help; /* a phrase of at most 54 columns */
    const char *const *choices;
    bool rare; /* listed by --help-all and the man page, so that --help fits a screen */
};

/* A table of flags that several commands can share, and where the struct that
   it fills lies in this command's options. */
struct flag_group {
    const struct flag *flags; /* NULL ends the list */
    size_t offset;
};

struct arguments {
    const char **words; /* all that is not a flag */
    size_t count;
    size_t before_dashes; /* how many came before "--"; `count` if there was none */
};

struct command {
    const char *name;
    const char *summary;     /* a phrase for the list of commands */
    const char *usage;       /* a line per form, each without "tare NAME " */
    const char *description; /* a few lines of at most 80 columns */
    const char *example;     /* whole command lines */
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

#endif
