/* Walks a run directory: its contract, then each trial's folder. */
#include "rundir/run_directory.h"

#include "formats/krabka/krabka.h"
#include "record/record_json.h"
#include "rundir/journal.h"
#include "util/file.h"
#include "util/units.h"

struct walk {
    struct record *record;
    const struct contract *contract;
    bool by_tare; /* then a folder without its trial.json is a trial that never ended */
    uint32_t round;
    enum side side;
};

bool is_run_directory(const char *path)
{
    return file_exists_in(path, "contract.json") || file_exists_in(path, "contract.yaml") ||
           file_exists_in(path, "provenance.env");
}

static bool read_contract(const char *path, struct contract *contract, struct error *error)
{
    OWNED char *name = format_text("%s/contract.%s", path,
                                   file_exists_in(path, "contract.yaml") ? "yaml" : "json");
    SCOPED(buffer) bytes = {0};
    SCOPED(buffer) sum = {0};
    bool ok = file_read(name, MOST_CONTRACT_BYTES, &bytes, error);
    struct digest digest = digest_bytes(buffer_text(&bytes), bytes.length);
    if (ok && file_exists_in(path, "contract.sha256"))
        ok = file_read_text_in(path, "contract.sha256", &sum, error) &&
             (text_starts_with(buffer_text(&sum), digest.hex) ||
              fail(error,
                   "%s was changed after the run began: its SHA-256 is %s, but contract.sha256 "
                   "says %.64s",
                   name, digest.hex, buffer_text(&sum)));
    return ok && contract_parse_any(buffer_text(&bytes), bytes.length, name, contract, error);
}

static bool read_cell(struct walk *walk, const char *folder, const char *name, struct error *error)
{
    if (file_exists_in(folder, JOURNAL_TRIAL))
        return journal_read_trial(folder, walk->record, error) &&
               record_check_limits(walk->record, error);
    if (walk->by_tare)
        return true;
    SCOPED(buffer) text = {0};
    uint64_t order = 0;
    bool ok = file_read_text_in(folder, "order", &text, error) &&
              ((parse_count(text_trim(text.data), &order, error) &&
                (order > 0 || fail(error, "a position counts from 1"))) ||
               fail_within(error, "%s/order", folder));
    if (ok)
        run_directory_read_script_trial(folder, contract_is_krabkas(walk->contract), walk->record,
                                        record_add_trial(walk->record,
                                                         record_cell(walk->record, name),
                                                         walk->round, walk->side, order));
    return ok && record_check_limits(walk->record, error);
}

typedef bool folder_fn(struct walk *walk, const char *folder, const char *name,
                       struct error *error);

static bool each_folder(struct walk *walk, const char *parent, folder_fn *read, struct error *error)
{
    SCOPED(text_list) names = {0};
    bool ok = directory_list(parent, &names, error);
    VECTOR_EACH (name, &names) {
        OWNED char *folder = format_text("%s/%s", parent, *name);
        ok = ok && (!is_directory(folder) || read(walk, folder, *name, error));
    }
    return ok;
}

static bool read_side(struct walk *walk, const char *folder, const char *name, struct error *error)
{
    unsigned side = 0;
    if (!text_choose(name, side_names, &side, error))
        return fail_within(error, "%s", folder);
    walk->side = side;
    return each_folder(walk, folder, read_cell, error);
}

static bool read_round(struct walk *walk, const char *folder, const char *name, struct error *error)
{
    uint64_t round = 0;
    if (!text_starts_with(name, "round-") || !parse_count(name + strlen("round-"), &round, error) ||
        round < 1 || round > MOST_ROUNDS)
        return fail(error, "%s: expected a folder named round-N, with N from 1 to %d", folder,
                    MOST_ROUNDS);
    walk->round = (uint32_t)round;
    return each_folder(walk, folder, read_side, error);
}

/* tare writes start.json before the first trial, and record.json when it stops. */
static bool read_heading(const char *path, struct record *record, struct error *error)
{
    SCOPED(record) final = {.incomplete = true};
    bool ok =
        record_load(path, "start.json", record, error) &&
        (!file_exists_in(path, "record.json") || record_load(path, "record.json", &final, error));
    /* The folders lose the order of metrics, which decides which is a benchmark's main one. */
    ok = ok && record_copy_metrics(record, &final, error);
    record->incomplete = final.incomplete;
    VECTOR_EACH (profile, &final.profiles)
        profile_copy(vector_push(&record->profiles), profile);
    VECTOR_EACH (warning, &final.warnings)
        record_warn(record, "%s", *warning);
    return ok;
}

/* Whether the same side went first in every pair, or the sides took turns, for longer than a coin
   would: it does either in 12 pairs once in 1,000 runs. The trials are sorted by order. */
static bool follows_a_pattern(const struct record *record, const struct cell *cell)
{
    enum { TELLING_PAIRS = 12 };
    const struct trial *previous = NULL;
    size_t followers = 0;
    size_t turns = 0;
    VECTOR_EACH (index, &cell->trials) {
        const struct trial *trial = &record->trials.items[*index];
        if (previous && trial->round <= previous->round)
            continue;
        followers += previous != NULL;
        turns += previous && trial->side != previous->side;
        previous = trial;
    }
    return followers + 1 >= TELLING_PAIRS && (turns == 0 || turns == followers);
}

/* Nothing in a script's directory states its design, which is only taken from the contract. */
static void warn_if_not_random(struct record *record)
{
    bool patterned = record->design == DESIGN_RANDOMIZED && record->cells.count;
    VECTOR_EACH (cell, &record->cells)
        patterned &= follows_a_pattern(record, cell);
    if (patterned)
        record_warn(record, "the sides ran in a fixed order, so drift can pass for a change; the "
                            "paired rule needs a coin to choose which goes first in each round");
}

bool run_directory_read(const char *path, struct record *record, struct error *error)
{
    SCOPED(contract) contract = {0};
    struct walk walk = {record, &contract, .by_tare = file_exists_in(path, "start.json")};
    OWNED char *trials = format_text("%s/trials", path);
    bool ok = read_contract(path, &contract, error) &&
              (!walk.by_tare || read_heading(path, record, error)) &&
              run_directory_read_provenance(path, &contract, record, error) &&
              (!is_directory(trials) || each_folder(&walk, trials, read_round, error));
    if (ok) {
        record->design = contract.rule->design;
        record_bind_contract(record, &contract);
        record_sort_trials(record);
        if (!walk.by_tare)
            warn_if_not_random(record);
    }
    return ok;
}
