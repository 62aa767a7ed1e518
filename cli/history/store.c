/* Puts one record into the history. */
#include "history/store.h"

#include "base/json_writer.h"
#include "formats/krabka/krabka.h"
#include "history/points.h"
#include "judge/judge.h"
#include "os/seconds.h"
#include "record/record_json.h"
#include "report/model/phrases.h"
#include "util/timestamp.h"

/* The first fact that tells the reference from the candidate, or NULL. Runs that share it
   were measured against one baseline, and their ratios must not be multiplied. */
static const char *baseline_of(const struct record *record)
{
    const struct subject *a = &record->provenance.subjects[SIDE_REFERENCE];
    const struct subject *b = &record->provenance.subjects[SIDE_CANDIDATE];
    const char *const facts[][2] = {{a->revision, b->revision},
                                    {a->image_digest, b->image_digest},
                                    {a->executable_sha256, b->executable_sha256}};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i][0] && !text_equals(facts[i][0], facts[i][1]))
            return facts[i][0];
    return NULL;
}

/* The outcome, or NULL if it holds no contract to judge it by. Fills `better` for each metric;
   a budget may know what the metric does not. */
static const char *judge_by_own_contract(const struct record *record, enum direction *better)
{
    for (size_t i = 0; i < record->metrics.count; i++)
        better[i] = record->metrics.items[i].better;
    const struct buffer *bytes = &record->contract.bytes;
    SCOPED(contract) contract = {0};
    SCOPED(verdict) verdict = {0};
    struct error unused;
    bool judged = bytes->data &&
                  contract_parse_any(bytes->data, bytes->length, "", &contract, &unused) &&
                  judge(record, &contract, &verdict, &unused);
    VECTOR_EACH (cell, &verdict.cells)
        VECTOR_EACH (result, &cell->results)
            if (result->budget)
                better[metric_index(record, result->metric)] = result->better;
    return judged ? outcome_names[verdict.outcome] : NULL;
}

/* Of the record as tare writes it, so that its layout in a file makes no difference. One that
   has its start time is one measurement under any revision; one without may only have the same
   figures as another. */
static struct digest identify(const struct buffer *canonical, const struct labels *labels,
                              bool is_dated)
{
    SCOPED(buffer) text = {0};
    struct json_writer json = {.out = &text};
    json_begin_array(&json, NULL);
    json_write_string(&json, NULL, digest_bytes(canonical->data, canonical->length).hex);
    json_write_string(&json, NULL, is_dated ? NULL : labels->revision);
    json_write_string(&json, NULL, labels->branch);
    json_write_string(&json, NULL, labels->machine);
    json_write_string(&json, NULL, is_dated ? NULL : labels->time);
    json_end_array(&json);
    if (text.failed || canonical->failed)
        out_of_memory();
    return digest_bytes(text.data, text.length);
}

struct new_run {
    const struct record *record;
    struct labels labels;
    const struct labels *given; /* those of them that are not the record's own */
    const char *outcome;
    const enum direction *better;
    int64_t id; /* stays 0 if the history has the run */
};

static bool store_point(struct database *database, const struct new_run *run,
                        const struct new_point *point, struct error *error)
{
    static const char add[] =
        "INSERT INTO series VALUES (NULL, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (machine, branch, cell, metric, unit) DO UPDATE "
        "SET better = iif(excluded.better = 'unknown', better, excluded.better) RETURNING id";
    const struct metric *metric = &run->record->metrics.items[point->metric];
    bool is_own_time = text_equals(metric->name, "wall_seconds") &&
                       text_pairs_get(&run->record->settings, TIMING_SETTING);
    OWNED char *name = format_text("%s%s", metric->name,
                                   point->by_valgrind ? ".valgrind"
                                   : is_own_time      ? ".lockstep"
                                                      : "");
    int64_t series = 0;
    return database_do(database, &series, error, add, "tttttt", point->machine,
                       run->labels.branch ? run->labels.branch : "",
                       run->record->cells.items[point->cell].name, name, metric->unit,
                       direction_names[run->better[point->metric]]) &&
           database_do(database, NULL, error, "INSERT INTO points VALUES (?, ?, ?, ?, ?)", "iiddd",
                       series, run->id, point->value, point->ratio, point->ratio_error);
}

/* Gives the user's revision and time to a run that the history has, so that it isn't counted
   twice. */
static bool relabel(struct database *database, const struct new_run *run,
                    const struct buffer *canonical, const struct digest *digest, time_t when,
                    struct error *error)
{
    static const char update[] =
        "UPDATE OR IGNORE runs SET digest = ?2, revision = ifnull(?3, revision), time = iif(?4, "
        "?5, time) "
        "WHERE digest = ?1 AND (revision IS NOT ifnull(?3, revision) OR (?4 AND time != ?5))";
    if (!run->given->revision && !run->given->time)
        return true;
    struct labels unnamed = run->labels;
    unnamed.revision = NULL;
    struct digest earlier = identify(canonical, &unnamed, run->record->provenance.started_at);
    return database_do(database, NULL, error, update, "tttii", earlier.hex, digest->hex,
                       run->given->revision, (int64_t)(run->given->time != NULL), (int64_t)when);
}

static bool store_run(struct database *database, struct new_run *run, const char *text,
                      struct error *error)
{
    static const char add[] = "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) "
                              "ON CONFLICT (digest) DO NOTHING RETURNING id";
    const struct record *record = run->record;
    const struct labels *labels = &run->labels;
    time_t when = unix_seconds();
    if (labels->time && !timestamp_parse(labels->time, &when, error))
        return false;
    SCOPED(buffer) canonical = {0};
    record_to_json(record, &canonical);
    struct digest digest = identify(&canonical, labels, record->provenance.started_at);
    return relabel(database, run, &canonical, &digest, when, error) &&
           database_do(database, &run->id, error, add, "titttttti", digest.hex, (int64_t)when,
                       labels->revision, labels->branch, labels->machine, baseline_of(record),
                       record_title(record), run->outcome, (int64_t)record->trials.count) &&
           (!run->id || database_do(database, NULL, error, "INSERT INTO records VALUES (?, ?)",
                                    "it", run->id, text ? text : canonical.data));
}

bool history_store(struct database *database, const struct record *record, const char *text,
                   const struct labels *labels, struct tally *tally, struct error *error)
{
    const struct subject *subject = &record->provenance.subjects[SIDE_CANDIDATE];
    SCOPED(new_points) points = points_of(record, labels->machine);
    SCOPED(buffer) names = {0};
    VECTOR_EACH (machine, &points.machines.entries)
        buffer_printf(&names, "%s%s", names.length ? " + " : "", machine->name);
    OWNED char *machines = buffer_take(&names);
    OWNED enum direction *better = allocate(record->metrics.count, sizeof *better);
    struct new_run run = {
        .record = record,
        .labels = {labels->revision ? labels->revision : subject->revision,
                   labels->branch ? labels->branch : subject->branch, machines,
                   labels->time ? labels->time : record->provenance.started_at},
        .given = labels,
        .outcome = judge_by_own_contract(record, better),
        .better = better,
    };
    bool ok = store_run(database, &run, text, error);
    VECTOR_EACH (point, &points.all)
        ok = ok && (!run.id || store_point(database, &run, point, error));
    tally->added += run.id != 0;
    tally->known += run.id == 0;
    tally->without_revision += run.id && !run.labels.revision;
    return ok;
}
