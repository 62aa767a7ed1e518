"""--heap and libtare-heap, on programs whose true cost is known and on real ones."""
import re
import shutil
import sys
import unittest

from harness import BUILD, EXAMPLES, SANITIZER, find_program, needs_program
from stage_runs import KNOWN, MB, MeasuredTest

ALLOCATING = KNOWN / "allocating"
PRELOAD = {"LD_PRELOAD": str(BUILD / "libtare-heap.so")}
BAND = 64 * 1024


class HeapTest(MeasuredTest):
    def heap(self, *command, **options):
        return self.measure("--heap", "--", *command, **options)

    def assert_counts(self, values, allocs, alloc_bytes, fsyncs):
        self.assertEqual((values["allocs"], values["alloc_bytes"], values["fsyncs"]),
                         (allocs, alloc_bytes, fsyncs))


class Counting(HeapTest):
    def test_a_thousand_allocations_and_seven_fsyncs_read_as_exactly_that(self):
        values = self.heap(ALLOCATING, "thousand")
        self.assert_counts(values, 1000, 1001000, 7)
        # glibc makes 1,016 usable bytes of 1,001.
        self.assert_between(values["peak_heap_bytes"], 1016000 * 0.999, 1016000)
        self.assert_between(values["fsync_p50_seconds"], 1e-9, values["fsync_p99_seconds"])
        self.assertFalse([name for name in values if name.startswith("tare_")])

    def test_a_comparison_shows_the_heap_without_a_budget_on_it(self):
        command = f"{ALLOCATING} thousand"
        table = self.tare("compare", "--heap", "--budget", "fsyncs=0%,exact", command, command)
        self.assertRegex(table.stdout, r"\nallocs +1,?000 +1,?000 ")
        self.assertIn("\npeak_heap_bytes ", table.stdout)

    def test_every_function_of_the_family_counts_and_keeps_its_errors(self):
        self.assert_counts(self.heap(ALLOCATING, "family"), 10, 1023, 4)

    def test_no_fsync_is_zero_with_no_quantiles(self):
        self.assert_counts(self.heap(ALLOCATING), 0, 0, 0)
        self.assert_absent("fsync_p99_seconds", "no fsync")

    def test_a_figure_that_only_some_runs_have_says_so(self):
        once = f"test -e done || {{ : > done; {ALLOCATING} thousand; }}"
        shown = self.tare("run", "--heap", "--runs", 3, once).stdout
        self.assertRegex(shown, r"fsync_p99_seconds .* in 1 of 3 runs\n")
        self.assertIn("Not measured in some runs: fsync_p50_seconds, fsync_p99_seconds (", shown)
        self.assertEqual(shown.count(" of 3 runs"), 2)

    def test_counts_survive_sigkill(self):
        values = self.measure("--heap", "--ignore-failure", "--", ALLOCATING, "killed")
        self.assert_counts(values, 1000, 1001000, 7)

    def test_parent_forked_child_and_executed_child_each_count_once(self):
        values = self.heap(ALLOCATING, "tree")
        self.assert_counts(values, 3, 60 * MB, 0)
        self.assert_between(values["peak_heap_bytes"], 30 * MB, 30 * MB + 4096)

    def test_a_child_that_is_terminated_as_it_is_forked_leaves_the_counts_whole(self):
        self.assert_counts(self.heap(ALLOCATING, "dismissed"), 0, 0, 0)

    def test_tare_may_lie_under_a_path_that_ld_preload_would_split(self):
        folder = self.dir / "my tools: $LIB"
        folder.mkdir()
        for name in ("tare", "tare-launcher", "libtare-heap.so.1"):
            shutil.copy(BUILD / name, folder)
        shown = self.run_program(folder / "tare", "run", "--heap", "--", ALLOCATING, "thousand")
        self.assertRegex(shown.stdout, r"\n +fsyncs +7\n")

    def test_dump_shows_the_counts_of_a_program_that_has_the_library(self):
        self.run_program(ALLOCATING, "thousand", env={**PRELOAD, "TARE_KEEP": "1"})
        self.assertRegex(self.tare("dump").stdout, "tare_heap_allocs_total +counter +1(000|.00k)")

    def test_spawned_programs_count(self):
        self.assert_counts(self.heap(ALLOCATING, "spawn"), 3, 90 * MB, 0)

    def test_short_lived_threads_lose_no_count_and_keep_the_peak_in_bounds(self):
        values = self.heap(ALLOCATING, "threads")
        # libc allocates once for each of the four stacks that it reuses.
        self.assert_between(values["allocs"], 500 * 101, 500 * 101 + 4)
        self.assert_between(values["peak_heap_bytes"], 200_000, 202_000 + 5 * BAND)

    def test_constructors_exit_handlers_and_destructors_count(self):
        self.assert_counts(self.heap(KNOWN / "allocating_around"), 3, 3000, 3)

    def test_without_the_flag_there_are_no_counts(self):
        self.assertNotIn("allocs", self.measure("--", ALLOCATING, "thousand"))

    def test_a_contract_can_budget_the_counts_exactly(self):
        self.write("gate.yaml", {
            "name": "heap", "heap": True, "rounds": 1, "reference": {"run": f"{ALLOCATING}"},
            "candidate": {"run": f"{ALLOCATING} thousand"}, "cells": [{"id": "only"}],
            "budgets": {"fsyncs": {"max_worse": 0, "exact": True}}})
        verdict = self.tare_json("gate", "gate.yaml", "--out", "out", "--json", code=1)
        self.assertEqual(verdict["cells"]["only"]["fsyncs"]["candidate_median"], 7)

    @needs_program("valgrind")
    @needs_program("sqlite3")
    @unittest.skipIf(SANITIZER, "the plain build checks the same library")
    def test_counts_on_sqlite_agree_with_valgrind(self):
        command = ["sqlite3", "-init", "/dev/null", ":memory:",
                   "create table t as select value, hex(value) from generate_series(1, 2000)"]
        printed = self.run_program("valgrind", "--undef-value-errors=no", *command).stderr
        found = re.search(r"usage: (\d+) allocs \d+ frees (\d+) bytes", printed.replace(",", ""))
        values = self.heap(*command)
        self.assertEqual((values["allocs"], values["alloc_bytes"]), tuple(map(int, found.groups())))


class NotMeasured(HeapTest):
    def test_a_static_program_has_a_reason_and_never_zero(self):
        self.heap(KNOWN / "allocating_static", "thousand")
        for metric in ("allocs", "alloc_bytes", "peak_heap_bytes", "fsyncs"):
            self.assert_absent(metric, "statically linked")
        shown = self.tare("run", "--heap", "--", KNOWN / "allocating_static").stdout
        self.assertRegex(shown, "Not measured: allocs, .*statically linked")

    def test_a_shell_does_not_pass_for_the_static_program_that_it_runs(self):
        for command in (f"{KNOWN}/allocating_static; true", f"env -i {ALLOCATING}; true"):
            self.measure("--heap", command)
            self.assert_absent("allocs", "a program that the command started")

    def test_a_forked_child_that_cannot_report_is_missed(self):
        self.heap(ALLOCATING, "starved")
        self.assert_absent("allocs", "a program that the command started")

    @needs_program("promtool")
    def test_a_go_program_is_not_counted(self):
        self.heap(find_program("promtool"), "--version")
        self.assertRegex(self.record["metrics"]["fsyncs"]["absent"], "Go program|statically")

    def test_a_program_with_its_own_allocator_still_has_its_fsyncs(self):
        self.assertEqual(self.heap(KNOWN / "allocating_own", "thousand")["fsyncs"], 7)
        self.assert_absent("allocs", "allocating_own has an allocator of its own")

    @unittest.skipUnless(SANITIZER == "address", "needs a program with AddressSanitizer")
    def test_a_sanitized_program_runs_and_is_not_counted(self):
        self.heap(EXAMPLES / "indexer", "--files", "3")
        self.assert_absent("allocs", "an allocator of its own")


class SameBehaviour(HeapTest):
    def assert_same(self, *command, code=0):
        """Also checks that the run was counted, so that being the same means something."""
        bare = self.run_program(*command, code=code)
        loaded = self.run_program(*command, code=code, env=PRELOAD)
        self.assertEqual((loaded.stdout, loaded.stderr), (bare.stdout, bare.stderr))
        values = self.measure("--heap", "--ignore-failure", "--", *command)
        self.assertGreater(values["allocs"], 0)
        return bare.stdout

    def test_allocation_around_main_keeps_output_and_status(self):
        printed = self.assert_same(KNOWN / "allocating_around", "none", "3", code=3)
        self.assertEqual(sorted(printed.split()), ["atexit", "constructor", "destructor"])

    def test_the_host_gets_the_signal_that_it_waits_for(self):
        self.assert_same(ALLOCATING, "sigwait")

    def test_the_users_own_preload_stays(self):
        values = self.measure("--heap", 'case $LD_PRELOAD in *heap*:libm.so.6) ;; *) exit 1;; esac',
                              env={"LD_PRELOAD": "libm.so.6",
                                   "ASAN_OPTIONS": "verify_asan_link_order=0"})
        self.assertIn("allocs", values)

    @needs_program("sqlite3")
    def test_sqlite(self):
        self.assert_same("sqlite3", "a.db", "create table t as select value from "
                         "generate_series(1, 999); select sum(value) from t; drop table t")
        self.assertGreater(self.outcome["values"]["fsyncs"], 0)

    def test_python_with_threads_forks_and_subprocesses(self):
        self.assert_same(sys.executable, "-c", """if True:
            import multiprocessing.pool as pool, os, subprocess
            print(pool.ThreadPool(3).map(len, [bytes(9999)] * 9))
            with pool.Pool(2) as workers:
                print(workers.map(abs, range(-9, 0)), flush=True)
            print(subprocess.check_output(["echo", "child"]), os.system("exit 3"))""")

    @needs_program("git")
    def test_git(self):
        self.write("a.txt", "text\n")
        self.assert_same("sh", "-c", "rm -rf .git; git init -q . 2>&1; git add a.txt; "
                         "git write-tree; git gc -q; git ls-files -s")

    @needs_program("gcc")
    def test_gcc(self):
        self.write("a.c", "int main(void) { return 0; }\n")
        self.assert_same("sh", "-c", "gcc -O2 a.c && cksum a.out")


if __name__ == "__main__":
    unittest.main()
