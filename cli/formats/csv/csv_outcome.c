/* Whether a row of a CSV file is a sample or a failure. There is no end to the words for failure,
   so whatever is no word for success is one. */
#include "formats/core/lines.h"
#include "formats/csv/csv_columns.h"
#include "formats/csv/csv_number.h"

#define WORDS(words) PATTERN("(?i)\\A\\h*+(?:" words ")\\h*+\\z")
#define GOOD                                                                                       \
    "ok(?:ay)?|pass(?:ed)?|success(?:ful)?|succeeded|done|completed?|finished|good|valid|true|"    \
    "yes|y|\u2713|\u2714\ufe0f?|\u2705"
#define ZERO "0(?:[.,]0++)?"

static bool says(struct pattern *words, const char *field)
{
    return pattern_find(words, SPAN_OF(field), NULL);
}

static bool is_success(enum outcome outcome, const char *field)
{
    switch (outcome) {
    case OUTCOME_STATUS:
        return says(WORDS("|" GOOD "|" ZERO "|2\\d\\d(?: ok)?|exit(?:ed)?\\W*+0\\)?"), field);
    case OUTCOME_EXIT:
        return says(WORDS(GOOD "|" ZERO), field);
    case OUTCOME_PASSED:
        return says(WORDS(GOOD "|1(?:[.,]0++)?"), field);
    default:
        return csv_is_absent(field) || says(WORDS(ZERO "|false|no|n"), field);
    }
}

enum outcome csv_outcome_of(const struct csv_table *table, size_t index, const char *name)
{
    if (says(WORDS("(?:run[_ ]?|test[_ ]?|http[_ ]?)?status(?:[_ ]?code)?"), name))
        return OUTCOME_STATUS;
    if (says(WORDS("(?:exit|return|ret)[-_ ]?(?:code|status|value)?|rc"), name))
        return OUTCOME_EXIT;
    /* These headings may also stand over counts or other things, as their fields show. */
    enum outcome outcome =
        says(WORDS("result|outcome|state|verdict"), name)        ? OUTCOME_STATUS
        : says(WORDS("ok|success|succeeded|passed|valid"), name) ? OUTCOME_PASSED
        : says(WORDS("err(?:or)?(?:[_ ]?(?:message|msg))?|exception|failed|crashed|killed|oom|"
                     "timed[_ ]?out|timeout|signal"),
               name)
            ? OUTCOME_FAILED
            : OUTCOME_NONE;
    bool any_success = false;
    bool any_failure = false;
    bool only_words = !text_equals(name, "state");
    bool only_numbers = true;
    struct pattern *codes = text_equals(name, "signal") ? WORDS("\\d\\d?") : WORDS("[01]");
    for (size_t i = table->header + 1; outcome && i < table->rows.count; i++) {
        const char *field = csv_field(table, &table->rows.items[i], index);
        bool is_number = csv_is_number(field);
        if (is_number && (outcome == OUTCOME_STATUS || !says(codes, field)))
            return OUTCOME_NONE;
        any_success |= *field && is_success(outcome, field);
        any_failure |= !is_success(outcome, field);
        only_words &= !strpbrk(field, "0123456789");
        only_numbers &= is_number;
    }
    bool is_other =
        outcome == OUTCOME_STATUS ? !any_success && !only_words : only_numbers && !any_failure;
    return is_other ? OUTCOME_NONE : outcome;
}

bool csv_failure(const struct csv_table *table, const struct csv_columns *columns,
                 const struct csv_row *row, char **reason)
{
    const char *failure = csv_role_field(table, columns, row, ROLE_FAILURE);
    if (columns->is_own ? *failure : !is_success(OUTCOME_FAILED, failure)) {
        if (reason)
            *reason = copy_text(failure);
        return true;
    }
    VECTOR_EACH (index, &columns->outcomes) {
        const struct csv_column *column = &columns->list.items[*index];
        const char *field = csv_unguarded(csv_field(table, row, *index));
        if (is_success(column->outcome, field))
            continue;
        bool is_clear = column->outcome == OUTCOME_STATUS && !csv_is_number(field);
        if (reason)
            *reason = is_clear ? copy_text(field)
                               : format_text("%s is %s", column->name, *field ? field : "empty");
        return true;
    }
    return false;
}
