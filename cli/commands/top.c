/* `tare top`: the live dashboard. */
#include "top/top.h"
#include "commands/command.h"

#define SHORTEST_INTERVAL 0.05
#define LONGEST_INTERVAL 3600.0

struct top_options {
    struct flag_duration interval;
};

static const struct flag flags[] = {
    {"interval", "T", FLAG_DURATION, offsetof(struct top_options, interval),
     .help = "between readings; by default 1s, or more if costly"},
    {0},
};

static enum exit_code run_top(const void *given, const struct arguments *arguments,
                              struct error *error)
{
    const struct top_options *options = given;
    double interval = options->interval.given ? options->interval.seconds : 0;
    bool done;
    if (arguments->count > 1)
        done = fail(error, "top takes one PID or file or URL, or none to list every process");
    else if (options->interval.given &&
             (interval < SHORTEST_INTERVAL || interval > LONGEST_INTERVAL))
        done = fail(error, "--interval must be from 50ms to 1h");
    else
        done = top_run(arguments->count ? arguments->words[0] : NULL, interval, error);
    return done ? EXIT_PASS : EXIT_ERROR;
}

const struct command top_command = {
    .name = "top",
    .summary = "watch an instrumented process live, in the terminal",
    .usage = "[PID|FILE|URL] [--interval T]",
    .description =
        "Shows a process's metrics, heatmaps, engines, checkpoints and stages as they\n"
        "change. With no argument it lists the instrumented processes, or opens the only\n"
        "one. FILE is a segment, a folder of them, or a saved JSON snapshot, and URL is\n"
        "a tare serve. The list has a row for a program's workers merged. Press ? for\n"
        "the keys, and q to quit.",
    .example = "tare top\n"
               "tare top 4711 --interval 250ms\n"
               "tare top http://db1:19464",
    .groups = (const struct flag_group[]){{flags, 0}, {0}},
    .options_size = sizeof(struct top_options),
    .run = run_top,
};
