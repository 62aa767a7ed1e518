/* tare report: saved results, for a person or a CI system to read. */
#include "commands/command.h"
#include "commands/options/saved_results.h"
#include "report/html/html.h"
#include "report/text/text.h"
#include "util/ci_log.h"
#include "util/file.h"

enum report_format { AS_TEXT, AS_MARKDOWN, AS_HTML, AS_JUNIT };

struct options {
    struct flag_count format;
    struct verdict_options verdict;
    struct saved_options saved;
};

static const struct flag flags[] = {
    {"format", "FORMAT", FLAG_CHOICE, offsetof(struct options, format),
     .help = "text (default), markdown, html or junit",
     .choices = (const char *const[]){"text", "markdown", "html", "junit", NULL}},
    {0},
};

/* Text is apart, since it alone heeds --all-metrics. */
static const struct {
    void (*record)(const struct record *record, struct buffer *out);
    void (*verdict)(const struct verdict *verdict, struct buffer *out);
} writers[] = {
    [AS_MARKDOWN] = {record_write_markdown, verdict_write_markdown},
    [AS_HTML] = {record_write_html, verdict_write_html},
    [AS_JUNIT] = {record_write_junit, verdict_write_junit},
};

/* Under a contract with two sides, a side that is absent is a failure to report. */
static bool is_one_sided(const struct saved_results *results)
{
    const struct record *record = &results->record;
    return !results->contract.rule->compares ||
           (!results->contract.bytes.data && record->design != DESIGN_BLOCKS &&
            record->trials.count && !record_has_side(record, SIDE_REFERENCE));
}

static enum exit_code run(const void *parsed, const struct arguments *arguments,
                          struct error *error)
{
    const struct options *options = parsed;
    enum report_format format = (enum report_format)options->format.value;
    SCOPED(saved_results) results = {0};
    SCOPED(buffer) out = {0};
    bool ok = saved_results_open(arguments, &options->saved, &options->verdict, &results, error);
    if (ok && is_one_sided(&results) && !options->verdict.budgets.count) {
        if (format == AS_TEXT)
            record_write_text(&results.record, options->verdict.all_metrics, &out);
        else
            writers[format].record(&results.record, &out);
    } else if (ok && format == AS_TEXT && results.contract.rule->pooled &&
               !contract_has_budgets(&results.contract)) {
        difference_table_text(&results.record, &out);
    } else if (ok) {
        ok = saved_results_judge(&results, error);
        if (ok && format == AS_TEXT)
            verdict_write_text(&results.verdict, options->verdict.all_metrics, &out);
        else if (ok)
            writers[format].verdict(&results.verdict, &out);
    }
    if (format == AS_TEXT)
        ci_log_defuse(&out);
    return ok && print_output(&out, error) ? EXIT_PASS : EXIT_ERROR;
}

const struct command report_command = {
    .name = "report",
    .summary = "write saved results as text, Markdown, HTML or JUnit",
    .usage = "RECORD [--format FORMAT]\nREFERENCE CANDIDATE [--format FORMAT]",
    .description = "Reports on a record, a run directory or another tool's file, or on how two\n"
                   "files differ. It exits with 0 whatever the verdict; tare judge gates.",
    .example = "tare report results --format html > report.html\ntare report old.txt new.txt",
    .groups = (const struct flag_group[]){{flags, 0},
                                          {verdict_flags, offsetof(struct options, verdict)},
                                          {saved_flags, offsetof(struct options, saved)},
                                          {0}},
    .options_size = sizeof(struct options),
    .run = run,
};
