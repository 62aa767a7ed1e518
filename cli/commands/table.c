/* The list of subcommands. Each is defined in the file of its name. */
#include "commands/command.h"

extern const struct command dump_command;

const struct command *const commands[] = {
    &dump_command,
    NULL,
};
