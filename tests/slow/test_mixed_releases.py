"""A process with the library of 1.0, built from git's history, beside one with today's."""
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import SOURCE, find_program
from serving import ServeTest, series

RELEASE_1_0 = "da10a727f108556a967bd505d8f0cf372f7c9473"
ROWS = series("rows_total")
OLD_ORDERS = ("add rows_total a 3", "time commit 1000 2", "bounded size 100 70",
              "add-fraction work_total 0.5")
NEW_ORDERS = ("add rows_total a 40", "time commit 3000000 5", "bounded size 100 101",
              "add-fraction work_total 0.25")


def commit(suffix, bound=None):
    return f'commit_seconds_{suffix}{{program="app"' + (f',le="{bound}"}}' if bound else "}")


def size(suffix, bound=None):
    return commit(suffix, bound).replace("commit_seconds", "size")


class MixedReleases(ServeTest):
    @classmethod
    def setUpClass(cls):
        archive = find_program("git") and subprocess.run(
            ["git", "-C", SOURCE, "archive", RELEASE_1_0, "lib", "include",
             "tests/programs/serve_worker.c"], capture_output=True).stdout
        if not archive:
            raise unittest.SkipTest("this copy's git history does not have release 1.0")
        scratch = tempfile.TemporaryDirectory(prefix="tare-test-")
        cls.addClassCleanup(scratch.cleanup)
        folder = Path(scratch.name)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        subprocess.run(["cc", "-w", "-D_GNU_SOURCE", "-Iinclude", "-Ilib", *folder.rglob("*.c"),
                        "-pthread", "-lm", "-o", "worker"], cwd=folder, check=True)
        cls.old_worker = folder / "worker"

    def assert_sums(self, exporter, rounds, depth, processes):
        """After each process has recorded `rounds` times what its orders say."""
        expected = {
            ROWS: 43 * rounds, series("work_total", None): 0.75 * rounds,
            commit("count"): 7 * rounds, commit("sum"): 15002000 * rounds / 1e9,
            commit("bucket", "0.000001024"): 2 * rounds, commit("bucket", "+Inf"): 7 * rounds,
            commit("max"): 0.003, size("count"): 2 * rounds, size("sum"): 171 * rounds,
            size("bucket", 100): rounds, series("score_sum", None): -1.5, series("depth"): depth,
            series("tare_serve_processes", None): processes,
            "tare_serve_skipped_segments": 0, "tare_serve_conflicting_series": 0}
        found = exporter.scrape()
        self.assertEqual({name: found.get(name) for name in expected}, expected)

    def follow(self, first, second, end):
        exporter = self.serve()
        workers = {"old": self.worker(*OLD_ORDERS, "gauge depth sum 5", command=(self.old_worker,)),
                   "new": self.worker(*NEW_ORDERS, "gauge depth sum 7", "real score -1.5")}
        self.assert_sums(exporter, 1, 12, 2)
        # What a process records after the last scrape that saw it alive counts too.
        workers["old"].do(*OLD_ORDERS)
        workers["new"].do(*NEW_ORDERS)
        getattr(workers[first], end)()
        self.assert_sums(exporter, 2, {"old": 5, "new": 7}[second], 1)
        getattr(workers[second], end)()
        self.assert_sums(exporter, 2, None, 0)
        exporter.stop()
        self.assertEqual(self.segment_files(), [])
        self.assert_sums(self.serve(), 2, None, 0)

    def test_the_old_one_exits_first(self):
        self.follow("old", "new", "exit")

    def test_the_new_one_exits_first(self):
        self.follow("new", "old", "exit")

    def test_both_are_killed(self):
        self.follow("old", "new", "kill")

    def test_the_old_library_leaves_todays_files_alone_when_it_starts(self):
        exporter = self.serve()
        self.worker("add rows_total a 40").kill()
        self.worker("add rows_total a 500")
        self.assertEqual(exporter.scrape()[ROWS], 540)
        self.worker("add rows_total a 3", command=(self.old_worker,))
        self.assertEqual(exporter.scrape()[ROWS], 543)
        self.assertEqual(len(list(self.segments.glob("*.tare.dead"))), 1)


if __name__ == "__main__":
    unittest.main()
