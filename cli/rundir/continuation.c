/* Continues a run with other limits, from its directory or its record. */
#include "rundir/continuation.h"

#include <math.h>

#include "record/record_json.h"
#include "rundir/journal.h"

static bool parse(const struct buffer *bytes, struct contract *contract)
{
    return bytes->data &&
           contract_parse(bytes->data, bytes->length, "", contract, &(struct error){""});
}

void continuation_adopt(struct contract *contract, const struct record *earlier)
{
    SCOPED(contract) before = {0};
    SCOPED(contract) now = {0};
    if (!contract->rule->stops_early || !parse(&earlier->contract.bytes, &before) ||
        !parse(&contract->bytes, &now) ||
        (now.rounds.most == before.rounds.most && now.max_time_seconds == before.max_time_seconds))
        return;
    struct digest digest = before.digest;
    now.rounds = before.rounds;
    now.max_time_seconds = before.max_time_seconds;
    struct error unused;
    if (!contract_seal(&before, &unused) || !contract_seal(&now, &unused) ||
        !text_equals(now.digest.hex, before.digest.hex))
        return;
    contract->continued = true;
    contract->digest = digest;
    contract->rounds.least = before.rounds.least;
    buffer_truncate(&contract->bytes, 0);
    buffer_append(&contract->bytes, earlier->contract.bytes.data, earlier->contract.bytes.length);
}

void continuation_adopt_from(struct contract *contract, const char *directory)
{
    SCOPED(record) start = {0};
    if (record_load(directory, JOURNAL_START, &start, &(struct error){""}))
        continuation_adopt(contract, &start);
}

/* A worktree is built afresh under another path, which may be compiled in. Its revision stands
   for its files. */
static void leave_out_worktrees(const struct contract *contract, const struct text_pairs *settings,
                                struct text_pairs *kept)
{
    VECTOR_EACH (setting, settings) {
        bool is_rebuilt = false;
        for (size_t side = 0; side < SIDE_COUNT; side++) {
            OWNED char *prefix = format_text(EXECUTABLE_SETTING "%s.", side_names[side]);
            is_rebuilt |= contract->sides[side].git && text_starts_with(setting->key, prefix);
        }
        if (!is_rebuilt)
            text_pairs_set(kept, setting->key, setting->value);
    }
}

/* Fills `whole_rounds`, by trial, with those of its cell. A parsed benchmark's trial follows that
   of the run that printed it, and has its order. */
static void find_position(const struct record *earlier, const struct contract *contract,
                          struct run_position *position, uint32_t *whole_rounds)
{
    for (size_t i = 0; i < contract->cells.count; i++) {
        const struct cell *cell = record_find_cell(earlier, contract->cells.items[i].id);
        struct cell_progress *progress = &position->cells[i];
        progress->rounds = cell ? (uint32_t)(cell->trials.count / SIDE_COUNT) : 0;
        for (size_t at = 0; cell && at < cell->trials.count; at++) {
            uint32_t index = cell->trials.items[at];
            const struct trial *trial = &earlier->trials.items[index];
            for (; index < earlier->trials.count &&
                   earlier->trials.items[index].order == trial->order;
                 index++) {
                whole_rounds[index] = progress->rounds;
                progress->failed |=
                    earlier->trials.items[index].failure && trial->round <= progress->rounds;
            }
        }
    }
}

bool continuation_resume(const struct record *earlier, const struct contract *contract,
                         bool seed_was_given, struct record *record, struct run_position *position,
                         struct error *error)
{
    SCOPED(text_pairs) settings = {0};
    leave_out_worktrees(contract, &earlier->settings, &settings);
    struct record compared = *earlier;
    compared.settings = settings;
    if (!journal_check_same_run(seed_was_given, &compared, record, error) ||
        !record_copy_metrics(record, earlier, error))
        return fail_within(error, "can't resume the run in --output");
    record->seed = earlier->seed;
    replace_text(&record->provenance.started_at, earlier->provenance.started_at);
    VECTOR_EACH (setting, &settings)
        if (!text_pairs_get(&record->settings, setting->key))
            text_pairs_set(&record->settings, setting->key, setting->value);
    VECTOR_EACH (warning, &earlier->warnings)
        record_warn(record, "%s", *warning);
    const char *spent = text_pairs_get(&settings, SPENT_SETTING);
    position->spent_seconds = spent ? fmax(strtod(spent, NULL), 0) : 0;
    OWNED uint32_t *whole_rounds = allocate(earlier->trials.count, sizeof *whole_rounds);
    find_position(earlier, contract, position, whole_rounds);
    VECTOR_EACH (trial, &earlier->trials) {
        if (trial->round > whole_rounds[trial - earlier->trials.items])
            continue;
        if (!record_copy_trial(record, earlier, trial, error))
            return false;
        position->last_order =
            trial->order > position->last_order ? trial->order : position->last_order;
    }
    return true;
}
