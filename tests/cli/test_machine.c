/* What is made of the kernel's tables and counters, on machines other than this one. */
#include <errno.h>

#include "os/allowance.h"
#include "os/remove.h"
#include "os/tree_counter.h"
#include "support/unit.h"
#include "util/file.h"
#include "values/command_values.h"

static void save(const char *root, const char *folder, const char *name, const char *text)
{
    struct error error;
    struct buffer contents = {0};
    OWNED char *path = format_text("%s/%s", root, folder);
    buffer_append_text(&contents, text);
    assert_true(directory_make(path, &error) && file_save_in(path, name, &contents, &error));
}

static struct allowance allowance_under(const char *root, const char *membership)
{
    OWNED char *mounts = format_text("1 0 0:1 / %s/two rw shared:4 - cgroup2 cgroup2 rw\n"
                                     "2 0 0:2 /pod %s/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                                     "3 0 0:3 / %s/memory rw - cgroup cgroup rw,memory\n",
                                     root, root, root);
    save(root, ".", "cgroup", membership);
    save(root, ".", "mountinfo", mounts);
    OWNED char *first = format_text("%s/cgroup", root);
    OWNED char *second = format_text("%s/mountinfo", root);
    return allowance_of_cgroups(first, second);
}

TEST(the_tightest_cgroup_of_either_version_holds)
{
    char root[] = "/tmp/tare-test-XXXXXX";
    assert_non_null(mkdtemp(root));
    save(root, "two/job", "cpu.max", "250000 100000\n");
    save(root, "two/job", "memory.max", "max\n");
    save(root, "two/job/step", "cpu.max", "max 100000\n");
    save(root, "two/job/step", "memory.max", "1048576\n");
    save(root, "cpu/box", "cpu.cfs_quota_us", "50000\n");
    save(root, "cpu/box", "cpu.cfs_period_us", "100000\n");
    save(root, "cpu", "cpu.cfs_quota_us", "-1\n");
    save(root, "cpu", "cpu.cfs_period_us", "100000\n");
    save(root, "memory/pod", "memory.limit_in_bytes", "4096\n");
    struct allowance two = allowance_under(root, "0::/job/step\n");
    struct allowance one =
        allowance_under(root, "4:memory:/pod/box\n2:cpu,cpuacct:/pod/box\n0::/\n");
    struct allowance none = allowance_under(root, "2:cpu,cpuacct:/pod\n0::/\n");
    directory_remove(root);
    assert_true(two.cpus == 3 && two.memory_bytes == 1048576);
    assert_true(one.cpus == 1 && one.memory_bytes == 4096);
    assert_true(none.cpus == UINT64_MAX && none.memory_bytes == UINT64_MAX);
}

TEST(a_hybrid_cpus_parts_add_up_only_if_they_cover_the_time)
{
    struct counter_reading gains[] = {{700, 1000, 600}, {200, 1000, 400}};
    struct optional_count both = counter_gains_add_up(gains, 2);
    assert_true(!both.error && both.value == 900);
    assert_int_equal(counter_gains_add_up(gains, 1).error, EBUSY);
}

TEST(a_sandboxs_zeros_are_absent)
{
    SCOPED(record) record = {0};
    struct value_sink sink = {
        &record, record_add_trial(&record, record_cell(&record, "c"), 1, SIDE_CANDIDATE, 1), ""};
    struct launch_reply reply = {.wall_ns = 1000};
    reply.usage.lacks_events = true;
    reply.usage.read_bytes.error = reply.usage.instructions.error = reply.usage.cycles.error =
        ENOENT;
    command_values_add_usage(&sink, &reply);
    assert_int_equal(sink.trial->values.count, 1);
    assert_non_null(strstr(record_find_metric(&record, "minor_faults")->absent, "gVisor"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_cgroup_of_either_version_holds),
        cmocka_unit_test(a_hybrid_cpus_parts_add_up_only_if_they_cover_the_time),
        cmocka_unit_test(a_sandboxs_zeros_are_absent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
