/* A process for the dashboard's tests to watch. It obeys one command per line of its input,
   and answers each with a line, so that every figure on the screen is known. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tare/checkpoint.h>
#include <tare/engine.h>
#include <tare/tare.h>

static tare_family *jobs(void)
{
    tare_family_options options = {.labels = (const char *[]){"kind"}, .label_count = 1};
    return tare_family_new(TARE_KIND_COUNTER, "jobs_total", "Jobs done, by kind", &options);
}

static void make_engine(void)
{
    tare_engine *engine = tare_engine_new("sql");
    tare_operator *join = tare_operator_register(engine, "join", TARE_BACKEND_CUDA);
    tare_operator *scan = tare_operator_register(engine, "scan", TARE_BACKEND_CPU);
    tare_operator_register(engine, "loose", TARE_BACKEND_METAL);
    tare_operator_record_batch(join, 100, 40, 2000000);
    tare_operator_record_batch(join, 100, 60, 4000000);
    tare_operator_record_transfer(join, 2048, 512);
    tare_operator_set_memory(join, 3 << 20);
    tare_operator_record_batch(scan, 7000, 7000, 9000000);
    const tare_plan_node *plan = (const tare_plan_node[]){
        {0, "Join", TARE_BACKEND_CUDA, "on a.id = b.id", join},
        {1, "Filter", TARE_BACKEND_OPENCL, NULL, NULL},
        {2, "ScanA", TARE_BACKEND_CPU, "table a", scan},
        {1, "ScanB", TARE_BACKEND_CPU, NULL, NULL},
    };
    tare_engine_set_plan(engine, plan, 4);
    tare_engine_tier_set_capacity(engine, TARE_TIER_DEVICE, 8 << 20);
    tare_engine_tier_set(engine, TARE_TIER_DEVICE, 4 << 20);
    tare_engine_tier_set(engine, TARE_TIER_DISK, 1 << 20);
    tare_engine_record_demotion(engine, 1 << 20);
}

static void make_checkpoint(void)
{
    tare_checkpoint *recorder = tare_checkpoint_new("kv");
    tare_checkpoint_record_phase(recorder, TARE_OPERATION_CAPTURE, TARE_PHASE_PREPARE_CLAIM,
                                 1000000);
    tare_checkpoint_record_phase(recorder, TARE_OPERATION_CAPTURE, TARE_PHASE_PREPARE_CLAIM,
                                 3000000);
    tare_checkpoint_record_phase(recorder, TARE_OPERATION_RESTORE, TARE_PHASE_PREPARE_CLAIM, 5000);
    tare_checkpoint_record_submitted(recorder, TARE_OPERATION_CAPTURE, 4096, 3);
    tare_checkpoint_record_receipt(recorder, TARE_OPERATION_CAPTURE,
                                   tare_receipt_from_ns(true, true, 1, 7000001));
    tare_checkpoint_record_receipt(recorder, TARE_OPERATION_RESTORE,
                                   (tare_receipt){.timing = true, .succeeded = true});
    tare_checkpoint_record_cache(recorder, TARE_CACHE_ABANDONED_RECOVERY, 8000000);
}

static void obey(const char *verb, const char *word, uint64_t number)
{
    static const uint64_t bounds[] = {10, 30, 60};
    if (strcmp(verb, "job") == 0)
        tare_counter_add(tare_counter_with(jobs(), TARE_LABELS(word)), number);
    else if (strcmp(verb, "drop") == 0)
        tare_family_remove(jobs(), TARE_LABELS(word));
    else if (strcmp(verb, "gauge") == 0)
        tare_gauge_set(tare_gauge_new(word, "A level"), (int64_t)number);
    else if (strcmp(verb, "time") == 0)
        tare_timer_record(tare_timer_new(word, "Time to do one thing"), number);
    else if (strcmp(verb, "ages") == 0)
        tare_gauge_histogram_observe(tare_gauge_histogram_new(word, "Ages of things", bounds, 3),
                                     (const uint64_t[]){5, 10, 15, 40, 100, 101, 102}, 7);
    else if (strcmp(verb, "request") == 0)
        tare_in_flight_begin(tare_in_flight_new(word, "Open requests", NULL, 0));
    else if (strcmp(verb, "engine") == 0)
        make_engine();
    else if (strcmp(verb, "checkpoint") == 0)
        make_checkpoint();
    else if (strcmp(verb, "kernel") == 0)
        tare_device_timer_record(tare_device_timer_new(word),
                                 tare_receipt_from_ns(true, true, 1, 1 + number));
    else if (strcmp(verb, "copy") == 0)
        tare_copy_meter_record(tare_copy_meter_new(word), number, 1);
    else if (strcmp(verb, "stage") == 0)
        tare_stage_end(tare_stage_begin(word), number);
    else if (strcmp(verb, "begin") == 0)
        tare_stage_begin(word);
    else
        abort();
}

int main(void)
{
    char line[1024];
    while (fgets(line, sizeof line, stdin)) {
        const char *verb = strtok(line, " \n");
        const char *word = strtok(NULL, " \n");
        const char *number = strtok(NULL, " \n");
        obey(verb ? verb : "", word ? word : "", number ? strtoull(number, NULL, 10) : 0);
        puts("done");
        (void)fflush(stdout);
    }
    return 0;
}
