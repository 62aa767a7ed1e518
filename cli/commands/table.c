/* The list of subcommands. Each is defined in the file of its name. */
#include "commands/command.h"

const struct command *const commands[] = {
    NULL,
};
