/* What a series shows. */
#include "history/analysis.h"

#include <math.h>

#include "report/model/provenance_sheets.h"

struct chain VECTOR_OF(const struct past_point *);

/* A run against an earlier link's baseline measures all since then afresh, as a release gate
   or a repeated job does; multiplying would count that stretch twice. */
static void add_link(struct chain *chain, const struct past_point *point)
{
    const struct past_run *run = point->run;
    for (size_t i = 0; run->baseline && i < chain->count; i++)
        if (text_equals(chain->items[i]->run->baseline, run->baseline))
            chain->count = i;
    if (chain->count && !run->baseline && run->revision &&
        text_equals(chain->items[chain->count - 1]->run->revision, run->revision))
        chain->count--;
    *vector_push(chain) = point;
}

static struct drift find_drift(const struct trend *trend, double least_change)
{
    OWNED struct chain chain = {0};
    /* One run cut short before its third pair would leave the whole product with no interval. */
    bool has_errors = false;
    VECTOR_EACH (point, &trend->points)
        has_errors |= point->ratio > 0 && isfinite(point->ratio_error);
    VECTOR_EACH (point, &trend->points)
        if (point->ratio > 0 && (!has_errors || isfinite(point->ratio_error)))
            add_link(&chain, point);
    double sum = 0;
    double variance = 0;
    VECTOR_EACH (link, &chain) {
        sum += log((*link)->ratio);
        variance += (*link)->ratio_error * (*link)->ratio_error;
    }
    double reach = 2.576 * sqrt(variance);
    return (struct drift){
        .runs = chain.count,
        .first = chain.count ? chain.items[0]->run : NULL,
        .last = chain.count ? chain.items[chain.count - 1]->run : NULL,
        .change = expm1(sum),
        .interval = {expm1(sum - reach), expm1(sum + reach)},
        .is_clear = chain.count > 1 && sum != 0 && fabs(expm1(sum)) >= least_change &&
                    (isnan(reach) || fabs(sum) > reach),
    };
}

struct analyses analyse_trends(const struct past *past, double least_change)
{
    struct analyses analyses = {0};
    VECTOR_EACH (trend, &past->trends) {
        OWNED double *values = allocate(trend->points.count, sizeof *values);
        for (size_t i = 0; i < trend->points.count; i++)
            values[i] = trend->points.items[i].value;
        *vector_push(&analyses) =
            (struct analysis){trend, find_shifts(values, trend->points.count, least_change),
                              find_drift(trend, least_change), NULL};
    }
    return analyses;
}

void analyses_free(struct analyses *analyses)
{
    VECTOR_EACH (analysis, analyses) {
        for (size_t i = 0; analysis->follow_ups && i < analysis->shifts.count; i++)
            free(analysis->follow_ups[i].command);
        free(analysis->follow_ups);
        vector_free(&analysis->shifts);
    }
    vector_free(analyses);
}

const struct movement *movement_of(const struct trend *trend, double change)
{
    static const struct movement same = {"same", "plain"};
    static const struct movement movements[][2] = {
        [BETTER_UNKNOWN] = {{"down", "plain"}, {"up", "plain"}},
        [BETTER_LOWER] = {{"better", "good"}, {"worse", "bad"}},
        [BETTER_HIGHER] = {{"worse", "bad"}, {"better", "good"}},
    };
    return change == 0 ? &same : &movements[trend->metric.better][change > 0];
}

char *name_run(const struct past_run *run)
{
    return run->revision ? copy_bytes(run->revision, (size_t)revision_width(run->revision))
                         : format_text("run %s", run->name);
}
