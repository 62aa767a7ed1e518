/* A verdict's names, its outcome and its lifetime. */
#include "judge/verdict.h"

#include "contract/listing.h"

const char *const outcome_names[] = {"pass", "fail", "inconclusive", NULL};

const char *const lead_kind_names[] = {"timer", "stage", "function", "allocation"};

const char *const rejection_names[] = {
    [REJECT_CORRECTNESS_FAILURE] = "correctness_failure",
    [REJECT_MISSING_TRIAL] = "missing_trial",
    [REJECT_NOT_INTERLEAVED] = "not_interleaved",
    [REJECT_MATERIAL_REGRESSION] = "material_regression",
    [REJECT_EXCESS_VARIANCE] = "excess_variance",
    [REJECT_OVER_LIMIT] = "over_limit",
    [REJECT_MISSING_METRIC] = "missing_metric",
};

void verdict_reject_missing(struct verdict *verdict, const char *cell, const char *metric,
                            char *reason)
{
    *vector_push(&verdict->rejections) = (struct rejection){
        .kind = REJECT_MISSING_METRIC, .cell = cell, .metric = metric, .reason = reason};
}

void verdict_excuse_unmatched(struct verdict *verdict, const char *part)
{
    size_t kept = 0;
    VECTOR_EACH (rejection, &verdict->rejections) {
        if (!rejection->of_whole_run) {
            verdict->rejections.items[kept++] = *rejection;
            continue;
        }
        *vector_push(&verdict->warnings) = format_text(
            "the budget %s matches nothing in %s; it must in another", rejection->metric, part);
        free(rejection->reason);
    }
    verdict->rejections.count = kept;
}

bool verdict_has_change(const struct verdict *verdict)
{
    static const double least = 0.01; /* one interval in twenty leaves out 0 by chance */
    bool moved =
        verdict->outcome != OUTCOME_PASS || !verdict->tested || verdict->record->profiles.count;
    VECTOR_EACH (cell, &verdict->cells)
        VECTOR_EACH (result, &cell->results)
            moved |= result->budget &&
                     (result->status > STATUS_INCONCLUSIVE || result->span[0] > least ||
                      result->span[1] < -least) &&
                     !(result->p_value > 0.05);
    return moved;
}

void verdict_decide(struct verdict *verdict)
{
    bool empty = verdict->gate_performance ? !verdict->tested : !verdict->record->trials.count;
    if (empty || verdict->cut_short)
        verdict->could_fail = false;
    if (verdict->rejections.count)
        verdict->outcome = OUTCOME_FAIL;
    else if (empty || verdict->cut_short || (verdict->undecided && verdict->gate_performance))
        verdict->outcome = OUTCOME_INCONCLUSIVE;
    else
        verdict->outcome = OUTCOME_PASS;
}

void leads_free(struct leads *leads)
{
    VECTOR_EACH (lead, leads)
        free(lead->name);
    vector_free(leads);
}

void verdict_free(struct verdict *verdict)
{
    VECTOR_EACH (cell, &verdict->cells)
        vector_free(&cell->results);
    VECTOR_EACH (rejection, &verdict->rejections)
        free(rejection->reason);
    vector_free(&verdict->cells);
    vector_free(&verdict->rejections);
    vector_free(&verdict->one_sided);
    vector_free(&verdict->left_out);
    replace_text(&verdict->next_command, NULL);
    leads_free(&verdict->leads);
    text_list_free(&verdict->warnings);
    listed_contract_free(verdict->listed);
    verdict->listed = NULL;
}
