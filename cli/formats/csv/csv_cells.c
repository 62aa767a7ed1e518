/* Which columns of a CSV file tell its benchmarks apart. */
#include "formats/csv/csv_cells.h"

#include <math.h>

#include "formats/core/lines.h"
#include "formats/csv/csv_number.h"

#define HEADINGS(words) PATTERN("(?i)\\A(?:" words ")\\z")

/* Text that may as well say something about one sample. */
#define REMARKS                                                                                    \
    HEADINGS("(?:.*[_ ])?(?:notes?|comments?|remarks?|message|msg|log|output|id|uuid|url)|run|"    \
             "trial|sample|host|machine")
/* Text that goes with a point in time. */
#define LABELS                                                                                     \
    HEADINGS("(?:.*[_ ])?(?:notes?|comments?|remarks?|message|msg|id|uuid|url|hash|sha)|host|"     \
             "machine|branch|author|subject|title|version|release|tag|build|run")
#define PARAMETERS                                                                                 \
    HEADINGS("(?:n_?|num_?)?(?:threads?|clients?|conn(?:ection)?s?|workers?|jobs|procs|cores|"     \
             "cpus|shards|partitions|nodes|vus)|(?:thread|client|worker)_?count|concurrency|"      \
             "parallelism|[nk]|bs|batch|pipeline|scale|level|len(?:gth)?|(?:io|queue)?_?depth|"    \
             "param.*|(?:batch|block|input|value|key|buffer|payload|message|record|chunk|page|"    \
             "data)?_?size")
#define COUNTERS HEADINGS("i|no|nr|rep.*|run.*|iter.*|trial.*|sample.*|seed|epoch|step|.*index|id")

/* How a column's fields differ among the rows that completed. */
struct spread {
    bool varies;         /* among the rows of one cell, side and revision */
    bool varies_at_once; /* and of one time */
    size_t rows;
    size_t distinct;
    bool is_regular; /* whole numbers that repeat equally often, or rise by a rule */
};

struct sorter {
    const struct csv_table *table;
    const struct csv_columns *columns;
    VECTOR(struct peer {
        const struct csv_row *row;
        const struct csv_row *first[2]; /* of its group, without and with the time */
    }) peers;
};

static void sorter_free(struct sorter *sorter)
{
    vector_free(&sorter->peers);
}

static struct span trimmed(const char *field)
{
    field = csv_unguarded(field);
    return span_between(field, field + strlen(field));
}

void csv_cell_name(const struct csv_table *table, const struct csv_columns *columns,
                   const struct csv_row *row, struct buffer *name)
{
    const char *own = csv_role_field(table, columns, row, ROLE_CELL);
    struct span base = columns->is_own ? SPAN_OF(own) : span_between(own, own + strlen(own));
    bool has_column = columns->by_role[ROLE_CELL] != NAME_NOT_FOUND;
    buffer_append(name, base.start, base.length);
    for (size_t i = 0; i < columns->list.count && (base.length || !has_column); i++) {
        const struct csv_column *column = &columns->list.items[i];
        if (!column->names_cell)
            continue;
        struct span value = trimmed(csv_field(table, row, i));
        if (name->length || !value.length || csv_is_number(value.start))
            buffer_printf(name, "%s%s=", name->length ? "/" : "", column->name);
        buffer_append(name, value.start, value.length);
    }
    buffer_append_text(name, name->length || has_column ? "" : UNNAMED_CELL);
}

static void group_rows(struct sorter *sorter)
{
    const struct csv_table *table = sorter->table;
    const struct csv_columns *columns = sorter->columns;
    SCOPED(name_table) groups = {0};
    OWNED VECTOR(const struct csv_row *) firsts = {0};
    SCOPED(buffer) key = {0};
    bool by_time = columns->by_role[ROLE_REVISION] == NAME_NOT_FOUND &&
                   columns->by_role[ROLE_TIME] != NAME_NOT_FOUND;
    sorter->peers.count = 0;
    EACH_ROW(row, table)
    {
        if (csv_failure(table, columns, row, NULL))
            continue;
        struct peer *peer = vector_push(&sorter->peers);
        peer->row = row;
        buffer_truncate(&key, 0);
        csv_cell_name(table, columns, row, &key);
        static const enum role roles[] = {ROLE_SIDE, ROLE_REVISION, ROLE_NAME};
        for (size_t i = 0; i < COUNT_OF(roles); i++) {
            buffer_append_char(&key, '\n');
            buffer_append_text(&key, csv_role_field(table, columns, row, roles[i]));
        }
        for (size_t timed = 0; timed <= by_time; timed++) {
            buffer_append_text(&key, timed ? csv_role_field(table, columns, row, ROLE_TIME) : "");
            size_t group = name_table_intern(&groups, buffer_text(&key));
            if (group == firsts.count)
                *vector_push(&firsts) = row;
            peer->first[timed] = peer->first[1] = firsts.items[group];
        }
    }
}

/* Measurements hardly ever repeat equally often, double each time, or go up in even steps. */
static bool is_regular(const struct name_table *values, const size_t *counts)
{
    size_t distinct = values->entries.count;
    bool balanced = true;
    bool doubles = true;
    bool steps = distinct > 2;
    double step = 0;
    for (size_t i = 1; i < distinct; i++) {
        double before = strtod(values->entries.items[i - 1].name, NULL);
        double value = strtod(values->entries.items[i].name, NULL);
        step = i == 1 ? value - before : step;
        balanced &= counts[i] == counts[0];
        doubles &= before > 0 && (value == 2 * before || value == 4 * before ||
                                  value == 10 * before || value == 16 * before);
        steps &= step > 1 && value - before == step;
    }
    return doubles || steps || (balanced && counts[0] > 1);
}

static struct spread spread_of(const struct sorter *sorter, size_t column, bool of_numbers)
{
    enum { MOST_SETTINGS = 1000 };
    struct spread spread = {.rows = sorter->peers.count};
    SCOPED(name_table) values = {0};
    OWNED VECTOR(size_t) counts = {0};
    bool whole = true;
    VECTOR_EACH (peer, &sorter->peers) {
        const char *field = csv_field(sorter->table, peer->row, column);
        spread.varies |= !text_equals(field, csv_field(sorter->table, peer->first[0], column));
        spread.varies_at_once |=
            !text_equals(field, csv_field(sorter->table, peer->first[1], column));
        whole &= *field && !field[strspn(field, "0123456789")] && counts.count < MOST_SETTINGS;
        if (of_numbers && !whole)
            continue;
        size_t index = name_table_intern(&values, field);
        ++*(index >= counts.count ? vector_push(&counts) : &counts.items[index]);
    }
    spread.distinct = counts.count;
    spread.is_regular =
        of_numbers && whole && counts.count > 1 && is_regular(&values, counts.items);
    return spread;
}

enum finding { POOLS, NAMES, UNCLEAR };

static enum finding judge_text(const struct sorter *sorter, size_t index)
{
    const struct csv_columns *columns = sorter->columns;
    struct span name = SPAN_OF(columns->list.items[index].name);
    struct spread spread = spread_of(sorter, index, false);
    bool in_history = columns->by_role[ROLE_REVISION] != NAME_NOT_FOUND ||
                      columns->by_role[ROLE_TIME] != NAME_NOT_FOUND;
    /* A history keeps machines and branches apart by itself. */
    if (!spread.varies || (in_history && IS_ONE_OF(name.start, "machine", "host", "branch")) ||
        (!spread.varies_at_once && pattern_find(LABELS, name, NULL)) ||
        date_parse(csv_field(sorter->table, sorter->peers.items->row, index), &(struct date){0}))
        return POOLS;
    /* Text that never repeats may be a sample's own label. */
    bool is_unique = spread.distinct == spread.rows &&
                     (!spread.varies_at_once ||
                      (spread.rows > 5 && columns->by_role[ROLE_CELL] != NAME_NOT_FOUND));
    return is_unique || pattern_find(REMARKS, name, NULL) ? UNCLEAR : NAMES;
}

/* Parameters come before the measurements, unless their names give them away. */
static enum finding judge_numbers(const struct sorter *sorter, size_t index, bool is_last)
{
    const struct csv_column *column = &sorter->columns->list.items[index];
    struct span name = SPAN_OF(column->name);
    if (column->unit || column->varies || metric_meaning_of(column->name).better ||
        pattern_find(COUNTERS, name, NULL))
        return POOLS;
    bool is_named = pattern_find(PARAMETERS, name, NULL);
    if (!is_named && is_last)
        return POOLS;
    struct spread spread = spread_of(sorter, index, true);
    return (is_named ? spread.varies : spread.varies_at_once && spread.is_regular) ? UNCLEAR
                                                                                   : POOLS;
}

static bool take_named(const char *list, struct csv_columns *columns, struct error *error)
{
    OWNED char *copy = copy_text(list);
    for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
        struct suggestion suggestion = {.typed = text_trim(word)};
        struct csv_column *found = NULL;
        VECTOR_EACH (column, &columns->list) {
            suggestion_offer(&suggestion, column->name);
            if (IS_WORD(suggestion.typed, column->name, column->heading))
                found = column;
        }
        if (!found)
            return fail(error, "no column is called \"%.60s\"%s", suggestion.typed,
                        suggestion_hint(&suggestion).text);
        found->names_cell = found->role != ROLE_CELL;
        found->role = found->role == ROLE_METRIC ? ROLE_NOTE : found->role;
    }
    return true;
}

bool csv_cells_find(const struct input *input, const struct csv_table *table,
                    struct csv_columns *columns, struct error *error)
{
    size_t line = table->rows.items[table->header].line;
    if (input->by && IS_WORD(input->by, "none"))
        return true;
    if (input->by && !take_named(input->by, columns, error))
        return fail_within(error, "%s:%zu", input->name, line);
    if (columns->is_own)
        return true;
    size_t last = 0;
    bool any = false;
    for (size_t i = 0; i < columns->list.count; i++) {
        const struct csv_column *column = &columns->list.items[i];
        last = column->role == ROLE_METRIC ? i : last;
        any |= column->role == ROLE_NOTE || (column->role == ROLE_METRIC && !column->unit &&
                                             !metric_meaning_of(column->name).better);
    }
    if (!any)
        return true;
    SCOPED(sorter) sorter = {table, columns, {0}};
    SCOPED(buffer) unclear = {0};
    group_rows(&sorter);
    /* Text that only follows a column before it adds nothing to the name. */
    for (size_t i = 0; i < columns->list.count; i++) {
        struct csv_column *column = &columns->list.items[i];
        if (column->role == ROLE_NOTE && !column->names_cell && judge_text(&sorter, i) == NAMES) {
            column->names_cell = true;
            group_rows(&sorter);
        }
    }
    for (size_t i = 0; !input->by && i < columns->list.count && unclear.length < 200; i++) {
        const struct csv_column *column = &columns->list.items[i];
        if (column->role == ROLE_NOTE
                ? judge_text(&sorter, i) != POOLS
                : column->role == ROLE_METRIC && judge_numbers(&sorter, i, i == last) != POOLS)
            buffer_printf(&unclear, "%s%.60s", unclear.length ? "," : "", column->name);
    }
    return !unclear.length ||
           fail(error,
                "%s:%zu: rows that differ in \"%s\" may be different benchmarks; if they are, add "
                "--by %s, and if they are samples of one, --by none (in a contract, parse: csv:%s "
                "or csv:none)",
                input->name, line, unclear.data, unclear.data, unclear.data);
}
