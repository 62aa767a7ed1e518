/* Picks up the run directory that an earlier run left. */
#include <math.h>
#include <sys/stat.h>

#include "contract/listing.h"
#include "os/remove.h"
#include "record/record_json.h"
#include "rundir/journal.h"
#include "util/file.h"

/* Takes `differences` over. */
static bool check_unchanged(const char *what, char *differences, struct error *error)
{
    OWNED char *listed = differences;
    return !listed || fail(error, "the %s has changed (%s)", what, listed);
}

/* An executable that only the later run finds was made by the earlier one's setup. */
static bool check_executables(const struct record *earlier, const struct record *now,
                              struct error *error)
{
    VECTOR_EACH (setting, &earlier->settings) {
        const char *digest = text_pairs_get(&now->settings, setting->key);
        if (text_starts_with(setting->key, EXECUTABLE_SETTING) &&
            !text_equals(digest, setting->value)) {
            const char *side = setting->key + strlen(EXECUTABLE_SETTING);
            int length = (int)strcspn(side, ".");
            return fail(error, "the %.*s's binary %s has %s", length, side,
                        side + length + (side[length] != '\0'), digest ? "changed" : "gone");
        }
    }
    return true;
}

bool journal_check_same_run(bool seed_was_given, const struct record *earlier,
                            const struct record *now, struct error *error)
{
    const char *shard = text_pairs_get(&earlier->settings, "shard");
    if (!text_equals(earlier->contract.sha256, now->contract.sha256))
        return fail(error, "the contract has changed");
    if (!listings_equal(earlier, now))
        return fail(error, "the listed benchmarks have changed");
    if (!earlier->has_seed || earlier->provenance.hosts.count != 1)
        return fail(error, JOURNAL_START " lacks the seed or the host");
    if (seed_was_given && now->seed != earlier->seed)
        return fail(error, "its seed is %ju", (uintmax_t)earlier->seed);
    if (!text_equals(shard, text_pairs_get(&now->settings, "shard")))
        return fail(error, "it was run %s%s", shard ? "with --shard " : "without --shard",
                    shard ? shard : "");
    const struct provenance *before = &earlier->provenance;
    const struct provenance *after = &now->provenance;
    /* Release 1.0, which has no such setting, recorded the whole machine and not its share. */
    struct host host = after->hosts.items[0];
    if (!text_pairs_get(&earlier->settings, "output"))
        host.logical_cpus = host.memory_bytes = 0;
    bool ok = check_unchanged("host", host_differences(before->hosts.items, &host), error) &&
              check_executables(earlier, now, error);
    for (enum side side = 0; ok && side < SIDE_COUNT; side++) {
        /* Its executables were compared above, where a new one is allowed for. */
        struct subject subject = after->subjects[side];
        subject.executable = before->subjects[side].executable;
        subject.executable_sha256 = before->subjects[side].executable_sha256;
        ok = check_unchanged(side_names[side],
                             subject_differences(&before->subjects[side], &subject), error);
    }
    return ok;
}

/* NaN if there is no such file. */
static double modified_at(const char *folder, const char *name)
{
    OWNED char *path = format_text("%s/%s", folder, name);
    struct stat status;
    bool found = stat(path, &status) == 0;
    return found ? file_time(status.st_mtim) : NAN;
}

double journal_began_at(const struct journal *journal)
{
    return journal->directory ? modified_at(journal->directory, "contract.sha256") : NAN;
}

bool journal_read_trial(const char *folder, struct record *record, struct error *error)
{
    SCOPED(record) part = {0};
    bool ok = record_load(folder, JOURNAL_TRIAL, &part, error) &&
              record_copy_metrics(record, &part, error);
    VECTOR_EACH (warning, &part.warnings)
        record_warn(record, "%s", *warning);
    VECTOR_EACH (trial, &part.trials)
        ok = ok && record_copy_trial(record, &part, trial, error);
    return ok;
}

struct interval {
    double start, end;
};
struct intervals VECTOR_OF(struct interval);

static int by_start(const void *left, const void *right)
{
    const struct interval *a = left;
    const struct interval *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* Trials that ran at once, in lockstep or on several lanes, spent their time once. */
static double time_covered(struct intervals *intervals)
{
    vector_sort(intervals, by_start);
    double seconds = 0;
    double reached = 0;
    VECTOR_EACH (interval, intervals) {
        seconds += fmax(interval->end - fmax(interval->start, reached), 0);
        reached = fmax(reached, interval->end);
    }
    return seconds;
}

static bool take_trials(const char *folder, struct record *record, struct run_position *position,
                        struct cell_progress *cell, struct error *error)
{
    size_t first = record->trials.count;
    bool ok = journal_read_trial(folder, record, error);
    for (size_t i = first; i < record->trials.count; i++) {
        const struct trial *trial = &record->trials.items[i];
        cell->failed |= trial->failure != NULL;
        if (trial->order > position->last_order)
            position->last_order = trial->order;
    }
    return ok;
}

/* Takes the cell's next round if all its trials were committed, and otherwise removes it. */
static bool take_round(const struct journal *journal, const struct contract *contract, size_t index,
                       struct record *record, struct run_position *position, struct intervals *ran,
                       bool *taken, struct error *error)
{
    struct cell_progress *cell = &position->cells[index];
    enum side first = contract_first_side(contract);
    char *folders[SIDE_COUNT] = {0};
    *taken = true;
    for (enum side side = first; side < SIDE_COUNT; side++) {
        folders[side] = journal_trial_folder(
            journal, contract,
            &(struct slot){.cell = index, .round = cell->rounds + 1, .side = side});
        *taken &= !isnan(modified_at(folders[side], JOURNAL_TRIAL));
    }
    bool ok = true;
    for (enum side side = first; side < SIDE_COUNT; side++) {
        /* `order` is a trial's first file, and trial.json its last. */
        struct interval took = {modified_at(folders[side], "order"),
                                modified_at(folders[side], JOURNAL_TRIAL)};
        if (took.end > took.start && *taken)
            *vector_push(ran) = took;
        if (*taken)
            ok = ok && take_trials(folders[side], record, position, cell, error);
        else
            directory_remove(folders[side]);
        free(folders[side]);
    }
    cell->rounds += *taken;
    return ok;
}

bool journal_resume(struct journal *journal, const struct contract *contract, bool seed_was_given,
                    struct record *record, struct run_position *position, struct error *error)
{
    const char *directory = journal->directory;
    struct record earlier = {0};
    if (!record_load(directory, JOURNAL_START, &earlier, error) ||
        !journal_check_same_run(seed_was_given, &earlier, record, error)) {
        record_free(&earlier);
        return fail_within(error, "can't resume %s", directory);
    }
    record_free(record);
    *record = earlier;
    journal->saved_notes = record->warnings.count + record->settings.count;
    journal_remove(journal, "verdict.json");
    journal_remove(journal, "report.md");
    journal_remove(journal, "record.json");
    OWNED struct intervals ran = {0};
    for (size_t cell = 0; cell < contract->cells.count; cell++)
        for (bool taken = true; taken;)
            if (!take_round(journal, contract, cell, record, position, &ran, &taken, error))
                return false;
    position->spent_seconds = time_covered(&ran);
    record_sort_trials(record);
    return true;
}
