/* Whether a row of a CSV file is a sample or a failure. There is no end to the words for failure,
   so whatever is no word for success is one. */
#include "formats/core/lines.h"
#include "formats/csv/csv_columns.h"
#include "formats/csv/csv_number.h"

#define WORDS(words) PATTERN("(?i)\\A\\h*+(?:" words ")\\h*+\\z")
#define GOOD                                                                                       \
    "ok(?:ay)?|pass(?:ed)?|success(?:ful)?|succeeded|done|completed?|finished|good|valid|true|"    \
    "solved|optimal|(?:un)?sat|yes|y|\u2713|\u2714\ufe0f?|\u2705"
#define ZERO "0(?:[.,]0++|:0)?"
/* Where the heading leaves doubt, these settle it. */
#define BAD                                                                                        \
    "(?:(?:node_|boot_)?fail(?:ed|ure)?|error(?:ed)?|crash(?:ed)?|timed?[-_ ]?out|oom(?:_?kill"    \
    "(?:ed)?)?|out[-_ ]of[-_ ]me[a-z]*+|killed|aborted|cancell?ed|preempted|deadline|segfault|"    \
    "segmentation fault|traceback|panic|dnf)\\b.*"
#define GAP "[-_ ]?"
#define OF_RUN "(?:(?:run|test|job|task|build|final)" GAP ")?"

static bool says(struct pattern *words, const char *field)
{
    return pattern_find(words, SPAN_OF(field), NULL);
}

static bool is_success(enum outcome outcome, const char *field)
{
    switch (outcome) {
    case OUTCOME_STATUS:
        return !*field || is_success(OUTCOME_STATUS_ALWAYS, field);
    case OUTCOME_STATUS_ALWAYS:
        return says(WORDS(GOOD "|" ZERO "|20[0-8](?: ok)?|exit(?:ed)?\\W*+0\\)?"), field);
    case OUTCOME_HTTP:
        return says(WORDS(GOOD "|(?:2\\d\\d|304)\\b.*"), field);
    case OUTCOME_EXIT:
        return says(WORDS(GOOD "|" ZERO), field);
    case OUTCOME_PASSED:
        return says(WORDS(GOOD "|1(?:[.,]0++)?"), field);
    default:
        return csv_is_absent(field) ||
               says(WORDS(ZERO "|false|no|n|ok|success|no_?error|<?nil>?"), field);
    }
}

/* And not a count or a date. */
static bool is_yes_or_no(const struct csv_table *table, size_t index)
{
    for (size_t i = table->header + 1; i < table->rows.count; i++)
        if (!says(WORDS("[01](?:[.,]0++)?|true|false|yes|no"),
                  csv_field(table, &table->rows.items[i], index)))
            return false;
    return true;
}

/* Among rows that say "ok", one that says nothing never got so far. Among rows that say 200 or
   true, a 0 is no exit code. */
static enum outcome kind_of_status(const struct csv_table *table, size_t index)
{
    enum outcome kind = OUTCOME_STATUS;
    for (size_t i = table->header + 1; i < table->rows.count; i++) {
        const char *field = csv_field(table, &table->rows.items[i], index);
        if (says(WORDS("200(?: ok)?|true"), field))
            return says(WORDS("true"), field) ? OUTCOME_PASSED : OUTCOME_HTTP;
        kind = is_success(OUTCOME_STATUS_ALWAYS, field) ? OUTCOME_STATUS_ALWAYS : kind;
    }
    return kind;
}

enum outcome csv_outcome_of(const struct csv_table *table, size_t index, const char *name)
{
    if (says(WORDS("(?:http|response|resp)" GAP "(?:status" GAP ")?code|http" GAP "status"), name))
        return OUTCOME_HTTP;
    if (says(WORDS(OF_RUN "(?:response" GAP ")?status(?:" GAP "code)?"), name))
        return kind_of_status(table, index);
    if (says(WORDS("(?:exit|return|ret)" GAP "(?:code|status|val(?:ue)?)?|(?:.*[-_ ])?rc|"
                   "(?:curl|cmd|command|process|child)[-_ ]exit|.*(?:exit|return)" GAP
                   "(?:code|status)(?: ?\\(.*\\))?"),
             name))
        return OUTCOME_EXIT;
    if (says(WORDS("(?:is" GAP ")?(?:done|completed?|finished)"), name))
        return is_yes_or_no(table, index) ? OUTCOME_PASSED : OUTCOME_NONE;
    /* These headings may also stand over counts or other things, as their fields show. */
    bool is_code =
        says(WORDS("(?:(?:exit|term)" GAP ")?signal|err(?:or)?" GAP "(?:code|no)"), name);
    enum outcome outcome =
        says(WORDS(OF_RUN "(?:result|outcome|state|verdict|conclusion)"), name) ? OUTCOME_STATUS
        : says(WORDS("(?:(?:is|was)" GAP ")?(?:ok|success(?:ful)?|succeeded|passed|valid)"), name)
            ? OUTCOME_PASSED
        : is_code || says(WORDS("(?:(?:is|was|has)" GAP ")?(?:err(?:or)?(?:" GAP
                                "(?:message|msg|type))?|exception|failed|crashed|aborted|(?:oom" GAP
                                ")?killed|oom|"
                                "timed" GAP "out|timeout)"),
                          name)
            ? OUTCOME_FAILED
            : OUTCOME_NONE;
    bool any_success = false;
    bool any_failure = false;
    bool only_words = !strcasestr(name, "state");
    bool any_bad = false;
    bool only_numbers = true;
    struct pattern *codes = is_code ? WORDS("-?\\d{1,5}") : WORDS("[01]");
    for (size_t i = table->header + 1; outcome && i < table->rows.count; i++) {
        const char *field = csv_field(table, &table->rows.items[i], index);
        bool is_number = csv_is_number(field);
        if (is_number && (outcome == OUTCOME_STATUS || !says(codes, field)))
            return OUTCOME_NONE;
        any_success |= *field && is_success(outcome, field);
        any_failure |= !is_success(outcome, field);
        any_bad |= outcome == OUTCOME_STATUS && !any_success && says(WORDS(BAD), field);
        only_words &= !strpbrk(field, "0123456789");
        only_numbers &= is_number;
    }
    bool is_other = outcome == OUTCOME_STATUS ? !any_success && !any_bad && !only_words
                                              : only_numbers && !any_failure;
    return is_other                    ? OUTCOME_NONE
           : outcome == OUTCOME_STATUS ? kind_of_status(table, index)
                                       : outcome;
}

const struct csv_row *csv_doubtful_row(const struct csv_table *table,
                                       const struct csv_columns *columns, size_t index)
{
    const struct csv_column *column = &columns->list.items[index];
    struct pattern *doubt =
        says(WORDS("(?:.+[-_ ])?code|rv|ec|http|.+[-_ ]status|status[-_ ].+"), column->name)
            ? WORDS("(?!0|2[0-2]\\d|304)-?\\d{1,3}")
        : says(WORDS("result|response"), column->name)
            ? WORDS("1|12[467]|13[479]|143|40[0134]|429|50[0234]|" BAD)
        : says(WORDS("(?:is" GAP ")?(?:correct|verified|pass)|.*[-_ ]ok"), column->name)
            ? WORDS("0|false|no|" BAD)
        : column->role != ROLE_NOTE                 ? NULL
        : says(WORDS(OF_RUN "state"), column->name) ? WORDS(".+")
        : says(WORDS("(?:is" GAP ")?(?:done|completed?|finished)"), column->name)
            ? WORDS("false|no|" BAD)
            : WORDS(BAD);
    for (size_t i = table->header + 1; doubt && i < table->rows.count; i++)
        if (says(doubt, csv_field(table, &table->rows.items[i], index)) &&
            !csv_failure(table, columns, &table->rows.items[i], NULL))
            return &table->rows.items[i];
    return NULL;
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
        bool is_clear = column->outcome <= OUTCOME_STATUS_ALWAYS && *field && !csv_is_number(field);
        if (reason)
            *reason = is_clear ? copy_text(field)
                               : format_text("%s is %s", column->name, *field ? field : "empty");
        return true;
    }
    return false;
}
