/* A reader in another process sees whole observations only, whether the writer never
   pauses, is stopped, is killed, or is held at any one instruction. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

#include "lib/library_test.h"
#include "segment/buckets.h"

enum { STEADY_NS = 1000, RISING_STEP = 16 };
#define RISING_BASE ((UINT64_C(1) << 31) + 1)

static tare_timer steady;     /* always STEADY_NS */
static tare_histogram rising; /* new maxima, each 1 more than a multiple of RISING_STEP */
static tare_histogram varied; /* small values, each with a bucket to itself */
static tare_gauge_histogram alike;
static tare_histogram rising_in_common; /* as `rising`, with no stripe of the thread's own */
static tare_double_histogram quarters;  /* always 0.25 */
enum { SERIES = 6 };

static void make_instruments(void)
{
    steady = tare_timer_new("steady", NULL);
    rising = tare_histogram_new("rising", NULL);
    varied = tare_histogram_new("varied", NULL);
    alike = tare_gauge_histogram_new("alike", NULL, (uint64_t[]){1, 2, 3}, 3);
    rising_in_common = tare_histogram_new("rising_in_common", NULL);
    quarters = tare_double_histogram_new("quarters", NULL, NULL, 0);
    const uint64_t owned[] = {steady.id, rising.id, varied.id, quarters.id};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        give_own_stripe(owned[i]);
}

static void write_soundly(uint64_t i)
{
    tare_timer_record(steady, STEADY_NS);
    uint64_t risen = RISING_BASE + RISING_STEP * (i < 100 ? i : 100 + i / 1024);
    tare_histogram_record(rising, risen);
    writer_record(writer_of(shelf_stripe(rising_in_common.id, KIND_HISTOGRAM)), risen, 1);
    tare_double_histogram_record(quarters, 0.25);
    tare_histogram_record_weighted(varied, i % 7, 1 + i % 3);
    tare_gauge_histogram_set(alike, (uint64_t[]){i, i, i, i}, 4);
}

static struct bucket_words *bucket_of(uint64_t key, uint64_t value)
{
    const struct histogram_writer *writer = writer_of(shelf_find(key));
    size_t number = log_linear_bucket(value);
    return &writer->ranges[number / RANGE_BUCKETS]->buckets[number % RANGE_BUCKETS];
}

/* Three ways to get it wrong, which the checks below must catch. */
static void write_count_before_sum(__attribute__((unused)) uint64_t i)
{
    struct bucket_words *bucket = bucket_of(steady.id, STEADY_NS);
    STORE_RELEASE(&bucket->count, bucket->count + 1);
    STORE_RELEASE(&bucket->sum, bucket->sum + STEADY_NS);
}

static void write_common_max_before_bucket(uint64_t i)
{
    struct stripe *stripe = writer_of(shelf_find(rising_in_common.id))->common->stripe;
    uint64_t *ring = ((struct histogram_words *)stripe->words)->announcements;
    uint64_t value = RISING_BASE + (i << 26);
    STORE_RELEASE(&ring[bank_start(0, ANNOUNCEMENT_WORDS) + ANNOUNCED_VALUE], value);
    tare_histogram_record(rising_in_common, value);
}

static void write_counts_in_place(uint64_t i)
{
    const struct shared_stripe *shared = shelf_find(alike.id);
    uint64_t *bank = shared->stripe->words + bank_start(shared->stripe->words[0], 4);
    for (size_t bucket = 0; bucket < 4; bucket++)
        STORE_RELEASE(&bank[bucket], i + 1);
}

static bool max_is_in_top_bucket(const struct distribution *distribution)
{
    return distribution->count == 0 ||
           log_linear_upper(log_linear_bucket(distribution->max)) ==
               distribution->buckets[distribution->bucket_count - 1].upper;
}

static bool distribution_is_whole(const char *name, const struct distribution *distribution)
{
    if (distribution->real)
        return double_from_word(distribution->sum) == (double)distribution->count / 4;
    if (!max_is_in_top_bucket(distribution))
        return false;
    if (name[0] == 's')
        return distribution->sum == distribution->count * STEADY_NS;
    if (name[0] == 'r')
        return distribution->sum % RISING_STEP == distribution->count % RISING_STEP &&
               distribution->sum <= distribution->count * distribution->max;
    for (size_t i = 0; i < distribution->bucket_count; i++) {
        const struct bucket *bucket = &distribution->buckets[i];
        if (bucket->sum != bucket->count * bucket->upper)
            return false;
    }
    return true;
}

/* Remembers each series' count, which must never fall. */
struct checker {
    struct snapshot_process process;
    uint64_t counts[SERIES];
};

static bool is_whole(struct checker *checker)
{
    const struct snapshot_process *process = &checker->process;
    for (size_t i = 0; i < process->series_count; i++) {
        const struct snapshot_series *series = &process->series[i];
        bool is_distribution = metric_is_distribution(series->metric);
        uint64_t count = is_distribution ? series->distribution.count : series->counts[0];
        bool whole = is_distribution
                         ? distribution_is_whole(series->metric->name, &series->distribution)
                         : memcmp(series->counts, series->counts + 1, 3 * sizeof count) == 0;
        if (!whole || count < checker->counts[i])
            return false;
        checker->counts[i] = count;
    }
    return !process->incomplete;
}

static bool reads_whole(struct segment_view *view, struct checker *checker)
{
    return read_view(view, &checker->process) == READ_DONE &&
           checker->process.series_count == SERIES && is_whole(checker);
}

static void (*write_step)(uint64_t i);

static void write_for_ever(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    make_instruments();
    write_soundly(0);
    raise(SIGSTOP);
    for (uint64_t i = 1;; i++)
        write_step(i);
}

/* Returns once the writer has made progress. Its segment grows no further. */
static pid_t start_writer(void (*step)(uint64_t), struct segment_view *view)
{
    write_step = step;
    pid_t writer = start_child(write_for_ever);
    assert_true(WIFSTOPPED(wait_for(writer)));
    /* Room for the ranges that the rising values may yet need. */
    assert_int_equal(truncate(segment_path(writer), 1 << 20), 0);
    *view = map_segment(segment_path(writer));
    struct snapshot_process process = {0};
    kill(writer, SIGCONT);
    while (read_view(view, &process) == READ_DONE && process.series[0].distribution.count < 2)
        usleep(100);
    process_free(&process);
    return writer;
}

static void finish(pid_t writer, struct segment_view *view, struct checker *checker)
{
    kill(writer, SIGKILL);
    waitpid(writer, NULL, 0);
    unmap_segment(view);
    unlink(segment_path(writer));
    process_free(&checker->process);
}

TEST(many_snapshots_of_a_writer_that_never_pauses_are_whole)
{
    struct segment_view view;
    struct checker checker = {0};
    pid_t writer = start_writer(write_soundly, &view);
    size_t torn = 0;
    size_t changes = 0;
    for (int i = 0; i < REPEATS(300000) || (changes < 10 && !torn); i++) {
        uint64_t count = checker.counts[0];
        torn += !reads_whole(&view, &checker);
        changes += checker.counts[0] != count;
    }
    print_message("the writer had moved on in %zu of the snapshots\n", changes);
    finish(writer, &view, &checker);
    assert_int_equal(torn, 0);
}

TEST(the_same_check_catches_a_writer_that_stores_count_and_sum_apart)
{
    struct segment_view view;
    struct checker checker = {0};
    pid_t writer = start_writer(write_count_before_sum, &view);
    uint64_t deadline_ns = monotonic_ns() + 120 * UINT64_C(1000000000);
    bool whole = true;
    while (whole && monotonic_ns() < deadline_ns)
        whole = read_view(&view, &checker.process) == READ_DONE &&
                (is_whole(&checker) || checker.process.incomplete);
    finish(writer, &view, &checker);
    assert_false(whole);
}

TEST(a_stopped_or_killed_writer_leaves_whole_values)
{
    for (int round = 0; round < REPEATS(100); round++) {
        struct segment_view view;
        struct checker checker = {0};
        pid_t writer = start_writer(write_soundly, &view);
        kill(writer, SIGSTOP);
        assert_true(WIFSTOPPED(wait_for(writer)));
        bool whole = reads_whole(&view, &checker);
        kill(writer, SIGCONT);
        usleep(100);
        kill(writer, SIGKILL);
        waitid(P_PID, (id_t)writer, &(siginfo_t){0}, WEXITED | WNOWAIT);
        whole = whole && reads_whole(&view, &checker);
        finish(writer, &view, &checker);
        assert_true(whole);
    }
}

/* A sound writer is traced from before it has a segment. */
static void write_under_trace(void)
{
    if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
        _exit(77);
    if (write_step == write_soundly)
        raise(SIGSTOP);
    make_instruments();
    write_soundly(0);
    if (write_step != write_soundly)
        raise(SIGSTOP);
    for (uint64_t i = 1; i <= 10; i++)
        write_step(i);
}

/* At how many instructions a reader would have seen something wrong. To a reader, a writer
   that is held at one is a writer that was killed there. */
static size_t torn_instructions(void (*step)(uint64_t))
{
    if (SANITIZED || EMULATED)
        skip_because("single-stepping needs a plain, native build");
    write_step = step;
    pid_t writer = start_child(write_under_trace);
    if (!WIFSTOPPED(wait_for(writer)))
        skip_because("ptrace is not allowed here");
    struct checker checker = {0};
    size_t torn = 0;
    int status;
    do {
        enum read_result result =
            segment_path(writer) ? read_process(writer, &checker.process) : READ_UNFINISHED;
        torn += result == READ_DONE ? !is_whole(&checker) : result != READ_UNFINISHED;
        ptrace(PTRACE_SINGLESTEP, writer, NULL, NULL);
    } while (WIFSTOPPED(status = wait_for(writer)));
    assert_int_equal(status, 0);
    assert_int_equal(checker.process.series_count, SERIES);
    process_free(&checker.process);
    return torn;
}

TEST(a_writer_may_die_at_any_instruction_from_before_its_segment_is_made)
{
    assert_int_equal(torn_instructions(write_soundly), 0);
}

TEST(stepping_catches_each_broken_writer)
{
    assert_true(torn_instructions(write_count_before_sum) > 0);
    assert_true(torn_instructions(write_common_max_before_bucket) > 0);
    assert_true(torn_instructions(write_counts_in_place) > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_snapshots_of_a_writer_that_never_pauses_are_whole),
        cmocka_unit_test(the_same_check_catches_a_writer_that_stores_count_and_sum_apart),
        cmocka_unit_test(a_stopped_or_killed_writer_leaves_whole_values),
        cmocka_unit_test(a_writer_may_die_at_any_instruction_from_before_its_segment_is_made),
        cmocka_unit_test(stepping_catches_each_broken_writer),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
