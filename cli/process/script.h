/* Finds the steps of a shell script whose failure the shell would pass over, as in a line that is
   not the last or a pipe's earlier stage, and makes each say so when it fails. Unlike `set -e` and
   `pipefail`, this knows a broken step from a `grep` that found nothing. */
#pragma once

#include "util/pattern.h"

enum script_care {
    SCRIPT_STRICT,
    SCRIPT_SETS_UP, /* a step whose errors are sent to /dev/null is expected to fail */
    SCRIPT_UNWATCHED,
};

struct script_step {
    struct span text;
    struct span verb; /* that text, or the last step of a script that it runs */
    char quotes[4];  /* around the scripts that it lies in, from the inside out; < for a document */
    int most_status; /* up to this, its exit status is an answer and no failure */
    bool is_tested;  /* it stands before && */
    bool is_piped;   /* into a later stage */
    bool is_cut_short; /* by one that may stop reading, as `head` does */
    bool is_logged;    /* by `tee`, whose status hides its own from any test */
    bool is_waived;    /* by a `true` after it, so it need only start */
    bool is_printed;   /* its status is, and nothing else is done with that */
    bool is_detached;
    bool is_passed_over; /* by a later command of its list, or one that it is a word of */
    bool is_shells_own;  /* a redirected compound, or a `.`: only the shell's complaint counts */
    bool holds_steps;    /* which would lose `set -e` before an || */
    bool is_call, is_in_function; /* of one that the script defines */
    bool is_unwatched;
};

/* Set the first three and leave the rest zero. */
struct script {
    enum script_care care;
    bool goes_on;        /* after a broken step, as the script was written */
    bool leaves_daemons; /* so steps in the background are not watched */
    const char *source;
    VECTOR(struct script_step) steps;
};

/* The script to run in its place, which appends to the file `report` when a step fails. NULL where
   there is nothing to watch, or the syntax is not POSIX's. `source` must outlast the script. */
char *script_watch(struct script *script, const char *source, const char *report);

/* Gives the exit status of the first broken step in the report and appends where it is, or gives 0.
   `errors` is what the script wrote to its standard error. */
int script_find_broken(const struct script *script, const char *report, const char *errors,
                       struct buffer *where);

/* Whether the script says that it sees to its own failures, as by `set +e`. */
bool script_opts_out(const char *source);

/* Whether the status is that program's answer and no failure, as grep's 1 is. */
bool script_takes_status(const char *program, int status);

void script_free(struct script *script);

/* A pattern for what may stand before a step's program: assignments, redirections, wrappers with
   their options, and its folder. */
#define PROGRAM                                                                                    \
    "\\A(?:(?:\\w++=(?:\"[^\"]*+\"|'[^']*+'|\\S)*+|\\d*+[<>]++\\s*+\\S++|(?:\\S*/)?(?:sudo|env|"   \
    "(?:io)?nice|time|command|timeout|taskset|stdbuf|nohup|chrt|numactl|busybox|eval)"             \
    "(?:\\s++[-\\d]\\S*+)*+)\\s++)*[\"'\\\\]{0,2}(?:\\S*/)?"

/* Lists the source's simple commands, inner ones first. */
bool script_parse(struct script *script);

/* ---- For the rest of this folder ---- */

/* A pattern for the words of a shell up to the script of its -c. */
#define SHELL_C                                                                                    \
    PROGRAM "(?:xargs(?: -I ?(?:\\{\\}|[%@])| -[0rnPL]\\S*+| \\d++)*+ |find .* -exec )?"           \
            "(?:(?:ba|da)?sh (?:-[-\\w]++ |pipefail )*-\\w*c\\w*|flock(?: [^\\s'\"]++)+? -c) "

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };
