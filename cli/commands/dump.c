/* `tare dump`: one snapshot, on standard output. */
#include <inttypes.h>

#include "base/utf8.h"
#include "commands/command.h"
#include "live/remote.h"
#include "live/snapshot_text.h"
#include "live/source.h"
#include "snapshot/write.h"
#include "util/file.h"

enum dump_format { DUMP_TEXT, DUMP_JSON, DUMP_PROMETHEUS, DUMP_OPENMETRICS };

struct dump_options {
    struct flag_count format;
    bool json;
    bool native_gauge_histograms;
};

static const struct flag flags[] = {
    {"format", "FORMAT", FLAG_CHOICE, offsetof(struct dump_options, format),
     .help = "text (the default), json, prometheus or openmetrics",
     .choices = (const char *const[]){"text", "json", "prometheus", "openmetrics", NULL}},
    {"json", NULL, FLAG_SWITCH, offsetof(struct dump_options, json),
     .help = "the same as --format json"},
    {"native-gauge-histograms", NULL, FLAG_SWITCH,
     offsetof(struct dump_options, native_gauge_histograms),
     .help = "give gauge histograms OpenMetrics' own type"},
    {0},
};

/* Processes that have one program and one PID would give the same series twice. They come
   of an exec, of two copies of libtare, and of containers. Returns the series left out. */
static size_t merge_namesakes(struct snapshot *snapshot)
{
    SCOPED(name_table) names = {0};
    size_t conflicts = 0;
    size_t kept = 0;
    for (size_t i = 0; i < snapshot->process_count; i++) {
        struct snapshot_process process = snapshot->processes[i];
        OWNED char *name = format_text("%" PRId64 " %s", process.pid, process.program);
        struct snapshot_process *first = &snapshot->processes[name_table_intern(&names, name)];
        if (names.entries.count > kept) {
            snapshot->processes[kept++] = process;
            continue;
        }
        /* The gauges of a dead one would add to those of its living successor. */
        if (process.alive && !first->alive) {
            struct snapshot_process dead = *first;
            *first = process;
            process = dead;
        }
        unsigned left_out = first->alive && !process.alive ? MERGE_WITHOUT_LEVELS : 0;
        if (!process_merge(first, &process, left_out | MERGE_WITHOUT_SECTIONS, &conflicts))
            out_of_memory();
        first->pid = process.pid;
        process_free(&process);
    }
    snapshot->process_count = kept;
    return conflicts;
}

static void write_exposition(struct snapshot *snapshot, struct exposition_options options,
                             struct buffer *out)
{
    for (size_t i = 0; i < snapshot->process_count; i++)
        if (snapshot->processes[i].incomplete)
            print_warning("process %" PRId64 ": %s", snapshot->processes[i].pid,
                          snapshot->processes[i].incomplete);
    size_t left_out = merge_namesakes(snapshot);
    left_out += snapshot_write_prometheus(snapshot, &options, out);
    if (left_out > 0)
        print_warning("left out %zu series whose names another process uses for another type",
                      left_out);
}

static void write_snapshot(struct snapshot *snapshot, enum dump_format format,
                           const struct dump_options *options, const char *target,
                           struct buffer *out)
{
    for (size_t i = 0; i < snapshot->process_count; i++)
        process_sort(&snapshot->processes[i]);
    if (format == DUMP_JSON) {
        snapshot_write_json(snapshot, out);
    } else if (format != DUMP_TEXT) {
        bool several = !target || is_directory(target) || target_is_remote(target) ||
                       snapshot->process_count > 1;
        write_exposition(snapshot,
                         (struct exposition_options){
                             .openmetrics = format == DUMP_OPENMETRICS,
                             .native_gauge_histograms = options->native_gauge_histograms,
                             .program_label = several,
                             .pid_label = several,
                         },
                         out);
    } else if (snapshot->process_count > 0) {
        snapshot_write_text(snapshot, out);
    } else {
        OWNED char *place = target ? target_display_name(target) : segment_folder();
        buffer_append_text(out, "No instrumented process in ");
        buffer_append_printable(out, place);
        buffer_append_text(out, ".\n");
    }
}

static enum exit_code run_dump(const void *given, const struct arguments *arguments,
                               struct error *error)
{
    const struct dump_options *options = given;
    enum dump_format format = options->json ? DUMP_JSON : (enum dump_format)options->format.value;
    const char *problem = NULL;
    if (arguments->count > 1)
        problem = "dump takes one PID or file, or none for every process";
    else if (options->format.given && options->format.value != format)
        problem = "--json and --format ask for different formats";
    else if (options->native_gauge_histograms && format != DUMP_OPENMETRICS)
        problem = "--native-gauge-histograms needs --format openmetrics";
    if (problem) {
        error_set(error, "%s", problem);
        return EXIT_ERROR;
    }

    const char *target = arguments->count ? arguments->words[0] : NULL;
    SCOPED(snapshot) snapshot = {0};
    SCOPED(text_list) skipped = {0};
    if (!snapshot_open(target, &snapshot, &skipped, error))
        return EXIT_ERROR;
    VECTOR_EACH (message, &skipped)
        print_warning("skipped %s", *message);
    struct buffer out = {0};
    write_snapshot(&snapshot, format, options, target, &out);
    return print_output(&out, error) ? EXIT_PASS : EXIT_ERROR;
}

const struct command dump_command = {
    .name = "dump",
    .summary = "print what instrumented processes have measured",
    .usage = "[PID|FILE|URL] [--format text|json|prometheus|openmetrics]",
    .description =
        "Prints one snapshot of a process, running or dead. FILE is a segment, a folder\n"
        "of them, or a saved JSON snapshot, and URL is a tare serve. With no argument it\n"
        "prints every segment in $TARE_DIR, or else in /dev/shm/tare-UID.",
    .example = "tare dump\n"
               "tare dump 4711 --format json > snapshot.json",
    .groups = (const struct flag_group[]){{flags, 0}, {0}},
    .options_size = sizeof(struct dump_options),
    .run = run_dump,
};
