/* Puts one record into the history. */
#include "history/store.h"

#include "formats/input.h"
#include "history/points.h"
#include "judge/judge.h"
#include "record/record_json.h"
#include "report/phrases.h"
#include "support/json_writer.h"
#include "support/timestamp.h"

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

/* NULL for a record that doesn't hold a contract to judge it by. */
static const char *verdict_of(const struct record *record)
{
    const struct buffer *bytes = &record->contract.bytes;
    struct contract contract = {0};
    struct verdict verdict = {0};
    struct error unused;
    bool judged = bytes->data &&
                  input_parse_contract(bytes->data, bytes->length, "", &contract, &unused) &&
                  judge(record, &contract, &verdict, &unused);
    const char *outcome = judged ? outcome_names[verdict.outcome] : NULL;
    verdict_free(&verdict);
    contract_free(&contract);
    return outcome;
}

/* Of the record as tare writes it, so that its layout in a file makes no difference. */
static struct digest identify(const struct buffer *canonical, const struct labels *labels)
{
    struct buffer text = {0};
    struct json_writer json = {.out = &text};
    json_begin_array(&json, NULL);
    json_write_string(&json, NULL, digest_bytes(canonical->data, canonical->length).hex);
    json_write_string(&json, NULL, labels->revision);
    json_write_string(&json, NULL, labels->branch);
    json_write_string(&json, NULL, labels->machine);
    json_write_string(&json, NULL, labels->time);
    json_end_array(&json);
    if (text.failed || canonical->failed)
        out_of_memory();
    struct digest digest = digest_bytes(text.data, text.length);
    buffer_free(&text);
    return digest;
}

static bool store_point(struct database *database, const struct record *record, const char *branch,
                        int64_t run, const struct new_point *point, struct error *error)
{
    static const char find[] = "SELECT id FROM series WHERE machine = ? AND branch = ? AND "
                               "cell = ? AND metric = ? AND unit = ?";
    static const char add[] = "INSERT INTO series VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING id";
    const struct metric *metric = &record->metrics.items[point->metric];
    const char *cell = record->cells.items[point->cell].name;
    int64_t series = 0;
    sqlite3_stmt *statement = database_query(database, error, find, "ttttt", point->machine, branch,
                                             cell, metric->name, metric->unit);
    if (!database_run(database, statement, &series, error))
        return false;
    if (!series) {
        statement = database_query(database, error, add, "tttttt", point->machine, branch, cell,
                                   metric->name, metric->unit, direction_names[metric->better]);
        if (!database_run(database, statement, &series, error))
            return false;
    }
    statement =
        database_query(database, error, "INSERT INTO points VALUES (?, ?, ?, ?, ?)", "iiddd",
                       series, run, point->value, point->ratio, point->ratio_error);
    return database_run(database, statement, NULL, error);
}

/* Leaves `*run` at 0 if the history has the digest. */
static bool store_run(struct database *database, const struct record *record, const char *digest,
                      const struct labels *labels, int64_t *run, struct error *error)
{
    static const char add[] = "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) "
                              "ON CONFLICT (digest) DO NOTHING RETURNING id";
    time_t when = time(NULL);
    if (labels->time && !timestamp_parse(labels->time, &when, error))
        return false;
    sqlite3_stmt *statement =
        database_query(database, error, add, "titttttti", digest, (int64_t)when, labels->revision,
                       labels->branch, labels->machine, baseline_of(record), record_title(record),
                       verdict_of(record), (int64_t)record->trials.count);
    return database_run(database, statement, run, error);
}

static char *join_machines(const struct name_table *machines)
{
    struct buffer text = {0};
    VECTOR_EACH (machine, &machines->entries)
        buffer_printf(&text, "%s%s", text.length ? " + " : "", machine->name);
    return buffer_take(&text);
}

bool history_store(struct database *database, const struct record *record, const char *text,
                   const struct labels *labels, struct tally *tally, struct error *error)
{
    const struct subject *subject = &record->provenance.subjects[SIDE_CANDIDATE];
    struct new_points points = points_of(record, labels->machine);
    char *machines = join_machines(&points.machines);
    struct labels own = {labels->revision ? labels->revision : subject->revision,
                         labels->branch ? labels->branch : subject->branch, machines,
                         labels->time ? labels->time : record->provenance.started_at};
    struct buffer canonical = {0};
    record_to_json(record, &canonical);
    int64_t run = 0;
    bool ok = store_run(database, record, identify(&canonical, &own).hex, &own, &run, error);
    if (ok && run) {
        sqlite3_stmt *statement =
            database_query(database, error, "INSERT INTO records VALUES (?, ?)", "it", run,
                           text ? text : canonical.data);
        ok = database_run(database, statement, NULL, error);
        VECTOR_EACH (point, &points.all)
            ok = ok &&
                 store_point(database, record, own.branch ? own.branch : "", run, point, error);
        tally->without_revision += !own.revision;
    }
    tally->added += run != 0;
    tally->known += run == 0;
    buffer_free(&canonical);
    free(machines);
    new_points_free(&points);
    return ok;
}
