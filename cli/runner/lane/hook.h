/* The user's commands that are not measured: builds, setups and their kin. */
#pragma once

#include "process/job.h"

/* Where and how a command runs. Whoever makes one frees its environment. */
struct setting {
    const char *folder;
    struct text_pairs environment;
    int echo_output, echo_errors; /* as in struct capture */
    double hook_seconds;          /* the contract's limit; 0 for each hook's default */
};

enum hook {
    HOOK_BUILD,
    HOOK_LISTING,
    HOOK_SETUP,
    HOOK_PREPARE,
    HOOK_CONCLUDE,
    HOOK_CLEANUP,
    HOOK_TEARDOWN
};

#define HOOK_LIMIT_SOURCE "hook_timeout or --hook-timeout"
double hook_time_limit(enum hook hook, const struct setting *setting);

/* A NULL command is done at once. What the command leaves running stays with the launcher. */
enum step hook_run(struct launcher *launcher, enum hook hook, const char *command,
                   const struct setting *setting, struct error *error);
