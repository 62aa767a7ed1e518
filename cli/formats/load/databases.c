/* The load generators of databases and storage: pgbench, sysbench, fio, redis-benchmark and
   memtier. */
#include "formats/core/recipe.h"
#include "formats/csv/csv_objects.h"

#define PROCESSED LINE "number of transactions actually processed: "

/* The lines of a single script start with a dash, and so never match. */
static struct figure pgbench[] = {
    {OPS, {LINE "tps = " VALUE " \\((?:excluding|without|including reconnection)"}},
    {OPS, {LINE "tps = " VALUE " \\(including conn"}},
    {LATENCY ".mean", {LINE "latency average(?::| =)" VALUE " ms"}, "ms"},
    /* Of a fixed number, this also counts those that a client which was cut off never ran. */
    {ERRORS, {PROCESSED "\\d++/(\\d++)"}},
    {ERRORS, {PROCESSED "(\\d++)"}, .take = TAKE_LESS},
    {ERRORS, {LINE "number of failed transactions:" VALUE}},
    {"retried_transactions", {LINE "number of transactions retried:" VALUE}},
    {"skipped_transactions", {LINE "number of transactions skipped:" VALUE}},
    {"late_transactions", {LINE "number of transactions above the [^:\n]++: (\\d++)"}},
    {0},
};

const struct format pgbench_format = {
    RECIPE("pgbench", PROCESSED, "pgbench", .results = {LINE "transaction type: "},
           .failure = {"(?:Run was aborted|[Cc]lient \\d++ (?:script \\d++ )?aborted).*+"},
           .figures = pgbench,
           .settings = (struct setting[]){{"script", {LINE "transaction type: (.*\\S)"}},
                                          {"scale", {LINE "scaling factor:" VALUE}},
                                          {"mode", {LINE "query mode:" VALUE}},
                                          {"clients", {LINE "number of clients:" VALUE}},
                                          {"threads", {LINE "number of threads:" VALUE}},
                                          {0}})};

/* Before 1.0, each latency has its unit after it. */
#define MILLISECONDS "\\h*+([^\\sm]++)"
#define PER_SECOND "\\h*+\\d++\\h*+\\(" VALUE " per sec"

static struct figure sysbench[] = {
    {OPS, {LINE "transactions:" PER_SECOND}},
    {OPS, {LINE "events/s \\(eps\\):" VALUE}},
    {OPS, {LINE "events per second:" VALUE}},
    {OPS, {LINE "Total operations:" PER_SECOND}},
    {OPS, {LINE "total number of events:" VALUE}},
    {OPS, {LINE "total time:\\h*+([^\\ss]++)"}, .take = TAKE_OVER},
    {"queries_per_second", {LINE "queries:" PER_SECOND}},
    {BYTES, {" transferred \\(" VALUE " Mi?B/sec"}, "MiB/s"},
    {BYTES, {LINE "(?:read|written), MiB/s:" VALUE}, "MiB/s", TAKE_SUM},
    {BYTES, {LINE "(?:read|write):\\h++IOPS=\\S++" VALUE " MiB/s"}, "MiB/s", TAKE_SUM},
    {LATENCY ".mean", {LINE "avg:" MILLISECONDS}, "ms"},
    {LATENCY ".p", {LINE "(?:approx\\.\\h++)?(\\d++)(?:th)? percentile:" MILLISECONDS}, "ms"},
    {LATENCY ".max", {LINE "max:" MILLISECONDS}, "ms"},
    {ERRORS, {LINE "(?:ignored errors|deadlocks):" VALUE}},
    {"reconnects", {LINE "reconnects:" VALUE}},
    {0},
};

#define SYSBENCH_START LINE "Running the test with following options:"

const struct format sysbench_format = {
    RECIPE("sysbench", SYSBENCH_START "|" LINE "Threads fairness:", "sysbench",
           .results = {SYSBENCH_START}, .failure = {"^\\h*+\\KFATAL: .*+"},
           .ending = {LINE "Threads fairness:"}, .figures = sysbench,
           .settings = (struct setting[]){
               {"test", {LINE "(?:Running (?=memory))?(SQL|CPU|File|memory) (?:stat|speed|oper)"}},
               {"threads", {LINE "Number of threads:" VALUE}},
               {"reads", {LINE "read:\\h++(0)\\h*+$"}},
               {"writes", {LINE "write:\\h++(0)\\h*+$"}},
               {"mode", {LINE "(?:Doing|operation:) (.*?)(?: test)?\\h*+$"}},
               {"block", {LINE "[Bb]lock size:?" VALUE}},
               {0}})};

/* Version 3 has nanoseconds, and 2 microseconds. Quantiles are of the whole latency only with
   --lat_percentiles, and otherwise of the time from submission to completion. */
#define FIO_LATENCIES(suffix, unit)                                                                \
    {LATENCY ".mean", {"/lat" suffix "/mean"}, unit},                                              \
        {LATENCY ".p", {"/lat" suffix "/percentile/*"}, unit},                                     \
        {LATENCY ".p", {"/clat" suffix "/percentile/*"}, unit},                                    \
    {                                                                                              \
        LATENCY ".max", {"/lat" suffix "/max"}, unit                                               \
    }

static struct figure fio_rates[] = {
    {OPS, {"/iops"}}, {BYTES, {"/bw_bytes"}}, {BYTES, {"/bw"}, "KiB/s"}, {0}};
static struct figure fio[] = {{OPS, {"/iops"}},          {BYTES, {"/bw_bytes"}},
                              {BYTES, {"/bw"}, "KiB/s"}, FIO_LATENCIES("_ns", "ns"),
                              FIO_LATENCIES("", "us"),   {0}};
static struct figure fio_sync[] = {FIO_LATENCIES("_ns", "ns"), {0}};

/* "error" is the errno that ended the job, unless it went on and counted them. */
static bool read_fio_job(struct reading *reading, const struct hit *result, struct error *error)
{
    static const char *const kinds[] = {"read", "write", "trim", "mixed", "sync"};
    struct json_object *job = result->json;
    struct import *import = &reading->import;
    const char *job_name = "";
    if (!json_get_text(job, "jobname", REQUIRED, &job_name, error))
        return false;
    uint64_t errors = import_count(job, "total_err");
    int cause = json_object_get_int(json_member(job, "error"));
    size_t known = import->record->trials.count;
    for (size_t i = 0; (errors || !cause) && i < COUNT_OF(kinds); i++) {
        struct json_object *kind = json_member(job, kinds[i]);
        bool is_sync = text_equals(kinds[i], "sync");
        /* --gtod_reduce and --disable_lat leave latencies of 0. */
        bool is_timed = json_object_get_double(json_find(kind, "/lat*/max")) > 0;
        if (is_sync ? !is_timed : json_object_get_double(json_member(kind, "iops")) == 0)
            continue;
        OWNED char *name = format_text("%s/%s", job_name, kinds[i]);
        if (!recipe_add(reading, name, NULL,
                        is_sync    ? fio_sync
                        : is_timed ? fio
                                   : fio_rates,
                        (struct source){kind}, error))
            return fail_within(error, "%s", kinds[i]);
        uint32_t metric = import_metric(import, ERRORS, NULL);
        import->record->metrics.items[metric].better = BETTER_LOWER;
        trial_set_unsigned(&import->record->trials.items[import->record->trials.count - 1], metric,
                           errors);
    }
    OWNED char *reason =
        cause ? format_text("the job ended with error %d, %s", cause, strerror(cause))
              : copy_text("no operation completed");
    return import->record->trials.count > known ||
           recipe_add_failure(reading, job_name, NULL, reason, error);
}

static bool read_fio(struct reading *reading, const struct hit *result, struct error *error)
{
    OWNED struct hits jobs = {0};
    json_find_all(result->json, "/jobs/*", &jobs);
    json_find_all(result->json, "/client_stats/*", &jobs);
    VECTOR_EACH (job, &jobs)
        if (!read_fio_job(reading, job, error))
            return fail_within(error, "%s[%td]", job->key, job - jobs.items);
    return true;
}

const struct format fio_format = {JSON_RECIPE("fio", "/fio version", "fio", .read = read_fio)};

static struct figure redis_benchmark[] = {
    {OPS, {"/rps"}},
    {LATENCY ".mean", {"/avg_latency_ms"}, "ms"},
    {LATENCY ".p", {"/p*_latency_ms"}, "ms"},
    {LATENCY ".max", {"/max_latency_ms"}, "ms"},
    {0},
};

#define MARK "[,;\t|]"
#define FIELD(name) "(?<![^,;\t|\n])[\" ]*+" name "[\" ]*+(?![^,;\t|\n])"
#define HAS(name) "(?=.*?" FIELD(name) ")"
#define REDIS_HEADER                                                                               \
    "(?i)^(?=[\" ]*+(?:test|rps|\\w{3}.latency))(?:" FIELD("test")                                 \
        MARK FIELD("rps") "$|" HAS("test") HAS("rps") HAS("avg.latency.ms") ")"
#define REDIS_TEST                                                                                 \
    "[\" "                                                                                         \
    "]*+(?:PING|SET|GET|INCR|[LR]PUSH|[LR]POP|[SXZ]ADD|HSET|SPOP|ZPOPMIN|LRANGE|MSET)[^,;\t|\n]*"  \
    "+" MARK
#define REDIS_ROW "(?:" REDIS_TEST "[\" ]*+\\d.*+|\"[^\"\n]++\",\"\\d++\\.\\d\\d\")$"
/* Before 6.2 there is no header, so the first line with two fields must look the part. */
#define REDIS_BARE "\\A(?:[^,;\t|\n]*+[,;|\"\\h]*+\n){0,50}+\\K(?:" REDIS_TEST ".*+\n)?" REDIS_ROW

static bool read_redis_benchmark(const struct input *input, struct record *record,
                                 struct error *error)
{
    struct span text = {input->text, input->length};
    struct match match;
    if (pattern_find(PATTERN(LINE "Error(?: from server)?: .*+"), text, &match))
        return fail(error, "%s:%zu: redis-benchmark failed: %.*s", input->name,
                    input_line(input, match.groups[0].start), SPAN_SHOWN(match.groups[0]));
    static const char *const bare[] = {"test", "rps", NULL};
    bool is_bare = !pattern_find(PATTERN(REDIS_HEADER), text, NULL);
    return csv_read_objects(input, is_bare ? bare : NULL, record, error);
}

const struct format redis_benchmark_format = {
    .name = "redis-benchmark",
    .sign = &(struct pattern){"(?:" REDIS_HEADER ")|" REDIS_BARE},
    .read = read_redis_benchmark,
    .recipe = &(struct recipe){"redis-benchmark", .name = "/test", .figures = redis_benchmark},
};

static struct figure memtier[] = {
    {OPS, {"/Ops*sec"}},
    {BYTES, {"/KB*sec"}, "KiB/s"},
    {LATENCY ".mean", {"/Average Latency"}, "ms"},
    {LATENCY ".mean", {"/Latency"}, "ms"},
    {LATENCY ".p", {"/Percentile Latencies/p*"}, "ms"},
    {LATENCY ".max", {"/Max Latency"}, "ms"},
    {ERRORS, {"/*Errors"}, .take = TAKE_SUM},
    {0},
};

static bool read_memtier_run(struct reading *reading, struct json_object *run, struct error *error)
{
    import_next_run(&reading->import);
    if (text_equals(json_object_get_string(json_find(run, "/Runtime/Interrupted")), "true"))
        return recipe_add_failure(reading, "Totals", NULL, "the run was interrupted", error);
    OWNED struct hits rows = {0};
    json_find_all(run, "/*", &rows);
    VECTOR_EACH (row, &rows)
        if ((text_equals(row->key, "Totals") ||
             json_object_get_double(json_member(row->json, "Ops/sec")) != 0) &&
            !recipe_add(reading, row->key, NULL, memtier, (struct source){row->json}, error))
            return fail_within(error, "%.200s", row->key);
    return true;
}

/* Of several runs, the file has each only with --print-all-runs, and else their average. */
static bool read_memtier(struct reading *reading, const struct hit *result, struct error *error)
{
    static const char *const places[] = {"/ALL STATS", "/RUN #*", "/AGGREGATED AVERAGE*"};
    OWNED struct hits runs = {0};
    for (size_t i = 0; !runs.count && i < COUNT_OF(places); i++)
        json_find_all(result->json, places[i], &runs);
    VECTOR_EACH (run, &runs)
        if (!read_memtier_run(reading, run->json, error))
            return fail_within(error, "%.200s", run->key);
    return true;
}

const struct format memtier_format = {
    JSON_RECIPE("memtier", "/*/Totals/Ops*sec", "memtier", .read = read_memtier)};
