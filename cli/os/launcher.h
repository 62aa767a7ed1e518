/* tare's end of a launcher: a small process that starts commands, one at a time, and
   answers for every process that they leave. */
#pragma once

#include <sched.h>

#include "os/launch_protocol.h"
#include "util/text.h"

/* Set the first two and leave the rest zero; the process starts with the first job. */
struct launcher {
    const struct text_list *scratch; /* folders that it removes once it is closed */
    const cpu_set_t *cpus;           /* NULL for any */
    pid_t pid;
    int socket; /* readable once the job has ended */
    bool busy;
};

struct job {
    enum launch_kind kind;
    const char *folder;  /* NULL for tare's own */
    const char *command; /* for the shell, unless `program` is set */
    const char *program;
    const struct text_list *arguments; /* the program's */
    /* Changes to tare's own environment; a NULL value removes the variable. */
    const struct text_pairs *environment;
    int input, output, errors;
    struct shared_cpu shared;
};

/* Starts the process ahead of its first job. */
bool launcher_open(struct launcher *launcher, struct error *error);

bool launcher_start(struct launcher *launcher, const struct job *job, struct error *error);

/* Waits for the job to end. */
bool launcher_finish(struct launcher *launcher, struct launch_reply *reply, struct error *error);

/* Ends every process, by SIGTERM and then SIGKILL. `reply` is set if a job was running. */
bool launcher_stop(struct launcher *launcher, struct launch_reply *reply, struct error *error);

void launcher_close(struct launcher *launcher);

/* Whether the command exited with 0 by itself. */
bool launch_succeeded(const struct launch_reply *reply);

/* Appends how it ended, as in "exit status 3" or "killed by signal 9 (Killed)". */
void launch_describe(const struct launch_reply *reply, struct buffer *out);
