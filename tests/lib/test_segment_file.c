/* The segment's file under a host that changes its user, directory, name or environment, and
   what tare_segment_check says when readers can't see everything. */
#include <errno.h>
#include <sys/resource.h>

#include "instruments/library.h"
#include "instruments/registry.h"
#include "lib/library_test.h"

enum { NOBODY = 61001, SERIES = 30000 };

static enum { AS_IS, INTERRUPTED_IF_LONG, FULL_PART_WAY } file_system;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int posix_fallocate(int file, off_t offset, off_t length)
{
    static int interruptions;
    if (file_system == INTERRUPTED_IF_LONG && length > 8192)
        return ++interruptions < 100000 ? EINTR : EIO;
    if (file_system == FULL_PART_WAY && offset >= 1 << 20)
        return ftruncate(file, offset + (1 << 20)) == 0 ? ENOSPC : errno;
    return fallocate(file, 0, offset, length) == 0 ? 0 : errno;
}

static void grow(void)
{
    tare_family *family = labelled(TARE_KIND_COUNTER, "many", "v");
    for (int i = 0; i < SERIES; i++) {
        char value[16];
        snprintf(value, sizeof value, "%d", i);
        tare_counter_add(tare_counter_with(family, TARE_LABELS(value)), 3);
    }
}

static void assert_grew_whole(void (*host)(void))
{
    pid_t child = start_child(host);
    assert_int_equal(wait_for(child), 0);
    struct snapshot_process process = {0};
    assert_int_equal(read_process(child, &process), READ_DONE);
    assert_null(process.incomplete);
    assert_int_equal(process.series_count, SERIES);
    process_free(&process);
}

/* The descriptor that leads to the process's segment, or -1. */
static int descriptor_of_segment(pid_t pid)
{
    struct stat wanted;
    struct stat found;
    require(segment_path(pid) && stat(segment_path(pid), &wanted) == 0);
    for (int file = 0; file < 256; file++)
        if (fstat(file, &found) == 0 && found.st_dev == wanted.st_dev &&
            found.st_ino == wanted.st_ino)
            return file;
    return -1;
}

static void drop_privileges_and_grow(void)
{
    require(tare_segment_check());
    require(chroot(scratch_folder) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    grow();
    require(tare_segment_check());
}

TEST(a_segment_grows_after_its_process_changes_user_and_root)
{
    if (geteuid() != 0)
        skip_because("only root can change its user");
    assert_grew_whole(drop_privileges_and_grow);
}

static void grow_with_no_descriptor_left(void)
{
    require(tare_segment_check());
    require(setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, 100}) == 0);
    while (open("/dev/null", O_RDONLY | O_CLOEXEC) >= 0)
        ;
    grow();
}

TEST(a_segment_grows_while_its_process_is_out_of_descriptors)
{
    assert_grew_whole(grow_with_no_descriptor_left);
}

static int reused;

static void find_it_open(void)
{
    require(fcntl(reused, F_GETFD) >= 0);
}

static void reuse_the_number_and_grow(void)
{
    require(tare_segment_check());
    reused = descriptor_of_segment(getpid());
    FILE *data = tmpfile();
    require(data && reused > 2 && dup2(fileno(data), reused) == reused);
    require(wait_for(start_child(find_it_open)) == 0);
    grow();
    struct stat status;
    require(fstat(reused, &status) == 0 && status.st_size == 0);
    require(descriptor_of_segment(getpid()) >= 0);
    fclose(data);
}

TEST(a_host_may_reuse_the_number_of_the_kept_descriptor)
{
    assert_grew_whole(reuse_the_number_and_grow);
}

static void hold_nothing_of_the_parents(void)
{
    require(descriptor_of_segment(getppid()) < 0);
}

static void fork_after_first_use(void)
{
    require(tare_segment_check());
    require(fcntl(descriptor_of_segment(getpid()), F_GETFD) == FD_CLOEXEC);
    require(wait_for(start_child(hold_nothing_of_the_parents)) == 0);
}

TEST(the_kept_descriptor_passes_neither_fork_nor_exec)
{
    assert_int_equal(wait_for(start_child(fork_after_first_use)), 0);
}

static void grow_under_signals(void)
{
    file_system = INTERRUPTED_IF_LONG;
    grow();
}

TEST(growth_finishes_though_signals_interrupt_every_long_reservation)
{
    assert_grew_whole(grow_under_signals);
}

static void record_past_a_half_made_reservation(void)
{
    file_system = FULL_PART_WAY;
    tare_histogram histogram = tare_histogram_new("spread", NULL);
    tare_histogram_record(histogram, 1);
    tare_family *family = labelled(TARE_KIND_GAUGE, "filler", "v");
    for (int i = 0; tare_segment_check(); i++) {
        char value[16];
        snprintf(value, sizeof value, "%d", i);
        tare_gauge_with(family, TARE_LABELS(value));
    }
    require(strstr(tare_last_error(), "could not grow: No space left on device"));
    for (int shift = 8; shift < 64; shift++)
        tare_histogram_record(histogram, UINT64_C(1) << shift);
    require(own("spread")->distribution.count == 57);
}

TEST(a_reservation_that_fails_part_way_costs_a_series_nothing_but_precision)
{
    pid_t child = start_child(record_past_a_half_made_reservation);
    assert_int_equal(wait_for(child), 0);
    struct snapshot_process process = {0};
    assert_int_equal(read_process(child, &process), READ_DONE);
    assert_int_equal(find_series(&process, "spread")->distribution.count, 57);
    process_free(&process);
}

static void require_problem(const char *text)
{
    errno = EDOM;
    require(!tare_segment_check() && errno == EDOM);
    if (!strstr(tare_last_error(), text))
        fprintf(stderr, "%s\n", tare_last_error());
    require(strstr(tare_last_error(), text));
}

static void switch_off(void)
{
    setenv("TARE_OFF", "1", 1);
    require_problem("TARE_OFF is 1");
}

static void name_a_missing_folder(void)
{
    setenv("TARE_DIR", "/proc/no/such", 1);
    require_problem("folder: No such file or directory (/proc/no/such)");
}

static void name_a_missing_group(void)
{
    setenv("TARE_GROUP", "no such group", 1);
    require_problem("TARE_GROUP");
}

static void allow_no_file_size(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096});
    require_problem("can't make room for a segment: File too large");
    require(!segment_path(getpid()));
}

static void lose_the_file(void)
{
    require(tare_segment_check() && unlink(segment_path(getpid())) == 0);
    require_problem("has been removed");
}

static void count_while_interrupting(void)
{
    tare_counter counter = tare_counter_new("early_total", NULL);
    if (fork() == 0) {
        require(library_lock());
        tare_counter_add(counter, 1);
        library_unlock();
        require_problem("dropped");
        _exit(0);
    }
    require(wait_for(-1) == 0);
}

TEST(the_check_says_why_readers_miss_something)
{
    void (*const hosts[])(void) = {switch_off,           name_a_missing_folder,
                                   name_a_missing_group, allow_no_file_size,
                                   lose_the_file,        count_while_interrupting};
    for (size_t i = 0; i < COUNT_OF(hosts); i++)
        assert_int_equal(wait_for(start_child(hosts[i])), 0);
}

static void publish_a_later_kind(void)
{
    tare_counter_add(tare_counter_new("known_total", NULL), 3);
    uint32_t slot = key_slot(tare_counter_new("later_total", NULL).id);
    uint64_t *place = (uint64_t *)segment_at(registry.header->directory[0]) + slot;
    *place = pair_make(pair_offset(*place), key_make(1, KIND_EXTENDED + 1, 0) >> 32);
    registry.header->flags |= UINT64_C(1) << 40;
    registry.header->spare[0] = UINT64_MAX;
}

TEST(what_a_later_library_adds_is_passed_over_and_the_rest_is_read)
{
    pid_t child = start_child(publish_a_later_kind);
    assert_int_equal(wait_for(child), 0);
    struct snapshot_process process = {0};
    assert_int_equal(read_process(child, &process), READ_DONE);
    assert_contains(process.incomplete, "a kind of series");
    assert_int_equal(process.series_count, 1);
    assert_int_equal(find_series(&process, "known_total")->value.as_unsigned, 3);
    process_free(&process);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_segment_grows_after_its_process_changes_user_and_root),
        cmocka_unit_test(a_segment_grows_while_its_process_is_out_of_descriptors),
        cmocka_unit_test(a_host_may_reuse_the_number_of_the_kept_descriptor),
        cmocka_unit_test(the_kept_descriptor_passes_neither_fork_nor_exec),
        cmocka_unit_test(growth_finishes_though_signals_interrupt_every_long_reservation),
        cmocka_unit_test(a_reservation_that_fails_part_way_costs_a_series_nothing_but_precision),
        cmocka_unit_test(the_check_says_why_readers_miss_something),
        cmocka_unit_test(what_a_later_library_adds_is_passed_over_and_the_rest_is_read),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
