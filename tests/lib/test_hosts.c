/* Survival in a host that forks, makes threads, takes signals, or runs out of room. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>

#include "lib/library_test.h"

static tare_counter counter;
static tare_gauge gauge;
static tare_timer timer;
static tare_gauge_histogram ages;
static tare_request request;
static int go[2];

static void count_when_told(void)
{
    char byte;
    require(read(go[0], &byte, 1) == 1);
    require(!segment_path(getpid()));
    tare_counter_add(counter, 5);
    tare_gauge_add(gauge, 1);
    tare_timer_record(timer, 2);
    tare_in_flight_begin(request.tracker);
    tare_in_flight_end(&request);
}

TEST(after_fork_gauges_keep_their_values_and_all_else_counts_apart_from_zero)
{
    counter = tare_counter_with(labelled(TARE_KIND_COUNTER, "rows", "table"), TARE_LABELS("a"));
    gauge = tare_gauge_new("level", NULL);
    timer = tare_timer_new("work", NULL);
    ages = tare_gauge_histogram_new("ages", NULL, (uint64_t[]){10}, 1);
    request = tare_in_flight_begin(tare_in_flight_new("open", NULL, (uint64_t[]){3600}, 1));
    tare_counter_add(counter, 100);
    tare_gauge_set(gauge, 40);
    tare_timer_record(timer, 9000);
    tare_gauge_histogram_set(ages, (uint64_t[]){3, 4}, 2);

    assert_int_equal(pipe(go), 0);
    pid_t child = start_child(count_when_told);
    tare_counter_add(counter, 1);
    tare_gauge_set(gauge, -7);
    tare_gauge_histogram_zero(ages);
    assert_int_equal(write(go[1], "", 1), 1);
    assert_int_equal(wait_for(child), 0);

    struct snapshot_process process = {0};
    assert_int_equal(read_process(child, &process), READ_DONE);
    assert_int_equal(process.pid, child);
    assert_int_equal(find_series(&process, "rows{table=\"a\"}")->value.as_unsigned, 5);
    assert_int_equal(find_series(&process, "level")->value.as_signed, 41);
    assert_int_equal(find_series(&process, "work")->distribution.count, 1);
    assert_int_equal(find_series(&process, "work")->distribution.max, 2);
    assert_int_equal(find_series(&process, "ages")->counts[1], 4);
    assert_int_equal(find_series(&process, "open")->counts[0], 1);
    process_free(&process);
    assert_int_equal(own("rows{table=\"a\"}")->value.as_unsigned, 101);
    assert_int_equal(own("level")->value.as_signed, -7);
    assert_int_equal(own("open")->counts[0], 1);
}

static void check_inheritance(void)
{
    require(tare_gauge_get(gauge) == 12);
    require(!maybe_own("doomed{v=\"a\"}"));
    require(own("doomed{v=\"b\"}")->value.as_signed == 2);
}

static void remove_and_fork_again(void)
{
    require(tare_family_remove(labelled(TARE_KIND_GAUGE, "doomed", "v"), TARE_LABELS("a")));
    check_inheritance();
}

static void fork_twice(void)
{
    require(wait_for(start_child(remove_and_fork_again)) == 0);
    require(!segment_path(getpid()));
}

TEST(gauges_pass_through_a_child_that_never_used_the_library)
{
    gauge = tare_gauge_new("level", NULL);
    tare_gauge_set(gauge, 12);
    tare_gauge_set(tare_gauge_with(labelled(TARE_KIND_GAUGE, "doomed", "v"), TARE_LABELS("a")), 1);
    tare_gauge_set(tare_gauge_with(labelled(TARE_KIND_GAUGE, "doomed", "v"), TARE_LABELS("b")), 2);
    assert_int_equal(wait_for(start_child(fork_twice)), 0);
    assert_int_equal(own("doomed{v=\"a\"}")->value.as_signed, 1);
}

static int stop;

static void *keep_the_library_busy(void *family)
{
    while (!LOAD_RELAXED(&stop)) {
        tare_histogram_record(tare_histogram_with(family, TARE_LABELS("a")), 1);
        tare_family_remove(family, TARE_LABELS("a"));
        tare_gauge_histogram_set(ages, (uint64_t[]){1, 1}, 2);
    }
    return NULL;
}

static void use_everything(void)
{
    alarm(60);
    tare_histogram_record(
        tare_histogram_with(labelled(TARE_KIND_HISTOGRAM, "busy", "v"), TARE_LABELS("a")), 7);
    tare_gauge_histogram_set(ages, (uint64_t[]){5, 6}, 2);
    require(own("busy{v=\"a\"}")->distribution.sum == 7 && own("ages")->counts[1] == 6);
}

TEST(a_fork_while_other_threads_are_in_the_library_leaves_the_child_sound)
{
    ages = tare_gauge_histogram_new("ages", NULL, (uint64_t[]){10}, 1);
    pthread_t thread;
    STORE_RELEASE(&stop, 0);
    pthread_create(&thread, NULL, keep_the_library_busy,
                   labelled(TARE_KIND_HISTOGRAM, "busy", "v"));
    int failures = 0;
    for (int i = 0; i < REPEATS(100); i++)
        failures += wait_for(start_child(use_everything)) != 0;
    STORE_RELEASE(&stop, 1);
    pthread_join(thread, NULL);
    assert_int_equal(failures, 0);
}

static pthread_key_t late_key;

static void count_late(__attribute__((unused)) void *value)
{
    tare_counter_add(counter, 1);
}

static void *count_and_leave(__attribute__((unused)) void *argument)
{
    pthread_setspecific(late_key, &late_key);
    tare_counter_add(counter, 1);
    tare_timer_record(timer, 1000);
    return NULL;
}

TEST(ten_thousand_short_threads_lose_nothing_and_take_the_room_of_a_few)
{
    counter = tare_counter_new("short_total", NULL);
    timer = tare_timer_new("short_seconds", NULL);
    pthread_key_create(&late_key, count_late);
    uint64_t before = segment_bytes();
    for (int i = 0; i < REPEATS(10000) / 4; i++)
        run_threads(4, count_and_leave, NULL);
    assert_int_equal(own("short_total")->value.as_unsigned, 2 * REPEATS(10000));
    assert_int_equal(own("short_seconds")->distribution.count, REPEATS(10000));
    assert_true(segment_bytes() - before <= 32768);
}

static volatile sig_atomic_t signals_taken;

static void count_signal(__attribute__((unused)) int number)
{
    tare_counter_add(counter, 1); // NOLINT(bugprone-signal-handler,cert-sig30-c)
    tare_gauge_add(gauge, 1);     // NOLINT(bugprone-signal-handler,cert-sig30-c)
    signals_taken++;
}

static void record_under_signals(void)
{
    tare_family *family = labelled(TARE_KIND_COUNTER, "interrupted", "v");
    counter = tare_counter_new("signals_total", NULL);
    gauge = tare_gauge_new("signalled", NULL);
    tare_counter_add(counter, 0);
    tare_gauge_set(gauge, 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_signal, .sa_flags = SA_RESTART},
              NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    int64_t own_adds = 0;
    for (; signals_taken < 300; own_adds++) {
        char value[24];
        snprintf(value, sizeof value, "%lld", (long long)own_adds % 50000);
        tare_counter_add(tare_counter_with(family, TARE_LABELS(value)), 1);
        tare_gauge_add(gauge, 1);
    }
    signal(SIGALRM, SIG_IGN);
    require(own("signals_total")->value.as_unsigned == (uint64_t)signals_taken);
    require(tare_gauge_get(gauge) == own_adds + signals_taken);
}

TEST(a_signal_handler_may_count_while_its_thread_is_in_the_library)
{
    assert_int_equal(wait_for(start_child(record_under_signals)), 0);
}

static bool signals_forks;

static void signal_if_asked(void)
{
    if (signals_forks)
        raise(SIGUSR1);
}

/* Registered before the library's, so these run while it is in the middle of a fork. */
static void register_first(void)
{
    pthread_atfork(NULL, signal_if_asked, signal_if_asked);
}
__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = register_first;

static void find_one_signal(void)
{
    require(own("forks_signalled_total")->value.as_unsigned == 1);
    require(tare_gauge_get(gauge) == 1 && tare_segment_check());
}

static void fork_under_signals(void)
{
    counter = tare_counter_new("forks_signalled_total", NULL);
    gauge = tare_gauge_new("forks_signalled", NULL);
    tare_counter_add(counter, 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal}, NULL);
    signals_forks = true;
    require(wait_for(start_child(find_one_signal)) == 0);
    find_one_signal();
}

TEST(a_signal_in_the_middle_of_a_fork_counts_for_the_process_that_took_it)
{
    if (!ON_GLIBC)
        skip_because("only glibc runs a program's .preinit_array");
    assert_int_equal(wait_for(start_child(fork_under_signals)), 0);
}

static void make_many_series(void)
{
    tare_family *family = labelled(TARE_KIND_COUNTER, "many", "v");
    for (int i = 0; i < 20000; i++) {
        char value[16];
        snprintf(value, sizeof value, "%d", i);
        tare_counter_add(tare_counter_with(family, TARE_LABELS(value)), 3);
    }
    require(own("many{v=\"19999\"}")->value.as_unsigned == 3);
}

static void outgrow_the_file_size_limit(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 17, 1 << 17});
    make_many_series();
}

TEST(a_segment_that_can_not_grow_goes_on_in_private_and_says_so)
{
    pid_t child = start_child(outgrow_the_file_size_limit);
    assert_int_equal(wait_for(child), 0);
    struct snapshot_process process = {0};
    assert_int_equal(read_process(child, &process), READ_DONE);
    assert_contains(process.incomplete, "could not grow");
    assert_in_range(process.series_count, 100, 19999);
    /* A series whose stripe is private must be absent, not 0. */
    for (size_t i = 0; i < process.series_count; i++)
        if (strcmp(process.series[i].metric->name, "many") == 0)
            assert_int_equal(process.series[i].value.as_unsigned, 3);
    process_free(&process);
}

static void close_everything_and_grow(void)
{
    tare_counter_add(tare_counter_new("daemon_total", NULL), 1);
    for (int descriptor = 3; descriptor < 256; descriptor++)
        close(descriptor);
    require(chdir("/") == 0);
    FILE *data = tmpfile();
    make_many_series();
    struct stat status;
    require(data && fstat(fileno(data), &status) == 0 && status.st_size == 0);
    fclose(data);
    raise(SIGSTOP);
}

static bool is_alive(pid_t pid)
{
    int file = open(segment_path(pid), O_RDONLY | O_CLOEXEC);
    bool locked = file_is_locked(file);
    close(file);
    return locked;
}

TEST(a_daemon_that_closes_every_descriptor_stays_alive_and_its_segment_grows)
{
    pid_t child = start_child(close_everything_and_grow);
    assert_true(WIFSTOPPED(wait_for(child)));
    bool was_alive = is_alive(child);
    kill(child, SIGKILL);
    wait_for(child);
    assert_true(was_alive);
    assert_false(is_alive(child));
    struct snapshot_process process = {0};
    assert_int_equal(read_process(child, &process), READ_DONE);
    assert_null(process.incomplete);
    assert_int_equal(find_series(&process, "many{v=\"19999\"}")->value.as_unsigned, 3);
    process_free(&process);
}

static void replace_own_file_and_grow(void)
{
    tare_counter_add(tare_counter_new("replaced_total", NULL), 1);
    char *path = strdup(segment_path(getpid()));
    require(unlink(path) == 0 && close(creat(path, 0600)) == 0);
    free(path);
    make_many_series();
}

TEST(growth_never_writes_to_another_file_at_the_segments_path)
{
    pid_t child = start_child(replace_own_file_and_grow);
    assert_int_equal(wait_for(child), 0);
    struct stat status;
    assert_int_equal(stat(segment_path(child), &status), 0);
    assert_int_equal(status.st_size, 0);
}

static void run_out_of_memory(void)
{
    tare_family *family =
        tare_family_new(TARE_KIND_HISTOGRAM, "greedy", NULL,
                        &(tare_family_options){TARE_LABELS("v"), .max_series = SIZE_MAX});
    rlim_t limit = mapped_bytes() + (16 << 20);
    setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit});
    tare_histogram histogram;
    uint64_t i = 0;
    do {
        char value[24];
        snprintf(value, sizeof value, "%llu", (unsigned long long)i);
        histogram = tare_histogram_with(family, TARE_LABELS(value));
        tare_histogram_record(histogram, i++);
    } while (histogram.id);
    require(strcmp(tare_last_error(), "out of memory") == 0);
}

TEST(running_out_of_memory_is_an_error_and_marks_the_segment)
{
    if (SANITIZED || EMULATED)
        skip_because("the address space can't be limited here");
    pid_t child = start_child(run_out_of_memory);
    assert_int_equal(wait_for(child), 0);
    struct snapshot_process process = {0};
    assert_int_equal(read_process(child, &process), READ_DONE);
    assert_non_null(process.incomplete);
    process_free(&process);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(after_fork_gauges_keep_their_values_and_all_else_counts_apart_from_zero),
        cmocka_unit_test(gauges_pass_through_a_child_that_never_used_the_library),
        cmocka_unit_test(a_fork_while_other_threads_are_in_the_library_leaves_the_child_sound),
        cmocka_unit_test(ten_thousand_short_threads_lose_nothing_and_take_the_room_of_a_few),
        cmocka_unit_test(a_signal_handler_may_count_while_its_thread_is_in_the_library),
        cmocka_unit_test(a_signal_in_the_middle_of_a_fork_counts_for_the_process_that_took_it),
        cmocka_unit_test(a_segment_that_can_not_grow_goes_on_in_private_and_says_so),
        cmocka_unit_test(a_daemon_that_closes_every_descriptor_stays_alive_and_its_segment_grows),
        cmocka_unit_test(growth_never_writes_to_another_file_at_the_segments_path),
        cmocka_unit_test(running_out_of_memory_is_an_error_and_marks_the_segment),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
