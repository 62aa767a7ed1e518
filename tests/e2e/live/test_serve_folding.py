"""What `tare serve` makes of processes: merging them, and folding those that end."""
import os
import resource
import shutil
import threading
import time
import unittest

from harness import FIXTURES, SANITIZER, wait_until
from serving import ServeTest, series

ROWS = series("rows_total")
CPU = series("process_cpu_seconds_total", None)
PROCESSES = series("tare_serve_processes", None)


class Merging(ServeTest):
    def test_counters_and_buckets_add_and_gauges_merge_as_they_say(self):
        for rows, level, ns in (3, 10, 1000), (4, 30, 3000000):
            self.worker(f"add rows_total a {rows}", f"time commit_seconds {ns} {rows}",
                        *(f"gauge depth_{how} {how} {level}" for how in ("sum", "max", "min")))
        self.worker("add rows_total a 100", program="other")
        found = self.serve().scrape()
        expected = {
            ROWS: 7, series("rows_total", program="other"): 100, PROCESSES: 2,
            series("depth_sum"): 40, series("depth_max"): 30, series("depth_min"): 10,
            series("commit_seconds_count", None): 7, series("commit_seconds_max", None): 0.003,
            series("commit_seconds_sum", None): 0.012003,
            'commit_seconds_bucket{program="app",le="0.000001024"}': 3,
        }
        self.assertEqual({name: found[name] for name in expected}, expected)

    def test_per_process_keeps_the_living_apart_and_folds_the_rest(self):
        exporter = self.serve("--per-process")
        first, second = self.worker("add rows_total a 3"), self.worker("add rows_total a 4")

        def rows():
            return {name: value for name, value in exporter.scrape().items() if "rows" in name}

        def of(worker):
            return f'rows_total{{program="app",pid="{worker.pid}",key="a"}}'
        self.assertEqual(rows(), {of(first): 3, of(second): 4})
        first.kill()
        self.assertEqual(rows(), {ROWS: 3, of(second): 4})

    def test_the_age_of_the_oldest_open_request_has_one_name(self):
        exporter = self.serve()
        self.worker("begin waits")
        age = 'tare_serve_in_flight_older_than_seconds{program="app",tracker="waits"}'
        wait_until(lambda: exporter.scrape()[age] == 1, "the request to pass its first bound")
        self.worker("begin waits")
        self.assertEqual(exporter.scrape()[age], 1)

    def test_a_bad_segment_is_skipped_counted_and_named_once(self):
        self.worker("add rows_total a 3")
        good = self.segment_files()[0].read_bytes()
        (self.segments / "1-aa.tare").write_bytes(b"not a segment at all")
        (self.segments / "2-aa.tare").write_bytes(good[:600])
        (self.segments / "3-aa.tare").write_bytes(good[:8] + b"\x63" + good[9:])
        os.mkfifo(self.segments / "4-aa.tare")
        exporter = self.serve()
        for _ in range(2):
            found = exporter.scrape()
            self.assertEqual((found[ROWS], found["tare_serve_skipped_segments"]), (3, 4))
        self.assertEqual(exporter.said().count("warning: skipped"), 4)
        self.assertEqual(len(self.segment_files()), 5)

    def test_programs_that_disagree_on_a_type_spoil_nothing(self):
        self.worker("gauge jobs_total sum 5", program="zebra")
        self.worker("add jobs_total a 1", "add rows_total a 3",
                    "gauge tare_serve_skipped_segments sum 9")
        exporter = self.serve()
        found = exporter.scrape()
        self.assertEqual(exporter.text().count("# TYPE jobs_total"), 1)
        self.assertEqual(exporter.text().count("# TYPE tare_serve_skipped_segments"), 1)
        self.assertEqual((found[series("jobs_total", program="zebra")], found[ROWS],
                          found["tare_serve_conflicting_series"]), (5, 3, 2))

    def test_a_new_release_may_change_a_metric(self):
        exporter = self.serve()
        self.run_worker("bounded sizes 10 1")
        exporter.scrape()
        new = self.worker("bounded sizes 20 1", "bounded sizes 20 1")
        bucket = 'sizes_bucket{program="app",le="20"}'
        self.assertEqual(exporter.scrape()[bucket], 2)
        new.exit()
        exporter.stop()
        self.assertEqual(self.serve().scrape()[bucket], 2)

    def test_meanings_past_the_limit_are_dropped_and_counted(self):
        exporter = self.serve()
        for bound in range(1, 19):
            self.run_worker(f"bounded sizes {bound} 1", "add rows_total a 1")
        found = exporter.scrape()
        self.assertEqual((found[ROWS], found["tare_serve_dropped_series_total"]), (18, 2))
        self.assertEqual(exporter.said().count("past their limit"), 1)

    def test_usage_comes_from_the_kernel_and_cpu_time_outlasts_the_process(self):
        exporter = self.serve()
        worker = self.worker("add rows_total a 1", "burn 0.1")
        found = exporter.scrape()
        self.assertGreaterEqual(found[CPU], 0.08)
        self.assertGreater(found[series("process_resident_memory_bytes", None)], 100000)
        self.assertEqual(found[series("process_open_fds", None)],
                         len(os.listdir(f"/proc/{worker.pid}/fd")))
        self.assertGreater(found["tare_serve_scrape_duration_seconds"], 0)
        exporter.stop()
        worker.exit()
        later = self.serve().scrape()
        self.assertGreaterEqual(later[CPU], found[CPU])
        self.assertNotIn(series("process_open_fds", None), later)

    @unittest.skipIf(SANITIZER, "a sanitizer's start takes more CPU time than the margin")
    def test_an_exec_does_not_count_cpu_time_twice(self):
        exporter = self.serve()
        worker = self.worker("add rows_total a 1", "burn 0.2")
        before = exporter.scrape()[CPU]
        worker.do("exec")
        found = exporter.scrape()
        self.assertEqual((found[ROWS], found[series("execs_total")]), (1, 1))
        self.assertAlmostEqual(found[CPU], before, delta=0.1)

    def test_a_reused_pid_does_not_make_cpu_time_fall(self):
        exporter = self.serve()
        old = self.worker("add rows_total a 1", "burn 0.2")
        before = exporter.scrape()[CPU]
        exporter.stop()
        old.kill()
        segment, = self.segment_files()
        new = self.worker("add rows_total a 1")
        old_pid, new_pid = (worker.pid.to_bytes(8, "little") for worker in (old, new))
        self.assertIn(old_pid, segment.read_bytes()[:128])
        segment.write_bytes(segment.read_bytes().replace(old_pid, new_pid, 1))
        self.assertGreaterEqual(self.serve().scrape()[CPU], before)


class Folding(ServeTest):
    def test_workers_that_lived_between_scrapes_count_and_their_gauges_go(self):
        exporter = self.serve()
        self.worker("add rows_total a 1", "gauge depth sum 1")
        self.run_worker("add rows_total a 10", "gauge depth sum 10", "time commit_seconds 9000 1")
        self.run_worker("add rows_total a 100", "gauge gone sum 1", "begin ages", "die")
        found = exporter.scrape()
        self.assertEqual((found[ROWS], found[series("depth")], found[PROCESSES],
                          found[series("commit_seconds_max", None)],
                          found["tare_serve_folded_segments_total"]), (111, 1, 1, 9e-6, 2))
        self.assertEqual([name for name in found if name.startswith(("gone", "ages"))], [])
        self.assertEqual(len(self.segment_files()), 1)

    def test_the_maxima_of_probes_outlast_their_processes(self):
        exporter = self.serve()
        self.run_worker("device gemm")
        longest = 'tare_device_timer_max_seconds{program="app",timer="gemm"}'
        self.assertEqual(exporter.scrape()[longest], 4e-6)
        self.write("saved.json", exporter.get("/snapshot.json").body.decode())
        self.assertIn("tare_device_timer_max_seconds", self.tare("dump", "saved.json").stdout)
        self.worker("device gemm")
        exporter.stop()
        self.assertEqual(self.serve().scrape()[longest], 4e-6)

    def test_a_segment_that_repeats_a_series_cannot_spoil_the_file_of_totals(self):
        self.worker("add rows_total first-key 1", "add rows_total other-key 2")
        segment, = self.segment_files()
        with segment.open("r+b") as file:
            file.seek(segment.read_bytes().index(b"other-key"))
            file.write(b"first-key")
        self.run_worker("add rows_total a 3", "die")
        self.serve().stop()
        self.assertIn(f"{ROWS} 3\n", self.serve().text())

    def test_segments_are_removed_while_nobody_scrapes(self):
        exporter = self.serve()
        self.run_worker("add rows_total a 3")
        wait_until(lambda: not self.segment_files(), "the segment to go")
        exporter.kill()
        self.assertEqual(self.serve().scrape()[ROWS], 3)

    def test_workers_that_end_during_a_restart_count(self):
        exporter = self.serve()
        worker = self.worker("add rows_total a 1")
        exporter.scrape()
        exporter.stop()
        worker.do("add rows_total a 10").exit()
        self.run_worker("add rows_total a 100")
        self.assertEqual(self.serve().scrape()[ROWS], 111)

    def test_a_kill_between_saving_and_removing_counts_nothing_twice(self):
        self.run_worker("add rows_total a 3", "die")
        segment, = self.segment_files()
        contents = segment.read_bytes()
        exporter = self.serve()
        exporter.scrape()
        exporter.kill()
        segment.write_bytes(contents)
        self.assertEqual(self.serve().scrape()[ROWS], 3)
        self.assertEqual(self.segment_files(), [])

    def test_no_segment_is_removed_until_the_totals_are_saved(self):
        exporter = self.serve()
        exporter.scrape()
        resource.prlimit(exporter.process.pid, resource.RLIMIT_FSIZE, (2000, 2000))
        self.run_worker("add-many rows_total k 100")
        for _ in range(2):
            found = exporter.scrape()
            self.assertEqual(found[series("rows_total", "k7")], 1)
        self.assertGreater(found["tare_serve_save_failures_total"], 0)
        self.assertEqual(exporter.said().count("can't write"), 1)
        self.assertEqual(len(self.segment_files()), 1)
        exporter.process.terminate()
        self.assertEqual(exporter.process.wait(60), 2)
        self.assertEqual(self.serve().scrape()[series("rows_total", "k7")], 1)

    def test_a_segment_that_turns_bad_or_is_deleted_keeps_its_last_counts(self):
        exporter = self.serve()
        self.worker("add rows_total a 3", "gauge depth sum 1")
        exporter.scrape()
        segment, = self.segment_files()
        with segment.open("r+b") as file:
            file.write(b"spoilt")
        found = exporter.scrape()
        self.assertEqual((found[ROWS], found["tare_serve_skipped_segments"]), (3, 1))
        self.assertNotIn(series("depth"), found)
        segment.unlink()
        self.assertEqual(exporter.scrape()[ROWS], 3)

    def test_a_removed_folder_is_taken_again_with_the_totals(self):
        exporter = self.serve()
        self.run_worker("add rows_total a 3")
        exporter.scrape()
        self.segments.rename(self.dir / "removed")
        exporter.scrape()
        self.run_worker("add rows_total a 4")
        exporter.stop()
        self.assertEqual(self.serve().scrape()[ROWS], 7)

    def test_files_that_never_became_segments_are_swept(self):
        self.segments.mkdir()
        (self.segments / "1-aa.tare").write_bytes(bytes(4096))
        (self.segments / "2-aa.tare").touch()
        os.utime(self.segments / "2-aa.tare", (0, 0))
        (self.segments / "3-aa.tare").touch()
        self.assertEqual(self.serve().scrape()["tare_serve_skipped_segments"], 0)
        self.assertEqual(self.segment_files(), [self.segments / "3-aa.tare"])

    def test_rounding_never_makes_a_fractional_counter_fall(self):
        self.assertLess(0.2 + 0.3 + 0.1, 0.1 + 0.2 + 0.3)
        exporter = self.serve()
        workers = [self.worker(f"add-fraction work_total {amount}") for amount in (0.1, 0.2, 0.3)]
        work = series("work_total", None)
        before = exporter.scrape()[work]
        workers[0].exit()
        self.assertEqual(exporter.scrape()[work], before)
        exporter.stop()
        self.assertEqual(self.serve().scrape()[work], before)


class RemovedSeries(ServeTest):
    def test_a_series_stays_whole_until_its_last_process_removes_it(self):
        exporter = self.serve()
        first, second = self.worker("add rows_total a 5"), self.worker("add rows_total a 3")
        self.run_worker("add rows_total a 1")
        self.assertEqual(exporter.scrape()[ROWS], 9)
        first.do("remove rows_total a")
        self.assertEqual(exporter.scrape()[ROWS], 9)
        exporter.kill()
        exporter = self.serve()
        second.do("add rows_total a 1")
        self.assertEqual(exporter.scrape()[ROWS], 10)
        second.do("remove rows_total a")
        self.assertNotIn(ROWS, exporter.scrape())
        exporter.kill()
        self.assertNotIn(ROWS, self.serve().scrape())

    def test_a_series_made_anew_between_scrapes_goes_on_rising(self):
        exporter = self.serve()
        worker = self.worker("add rows_total a 5")
        exporter.scrape()
        self.worker("add rows_total a 0")
        worker.do("remove rows_total a", "add rows_total a 2")
        self.assertEqual(exporter.scrape()[ROWS], 7)

    def test_a_removal_while_the_exporter_is_down_loses_nothing(self):
        for stop in "stop", "kill":
            exporter = self.serve()
            first, _ = (self.worker(f"add rows_total {stop} {rows}") for rows in (5, 3))
            self.assertEqual(exporter.scrape()[series("rows_total", stop)], 8)
            if stop == "kill":
                totals = self.segments / "totals.jsonl"
                wait_until(lambda: totals.read_text().count('"kill"') == 2, "a save")
            getattr(exporter, stop)()
            first.do(f"remove rows_total {stop}")
            exporter = self.serve()
            self.assertEqual(exporter.scrape()[series("rows_total", stop)], 8)
            exporter.stop()

    def test_series_that_come_and_go_leave_nothing_behind(self):
        exporter = self.serve()
        workers = [self.worker() for _ in range(2)]
        for generation in range(20):
            for order in f"add-many rows_total g{generation}- 50", "remove-all rows_total":
                for worker in workers:
                    worker.do(order)
                    found = exporter.scrape()
        self.assertEqual([name for name in found if "rows" in name], [])
        self.assertEqual(found["tare_serve_folded_series"], 0)


class TotalsFile(ServeTest):
    FIRST_VERSION = FIXTURES / "serve" / "totals-version-1.jsonl"

    def test_version_1_is_still_read(self):
        self.segments.mkdir()
        shutil.copy(self.FIRST_VERSION, self.segments / "totals.jsonl")
        text = self.serve().text()
        self.assertIn(f"{ROWS} {2 ** 53 + 1 + 4}\n", text)
        self.assertIn('commit_seconds_max{program="app"} 0.000009\n', text)

    def test_a_bad_file_is_refused_and_kept(self):
        good = self.FIRST_VERSION.read_text()
        for content, phrase in [
            ("", "cut short"), (good[:good.rindex("{")], "cut short"),
            (good + good, "after the end"),
            (good[:200], "totals.jsonl:3: not a line of valid JSON"), ("[]", "format"),
            (good.replace('version": 1', 'version": 2', 1), "format_version"),
            (good.replace('"part"', '"extra": 1, "part"'), "extra"),
            (good.replace("40-00000000000000aa.tare", "../notes.txt"), "not the name of a segment"),
            (good.replace("40-00000000000000aa", "41-00000000000000bb"), "twice"),
            (good.replace('"counter"', '"gauge"'), "has a gauge"),
            (good.replace("tare-snapshot", "other"), "not a snapshot"),
        ]:
            with self.subTest(phrase):
                path = self.write("segments/totals.jsonl", content)
                before = path.read_bytes()
                self.assert_refused(["serve", "--listen", "0"], phrase, "move that file away")
                self.assertEqual(path.read_bytes(), before)

    def test_many_series_and_odd_names_read_back_the_same(self):
        exporter = self.serve()
        program = 'a "b"\n  \\'
        self.run_worker("add-many rows_total k 500", "time big_seconds 18446744073709551615 1e19",
                        "time unused_seconds 1 0", program=program)
        running = self.worker("add-many rows_total k 450", program=program)
        self.worker("add-many rows_total k 450", program=program)

        def totals(exporter):
            return {name: value for name, value in exporter.scrape().items()
                    if name.startswith(("rows", "big", "unused"))}
        before = totals(exporter)
        self.assertEqual(sum(value for name, value in before.items() if "rows" in name), 1400)
        exporter.stop()
        running.do("remove-all rows_total")
        self.assertEqual(totals(self.serve()), before)

    def test_names_with_accents_read_back_the_same(self):
        exporter = self.serve()
        self.run_worker("add rows_total café 3", program="größe")
        before = {name: value for name, value in exporter.scrape().items() if "café" in name}
        self.assertEqual(list(before.values()), [3])
        exporter.stop()
        self.assertLessEqual(before.items(), self.serve().scrape().items())

    def test_the_file_is_private(self):
        self.serve(umask=0).stop()
        self.assertEqual((self.segments / "totals.jsonl").stat().st_mode & 0o777, 0o600)


class Churn(ServeTest):
    def run_trial(self, worker_count, restart_after, stop, rising):
        """Workers come and go on two threads, while this one scrapes without a pause."""
        finished = []

        def run_workers(numbers):
            for number in numbers:
                # Keeps pace with the scrapes, so that the folder's size owes nothing to luck.
                while number > progress + 50 and not abandoned.is_set():
                    time.sleep(0.001)
                self.run_worker(f"add rows_total a {number + 1}", "time commit_seconds 5000 2",
                                *["die"] * (number % 10 == 0))
                finished.append(number)

        exporter = self.serve()
        progress, last, restarts = 0, {}, list(restart_after)
        abandoned = threading.Event()
        threads = [threading.Thread(target=run_workers, args=[range(first, worker_count, 2)])
                   for first in range(2)]
        for thread in threads:
            thread.start()
            self.addCleanup(thread.join)
        self.addCleanup(abandoned.set)
        running = True
        while running:
            running = any(thread.is_alive() for thread in threads)
            done = list(finished)
            found = exporter.scrape()
            self.assertGreaterEqual(found.get(ROWS, 0), sum(done) + len(done))
            self.assertEqual(found["tare_serve_skipped_segments"], 0)
            for name, value in last.items():
                self.assertGreaterEqual(found[name], value, name)
            last = {name: value for name, value in found.items() if name.startswith(rising)}
            self.assertLessEqual(len(self.segment_files()), 55)
            progress = len(done)
            if restarts and progress >= restarts[0]:
                restarts.pop(0)
                stop(exporter)
                exporter = self.serve(port=exporter.port)
        self.assertEqual((last[ROWS], last[series("commit_seconds_count", None)]),
                         (worker_count * (worker_count + 1) // 2, worker_count * 2))
        self.assertEqual(sorted(name for name in os.listdir(self.segments) if ".dead" not in name),
                         ["collector.lock", "totals.jsonl", "totals.spare"])

    def test_a_thousand_workers_add_up_exactly_across_a_restart(self):
        self.run_trial(1000, [500], lambda exporter: exporter.stop(),
                       ("rows", "commit", "process_cpu"))

    def test_workers_add_up_exactly_when_the_exporter_is_killed_in_mid_scrape(self):
        delays = iter(range(100))

        def kill_in_mid_scrape(exporter):
            self.connect(exporter, b"GET /metrics HTTP/1.0\r\n\r\n")
            time.sleep(next(delays) / 10000)
            exporter.kill()
        # CPU time is in no segment, so a kill loses what was read of it since the last save.
        self.run_trial(200, range(10, 200, 10), kill_in_mid_scrape, ("rows", "commit"))


if __name__ == "__main__":
    unittest.main()
