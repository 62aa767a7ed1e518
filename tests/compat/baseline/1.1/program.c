/* A user's program that calls into every part of the library. Each baseline keeps a copy, which
   is built with that release's headers, so it must go on working unchanged. */
#include <stdio.h>
#include <stdlib.h>
#include <tare/tare.h>

#define CHECK(condition) ((condition) ? (void)0 : (puts("failed: " #condition), exit(1)))

static void use_counters(void)
{
    tare_counter rows = tare_counter_new("rows_total", "Rows");
    for (int i = 0; i < 1000; i++)
        tare_counter_add(rows, 3);
    tare_counter full = tare_counter_new("full_total", "Saturates on the inline path");
    tare_counter_add(full, UINT64_MAX - 1);
    tare_counter_add(full, 5);

    tare_family_options options = {.labels = (const char *const[]){"table"}, .label_count = 1};
    tare_family *scans = tare_family_new(TARE_KIND_COUNTER, "scans_total", "Scans", &options);
    tare_counter stale = tare_counter_with(scans, TARE_LABELS("old"));
    tare_counter_add(stale, 1);
    CHECK(tare_family_remove(scans, TARE_LABELS("old")));
    tare_counter_add(tare_counter_with(scans, TARE_LABELS("new")), 2);
    tare_counter_add(stale, 100);
}

static void use_other_instruments(void)
{
    tare_double_counter_add(tare_double_counter_new("work_total", "Work"), 1.5);
    tare_gauge_set(tare_gauge_new("balance", "Signed"), -4);
    tare_unsigned_gauge_sub(tare_unsigned_gauge_new("depth", "Unsigned"), 1);
    tare_double_gauge_set(tare_double_gauge_new("ratio", "Double"), 0.25);
    tare_histogram_record_weighted(tare_histogram_new("batch_rows", "Rows"), 1000000, 4);
    tare_histogram sizes = tare_histogram_new("value_bytes", "Mostly on the inline path");
    for (uint64_t i = 0; i < 1000; i++)
        tare_histogram_record(sizes, UINT64_C(3) << i % 20);
    tare_timer commit = tare_timer_new("commit_seconds", "Commit");
    tare_timer_record(commit, 7);
    tare_timer_record(commit, 3);
    tare_gauge_histogram_observe(
        tare_gauge_histogram_new("queue_age", "Ages", (uint64_t[]){10, 30, 60}, 3),
        (uint64_t[]){5, 10, 15, 40, 100}, 5);
    TARE_IN_FLIGHT_SCOPE(tare_in_flight_new("request_age_seconds", "Open requests", NULL, 0));
    TARE_TIME_SCOPE(tare_timer_new("varying_seconds", "Differs from run to run"));
}

static void use_what_came_with_1_1(void)
{
    CHECK(tare_version()[0] != '\0');
    tare_double_histogram scores =
        tare_double_histogram_new("score", "Doubles", (double[]){-1, 0.5, 10}, 3);
    for (int i = -20; i < 20; i++)
        tare_double_histogram_record(scores, i * 0.75);
    CHECK(tare_info_set("build_info", "Stays 1", (const char *[]){"version"},
                        (const char *[]){"2.1"}, 1));
    tare_counter mirrored = tare_counter_new("mirrored_total", "Kept elsewhere");
    tare_counter_mirror(mirrored, 12);
    CHECK(tare_counter_get(mirrored) == 12);

    tare_family_options exact = {TARE_LABELS("job"), .flags = TARE_FAMILY_EXACT_NAME};
    tare_family *jobs = tare_family_new(TARE_KIND_COUNTER, "jobs_done", "No suffix", &exact);
    tare_counter_add(tare_counter_with(jobs, TARE_LABELS("nightly")), 4);

    tare_gauge open = tare_gauge_new("open_files", "Changes on the inline path");
    tare_family_options bounded = {.bounds = (uint64_t[]){100, 1001}, .bound_count = 2};
    tare_histogram replies = tare_histogram_with(
        tare_family_new(TARE_KIND_HISTOGRAM, "reply_bytes", "Bounds, inline", &bounded), NULL, 0);
    for (uint64_t i = 0; i < 1000; i++) {
        tare_gauge_add(open, 3);
        tare_gauge_sub(open, 1);
        tare_histogram_record(replies, 995 + i % 10);
    }

    tare_operator *join =
        tare_operator_register(tare_engine_new("own"), "join", tare_backend_new("fpga"));
    tare_operator_record_batch(join, 10, 5, 1000);
}

static void use_probes(void)
{
    tare_engine *engine = tare_engine_new("engine");
    tare_operator *scan = tare_operator_register(engine, "scan", TARE_BACKEND_CUDA);
    tare_operator_record_batch(scan, 100, 40, 2000000);
    tare_engine_tier_set(engine, TARE_TIER_HOST, 4096);
    CHECK(tare_engine_set_plan(
        engine, &(tare_plan_node){.name = "scan", .backend = TARE_BACKEND_CUDA, .runs_as = scan},
        1));
    CHECK(tare_operator_read(scan).rows_out == 40);
    tare_operator_release(scan);

    tare_checkpoint *recorder = tare_checkpoint_new("state");
    tare_checkpoint_record_phase(recorder, TARE_OPERATION_RESTORE, TARE_PHASE_PUBLICATION, 9);
    tare_checkpoint_record_receipt(recorder, TARE_OPERATION_CAPTURE,
                                   tare_receipt_from_ns(true, true, 10, 25));
    CHECK(tare_checkpoint_read(recorder).capture.device_execution.measured.total_ns == 15);
}

int main(void)
{
    tare_ledger *ledger = tare_ledger_new(&(tare_provenance){.box = "baseline", .commit = "none"});
    tare_stage stage = tare_stage_begin("load");
    use_counters();
    use_other_instruments();
    use_probes();
    tare_stage inner = tare_stage_begin_under(stage, "inner");
    use_what_came_with_1_1();
    CHECK(tare_stage_add_note(inner, "noted") && tare_stage_end(inner, 1));
    CHECK(tare_stage_end(stage, 10));
    CHECK(tare_ledger_write_json(ledger, stderr));
    tare_ledger_free(ledger);

    tare_snapshot *snapshot = tare_snapshot_take();
    tare_series series;
    CHECK(tare_snapshot_series(snapshot, 0, &series));
    CHECK(tare_snapshot_write(snapshot, TARE_FORMAT_PROMETHEUS, stdout));
    tare_snapshot_free(snapshot);
    return 0;
}
