/* Reads lists of bounds, and finds the one that a metric is to have. */
#include "serve/wire/bucket_choices.h"

#include <math.h>
#include <strings.h>

#include "base/words.h"
#include "snapshot/names.h"
#include "util/units.h"

/* Whole numbers have no use for a bound below 0, or for two with one whole part. */
static void add_whole(struct edge_list *list, double bound)
{
    if (bound >= 0 && bound < 0x1p64 &&
        (list->count == 0 || list->items[list->count - 1] < (uint64_t)bound))
        *vector_push(list) = (uint64_t)bound;
}

static bool add_bound(struct bucket_choice *choice, const char *text, struct error *error)
{
    struct amount bound = {.unit = UNIT_COUNT};
    if (!parse_number(text, &bound.value, error) && !parse_amount(text, &bound, error))
        return false;
    choice->has_times |= bound.unit == UNIT_SECONDS;
    choice->has_sizes |= bound.unit != UNIT_SECONDS && bound.unit != UNIT_COUNT;
    if (choice->has_times && choice->has_sizes)
        return fail(error, "times and sizes can't be mixed");
    if (bound.unit == UNIT_SECONDS)
        bound.value = round(bound.value * 1e9) / 1e9;
    *vector_push(&choice->reals) = ordered_from_double(bound.value);
    add_whole(&choice->nanoseconds, round(bound.value * 1e9));
    add_whole(&choice->integers, bound.value);
    return true;
}

static bool parse_choice(struct bucket_choice *choice, const char *text, struct error *error)
{
    OWNED char *copy = copy_text(text);
    char *rest = copy;
    if (strchr(rest, '=')) {
        choice->pattern = copy_text(text_trim(strsep(&rest, "=")));
        OWNED char *name = copy_text(choice->pattern);
        for (char *star; (star = strchr(name, '*'));)
            *star = '_';
        if (metric_name_problem(name))
            return fail(error, "the name %s", metric_name_problem(name));
    }
    for (char *item; (item = strsep(&rest, ","));) {
        item = text_trim(item);
        bool is_implied = !rest && (!*item || strcasecmp(item + (*item == '+'), "inf") == 0);
        if (!is_implied && !add_bound(choice, item, error))
            return false;
    }
    const char *problem = bounds_problem(choice->reals.items, choice->reals.count);
    return !problem || fail(error, "%s", problem);
}

bool bucket_choices_parse(struct bucket_choices *choices, const struct text_list *texts,
                          struct error *error)
{
    VECTOR_EACH (text, texts)
        if (!parse_choice(vector_push(choices), *text, error))
            return fail_within(error, "--buckets %s", *text);
    return true;
}

static bool is_named(const struct bucket_choice *choice, const struct snapshot_metric *metric)
{
    struct exported_names exported;
    exported_names_make(&exported, metric);
    return wildcard_matches(choice->pattern, metric->name) ||
           wildcard_matches(choice->pattern, exported.names[0]);
}

struct edges bucket_choices_edges(const void *choices, const struct snapshot_metric *metric)
{
    bool is_timer = metric->type == SERIES_TIMER;
    struct edges fallback = edges_of(metric);
    VECTOR_EACH (choice, (const struct bucket_choices *)choices) {
        const struct edge_list *list = is_timer                           ? &choice->nanoseconds
                                       : metric_is_real_histogram(metric) ? &choice->reals
                                                                          : &choice->integers;
        struct edges edges = {list->items, list->count};
        if (edges.count == 0 || (is_timer && choice->has_sizes))
            continue;
        if (choice->pattern && is_named(choice, metric))
            return edges;
        if (!choice->pattern && metric->bound_count == 0 && (is_timer || !choice->has_times))
            fallback = edges;
    }
    return fallback;
}

void bucket_choices_free(struct bucket_choices *choices)
{
    VECTOR_EACH (choice, choices) {
        free(choice->pattern);
        vector_free(&choice->nanoseconds);
        vector_free(&choice->integers);
        vector_free(&choice->reals);
    }
    vector_free(choices);
}
