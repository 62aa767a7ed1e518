/* Ranks a verdict's results. */
#include "report/model/findings.h"

#include <math.h>

#include "report/model/phrases.h"

static enum concern concern_of(const struct result *result)
{
    if (!result->budget)
        return CONCERN_NONE;
    if (result->over_limit)
        return CONCERN_BROKEN;
    if (result->accepted)
        return CONCERN_ACCEPTED;
    if (result->status > STATUS_INCONCLUSIVE)
        return CONCERN_BROKEN;
    return result->status == STATUS_INCONCLUSIVE ? CONCERN_UNDECIDED
           : result->status == STATUS_IMPROVED   ? CONCERN_IMPROVED
                                                 : CONCERN_HELD;
}

static double badness(const struct finding *finding)
{
    double change = finding->result->worse_change;
    return isnan(change) ? -INFINITY : change;
}

static int worst_first(const void *left, const void *right)
{
    const struct finding *a = left;
    const struct finding *b = right;
    if (a->concern != b->concern)
        return a->concern < b->concern ? -1 : 1;
    if (badness(a) != badness(b))
        return badness(a) > badness(b) ? -1 : 1;
    return text_equals(a->cell, b->cell) ? strcmp(a->result->metric->name, b->result->metric->name)
                                         : strcmp(a->cell, b->cell);
}

struct findings findings_of(const struct verdict *verdict)
{
    struct findings findings = {0};
    VECTOR_EACH (cell, &verdict->cells) {
        VECTOR_EACH (result, &cell->results) {
            *vector_push(&findings.all) = (struct finding){cell->name, result, concern_of(result)};
            findings.counts[concern_of(result)]++;
        }
    }
    findings.budgeted = findings.all.count - findings.counts[CONCERN_NONE];
    findings.leading = verdict_is_sought(verdict) ? findings.budgeted : findings.all.count;
    vector_sort(&findings.all, worst_first);
    return findings;
}

void findings_free(struct findings *findings)
{
    vector_free(&findings->all);
}

const char *concern_words(enum concern concern)
{
    static const char *const words[] = {"not held",      "accepted", "undecided",
                                        "within budget", "improved", "not budgeted"};
    return words[concern];
}

char *findings_tally(const struct findings *findings)
{
    struct buffer text = {0};
    for (enum concern concern = 0; concern < CONCERN_NONE; concern++)
        if (findings->counts[concern])
            buffer_printf(&text, "%s%zu %s", text.length ? ", " : "", findings->counts[concern],
                          concern_words(concern));
    return buffer_take(&text);
}
