/* The benchmark frameworks that --suite knows. Many short pairs decide a budget sooner than
   a few long ones, so each measures for as little time as still gives a steady figure. */
#include "runner/prepare/frameworks.h"

#include "formats/core/suite_log.h"
#include "util/pattern.h"

#define RESULTS_FILE "\"$TARE_TMP\"/" FRAMEWORK_RESULTS

static const struct framework frameworks[] = {
    {
        .name = "google-benchmark",
        .list_flags = "--benchmark_list_tests=true",
        .run_flags = "--benchmark_format=json --benchmark_filter=\"$TARE_FILTER\"",
        .file_flags = "--benchmark_out_format=json --benchmark_out=" RESULTS_FILE,
        .folder_variable = "TARE_TMP",
        .brevity = {"--benchmark_min_time=0.01"},
        .measuring = &(
            struct pattern){.source = "\"run_type\": \"iteration\",[^}]*?\"iterations\": (\\d++)"},
        .rates_by_cpu_time = true,
    },
    {
        .name = "go",
        .list_flags = "-test.list=\"$TARE_FILTER\"",
        .has_levels = true,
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
    if (framework->file_flags && !older)
        buffer_printf(&whole, " %s", framework->file_flags);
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

char *framework_run_command(const struct framework *framework, const char *command, bool older,
                            bool lockstep)
{
    OWNED char *whole =
        framework_command(framework, command, framework->run_flags, older, lockstep);
    return framework->file_flags && !older ? format_text("(%s) >&2 && cat " RESULTS_FILE, whole)
                                           : copy_text(whole);
}

char *framework_own_filter(const char *command)
{
    struct match found;
    /* The last one, with any quotes round the flag or in its value. */
    if (!pattern_find(PATTERN("(?s)\\A.*\\s(?=['\"]?--?(?:test\\.)?bench[=\\s])(?:[-a-z.]++\\s++)?"
                              "((?:'[^']*+'|\"(?:[^\"\\\\]|\\\\.)*+\"|\\\\.|[^\\s;&|<>)'\"])++)"),
                      SPAN_OF(command), &found))
        return NULL;
    /* The statements before the binary's own may set variables that the value names. */
    struct match before;
    struct span start = {command, (size_t)(found.groups[1].start - command)};
    if (!pattern_find(PATTERN("(?s)\\A(?>'[^']*+'|\"(?:[^\"\\\\]|\\\\.)*+\"|\\$\\([^)]*+\\)|\\\\.|"
                              "[^'\"\\\\])*(?:;|&&|\\n)"),
                      start, &before))
        before.groups[0].length = 0;
    return format_text("{ %.*s :; } >&2; filter=%.*s; "
                       "case $filter in -*bench=*) filter=${filter#*=};; esac; "
                       "printf %%s \"$filter\"",
                       (int)before.groups[0].length, command, (int)found.groups[1].length,
                       found.groups[1].start);
}

size_t framework_filter_span(const char *filter, const char *marks)
{
    size_t at = 0;
    bool in_class = false;
    for (int depth = 0; filter[at] && (depth || in_class || !strchr(marks, filter[at])); at++) {
        if (filter[at] == '\\' && filter[at + 1])
            at++;
        else if (in_class || filter[at] == '[')
            in_class = filter[at] != ']';
        else
            depth += (filter[at] == '(') - (filter[at] == ')');
    }
    return at;
}

char *framework_filter(const char *name)
{
    struct buffer filter = {0};
    const char *cut = benchmark_name_cut(SPAN_OF(name));
    buffer_append_char(&filter, '^');
    /* POSIX knows no \] or \}, and Rust's syntax refuses a bare }. */
    for (; *name && name != cut; name++)
        if (*name == '}')
            buffer_append_text(&filter, "[}]");
        else
            buffer_printf(&filter, "%s%c", strchr("\\.^$*+?()[{|", *name) ? "\\" : "", *name);
    buffer_append_text(&filter, cut ? "." : "$");
    return buffer_take(&filter);
}
