/* Hosts that enter a seccomp filter which kills them for any call that it does not list. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "lib/library_test.h"

enum { NO_SECCOMP = 77, SERIES = 3000 };

/* The calls of the test itself, and those that a reserve leaves. */
static const unsigned always[] = {SYS_exit, SYS_exit_group, SYS_futex, SYS_clock_gettime};
/* As docs/instrumenting.md lists them. */
static const unsigned for_growth[] = {SYS_fstat, SYS_prlimit64, SYS_fallocate,
                                      SYS_mmap,  SYS_madvise,   SYS_munmap};

static void enter_sandbox(const unsigned *more, size_t more_count)
{
    struct sock_filter steps[64] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    unsigned short count = 1;
    for (size_t i = 0; i < COUNT_OF(always) + more_count; i++) {
        unsigned call = i < more_count ? more[i] : always[i - more_count];
        steps[count++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1);
        steps[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    }
    steps[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
    if (prctl(PR_SET_DUMPABLE, 0) != 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){count, steps}) != 0)
        _exit(NO_SECCOMP);
}

static void ignore_values(const char *const *values, size_t count, void *context)
{
    (void)values, (void)count, (void)context;
}

/* Each is the first of its sort, and together they make every table grow. */
static void do_everything(void)
{
    tare_family *timers = labelled(TARE_KIND_TIMER, "sandboxed", "id");
    for (int i = 0; i < SERIES; i++) {
        char id[16];
        snprintf(id, sizeof id, "%d", i);
        tare_timer_record(tare_timer_with(timers, TARE_LABELS(id)), 1000);
    }
    tare_timer scope = tare_timer_new("scope", NULL);
    for (uint64_t end_ns = monotonic_ns() + 70000000; monotonic_ns() < end_ns;) {
        TARE_TIME_SCOPE(scope); /* through the clock's calibration */
        TARE_IN_FLIGHT_SCOPE(tare_in_flight_new("open", NULL, NULL, 0));
    }
    tare_double_histogram_record(tare_double_histogram_new("ratio", NULL, NULL, 0), NAN);
    tare_gauge_add(tare_gauge_new("level", NULL), 1);
    tare_counter_add(tare_counter_new("late_total", NULL), 1);
    tare_family *gauges = labelled(TARE_KIND_GAUGE, "listed", "id");
    for (int i = 0; i < 5000; i++) {
        tare_gauge_with(gauges, TARE_LABELS("a"));
        require(tare_family_each(gauges, ignore_values, NULL));
        require(tare_family_retain(gauges, NULL, 0) == 1);
    }
}

static void grow_in_sandbox(void)
{
    require(tare_segment_check());
    enter_sandbox(for_growth, COUNT_OF(for_growth));
    do_everything();
    require(tare_segment_check());
}

static void grow_without_leave(void)
{
    require(tare_segment_check());
    enter_sandbox(NULL, 0);
    do_everything();
}

static void live_on_a_reserve(void)
{
    require(tare_segment_reserve(16 << 20));
    enter_sandbox(NULL, 0);
    do_everything();
    require(tare_segment_check());
    segment_file_finish(); /* as at exit */
}

static void outlive_a_reserve(void)
{
    tare_counter early = tare_counter_new("early_total", NULL);
    require(tare_segment_reserve(64 << 10));
    enter_sandbox(NULL, 0);
    do_everything();
    tare_counter_add(early, 5);
    require(!tare_segment_check() && strstr(tare_last_error(), "reserve is used up"));
}

static void reserve_too_much(void)
{
    require(!tare_segment_reserve(SIZE_MAX) &&
            strstr(tare_last_error(), "can't reserve that much"));
    enter_sandbox(NULL, 0);
    do_everything();
}

/* Gives its status, and its segment in `process`. */
static int run_host(void (*host)(void), struct snapshot_process *process)
{
    if (SANITIZED || EMULATED)
        skip_because("a sanitizer or an emulator makes calls of its own");
    pid_t child = start_child(host);
    int status = wait_for(child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == NO_SECCOMP)
        skip_because("seccomp filters are not allowed here");
    assert_int_equal(read_process(child, process), READ_DONE);
    return status;
}

TEST(a_host_needs_only_the_listed_calls_and_with_a_reserve_none)
{
    void (*const hosts[])(void) = {grow_in_sandbox, live_on_a_reserve};
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        struct snapshot_process process = {0};
        assert_int_equal(run_host(hosts[i], &process), 0);
        assert_null(process.incomplete);
        assert_int_equal(find_series(&process, "sandboxed{id=\"2999\"}")->distribution.count, 1);
        process_free(&process);
    }
}

TEST(the_filter_does_kill_a_host_that_has_neither)
{
    struct snapshot_process process = {0};
    int status = run_host(grow_without_leave, &process);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS);
    process_free(&process);
}

TEST(a_reserve_that_runs_out_or_was_refused_is_a_full_folder_and_no_death)
{
    struct snapshot_process process = {0};
    assert_int_equal(run_host(outlive_a_reserve, &process), 0);
    assert_contains(process.incomplete, "reserve used up");
    assert_int_equal(find_series(&process, "early_total")->value.as_unsigned, 5);
    assert_int_equal(run_host(reserve_too_much, &process), 0);
    process_free(&process);
}

static void grow_a_segment_of_its_own(void)
{
    do_everything();
    require(tare_segment_check() && own("before_fork")->value.as_signed == 7);
}

static void fork_after_a_reserve(void)
{
    tare_gauge_set(tare_gauge_new("before_fork", NULL), 7);
    require(tare_segment_reserve(1 << 16));
    require(wait_for(start_child(grow_a_segment_of_its_own)) == 0);
}

TEST(a_forked_child_starts_without_a_reserve)
{
    assert_int_equal(wait_for(start_child(fork_after_a_reserve)), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_host_needs_only_the_listed_calls_and_with_a_reserve_none),
        cmocka_unit_test(the_filter_does_kill_a_host_that_has_neither),
        cmocka_unit_test(a_reserve_that_runs_out_or_was_refused_is_a_full_folder_and_no_death),
        cmocka_unit_test(a_forked_child_starts_without_a_reserve),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
