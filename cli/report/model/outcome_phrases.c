/* The words for a verdict as a whole: its outcome, what qualifies it, and what would help. */
#include <ctype.h>
#include <math.h>

#include "report/model/lead_sheets.h"
#include "report/model/phrases.h"

/* What the budgeted results that are undecided have in common. */
struct doubt {
    const struct result *worst; /* the one whose interval reaches furthest */
    size_t most_pairs;
    size_t far_worse; /* whose median passes */
    size_t accepted;
    size_t accepted_doubts; /* of those, the undecided whose median is within budget */
    size_t regressions;     /* accepted or not */
};

static double reach(const struct result *result)
{
    return isnan(result->interval[1]) ? INFINITY : result->interval[1];
}

/* A run does not wait for an accepted change to be proved, so its median counts too. */
static bool is_accepted_regression(const struct result *result)
{
    return result->accepted && (result->status == STATUS_MATERIAL_REGRESSION ||
                                result->worse_change > result->allowed_change);
}

static struct doubt find_doubt(const struct verdict *verdict)
{
    struct doubt doubt = {0};
    VECTOR_EACH (cell, &verdict->cells) {
        VECTOR_EACH (result, &cell->results) {
            doubt.accepted += result->accepted;
            doubt.accepted_doubts += result->accepted && !is_accepted_regression(result);
            doubt.regressions += result->status == STATUS_MATERIAL_REGRESSION;
            if (result->budget && result->samples[0] > doubt.most_pairs)
                doubt.most_pairs = result->samples[0];
            if (result->status != STATUS_INCONCLUSIVE || result->accepted)
                continue;
            doubt.far_worse += result->far.hold;
            if (!doubt.worst || reach(result) > reach(doubt.worst))
                doubt.worst = result;
        }
    }
    return doubt;
}

/* A broken trial outranks any figure; among figures, the largest regression leads. */
static int gravest_first(const void *left, const void *right)
{
    const struct rejection *a = *(const struct rejection *const *)left;
    const struct rejection *b = *(const struct rejection *const *)right;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->kind == REJECT_MATERIAL_REGRESSION && a->result.worse_change != b->result.worse_change)
        return a->result.worse_change > b->result.worse_change ? -1 : 1;
    return (a > b) - (a < b);
}

static const struct rejection *leading_rejection(const struct verdict *verdict)
{
    const struct rejection *leading = verdict->rejections.items;
    VECTOR_EACH (rejection, &verdict->rejections)
        if (gravest_first((const void *)&rejection, (const void *)&leading) < 0)
            leading = rejection;
    return leading;
}

static void describe_fail(const struct verdict *verdict, struct buffer *text)
{
    OWNED char *reason = describe_rejection(verdict, leading_rejection(verdict));
    size_t line = strcspn(reason, "\n");
    size_t others = verdict->rejections.count - 1;
    buffer_append(text, reason, line - (line && reason[line] && reason[line - 1] == ':'));
    if (others)
        buffer_printf(text, "; %zu more rejection%s", others, plural(others));
}

bool outcome_tells(const struct verdict *verdict, const struct rejection *rejection,
                   const char *sentence)
{
    return verdict->outcome == OUTCOME_FAIL && verdict_is_sought(verdict) &&
           !strchr(sentence, '\n') && rejection == leading_rejection(verdict);
}

/* The largest change that an acceptance let through, with its place. */
static void describe_accepted(const struct verdict *verdict, struct buffer *text)
{
    const struct result *worst = NULL;
    const char *place = NULL;
    size_t count = 0;
    VECTOR_EACH (cell, &verdict->cells) {
        VECTOR_EACH (result, &cell->results) {
            if (!is_accepted_regression(result))
                continue;
            if (!count++ || result->worse_change > worst->worse_change) {
                worst = result;
                place = cell->name;
            }
        }
    }
    if (!worst)
        return;
    if (count == 1)
        buffer_append_text(text, "a regression was accepted (");
    else
        buffer_printf(text, "%zu regressions were accepted (the largest is ", count);
    buffer_printf(text, "%s %s%s%s); ", result_name(worst), phrase_change(worst).text,
                  verdict_names_cells(verdict) ? " in " : "",
                  verdict_names_cells(verdict) ? place : "");
}

bool verdict_accepts_regression(const struct verdict *verdict)
{
    struct doubt doubt = find_doubt(verdict);
    return verdict->gate_performance && doubt.accepted > doubt.accepted_doubts;
}

static void describe_pass(const struct verdict *verdict, const struct doubt *doubt,
                          struct buffer *text)
{
    size_t held = verdict->tested - doubt->accepted;
    if (!verdict->gate_performance) {
        buffer_printf(text, "every trial was correct; performance is not gated");
        if (doubt->regressions)
            buffer_printf(text, ", and %zu of %zu budgets did not hold", doubt->regressions,
                          verdict->tested);
        return;
    }
    describe_accepted(verdict, text);
    if (doubt->accepted_doubts)
        buffer_printf(text, "%zu undecided change%s accepted; ", doubt->accepted_doubts,
                      doubt->accepted_doubts == 1 ? " was" : "s were");
    if (doubt->accepted && !held)
        buffer_append_text(text, "there is no other budget");
    else if (doubt->accepted)
        buffer_printf(text, "%zu other budget%s held", held, plural(held));
    else if (held == 1)
        buffer_append_text(text, "the candidate is within its budget");
    else if (held == 2)
        buffer_append_text(text, "the candidate is within both budgets");
    else
        buffer_printf(text, "the candidate is within all %zu budgets", held);
    if (verdict->contract->rule->stops_early)
        buffer_printf(text, ", after %zu pair%s", doubt->most_pairs, plural(doubt->most_pairs));
}

static void describe_doubt(const struct verdict *verdict, const struct doubt *doubt,
                           struct buffer *text)
{
    if (verdict->cut_short && (!doubt->worst || !verdict->gate_performance)) {
        buffer_append_text(text, "the run was stopped before its least rounds");
        return;
    }
    if (!doubt->worst) {
        buffer_append_text(text, "nothing was compared: no budgeted metric is on both sides");
        return;
    }
    describe_accepted(verdict, text);
    if (doubt->far_worse == verdict->undecided) {
        buffer_append_text(
            text, "the usual run is within budget, but some of the candidate's are far worse");
        return;
    }
    buffer_printf(text, "%s; %zu undecided",
                  !verdict->could_fail ? "too few runs to show a regression"
                  : text->length       ? "no other regression shown"
                                       : "no regression shown",
                  verdict->undecided);
    if (isfinite(reach(doubt->worst)))
        buffer_printf(text, "; worst not excluded %s", format_change(reach(doubt->worst)).text);
}

char *describe_outcome(const struct verdict *verdict)
{
    struct doubt doubt = find_doubt(verdict);
    struct buffer text = {0};
    if (!verdict_is_sought(verdict))
        buffer_append_text(&text, verdict->cells.count
                                      ? "no budget was given, so there is no verdict"
                                      : "nothing was compared: no metric is on both sides");
    else if (verdict->outcome == OUTCOME_FAIL)
        describe_fail(verdict, &text);
    else if (verdict->outcome == OUTCOME_PASS)
        describe_pass(verdict, &doubt, &text);
    else
        describe_doubt(verdict, &doubt, &text);
    size_t cells = verdict->contract->cells.count;
    if (verdict->left_out.count)
        buffer_printf(&text, "; this verdict is partial, of %zu of the %zu cells",
                      cells - verdict->left_out.count, cells);
    return buffer_take(&text);
}

/* Only tare's own opening words get a capital; a metric's name stays as it is. */
static char *capitalize(char *sentence, const struct verdict *verdict,
                        const struct rejection *rejection)
{
    if (!rejection || !rejection->metric || verdict_names_cells(verdict))
        sentence[0] = (char)toupper((unsigned char)sentence[0]);
    return sentence;
}

char *describe_headline(const struct verdict *verdict, size_t most, struct text_list *others,
                        size_t *count)
{
    bool led = verdict_is_sought(verdict) && verdict->outcome == OUTCOME_FAIL; /* by a rejection */
    OWNED VECTOR(const struct rejection *) sorted = {0};
    VECTOR_EACH (rejection, &verdict->rejections)
        *vector_push(&sorted) = rejection;
    if (sorted.count)
        qsort((void *)sorted.items, sorted.count, sizeof(void *), gravest_first);
    *count = sorted.count;
    for (size_t i = 0; i < sorted.count && others->count < most; i++) {
        OWNED char *sentence = describe_rejection(verdict, sorted.items[i]);
        if (outcome_tells(verdict, sorted.items[i], sentence))
            --*count;
        else
            text_list_add(others, capitalize(sentence, verdict, sorted.items[i]));
    }
    return capitalize(describe_outcome(verdict), verdict, led ? leading_rejection(verdict) : NULL);
}

static void list_one_sided(const struct verdict *verdict, enum side side, struct text_list *remarks)
{
    enum { MOST_NAMED = 10 };
    SCOPED(buffer) names = {0};
    size_t count = 0;
    VECTOR_EACH (name, &verdict->one_sided) {
        if (name->side != side || (side == SIDE_CANDIDATE && name->is_rejected) ||
            ++count > MOST_NAMED)
            continue;
        buffer_printf(&names, "%s%s", count > 1 ? ", " : "",
                      name->metric ? name->metric : name->cell);
        if (name->metric && verdict_names_cells(verdict))
            buffer_printf(&names, " in %s", name->cell);
    }
    if (count > MOST_NAMED)
        buffer_printf(&names, " and %zu more", count - MOST_NAMED);
    if (count)
        *vector_push(remarks) = format_text(
            "%s: %s", side == SIDE_CANDIDATE ? "New, and not gated" : "Lost by the candidate",
            buffer_text(&names));
}

/* Whether a figure that matters has no budget on its change, and is clearly worse by a quarter or
 * more. */
static bool result_moved_ungated(const struct result *result)
{
    const double least = 0.25;
    const struct metric *metric = result->metric;
    if (result->statistic || (result->budget && !isnan(result->budget->max_worse)) ||
        result->over_limit || name_is_checksum(metric->name))
        return false;
    bool worsened = result->span[0] > least;
    if (metric->source == SOURCE_WORKLOAD)
        return worsened && (metric->better || name_is_trouble(metric->name));
    return (text_equals(metric->name, "wall_seconds") || metric_is_benchmarks_own(metric)) &&
           (worsened || (!metric->better && result->span[1] < -least));
}

static void list_ungated(const struct verdict *verdict, struct text_list *remarks)
{
    enum { MOST_NAMED = 5 };
    size_t count = 0;
    VECTOR_EACH (cell, &verdict->cells)
        VECTOR_EACH (result, &cell->results)
            if (verdict->tested && result_moved_ungated(result) && ++count <= MOST_NAMED)
                *vector_push(remarks) =
                    format_text("Not gated: %s in %s, %s; --add-budget '%s=10%%'%s would gate it",
                                result->metric->name, cell->name, phrase_change(result).text,
                                result->metric->name, result->better ? "" : " with a direction");
    if (count > MOST_NAMED)
        *vector_push(remarks) = format_text("Not gated: %zu more such changes", count - MOST_NAMED);
}

/* The directions that come from a name, and from no budget. */
static void list_guesses(const struct verdict *verdict, enum direction better,
                         struct text_list *remarks)
{
    enum { MOST_NAMED = 10 };
    SCOPED(name_table) named = {0};
    SCOPED(buffer) names = {0};
    VECTOR_EACH (cell, &verdict->cells) {
        VECTOR_EACH (result, &cell->results) {
            const char *name = result->metric->name;
            size_t known = named.entries.count;
            if (result->budget && !result->budget->better && result->better == better &&
                result->metric->better == better && result->metric->source != SOURCE_TIMER &&
                !metric_name_is_reserved(name) && name_table_intern(&named, name) == known &&
                known < MOST_NAMED)
                buffer_printf(&names, "%s%s", known ? ", " : "", name);
        }
    }
    if (names.length)
        *vector_push(remarks) =
            format_text("Going by the name or unit, %s is better for %s%s", direction_names[better],
                        names.data, named.entries.count > MOST_NAMED ? " and others" : "");
}

static bool is_budgeted(const struct verdict *verdict, const char *metric)
{
    VECTOR_EACH (cell, &verdict->cells)
        VECTOR_EACH (result, &cell->results)
            if (result->budget && text_equals(result->metric->name, metric))
                return true;
    return false;
}

void list_remarks(const struct verdict *verdict, struct text_list *remarks)
{
    list_unclear_profiles(verdict, remarks);
    list_one_sided(verdict, SIDE_CANDIDATE, remarks);
    list_one_sided(verdict, SIDE_REFERENCE, remarks);
    VECTOR_EACH (cell, &verdict->cells) {
        VECTOR_EACH (result, &cell->results) {
            if (!result->accepted)
                continue;
            OWNED char *terms = acceptance_describe(result->acceptance);
            *vector_push(remarks) = format_text("Accepted: %s in %s, %s, %s", result_name(result),
                                                cell->name, phrase_change(result).text, terms);
        }
    }
    list_ungated(verdict, remarks);
    list_guesses(verdict, BETTER_HIGHER, remarks);
    list_guesses(verdict, BETTER_LOWER, remarks);
    if (verdict->contract->lockstep)
        text_list_add(remarks, "Timed in lockstep: wall time is each side's own, without its wait "
                               "for the CPU");
    VECTOR_EACH (setting, &verdict->record->settings)
        if (text_starts_with(setting->key, REMARK_SETTING))
            text_list_add(remarks, setting->value);
        else if (text_equals(setting->key, "peak_rss_bytes") && is_budgeted(verdict, setting->key))
            *vector_push(remarks) = format_text("%s is %s", setting->key, setting->value);
    if (verdict->contract->rule->caveat)
        text_list_add(remarks, verdict->contract->rule->caveat);
    if (verdict_is_sought(verdict) && !verdict_fixed_in_advance(verdict))
        text_list_add(remarks, "These budgets were not fixed in advance: they are not the "
                               "record's own");
}
