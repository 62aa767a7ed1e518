/* Runs one command to its end: drains its output, keeps the last of it, and stops it at its
   time limit or on an interrupt. */
#pragma once

#include "os/launcher.h"
#include "process/script.h"

/* How a step of a run went. */
enum step {
    STEP_DONE,
    STEP_FAILED, /* the user's command did; `error` has the reason, and the run may go on */
    STEP_INTERRUPTED,
    STEP_ERROR, /* tare can't go on */
};

/* How long a stream's text had grown by that time. */
struct arrival {
    size_t length;
    uint64_t at_ns;
};

/* One of a command's two output streams. All zero keeps its last lines and nothing more. */
struct capture {
    size_t keep_bytes; /* at least this much of its end is kept */
    int echo;          /* a descriptor of tare's that shows it too; 0 for none */
    int log;           /* a file that gets all of it; 0 for none */
    bool keeps_arrivals;
    struct buffer text;
    VECTOR(struct arrival) arrivals;
    bool cut; /* `text` lacks the start */
};

/* Set what is wanted and leave the rest zero. */
struct job_run {
    const char *input;          /* a file for its standard input */
    double timeout_seconds;     /* 0 for none */
    const char *timeout_source; /* what sets that, for the message; may be NULL */
    struct capture output, errors;
    enum script_care care; /* a broken step fails the job with its own exit status */
    bool ignores_failure;  /* so the script goes on after one */
    bool weighs_tree;      /* for `reply.usage.tree_peak_rss_bytes` */
    /* Descriptors that stop the job by becoming readable; `reply.stopped` then tells. */
    const int *alarms;
    size_t alarm_count;
    bool timed_out;
    struct launch_reply reply;
};

/* Sets the job's descriptors itself. A command that fails gives a reason such as
   "exit status 3: no such table", with its last lines. */
enum step job_run(struct launcher *launcher, struct job job, struct job_run *run,
                  struct error *error);

/* Whether the command, or a step of it, was not found or could not be executed, or lacked its
   folder, script or redirection. */
bool job_never_started(const struct job_run *run);

void job_run_free(struct job_run *run);

/* Appends ": " and the last lines of `text` that aren't empty; nothing if there are none. */
void append_last_lines(struct buffer *out, const char *text, size_t length);

/* Reads the end of an open file, enough for the above. */
void read_file_end(int descriptor, struct buffer *out);

/* An unnamed file, or -1. */
int open_scratch_file(struct error *error);

/* $TMPDIR, or /tmp. */
const char *temporary_folder(void);
