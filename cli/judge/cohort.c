/* Lays out a record's trials for judging, and rejects the cells that aren't whole. */
#include "judge/cohort.h"

#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "util/bounds.h"

/* The cohort of the cell that `name` was parsed from: the longest that fits CELL/NAME. */
static size_t find_parent(const struct name_table *ids, const struct cohorts *cohorts,
                          const char *name)
{
    for (size_t length = strlen(name); length-- > 0;) {
        size_t index = name[length] == '/' ? name_table_find(ids, name, length) : NAME_NOT_FOUND;
        if (index < cohorts->count && cohorts->items[index].cell->parse)
            return index;
    }
    return NAME_NOT_FOUND;
}

bool cohorts_find(const struct record *record, const struct contract *contract,
                  struct cohorts *cohorts, struct error *error)
{
    SCOPED(name_table) ids = {0};
    VECTOR_EACH (cell, &contract->cells) {
        if (name_table_intern(&ids, cell->id) < cohorts->count)
            continue;
        struct cohort *cohort = vector_push(cohorts);
        cohort->cell = cell;
        *vector_push(&cohort->members) =
            (struct member){.name = cell->id, .cell = record_find_cell(record, cell->id)};
    }
    VECTOR_EACH (cell, &record->cells) {
        if (name_table_find(&ids, cell->name, strlen(cell->name)) != NAME_NOT_FOUND)
            continue;
        size_t parent = find_parent(&ids, cohorts, cell->name);
        if (parent >= cohorts->count)
            return fail(error, "unknown cell \"%s\": the contract has none of that id", cell->name);
        *vector_push(&cohorts->items[parent].members) =
            (struct member){.name = cell->name, .cell = cell};
    }
    return true;
}

void cohorts_free(struct cohorts *cohorts)
{
    VECTOR_EACH (cohort, cohorts) {
        VECTOR_EACH (member, &cohort->members) {
            free(member->trials[SIDE_REFERENCE]);
            free(member->trials[SIDE_CANDIDATE]);
        }
        vector_free(&cohort->members);
    }
    vector_free(cohorts);
}

static bool place_trials(struct member *member, struct verdict *verdict, struct error *error)
{
    if (!member->cell)
        return true;
    const struct trial *trials = verdict->record->trials.items;
    bool by_round = !verdict->contract->rule->pooled;
    bool is_limited = !verdict->contract->rule->stops_early ||
                      !text_pairs_get(&verdict->record->settings, CONTINUED_SETTING);
    size_t room = by_round ? 0 : member->cell->trials.count;
    VECTOR_EACH (index, &member->cell->trials) {
        uint32_t round = trials[*index].round;
        if (by_round && is_limited && round > verdict->contract->rounds.most)
            return fail(error, "round %" PRIu32 " is out of range: the contract has %" PRIu64,
                        round, verdict->contract->rounds.most);
        if (by_round && round > room)
            room = round;
    }
    if ((verdict->rounds_spanned += room) > MOST_TRIALS)
        return fail(error, "the cells' rounds add up to more than the limit of %d", MOST_TRIALS);
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        member->trials[side] = allocate(room, sizeof(const struct trial *));
        member->counts[side] = by_round ? room : 0;
    }
    VECTOR_EACH (index, &member->cell->trials) {
        const struct trial *trial = &trials[*index];
        size_t at = by_round ? trial->round - 1 : member->counts[trial->side]++;
        if (member->trials[trial->side][at])
            return fail(error, "the %s's trial of round %" PRIu32 " is repeated",
                        side_names[trial->side], trial->round);
        member->trials[trial->side][at] = trial;
    }
    return !by_round || record_check_orders(verdict->record, member->cell, error);
}

/* How a completed trial breaks its cell's `expect`, or NULL. */
static char *expectation_failure(const struct record *record, const struct contract_cell *cell,
                                 const struct trial *trial)
{
    struct buffer reason = {0};
    VECTOR_EACH (expectation, &cell->expect) {
        double value = trial_get_named(record, trial, expectation->metric);
        if (value == expectation->value)
            continue;
        buffer_printf(&reason, "%s%s was ", reason.length ? "; " : "", expectation->metric);
        if (isnan(value))
            buffer_append_text(&reason, "not reported");
        else
            buffer_append_double(&reason, value);
        buffer_append_text(&reason, ", expected ");
        buffer_append_double(&reason, expectation->value);
    }
    return reason.length ? buffer_take(&reason) : NULL;
}

static struct rejection *reject(struct verdict *verdict, struct member *member,
                                enum rejection_kind kind, size_t round, size_t side)
{
    member->sound = false;
    struct rejection *rejection = vector_push(&verdict->rejections);
    *rejection = (struct rejection){
        .kind = kind, .cell = member->name, .round = (uint32_t)round, .side = (enum side)side};
    return rejection;
}

/* Why the benchmark skipped itself, or NULL. A file has that as a failure, and a run, which must go
   on to the other side, as a note. */
static const char *skip_reason(const struct trial *trial)
{
    const char *reason = trial->failure ? trial->failure : text_pairs_get(&trial->notes, "skip");
    return reason && text_starts_with(reason, "skipped: ") ? reason : NULL;
}

static bool has_values(const struct member *member, size_t side)
{
    for (size_t i = 0; i < member->counts[side]; i++)
        if (member->trials[side][i] && member->trials[side][i]->values.count)
            return true;
    return false;
}

/* A benchmark that no side ran has nothing to judge. */
static void check_skipped(struct verdict *verdict, struct member *member)
{
    const struct trial *first = member_trial(member, SIDE_CANDIDATE, 0);
    if (!first || !skip_reason(first) || member->reference_ran ||
        has_values(member, SIDE_CANDIDATE))
        return;
    member->sound = false;
    *vector_push(&verdict->warnings) = format_text("%s ran on neither side, and is not gated; %s",
                                                   member->name, skip_reason(first));
}

/* Rejects the trial if it failed or broke `expected`'s expectations; says whether it did. */
static bool reject_if_incorrect(struct verdict *verdict, struct member *member,
                                const struct contract_cell *expected, const struct trial *trial)
{
    const char *skip = skip_reason(trial);
    if (skip && (trial->side == SIDE_REFERENCE || !member->reference_ran))
        return false;
    /* A change may add a cell for the very thing that the reference gets wrong. */
    if (expected && expected->is_new && trial->side == SIDE_REFERENCE)
        expected = NULL;
    char *reason = skip || trial->failure || !expected
                       ? copy_text(skip ? skip : trial->failure)
                       : expectation_failure(verdict->record, expected, trial);
    if (reason)
        reject(verdict, member, REJECT_CORRECTNESS_FAILURE, trial->round, trial->side)->reason =
            reason;
    return reason != NULL;
}

/* How many rounds must have both sides. */
static size_t rounds_owed(const struct member *member, const struct contract *contract)
{
    size_t last = member->counts[SIDE_REFERENCE];
    if (contract->rule->fixed_rounds)
        return contract->rounds.most;
    if (contract->rule->pooled)
        return 0;
    bool whole = last && member_trial(member, SIDE_REFERENCE, last - 1) &&
                 member_trial(member, SIDE_CANDIDATE, last - 1);
    return whole ? last : last > 1 ? last - 1 : 1;
}

static void check_trials(struct verdict *verdict, struct member *member,
                         const struct contract_cell *expected, size_t owed)
{
    enum { MOST_MISSING_LISTED = 1000, MANY_REJECTIONS = 10000 };
    size_t listed = verdict->rejections.count < MANY_REJECTIONS ? MOST_MISSING_LISTED : 1;
    size_t held = member->counts[member->counts[SIDE_CANDIDATE] > member->counts[SIDE_REFERENCE]];
    bool stopped = false; /* tare ends a cell at its first failure */
    size_t missing = 0;
    for (size_t i = 0; i < held || (i < owed && !stopped && missing < listed); i++) {
        for (size_t side = 0; side < SIDE_COUNT; side++) {
            const struct trial *trial = member_trial(member, side, i);
            if (trial && reject_if_incorrect(verdict, member, expected, trial))
                stopped = !verdict->contract->dialect.runs_past_failure;
        }
        for (size_t side = 0; side < SIDE_COUNT; side++)
            if (!member_trial(member, side, i) && i < owed && !(stopped && i + 1 >= held) &&
                missing++ < listed)
                reject(verdict, member, REJECT_MISSING_TRIAL, i + 1, side);
    }
}

static void check_alternation(struct verdict *verdict, struct member *member)
{
    int earlier = -1;
    for (size_t i = 0; i < member->counts[SIDE_REFERENCE]; i++) {
        const struct trial *reference = member_trial(member, SIDE_REFERENCE, i);
        const struct trial *candidate = member_trial(member, SIDE_CANDIDATE, i);
        int first = reference && candidate ? candidate->order < reference->order : -1;
        if (first >= 0 && first == earlier)
            reject(verdict, member, REJECT_NOT_INTERLEAVED, i + 1, (size_t)first);
        earlier = first;
    }
}

bool cohort_lay_out(struct cohort *cohort, struct verdict *verdict, struct error *error)
{
    struct member *head = cohort->members.items;
    VECTOR_EACH (member, &cohort->members) {
        if (!place_trials(member, verdict, error))
            return fail_within(error, "cell \"%s\"", member->name);
        member->reference_ran = has_values(member, SIDE_REFERENCE);
        if (member == head) {
            cohort->pairs = rounds_owed(head, verdict->contract);
            /* A run in progress is judged on the rounds that it has. */
            if (verdict->in_progress && cohort->pairs > head->counts[SIDE_REFERENCE])
                cohort->pairs = head->counts[SIDE_REFERENCE];
            head->sound = true;
            check_trials(verdict, head, cohort->cell, cohort->pairs);
            if (verdict->contract->rule->design == DESIGN_ALTERNATING)
                check_alternation(verdict, head);
        } else {
            member->sound = head->sound;
            check_trials(verdict, member, NULL, 0);
        }
        check_skipped(verdict, member);
    }
    return true;
}
