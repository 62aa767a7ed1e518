/* Results through merging, joining, each decision rule, and every report. */
#include "formats/input.h"
#include "record/merge.h"
#include "report/text/text.h"
#include "use_verdict.h"

static void judge_with_budget(const struct record *record, const char *budget)
{
    SCOPED(contract) contract = {0};
    struct error error = {""};
    contract_from_record(&contract, record);
    REQUIRE(budgets_add_flag(&contract.budgets, budget, &error), error.message);
    use_verdict(record, &contract);
}

static void report_one_side(const struct record *record)
{
    struct buffer out = {0};
    record_write_text(record, true, &out);
    record_write_markdown(record, &out);
    record_write_html(record, &out);
    record_write_junit(record, &out);
    require_printable(&out);
}

static void combine(const struct record *first, const struct record *second)
{
    SCOPED(record) joined = {0};
    struct error error = {""};
    if (explained(record_join(first, second, &joined, &error), &error)) {
        struct buffer out = {0};
        difference_table_text(&joined, &out);
        require_printable(&out);
        judge_with_budget(&joined, "*=5%");
    }
}

static bool parse(const char *text, size_t length, struct record *record)
{
    struct error error = {""};
    return explained(input_parse_record(text, length, "input", NULL, record, &error), &error);
}

/* The input is one file, or two with a form feed between them. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    const char *feed = memchr(text, '\f', size);
    size_t length = feed ? (size_t)(feed - text) : size;
    SCOPED(record) first = {0};
    SCOPED(record) second = {0};
    struct error error = {""};
    bool ok = parse(text, length, &first);
    if (ok && feed && parse(feed + 1, size - length - 1, &second)) {
        combine(&first, &second);
        ok = explained(record_merge(&first, &second, &error), &error);
    }
    if (ok && first.contract.bytes.data)
        use_own_verdict(&first);
    else if (ok && first.trials.count && !record_has_side(&first, SIDE_REFERENCE))
        report_one_side(&first);
    else if (ok)
        judge_with_budget(&first, size % 2 ? "*=5%" : "wall=5%,slack:1ms,limit:1s");
    return 0;
}
