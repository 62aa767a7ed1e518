/* What is written from the command tables when tare is built. */
#pragma once

#include "commands/command.h"

#define EACH_COMMAND(command)                                                                      \
    for (const struct command *const *command = commands; *(command); (command)++)

void man_write_overview(struct buffer *out);
void man_write_command(struct buffer *out, const struct command *command);

void completion_write_bash(struct buffer *out);
void completion_write_zsh(struct buffer *out);
void completion_write_fish(struct buffer *out);
