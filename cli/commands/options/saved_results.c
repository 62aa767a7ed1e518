/* Opens saved results for judging. */
#include "commands/options/saved_results.h"

#include "formats/input.h"
#include "formats/krabka/krabka.h"
#include "judge/judge.h"
#include "record/merge.h"
#include "util/file.h"

const struct flag saved_flags[] = {
    {"contract", "FILE", FLAG_TEXT, offsetof(struct saved_options, contract),
     .help = "the contract, for a record that doesn't hold it"},
    {"from", "FORMAT", FLAG_TEXT, offsetof(struct saved_options, from),
     .help = "the files' format, if their content doesn't tell"},
    {"by", "COLUMNS", FLAG_TEXT, offsetof(struct saved_options, by), .help = BY_HELP, .rare = true},
    {0},
};

static bool read_two(const char **paths, const char *format, struct record *joined,
                     struct error *error)
{
    struct record sides[SIDE_COUNT] = {0};
    bool ok = input_read_record(paths[0], format, &sides[SIDE_REFERENCE], error) &&
              input_read_record(paths[1], format, &sides[SIDE_CANDIDATE], error) &&
              record_join(&sides[SIDE_REFERENCE], &sides[SIDE_CANDIDATE], joined, error);
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        struct subject *subject = &joined->provenance.subjects[side];
        if (!subject->label || text_find(side_names, subject->label) != NAME_NOT_FOUND)
            replace_text(&subject->label, file_display_name(paths[side]));
        record_free(&sides[side]);
    }
    return ok;
}

static bool read_contract(const char *path, struct saved_results *results, struct error *error)
{
    const struct buffer *own = &results->record.contract.bytes;
    if (!path && !own->data) {
        contract_from_record(&results->contract, &results->record);
        return true;
    }
    if (!path)
        return contract_parse_any(own->data, own->length, "the record's contract",
                                  &results->contract, error);
    SCOPED(buffer) bytes = {0};
    return file_read(path, MOST_CONTRACT_BYTES, &bytes, error) &&
           contract_parse_any(buffer_text(&bytes), bytes.length, file_display_name(path),
                              &results->contract, error);
}

bool saved_results_open(const struct arguments *arguments, const struct saved_options *options,
                        const struct verdict_options *verdict_options,
                        struct saved_results *results, struct error *error)
{
    *results =
        (struct saved_results){.only_path = arguments->count == 1 ? *arguments->words : NULL};
    struct record *record = &results->record;
    struct contract *contract = &results->contract;
    if (arguments->count < 1 || arguments->count > 2)
        return fail(error, "expected one record, or a reference's file and a candidate's");
    if (arguments->count == 2 && options->contract)
        return fail(error, "--contract goes with one record; give two files a --budget");
    OWNED char *from = input_format_with_columns(options->from, options->by);
    if (!(arguments->count == 1 ? input_read_record(arguments->words[0], from, record, error)
                                : read_two(arguments->words, from, record, error)) ||
        !read_contract(options->contract, results, error))
        return false;
    if (!contract->bytes.data && arguments->count == 1 && record->design == DESIGN_BLOCKS &&
        !record_has_side(record, SIDE_REFERENCE))
        contract->rule = &measuring_rule;
    bool has_flags = verdict_options->budgets.count || verdict_options->added_budgets.count;
    if (!verdict_options->budgets.count && !contract->bytes.data && rule_can_gate(contract->rule)) {
        if (record->contract.name && record->contract.sha256)
            return fail(error, "%s only names its contract, \"%s\"; give that with --contract",
                        file_display_name(arguments->words[0]), record->contract.name);
        budgets_add(&contract->budgets, "wall")->max_worse = 0.05;
    }
    if (!verdict_options_apply(verdict_options, contract, error))
        return false;
    VECTOR_EACH (notice, &contract->notices)
        record_warn(record, "%s", *notice);
    return !has_flags || (judge_check_counted(record, contract, error) &&
                          judge_check_metric_names(record, contract, error));
}

bool saved_results_judge(struct saved_results *results, struct error *error)
{
    return judge(&results->record, &results->contract, &results->verdict, error) ||
           (results->only_path && fail_within(error, "%s", file_display_name(results->only_path)));
}

void saved_results_free(struct saved_results *results)
{
    verdict_free(&results->verdict);
    record_free(&results->record);
    contract_free(&results->contract);
}
