"""How processes end: telling a crash from an exit, counting both, and keeping the evidence."""
import json
import time
import unittest

from harness import TARE
from namespaces import OWN_MOUNTS, needs_namespaces
from serving import ServeTest, series

ROWS = series("rows_total")
EXITS = series("tare_serve_exits_total", None)
CRASHES = series("tare_serve_crashes_total", None)
STARTED = series("process_start_time_seconds", None)


class EndingTest(ServeTest):
    def dumped(self, *arguments):
        return json.loads(self.tare("dump", "--json", *arguments).stdout)["processes"]

    def ends(self, exporter):
        found = exporter.scrape()
        return found.get(EXITS), found.get(CRASHES)

    def as_from_1_0(self):
        """Clears the flags that the only segment would not have had."""
        with self.segment_files()[0].open("r+b") as segment:
            segment.seek(16)
            segment.write(bytes(8))


class Telling(EndingTest):
    def test_a_crash_is_named_and_survives_a_saved_snapshot(self):
        self.run_worker("add rows_total a 3", "die")
        self.write("saved.json", self.tare("dump", "--json").stdout)
        self.assertIn("crashed", self.tare("dump", "saved.json").stdout)

    def test_a_segment_left_by_a_clean_exit_is_no_crash(self):
        self.run_worker("reserve 100000", "add rows_total a 3")
        self.run_worker("add rows_total a 3", env={"TARE_KEEP": "1"})
        self.assertEqual([process["ended_by"] for process in self.dumped()], ["exit", "exit"])
        self.assertEqual(self.ends(self.serve()), (2, 0))
        self.assertEqual(self.dumped(), [])

    def test_an_exec_is_neither_a_crash_nor_an_exit(self):
        self.worker("add rows_total a 3", "exec")
        self.assertEqual([process.get("ended_by") for process in self.dumped()], ["exec", None])
        self.assertEqual(self.ends(self.serve()), (0, 0))

    def test_a_library_that_does_not_mark_exits_gives_no_count_of_crashes(self):
        self.run_worker("add rows_total a 3", "die")
        self.as_from_1_0()
        self.assertEqual(self.ends(self.serve()), (1, None))
        [kept] = self.dumped()
        self.assertNotIn("ended_by", kept)


class Counting(EndingTest):
    def test_counts_start_at_zero_and_outlast_the_exporter(self):
        exporter = self.serve()
        before = time.time()
        first = self.worker("add rows_total a 1")
        between = time.time()
        second = self.worker("add rows_total a 1")
        self.assertEqual(self.ends(exporter), (0, 0))
        self.assertTrue(before <= exporter.scrape()[STARTED] <= between)
        first.exit()
        self.assertEqual(self.ends(exporter), (1, 0))
        self.assertGreater(exporter.scrape()[STARTED], between)
        second.kill()
        self.assertEqual(self.ends(exporter), (2, 1))
        exporter.kill()
        found = self.serve().scrape()
        self.assertEqual([found.get(name) for name in (EXITS, CRASHES, ROWS, STARTED)],
                         [2, 1, 2, None])


class Evidence(EndingTest):
    def test_a_crashed_process_can_be_dumped_after_it_is_folded(self):
        exporter = self.serve()
        worker = self.worker("add rows_total a 3", "gauge depth sum 77")
        worker.kill()
        self.assertEqual([exporter.scrape()[ROWS] for _ in range(2)], [3, 3])
        self.assertEqual(self.segment_files(), [])
        for arguments in [], [worker.pid], [self.segments], self.segments.glob("*.dead"):
            self.assertRegex(self.tare("dump", *arguments).stdout, r"(?s)crashed.*gauge +77")

    def test_the_newest_are_kept_and_known_crashes_come_first(self):
        exporter = self.serve()
        for rows in range(1, 21):
            self.run_worker(f"add rows_total a {rows}", "die")
            exporter.scrape()
        worker = self.worker("add rows_total a 99")
        self.as_from_1_0()
        worker.kill()
        self.assertEqual(self.ends(exporter), (21, 20))
        self.assertEqual([process["series"][0]["value"] for process in self.dumped()],
                         list(range(5, 21)))

    @needs_namespaces
    def test_they_leave_half_of_the_room_to_the_living(self):
        small = self.dir / "small"
        small.mkdir()
        env = {"TARE_DIR": f"{small}/segments"}
        script = f'mount -t tmpfs -o size=8m none {small} && exec "$@"'
        exporter = self.serve(command=("unshare", *OWN_MOUNTS, "sh", "-c", script, "-", TARE),
                              env=env)
        folder = f"/proc/{exporter.process.pid}/root{small}/segments"
        for _ in range(6):
            self.run_worker("reserve 1500000", "die", env={"TARE_DIR": folder})
            exporter.scrape()
        self.assertEqual((self.ends(exporter), len(self.dumped(folder))), ((6, 6), 2))


if __name__ == "__main__":
    unittest.main()
