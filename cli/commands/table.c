/* The list of subcommands. Each is defined in the file of its name. */
#include "commands/command.h"

extern const struct command run_command;
extern const struct command compare_command;
extern const struct command gate_command;
extern const struct command bisect_command;
extern const struct command judge_command;
extern const struct command convert_command;
extern const struct command report_command;
extern const struct command history_command;
extern const struct command dump_command;
extern const struct command top_command;
extern const struct command serve_command;

const struct command *const commands[] = {
    &run_command,   &compare_command, &gate_command,   &bisect_command,
    &judge_command, &convert_command, &report_command, &history_command,
    &dump_command,  &top_command,     &serve_command,  NULL,
};
