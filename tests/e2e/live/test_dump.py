"""tare dump: live and dead processes, every format, saved snapshots, and bad input."""
import copy
import json
import os
import random
import signal
import threading
import unittest

from harness import needs_program, strict_json, wait_until
from instrumented import PROGRAM, InstrumentedTest, by_name

MINIMAL = {"format": "tare-snapshot", "format_version": 1, "processes": [
    {"pid": 41, "program": "indexer", "alive": True, "series": [
        {"name": "batch_rows", "type": "histogram", "labels": {}, "count": 2, "sum": 10, "max": 7,
         "p50": 3, "p90": 7, "p99": 7},
        {"name": "commit_seconds", "type": "timer", "labels": {}, "samples": 2, "total_ns": 10,
         "max_ns": 7, "p50_ns": 3, "p90_ns": 7, "p99_ns": 7},
        {"name": "queue_age", "type": "gauge_histogram", "labels": {}, "bounds": [10, 30, 60],
         "counts": [2, 1, 1, 1]},
        {"name": "rows_total", "type": "counter", "labels": {}, "value": 3}]}]}


class Processes(InstrumentedTest):
    def test_a_process_is_read_while_it_runs_and_after_it_is_killed(self):
        process, pid = self.start_waiting(PROGRAM, "everything", "wait",
                                          env={"TARE_PROGRAM": "indexer"})
        (live,) = self.processes(pid)
        self.assertEqual((live["pid"], live["program"], live["alive"]), (pid, "indexer", True))
        for expected in MINIMAL["processes"][0]["series"]:
            found = by_name(live)[expected["name"]]
            self.assertEqual({key: found[key] for key in expected}, expected)
        process.kill()
        process.wait()
        self.assertEqual(self.rows(), [(3, False)])
        self.assertEqual(self.rows(self.files()[0]), [(3, False)])
        self.assertEqual(self.rows(self.segments), [(3, False)])

    def test_a_hung_process_shows_its_requests_getting_older(self):
        process, _ = self.start_waiting(PROGRAM, "everything", "wait")
        process.send_signal(signal.SIGSTOP)
        wait_until(lambda: by_name(self.processes()[0])["request_age"]["counts"] == [0, 1, 0],
                   "the request to pass one second")

    def test_values_are_exact_and_labels_come_back_as_they_went_in(self):
        series = by_name(self.processes(self.leave("everything"))[0])
        self.assertEqual(series["hits_total"]["value"], 2**53 + 1)
        self.assertEqual(series["hits_total"]["labels"], {"path": '"q" \\ \n café \ufffd \x1b[2J'})
        self.assertEqual(series["held_bytes"]["value"], 2**64 - 1)
        self.assertEqual(series["balance"]["value"], -2**63)
        self.assertEqual(series["unknown_ratio"]["value"], "NaN")
        self.assertIsNone(series["flush"]["p50_ns"])

    def test_text_has_every_series_and_no_control_character(self):
        text = self.tare("dump", self.leave("everything")).stdout
        self.assertRegex(text, r"^instrumented, pid \d+, exited\n")
        self.assertRegex(text, r"rows_total +counter +3\n")
        self.assertRegex(text, r"commit_seconds +timer +2 +10.0 ns +3.00 ns +7.00 ns")
        self.assertRegex(text, r'flush\{disk="idle"\} +timer +0 +0 s +- +- +- +-\n')
        self.assertRegex(text, r"queue_age +gauge histogram +5 +2 in \[0, 10\], 1 in")
        self.assertNotIn("\x1b", text)

    def test_an_empty_folder_is_an_empty_snapshot(self):
        self.assertEqual(self.processes(), [])
        self.assertIn("No instrumented process", self.tare("dump").stdout)
        self.assertEqual(self.tare("dump", "--format", "openmetrics").stdout, "# EOF\n")

    def test_bad_usage_gets_one_message(self):
        self.assert_refused(["dump", "4000000"], "process 4000000 has no segment")
        self.assert_refused(["dump", "missing.json"], "missing.json")
        self.assert_refused(["dump", "1", "2"], "one PID or file")
        self.assert_refused(["dump", "--format", "xml"], "xml", "openmetrics")
        self.assert_refused(["dump", "--json", "--format", "text"], "different formats")
        self.assert_refused(["dump", "--native-gauge-histograms"], "--format openmetrics")


class Exposition(InstrumentedTest):
    @needs_program("promtool")
    def test_promtool_objects_only_to_le_on_a_gauge_histogram(self):
        self.leave("everything")
        self.leave("everything")
        for text in (self.tare("dump", "--format", "prometheus").stdout,
                     self.run_program(PROGRAM, "everything", "prometheus").stdout):
            done = self.run_program("promtool", "check", "metrics", input=text, code=3)
            self.assertEqual(set(done.stderr.splitlines()),
                             {f'{name} non-histogram metrics should not have "le" label'
                              for name in ("queue_age", "request_age")})

    @needs_program("promtool")
    def test_prometheus_parses_both_kinds_of_openmetrics(self):
        self.leave("everything")
        for number, flags in enumerate([[], ["--native-gauge-histograms"]]):
            text = self.tare("dump", "--format", "openmetrics", *flags).stdout
            self.assertEqual("gaugehistogram" in text, bool(flags))
            # Its importer is its only way to parse a file, and wants a time on each sample.
            lines = text.rstrip("\n").split("\n")
            stamped = "".join(line + ("\n" if line[0] == "#" else " 1000\n") for line in lines)
            report = self.run_program("promtool", "tsdb", "create-blocks-from", "openmetrics",
                                      self.write("om.txt", stamped), f"blocks{number}").stdout
            samples = sum(line[0] != "#" for line in lines)
            self.assertRegex(report, rf" {samples} +{samples} +{samples} ")

    def test_several_processes_are_told_apart_and_one_is_not_labelled(self):
        segment = self.leave("count")
        self.assertIn("\nrows_total 3\n", self.tare("dump", segment, "--format=prometheus").stdout)
        self.leave("count")
        text = self.tare("dump", "--format", "prometheus").stdout
        self.assertRegex(text, r'counter\n(rows_total\{program="instrumented",pid="\d+"\} 3\n){2}$')

    def test_two_processes_that_disagree_on_a_type_leave_the_text_valid(self):
        self.leave("count")
        self.leave("other-type")
        done = self.tare("dump", "--format", "prometheus")
        self.assertEqual(done.stdout.count("# TYPE"), 1)
        self.assertEqual(done.stdout.count("rows_total{"), 1)
        self.assertIn("left out 1 series", done.stderr)


class Saved(InstrumentedTest):
    def test_a_saved_snapshot_reads_back_to_an_equal_one(self):
        self.leave("everything")
        self.leave("count")
        text = self.tare("dump", "--json").stdout
        saved = self.write("saved.json", text)
        self.assertEqual(self.tare("dump", "--json", saved).stdout, text)
        self.assertEqual(self.tare("dump", "--json", "-", input=text).stdout, text)
        for name in ("text", "prometheus", "openmetrics"):
            live, again = ([line for line in self.tare("dump", "--format", name, *source)
                            .stdout.split("\n") if "request_age" not in line]
                           for source in ([], [saved]))
            self.assertEqual(again, live)

    def test_the_programs_own_json_is_what_the_tool_writes(self):
        own = self.run_program(PROGRAM, "everything", "json").stdout
        (again,) = self.processes("-", input=own)
        self.assertCountEqual(again["series"], strict_json(own)["processes"][0]["series"])

    def test_a_snapshot_without_buckets_keeps_its_quantiles_and_invents_none(self):
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            saved = self.write("minimal.json", json.dumps(MINIMAL).encode(encoding))
            self.assertEqual(self.tare_json("dump", "--json", saved), MINIMAL)
        text = self.tare("dump", saved, "--format", "prometheus").stdout
        self.assertIn('histogram\nbatch_rows_bucket{le="+Inf"} 2\n', text)

    def test_a_probes_series_may_share_a_name_with_the_programs_but_not_repeat(self):
        snapshot = copy.deepcopy(MINIMAL)
        series = snapshot["processes"][0]["series"]
        series.append({**series[3], "derived": True})
        read = self.tare_json("dump", "--json", self.write("both.json", snapshot))
        self.assertCountEqual(read["processes"][0]["series"], series)
        series.append(series[4])
        self.assert_refused(["dump", self.write("thrice.json", snapshot)], "series[5]", "twice")

    def test_a_broken_snapshot_is_refused_with_the_place(self):
        for position, change, phrase in [
                (3, {"value": -1}, "value"), (3, {"value": "3"}, "value"),
                (3, {"name": "log-level"}, "only letters"), (3, {"type": "summary"}, "summary"),
                (3, {"labels": {"le": "1"}}, "reserved"), (3, {"labels": {"a": 1}}, "text"),
                (3, {"valeu": 1}, "valeu"), (3, {"name": "queue_age"}, "twice"),
                (2, {"counts": [1]}, "counts"), (2, {"bounds": [3, 2, 1]}, "above"),
                (0, {"buckets": [[3, 1, 3]]}, "add up"), (0, {"max": None}, "max"),
                (0, {"p99": 8}, '"p99" is above "max"'), (0, {"p90": 2}, '"p90" is below "p50"'),
                (0, {"buckets": [[7, 1, 7], [3, 1, 3]]}, "buckets[1]")]:
            with self.subTest(change):
                broken = copy.deepcopy(MINIMAL)
                broken["processes"][0]["series"][position].update(change)
                self.assert_refused(["dump", self.write("broken.json", broken)],
                                    f"broken.json: processes[0]: series[{position}]", phrase)
        self.assert_refused(["dump", self.write("new.json", {**MINIMAL, "format_version": 2})],
                            "version")
        self.assert_refused(["dump", self.write("other.json", {"format": "tare-record"})],
                            "not a snapshot")
        self.assert_refused(["dump", self.write("cut.json", json.dumps(MINIMAL)[:-9])],
                            "cut.json:1")


class Damage(InstrumentedTest):
    def test_bad_segments_are_skipped_by_name_and_the_rest_are_read(self):
        sound = self.leave("count").read_bytes()
        self.write("segments/1-a.tare", sound[:8] + (2).to_bytes(8, "little") + sound[16:])
        self.write("segments/2-a.tare", sound[:600])
        self.write("segments/3-a.tare", "something else altogether")
        os.mkfifo(self.segments / "4-a.tare")
        os.symlink(self.write("elsewhere", sound), self.segments / "5-a.tare")
        self.write("segments/6-a.tare", b"")
        self.write("segments/7-a.tare", bytes(len(sound)))
        done = self.tare("dump", "--json")
        self.assertEqual(len(strict_json(done.stdout)["processes"]), 1)
        reasons = ["has version 2", "damaged", "not a segment", "not a regular file", "a link"]
        self.assertEqual(len(done.stderr.splitlines()), len(reasons))
        for pid, reason in enumerate(reasons, start=1):
            self.assertRegex(done.stderr, rf"warning: skipped .*/{pid}-a.tare: .*{reason}")
            self.assert_refused(["dump", pid], reason)
        self.assert_refused(["dump", self.segments / "7-a.tare"], "never finished")

    def test_random_damage_never_crashes_the_reader_or_spoils_its_json(self):
        sound = self.leave("everything").read_bytes()
        in_use = [at for at, byte in enumerate(sound) if byte and at >= 16]
        chance = random.Random(1)
        for number in range(300):
            damaged = bytearray(sound)
            for _ in range(2):
                damaged[chance.choice(in_use) + chance.randrange(2)] = chance.randrange(256)
            self.write(f"segments/{number}-a.tare", bytes(damaged))
        done = self.tare("dump", "--json")
        skipped = len(done.stderr.splitlines())
        self.assertEqual(len(strict_json(done.stdout)["processes"]) + skipped, 301)
        self.assertGreater(skipped, 30)
        for name in ("text", "prometheus"):
            self.tare("dump", "--format", name)

    def test_a_segment_that_shrinks_while_it_is_read_is_given_whole_or_refused(self):
        segment = self.leave("many")
        sound = segment.read_bytes()
        arguments = ("dump", segment, "--format=prometheus")
        whole = self.tare(*arguments).stdout
        stop = threading.Event()

        def shrink_and_restore():
            with open(segment, "r+b", buffering=0) as file:
                while not stop.wait(0.002):
                    file.truncate(4096)
                    stop.wait(0.002)
                    os.pwrite(file.fileno(), sound, 0)

        thread = threading.Thread(target=shrink_and_restore)
        thread.start()
        self.addCleanup(thread.join)
        self.addCleanup(stop.set)
        refusals = []

        def read_until_often_refused():
            done = self.tare(*arguments, code=None)
            self.assertIn((done.returncode, done.stdout), [(0, whole), (2, "")])
            if done.returncode:
                self.assertIn("damaged or cut short", done.stderr)
                refusals.append(done)
            return len(refusals) == 40
        wait_until(read_until_often_refused, "readings that meet a cut")


if __name__ == "__main__":
    unittest.main()
