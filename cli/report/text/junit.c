/* Reports as JUnit XML. */
#include "report/text/text.h"

#include <inttypes.h>

#include "judge/cell_samples.h"
#include "report/model/escape.h"
#include "report/model/findings.h"
#include "report/model/phrases.h"

enum ending { PASSED, SKIPPED, FAILED, ENDING_COUNT };

struct test_case {
    const char *cell;
    char *name;
    enum ending ending;
    const char *type; /* of a failure */
    struct buffer message;
    struct buffer output;
};

struct suite {
    VECTOR(struct test_case) cases;
    struct name_table keys;
};

/* CI systems keep one case for each pair of names, so all that is said of a pair goes in one. */
static struct test_case *case_for(struct suite *suite, const char *cell, const char *name)
{
    OWNED char *key = format_text("%zu %s%s", strlen(cell), cell, name);
    size_t index = name_table_intern(&suite->keys, key);
    if (index == suite->cases.count)
        *vector_push(&suite->cases) = (struct test_case){.cell = cell, .name = copy_text(name)};
    return &suite->cases.items[index];
}

/* Takes `message`. */
static void end_case(struct test_case *test, enum ending ending, const char *type, char *message)
{
    test->ending = ending > test->ending ? ending : test->ending;
    test->type = test->type ? test->type : type;
    buffer_printf(&test->message, "%s%s", test->message.length ? "\n" : "", message);
    free(message);
}

static void write_attribute(struct buffer *out, const char *name, const char *value)
{
    buffer_printf(out, " %s=\"", name);
    buffer_append_xml(out, value);
    buffer_append_char(out, '"');
}

static void write_case(const struct test_case *test, struct buffer *out)
{
    buffer_append_text(out, "    <testcase");
    write_attribute(out, "classname", test->cell);
    write_attribute(out, "name", test->name);
    buffer_append_text(out, ">\n");
    if (test->ending != PASSED) {
        const char *tag = test->ending == FAILED ? "failure" : "skipped";
        const char *message = buffer_text(&test->message);
        OWNED char *first_line = copy_bytes(message, strcspn(message, "\n"));
        buffer_printf(out, "      <%s", tag);
        if (test->ending == FAILED)
            write_attribute(out, "type", test->type);
        write_attribute(out, "message", first_line);
        buffer_append_char(out, '>');
        buffer_append_xml_lines(out, message);
        buffer_printf(out, "</%s>\n", tag);
    }
    if (test->output.length) {
        buffer_append_text(out, "      <system-out>");
        buffer_append_xml_lines(out, buffer_text(&test->output));
        buffer_append_text(out, "</system-out>\n");
    }
    buffer_append_text(out, "    </testcase>\n");
}

static void finish_suite(struct suite *suite, const struct record *record,
                         const struct text_list *warnings, struct buffer *out)
{
    size_t counts[ENDING_COUNT] = {0};
    VECTOR_EACH (test, &suite->cases)
        counts[test->ending]++;
    buffer_append_text(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    for (int level = 0; level < 2; level++) {
        buffer_append_text(out, level ? "  <testsuite" : "<testsuites");
        write_attribute(out, "name", level && record_title(record) ? record_title(record) : "tare");
        buffer_printf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\">\n",
                      suite->cases.count, counts[FAILED], counts[SKIPPED]);
    }
    VECTOR_EACH (test, &suite->cases) {
        write_case(test, out);
        free(test->name);
        buffer_free(&test->message);
        buffer_free(&test->output);
    }
    if (warnings->count) {
        buffer_append_text(out, "    <system-err>");
        VECTOR_EACH (warning, warnings) {
            buffer_append_xml_lines(out, *warning);
            buffer_append_char(out, '\n');
        }
        buffer_append_text(out, "</system-err>\n");
    }
    buffer_append_text(out, "  </testsuite>\n</testsuites>\n");
    vector_free(&suite->cases);
    name_table_free(&suite->keys);
}

static char *describe_figures(const struct result *result, const struct rule *rule)
{
    return format_text(
        "%s%s%s to %s, %s (%s: %s)%s%s", phrase_status(result).text, result->budget ? ": " : "",
        phrase_value(result->metric, result->medians[SIDE_REFERENCE]).text,
        phrase_value(result->metric, result->medians[SIDE_CANDIDATE]).text,
        phrase_change(result).text, rule->uncertainty_heading, rule->uncertainty(result).text,
        result->budget ? ", budget " : "", phrase_budget(result).text);
}

static void add_finding(struct suite *suite, const struct verdict *verdict,
                        const struct finding *finding)
{
    struct test_case *test = case_for(suite, finding->cell, result_name(finding->result));
    OWNED char *figures = describe_figures(finding->result, verdict->contract->rule);
    buffer_append_text(&test->output, figures);
    bool held = finding->concern == CONCERN_HELD || finding->concern == CONCERN_IMPROVED;
    if (test->ending != FAILED && !held)
        end_case(test, SKIPPED, NULL, copy_text(figures));
}

void verdict_write_junit(const struct verdict *verdict, struct buffer *out)
{
    struct suite suite = {0};
    VECTOR_EACH (rejection, &verdict->rejections)
        end_case(case_for(&suite, rejection->cell ? rejection->cell : "tare",
                          rejection->metric ? rejection->metric : "trials"),
                 FAILED, rejection_names[rejection->kind], describe_rejection(verdict, rejection));
    OWNED struct findings findings = findings_of(verdict);
    for (size_t i = 0; i < findings.leading; i++)
        add_finding(&suite, verdict, &findings.all.items[i]);
    if (!suite.cases.count)
        end_case(case_for(&suite, "tare", "verdict"),
                 verdict->outcome == OUTCOME_PASS ? PASSED : SKIPPED, NULL,
                 describe_outcome(verdict));
    finish_suite(&suite, verdict->record, &verdict->warnings, out);
}

void record_write_junit(const struct record *record, struct buffer *out)
{
    struct suite suite = {0};
    enum side side = record_has_side(record, SIDE_CANDIDATE) ? SIDE_CANDIDATE : SIDE_REFERENCE;
    VECTOR_EACH (cell, &record->cells) {
        struct test_case *test = case_for(&suite, cell->name, "trials");
        OWNED struct metric_indices metrics = cell_metrics(record, cell);
        VECTOR_EACH (index, &metrics) {
            const struct metric *metric = &record->metrics.items[*index];
            buffer_printf(&test->output, "%s: %s\n", metric->name,
                          phrase_value(metric, cell_median(record, cell, *index, side)).text);
        }
        VECTOR_EACH (index, &cell->trials) {
            const struct trial *trial = &record->trials.items[*index];
            if (trial->failure)
                end_case(test, FAILED, rejection_names[REJECT_CORRECTNESS_FAILURE],
                         format_text("round %" PRIu32 " failed: %s", trial->round, trial->failure));
        }
    }
    finish_suite(&suite, record, &record->warnings, out);
}
