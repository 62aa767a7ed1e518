/* The engine hub, from within its process. */
#include <errno.h>

#include "lib/library_test.h"
#include "probes/engine/engine_layout.h"

/* Sanitizers hold freed memory back, and an emulator's own mappings grow. */
enum { KEEPS_FREED_MEMORY = SANITIZED + EMULATED };

static tare_operator *on_cpu(tare_engine *engine, const char *name)
{
    return tare_operator_register(engine, name, TARE_BACKEND_CPU);
}

/* It lasts until the next call. */
static const tare_engine_snapshot *snapshot_of(const tare_engine *engine)
{
    static tare_engine_snapshot *snapshot;
    tare_engine_snapshot_free(snapshot);
    snapshot = tare_engine_snapshot_take(engine);
    require(snapshot);
    return snapshot;
}

static uint64_t exported(const char *metric, const char *engine, const char *op)
{
    char name[256];
    snprintf(name, sizeof name, "tare_operator_%s{backend=\"cpu\",engine=\"%s\",operator=\"%s\"}",
             metric, engine, op);
    return own(name)->value.as_unsigned;
}

TEST(an_operator_sums_its_batches_and_transfers)
{
    tare_engine *engine = tare_engine_new("sums");
    tare_operator *op = tare_operator_register(engine, "scan", TARE_BACKEND_CUDA);
    assert_near(tare_operator_read(op).mean_batch_ms, 0, 0);
    errno = EDOM;
    tare_operator_record_batch(op, 100, 40, 2000000);
    tare_operator_record_batch(op, 100, 60, 4000000);
    tare_operator_record_transfer(op, 5, 6);
    tare_operator_set_memory(op, 900);
    tare_operator_set_memory(op, 800);
    assert_int_equal(errno, EDOM);
    tare_operator_release(op);

    const tare_operator_snapshot *read = snapshot_of(engine)->operators;
    assert_string_equal(read->name, "scan");
    assert_int_equal(read->backend, TARE_BACKEND_CUDA);
    const uint64_t figures[] = {read->id,         read->rows_in,     read->rows_out,
                                read->batches,    read->bytes_h2d,   read->bytes_d2h,
                                read->elapsed_ns, read->memory_bytes};
    assert_memory_equal(figures, ((uint64_t[]){0, 200, 100, 2, 5, 6, 6000000, 800}),
                        sizeof figures);
    assert_near(read->mean_batch_ms, 3.0, 0);
}

TEST(transfers_show_in_every_bank_that_batches_move_through)
{
    tare_operator *op = tare_operator_register(tare_engine_new("banks"), "scan", TARE_BACKEND_CPU);
    for (uint64_t i = 0; i < 60; i++) {
        if (i % 20 == 0)
            tare_operator_record_transfer(op, 5, UINT64_MAX - 1);
        tare_operator_record_batch(op, 1, 1, 1);
        assert_int_equal(tare_operator_read(op).bytes_h2d, 5 * (i / 20 + 1));
        assert_int_equal(tare_operator_read(op).bytes_d2h, UINT64_MAX - (i < 20));
    }
    tare_operator_release(op);
}

TEST(an_evicted_or_cleared_handle_only_leaves_the_list)
{
    tare_engine *engine = tare_engine_new("evicts");
    tare_operator *first = on_cpu(engine, "op");
    for (int i = 1; i < 4096; i++)
        tare_operator_release(on_cpu(engine, "op"));
    assert_int_equal(snapshot_of(engine)->operators[0].id, 0);
    tare_operator *last = on_cpu(engine, "op");
    const tare_engine_snapshot *snapshot = snapshot_of(engine);
    assert_int_equal(snapshot->operator_count, 4096);
    for (size_t i = 0; i < 4096; i++)
        assert_int_equal(snapshot->operators[i].id, i + 1);

    tare_engine_clear_operators(engine);
    assert_int_equal(snapshot_of(engine)->operator_count, 0);
    tare_operator_record_batch(first, 3, 0, 0);
    tare_operator_record_batch(last, 4, 0, 0);
    assert_int_equal(tare_operator_read(first).rows_in, 3);
    assert_int_equal(tare_operator_read(last).rows_in, 4);
    tare_operator_release(first);
    tare_operator_release(last);
    assert_int_equal(exported("rows_in_total", "evicts", "op"), 7);
    tare_operator_release(on_cpu(engine, "op"));
    assert_int_equal(snapshot_of(engine)->operators[0].id, 4097);
}

static void churn(tare_engine *engine, int count)
{
    for (int i = 0; i < count; i++) {
        tare_operator *op = on_cpu(engine, i % 2 ? "odd" : "even");
        tare_operator_record_batch(op, 1, 1, 1);
        tare_operator_set_memory(op, 1);
        tare_operator_release(op);
    }
}

TEST(a_million_registrations_keep_memory_flat)
{
    tare_engine *engine = tare_engine_new("churns");
    churn(engine, 10000);
    uint64_t segment_before = segment_bytes();
    uint64_t mapped_before = mapped_bytes();
    churn(engine, REPEATS(1000000));
    assert_int_equal(segment_bytes(), segment_before);
    assert_true(KEEPS_FREED_MEMORY || mapped_bytes() == mapped_before);
    assert_int_equal(exported("batches_total", "churns", "odd"), (10000 + REPEATS(1000000)) / 2);
    tare_engine_clear_operators(engine);
}

static void overflow_names(void)
{
    tare_engine *engine = tare_engine_new("names");
    char name[16];
    for (int i = 0; i < 10005; i++) {
        snprintf(name, sizeof name, "op%d", i);
        tare_operator *op = on_cpu(engine, name);
        tare_operator_record_batch(op, 1, 1, 1);
        tare_operator_release(op);
    }
    require(exported("batches_total", "names", "__overflow__") == 5);
    require(strcmp(snapshot_of(engine)->operators[4095].name, name) == 0);
}

/* In a child, so that the other tests need not read its series. */
TEST(past_ten_thousand_names_totals_are_shared)
{
    assert_int_equal(wait_for(start_child(overflow_names)), 0);
}

TEST(names_that_read_the_same_are_one_series)
{
    tare_engine *engine = tare_engine_new("utf\xff");
    assert_ptr_equal(tare_engine_new("utf\xfe"), engine);
    const char *names[] = {"a\xff", "a\xfe"};
    for (size_t i = 0; i < 2; i++) {
        tare_operator *op = on_cpu(engine, names[i]);
        tare_operator_record_batch(op, 1, 1, 1);
        tare_operator_release(op);
    }
    assert_int_equal(exported("batches_total", "utf\xef\xbf\xbd", "a\xef\xbf\xbd"), 2);
}

TEST(tiers_stop_at_both_ends_and_spills_leave_them_alone)
{
    tare_engine *engine = tare_engine_new("tiers");
    tare_engine_tier_set(engine, TARE_TIER_DEVICE, 10);
    tare_engine_tier_add(engine, TARE_TIER_DEVICE, 5);
    assert_int_equal(tare_engine_tier_get(engine, TARE_TIER_DEVICE), 15);
    tare_engine_tier_sub(engine, TARE_TIER_DEVICE, 16);
    tare_engine_tier_set_capacity(engine, TARE_TIER_HOST, 64);
    tare_engine_tier_set(engine, TARE_TIER_DISK, UINT64_MAX);
    tare_engine_tier_add(engine, TARE_TIER_DISK, 2);
    tare_engine_tier_set(engine, (tare_tier)3, 99);
    tare_engine_record_demotion(engine, 30);
    tare_engine_record_demotion(engine, UINT64_MAX);
    tare_engine_record_promotion(engine, 30);
    const tare_tier_snapshot tiers[] = {{0, 15, 0}, {0, 0, 64}, {UINT64_MAX, UINT64_MAX, 0}};
    const tare_spill_snapshot spill = {2, 1, UINT64_MAX, 30};
    assert_memory_equal(snapshot_of(engine)->tiers, tiers, sizeof tiers);
    assert_memory_equal(&snapshot_of(engine)->spill, &spill, sizeof spill);
}

TEST(a_plan_is_copied_and_a_bad_one_changes_nothing)
{
    tare_engine *engine = tare_engine_new("plans");
    tare_operator *op = on_cpu(engine, "scan");
    tare_operator *foreign = on_cpu(tare_engine_new("other"), "scan");
    char detail[] = "a = b";
    const tare_plan_node plan[] = {{0, "join", TARE_BACKEND_METAL, detail, NULL},
                                   {1, "scan", TARE_BACKEND_CPU, NULL, op}};
    assert_true(tare_engine_set_plan(engine, plan, 2));
    detail[0] = 'x';

    char *huge = memset(calloc(1, 5 << 20), 'x', (5 << 20) - 1);
    const tare_plan_node bad[] = {{4096, "deep"},
                                  {0, NULL},
                                  {0, "backend", (tare_backend)5},
                                  {0, "huge", .detail = huge},
                                  {0, "foreign", .runs_as = foreign}};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_false(tare_engine_set_plan(engine, (tare_plan_node[]){plan[0], bad[i]}, 2));
        assert_contains(tare_last_error(), "node 1 of the plan");
    }
    assert_false(tare_engine_set_plan(engine, plan, 4097));
    free(huge);

    const tare_engine_snapshot *snapshot = snapshot_of(engine);
    assert_int_equal(snapshot->plan_node_count, 2);
    assert_string_equal(snapshot->plan[0].detail, "a = b");
    assert_null(plan_node_operator(snapshot, &snapshot->plan[0]));
    assert_ptr_equal(plan_node_operator(snapshot, &snapshot->plan[1]), snapshot->operators);
    assert_true(tare_engine_set_plan(engine, NULL, 0));
    assert_int_equal(snapshot_of(engine)->plan_node_count, 0);
    tare_operator_release(op);
    tare_operator_release(foreign);
}

TEST(a_failed_creation_says_why_and_is_harmless)
{
    char long_name[257] = {0};
    assert_null(tare_engine_new(memset(long_name, 'x', 256)));
    assert_contains(tare_last_error(), "1 to 255 bytes");
    assert_null(on_cpu(tare_engine_new("fails"), ""));
    assert_null(tare_operator_register(tare_engine_new("fails"), "x", (tare_backend)9));
    assert_contains(tare_last_error(), "not a tare_backend");
    assert_null(on_cpu(NULL, "x"));
    tare_operator_record_batch(NULL, 1, 1, 1);
    tare_operator_record_transfer(NULL, 1, 1);
    tare_operator_set_memory(NULL, 1);
    tare_operator_release(NULL);
    tare_engine_tier_add(NULL, TARE_TIER_HOST, 1);
    tare_engine_tier_set_capacity(NULL, TARE_TIER_HOST, 1);
    tare_engine_record_demotion(NULL, 1);
    tare_engine_record_promotion(NULL, 1);
    tare_engine_clear_operators(NULL);
    assert_false(tare_engine_set_plan(NULL, NULL, 0));
    assert_null(tare_engine_snapshot_take(NULL));
    assert_int_equal(tare_operator_read(NULL).batches, 0);
}

enum { BATCHES = REPEATS(5000000) };

static void *record_batches(void *op)
{
    for (int i = 0; i < BATCHES; i++)
        tare_operator_record_batch(op, 7, 5, 3);
    return NULL;
}

TEST(a_batchs_four_numbers_change_together)
{
    tare_operator *op = on_cpu(tare_engine_new("together"), "shared");
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++)
        require(pthread_create(&threads[i], NULL, record_batches, op) == 0);
    for (tare_operator_snapshot read = {0}; read.batches < 2 * BATCHES;) {
        read = tare_operator_read(op);
        require(read.rows_in == 7 * read.batches && read.rows_out == 5 * read.batches &&
                read.elapsed_ns == 3 * read.batches);
    }
    for (size_t i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(exported("rows_in_total", "together", "shared"), 7ULL * 2 * BATCHES);
    tare_operator_release(op);
}

static struct {
    tare_engine *engine;
    tare_operator *op;
    bool stop;
} busy;

/* Counts the batches that it records to the shared operator. */
static void *write_until_stopped(void *batches)
{
    for (uint32_t round = 0; !LOAD_ACQUIRE(&busy.stop); round++) {
        tare_plan_node plan[5];
        size_t count = 1 + round % 5;
        for (size_t i = 0; i < count; i++)
            plan[i] = (tare_plan_node){(uint32_t)count, "node"};
        tare_engine_set_plan(busy.engine, plan, count);
        for (int i = 0; i < 100; i++, ++*(uint64_t *)batches)
            tare_operator_record_batch(busy.op, 7, 5, 3);
        churn(busy.engine, 1);
        if (round % 64 == 0)
            tare_engine_clear_operators(busy.engine);
    }
    return NULL;
}

static void check_whole(const tare_engine_snapshot *engine)
{
    for (size_t i = 0; i < engine->plan_node_count; i++)
        require(engine->plan[i].depth == engine->plan_node_count);
}

static void use_the_hub(void)
{
    churn(busy.engine, 1);
    require(tare_operator_read(busy.op).batches == 0);
}

TEST(readers_and_forks_see_whole_plans_and_totals_that_never_fall)
{
    busy.engine = tare_engine_new("busy");
    busy.op = on_cpu(busy.engine, "shared");
    churn(busy.engine, 1);
    pthread_t threads[2];
    uint64_t batches[2] = {0};
    for (size_t i = 0; i < 2; i++)
        require(pthread_create(&threads[i], NULL, write_until_stopped, &batches[i]) == 0);
    uint64_t total = 0;
    for (int i = 0; i < 40 || total < 1000; i++) {
        check_whole(snapshot_of(busy.engine));
        const struct snapshot_series *series = maybe_own(
            "tare_operator_batches_total{backend=\"cpu\",engine=\"busy\",operator=\"even\"}");
        require(!series || series->value.as_unsigned >= total);
        total = series ? series->value.as_unsigned : total;
        if (i % 10 == 0 && !SANITIZED) /* their allocators may be locked in a child */
            require(wait_for(start_child(use_the_hub)) == 0);
    }
    STORE_RELEASE(&busy.stop, true);
    for (size_t i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(tare_operator_read(busy.op).batches, batches[0] + batches[1]);
    tare_operator_release(busy.op);
}

TEST(malformed_records_are_left_out_and_reported)
{
    const uint64_t hub[HUB_WORDS] = {1};
    const uint64_t orphan[OPERATOR_WORDS] = {2, [OPERATOR_TOTALS] = 1};
    const uint64_t zeroes[WORK_WORDS] = {0};
    const char cut_plan[sizeof(struct packed_node) + 3] = {
        [sizeof(struct packed_node)] = 'a', 0, 'b'};
    const struct probe_reading faults[][2] = {
        {{"short", PART_HUB, 3, hub, 1}, {"1", PART_SPILL, 4, zeroes, SPILL_WORDS}},
        {{"orphan", PART_OPERATOR, 3, orphan, OPERATOR_WORDS},
         {"2", PART_WORK, 4, zeroes, WORK_WORDS}},
        {{"plan", PART_HUB, 3, hub, HUB_WORDS, cut_plan, sizeof cut_plan},
         {"1", PART_SPILL, 4, zeroes, SPILL_WORDS}},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        const struct probe_reading readings[] = {{"sound", PART_HUB, 1, hub, HUB_WORDS},
                                                 {"1", PART_SPILL, 2, zeroes, SPILL_WORDS},
                                                 faults[i][0],
                                                 faults[i][1]};
        struct snapshot_process process = {0};
        void *decoded = NULL;
        assert_true(engine_probe.decode(&process, readings, 4, &decoded));
        assert_non_null(process.incomplete);
        const struct engine_section *section = decoded;
        assert_string_equal(section->engines[0].name, "sound");
        for (size_t j = 0; j < section->count; j++)
            assert_int_equal(
                section->engines[j].operator_count + section->engines[j].plan_node_count, 0);
        process_free(&process);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_operator_sums_its_batches_and_transfers),
        cmocka_unit_test(transfers_show_in_every_bank_that_batches_move_through),
        cmocka_unit_test(an_evicted_or_cleared_handle_only_leaves_the_list),
        cmocka_unit_test(a_million_registrations_keep_memory_flat),
        cmocka_unit_test(past_ten_thousand_names_totals_are_shared),
        cmocka_unit_test(names_that_read_the_same_are_one_series),
        cmocka_unit_test(tiers_stop_at_both_ends_and_spills_leave_them_alone),
        cmocka_unit_test(a_plan_is_copied_and_a_bad_one_changes_nothing),
        cmocka_unit_test(a_failed_creation_says_why_and_is_harmless),
        cmocka_unit_test(a_batchs_four_numbers_change_together),
        cmocka_unit_test(readers_and_forks_see_whole_plans_and_totals_that_never_fall),
        cmocka_unit_test(malformed_records_are_left_out_and_reported),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
