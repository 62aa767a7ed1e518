/* The benchmark frameworks that --suite knows. Many short pairs decide a budget sooner than
   a few long ones, so each measures for as little time as still gives a steady figure. */
#include "runner/prepare/frameworks.h"

static const struct framework frameworks[] = {
    {
        .name = "google-benchmark",
        .list_flags = "--benchmark_list_tests=true",
        .run_flags = "--benchmark_format=json --benchmark_filter=\"$TARE_FILTER\"",
        .brevity = {"--benchmark_min_time=0.01"},
        .measuring = &(
            struct pattern){.source = "\"run_type\": \"iteration\",[^}]*?\"iterations\": (\\d++)"},
        .rates_by_cpu_time = true,
    },
    {
        .name = "go",
        .list_flags = "-test.list='^Benchmark'",
        .line_start = "Benchmark",
        .run_flags = "-test.run='^$' -test.bench=\"$TARE_FILTER\" -test.benchmem",
        .brevity = {"-test.benchtime=20ms"},
        .lockstep_brevity = {"-test.benchtime=60ms"},
        .measuring = &(struct pattern){.source = "(?<![\\d.])(\\d++)[ \t]++[\\d.]++ ns/op"},
    },
    {
        .name = "criterion",
        .list_flags = "--bench --list",
        .line_end = ": bench",
        .run_flags = "--bench --noplot \"$TARE_FILTER\"",
        .brevity = {"--warm-up-time=0.01", "--measurement-time=0.03", "--sample-size=10",
                    "--nresamples=1001"},
        .lockstep_brevity = {"--warm-up-time=0.02", "--measurement-time=0.1", "--sample-size=10",
                             "--nresamples=1001"},
        .measuring = &(struct pattern){.source = ": Collecting \\d.*+()\n(?s:.*?): Analyzing"},
        /* Before 0.4 it takes whole seconds only. */
        .older_brevity = {"--warm-up-time=1", "--measurement-time=1", "--sample-size=10",
                          "--nresamples=1001"},
        .folder_variable = "CRITERION_HOME",
    },
};

const struct framework *framework_find(const char *name, struct error *error)
{
    const char *names[COUNT_OF(frameworks) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(frameworks); i++)
        names[i] = frameworks[i].name;
    unsigned index;
    return text_choose(name, names, &index, error) ? &frameworks[index] : NULL;
}

char *framework_command(const struct framework *framework, const char *command, const char *flags,
                        bool older, bool lockstep)
{
    struct buffer whole = {0};
    OWNED char *trimmed = copy_text(command);
    buffer_printf(&whole, "%s %s", text_trim(trimmed), flags);
    const char *const *brevity = older && framework->older_brevity[0] ? framework->older_brevity
                                 : lockstep && framework->lockstep_brevity[0]
                                     ? framework->lockstep_brevity
                                     : framework->brevity;
    for (size_t i = 0; i < COUNT_OF(framework->brevity) && brevity[i]; i++) {
        const char *name = brevity[i] + strspn(brevity[i], "-");
        name += text_starts_with(name, "test.") ? strlen("test.") : 0;
        if (!memmem(command, strlen(command), name, strcspn(name, "=")))
            buffer_printf(&whole, " %s", brevity[i]);
    }
    return buffer_take(&whole);
}

char *framework_filter(const char *name)
{
    struct buffer filter = {0};
    buffer_append_char(&filter, '^');
    /* POSIX knows no \] or \}, and Rust's syntax refuses a bare }. */
    for (; *name; name++)
        if (*name == '}')
            buffer_append_text(&filter, "[}]");
        else
            buffer_printf(&filter, "%s%c", strchr("\\.^$*+?()[{|", *name) ? "\\" : "", *name);
    buffer_append_char(&filter, '$');
    return buffer_take(&filter);
}
