"""Each reader and writer of another tool's format, on small files of known values."""
import csv
import io
import json
import unittest

from imported import SAMPLES, ImportTest, by_cell, summaries, walls
from records import one_side, pairs, record

ODD_NAMES = ["x" * 299 + "a", "x" * 299 + "b", 'a=1, "b" c', "größe;2"]


def google(*rows):
    return {"context": {}, "benchmarks": [
        {"name": name, "real_time": time, "cpu_time": time, "time_unit": unit}
        for name, time, unit in rows]}


class Readers(ImportTest):
    def test_go(self):
        found = self.sample("go.txt")
        common = {"hits/op": 3, "p99_seconds": 12.5e-9, "alloc_bytes": 64, "allocs": 1}
        self.assertEqual(by_cell(found), {
            "BenchmarkPut-2 (pkg=example.com/store/log)": [
                {"wall_seconds": 43.17e-9, "bytes_per_second": 1482.51e6, **common},
                {"wall_seconds": 68.8e-9, "bytes_per_second": 930.23e6, **common}],
            "BenchmarkNoisy-2": walls(732.8e-9, 1096e-9),
            "BenchmarkOpen": ["log_test.go:7: no table"],
            "BenchmarkPut-2 (pkg=example.com/store/index)": walls(12.52e-9)})
        self.assertEqual({name: metric.get("better") for name, metric in found["metrics"].items()},
                         {"wall_seconds": "lower", "bytes_per_second": "higher", "hits/op": None,
                          "p99_seconds": "lower", "alloc_bytes": "lower", "allocs": "lower"})
        self.assertEqual((found["design"], found["started_at"], found["candidate"]["revision"],
                          found["host"]["cpu_model"], found.get("warnings")),
                         ("blocks", "2026-03-14T08:30:00Z", "4f2a9c1", "AMD EPYC", None))

    def test_go_events_give_what_their_text_gives(self):
        text = (SAMPLES / "go.txt").read_text()
        events = "\n".join(json.dumps({"Action": "output", "Package": "p",
                                       "Output": text[at:at + 40]}, separators=(",", ":"))
                           for at in range(0, len(text), 40))
        self.assertEqual(self.read(events), self.sample("go.txt"))

    def test_go_events_may_start_with_those_of_the_build(self):
        events = [{"ImportPath": "p [p.test]", "Action": "build-output", "Output": "note: x\n"},
                  {"Action": "output", "Package": "p", "Output": "BenchmarkA 1 5 ns/op\n"}]
        self.assertEqual(self.cells("\n".join(map(json.dumps, events))),
                         {"BenchmarkA": walls(5e-9)})

    def test_google_counters_that_are_no_numbers_or_repeat_a_key(self):
        found = self.read('{"context": {}, "benchmarks": [{"name": "nan inf", "threads": 1, '
                          '"real_time": 5, "cpu_time": 5, "x": nan, "y": -inf, "z": -nan, '
                          '"threads": 8, "real_time": 99}]}')
        self.assertEqual(by_cell(found), {"nan inf": [
            {"wall_seconds": 5e-9, "cpu_seconds": 5e-9, "user.threads": 8, "user.real_time": 99}]})
        self.assertTrue(all("absent" in found["metrics"][name] for name in "xyz"))

    def test_the_percentiles_of_a_jmh_group_stay_apart(self):
        def metric(score):
            return {"scoreUnit": "s/op", "rawData": [[score]]}
        self.assertEqual(self.cells([{
            "benchmark": "Log.both", "primaryMetric": metric(2), "secondaryMetrics": {
                "get·p0.99": metric(3), "put·p0.99": metric(9), "both·p0.99": metric(8)}}]),
            {"Log.both": [{"wall_seconds": 2, "get:p0.99_seconds": 3, "put:p0.99_seconds": 9,
                           "p0.99_seconds": 8}]})

    def test_criterions_second_throughput_and_its_cut_names(self):
        self.assertEqual(self.cells("a time: [1 ns 2 ns 3 ns]\n"
                                    " thrpt: [1 Kelem/s 2 Kelem/s 3 Kelem/s]\n"
                                    " thrpt: [1 KiB/s 2 KiB/s 3 KiB/s]\n"),
                         {"a": [{"wall_seconds": 2e-9, "items_per_second": 2000,
                                 "bytes_per_second": 2048}]})
        cut = "x" * 99 + " ..."
        for line in ("{}\n time: [{t} ns {t} ns {t} ns]\n",
                     "test {} ... bench: {t} ns/iter (+/- 0)\n"):
            self.assertEqual(self.cells(line.format(cut, t=1) + line.format(cut, t=9)),
                             {cut: walls(1e-9), cut + " (#2)": walls(9e-9)})

    def test_hyperfines_running_maximum_is_not_a_later_commands_memory(self):
        def memory(*commands):
            found = self.read({"results": [
                {"command": str(index), "times": [1] * len(runs), "memory_usage_byte": runs}
                for index, runs in enumerate(commands)]})
            return ([[run.get("peak_rss_bytes") for run in runs]
                     for runs in by_cell(found).values()],
                    "absent" in found["metrics"]["peak_rss_bytes"])
        self.assertEqual(memory([200, 201], [201, 201], [300, 300]),
                         ([[200, 201], [None, None], [300, 300]], True))
        self.assertEqual(memory([200, 201], [5, 5]), ([[200, 201], [5, 5]], False))

    def test_go_unit_lines_and_configuration(self):
        found = self.read("Unit hits better=higher assume=exact\nnote: a\nBenchmarkA 1 5 hits\n"
                          "warning: a log line\nBenchmarkA 1 6 hits\nnote: b\nBenchmarkA 1 7 hits")
        self.assertEqual(by_cell(found), {"BenchmarkA (note=a)": [{"hits": 5}, {"hits": 6}],
                                          "BenchmarkA (note=b)": [{"hits": 7}]})
        self.assertEqual((found["metrics"]["hits"]["better"], found["metrics"]["hits"]["exact"]),
                         ("higher", True))

    def test_a_damaged_line_is_refused_by_its_number(self):
        good = "BenchmarkA 1 5 ns/op\n"
        for line in ("BenchmarkA 1 5", "BenchmarkA 1 5 ns/o", "BenchmarkA 1 5,5 ns/op\n",
                     "BenchmarkA 1 5 ns/op 6 ns/op\n", "BenchmarkA log 1 5 ns/op\n",
                     "BenchmarkA 10"):
            self.refuses(good + line, "input:2: ")
        self.refuses("a time: [1 ns 2 ns 3 ns]\nb time: [1 ns 2", "input:2: ", "cut short")
        self.refuses("a time: [1 µs 2 µs 3 µs]".encode("latin-1"), "input:1: ", "UTF-8")
        self.refuses("test a ... bench: 1,23 ns/iter (+/- 1)", "input:1: ", '"1,23"')

    def test_a_suite_that_crashed_never_passes(self):
        for good, crash in (("BenchmarkA 1 5 ns/op\n" * 6, "panic: boom\nFAIL\tp\t0.1s\n"),
                            ("BenchmarkA 1 5 ns/op\n" * 6, "FAIL\tq [build failed]\n"),
                            ("a time: [1 ns 2 ns 3 ns]\n", "thread 'main' panicked at a.rs:1\n")):
            self.assertIn(crash.split("\n")[0], sum(self.cells(good + crash).values(), []))
            self.tare("judge", self.write("old", good), "input", "--budget", "wall=5%", code=1)

    def test_a_large_go_file_gives_what_it_gives_through_a_pipe(self):
        noisy = "\x1b[1mBenchmarkA-8\x1b[0m\t" + "log\r\n" * 9000 + "  10\t  5 ns/op\r\n"
        text = "goarch: amd64\r\n" + noisy * 80
        found = self.read(text)
        self.assertEqual(by_cell(found), {"BenchmarkA-8": walls(*[5e-9] * 80)})
        self.assertEqual(self.tare_json("convert", "-", input=text), found)
        self.refuses(text + "BenchmarkA-8 10 5", f"input:{80 * 9001 + 2}: ")

    def test_criterion_text(self):
        found = self.sample("criterion.txt")
        self.assertEqual(by_cell(found), {
            "put/small": [{"wall_seconds": 1.01e-6, "bytes_per_second": 60.5 * 2**20}],
            "scan: every row of a long table": [{"wall_seconds": 323.9e-12,
                                                 "items_per_second": 3.0874e9}]})
        self.assertEqual(summaries(found)["put/small"], {"count": 100, "bounds": [990e-9, 1.03e-6]})

    def test_one_name_in_two_bench_programs_is_two_cells(self):
        self.assertEqual(list(self.cells("".join(
            f"Running benches/{name}.rs (target/release/deps/{name}-0a1b)\n"
            "put time: [1 ns 2 ns 3 ns]\n" for name in ("log", "index")))),
            ["put (log)", "put (index)"])

    def test_criterion_folder_gives_the_latest_raw_samples(self):
        for run, times in (("new", [2000.0, 6000.0]), ("base", [9.0, 9.0])):
            self.write(f"criterion/put/a_b/{run}/benchmark.json",
                       {"full_id": "put/a:b", "throughput": {"Elements": 3}})
            self.write(f"criterion/put/a_b/{run}/sample.json", {"iters": [1, 2], "times": times})
        self.assertEqual(by_cell(self.tare_json("convert", "criterion")), {"put/a:b": [
            {"wall_seconds": 2e-6, "items_per_second": 1.5e6},
            {"wall_seconds": 3e-6, "items_per_second": 1e6}]})
        base = by_cell(self.tare_json("convert", "criterion/put/a_b/base"))
        self.assertEqual(base["put/a:b"][0]["wall_seconds"], 9e-9)
        self.write("criterion/put/a_b/new/sample.json", {"iters": [0], "times": [1]})
        self.assert_refused(["convert", "criterion"], "put/a_b/new", "sample 1")

    def test_cargo_bench_is_read_exactly_and_cycles_stay_cycles(self):
        found = self.sample("cargo.txt")
        self.assertEqual(by_cell(found), {
            "index::build": [{"wall_seconds": 0.0139677563, "bytes_per_second": 75e6}],
            "probe (cold)": [{"cycles": 2835}],
            "index::broken": ["test index::broken     ... FAILED"]})
        self.assertEqual(summaries(found)["probe (cold)"], {"bounds": [2800, 2870]})
        self.assertEqual(found["metrics"]["cycles"]["unit"], "cycles")

    def test_hyperfine(self):
        self.assertEqual(by_cell(self.sample("hyperfine.json")), {
            "pack data (level=1)": [{"wall_seconds": 0.2, "peak_rss_bytes": 2**20},
                                    {"wall_seconds": 0.3, "peak_rss_bytes": 2**21}],
            "pack data (level=9)": [{"wall_seconds": 0.9}, "exit status 3", "ended by a signal"]})
        twice = self.read({"results": [{"command": "a", "times": [1]},
                                       {"command": "a", "mean": 2}]})
        self.assertEqual(by_cell(twice), {"a": walls(1), "a (#2)": walls(2)})
        self.assertEqual(list(summaries(twice)), ["a (#2)"])
        self.refuses({"results": [{"command": "a", "times": [1, "slow"]}]}, "results[0]: times[1]")
        self.refuses({"results": [{"command": "a", "times": [1], "exit_codes": []}]}, "exit_codes")

    def test_google_benchmark_takes_no_aggregate_or_failure_as_a_sample(self):
        found = self.sample("google-benchmark.json")
        self.assertEqual(by_cell(found), {
            "put/8": [{"wall_seconds": 990e-6, "cpu_seconds": 980e-6, "items_per_second": 1000,
                       "user.rss": 7}, {"wall_seconds": 1.01e-3, "cpu_seconds": 1e-3}],
            "open": ["no table"], "gpu": ["skipped: no device"],
            "scan": [{"wall_seconds": 50e-9, "cpu_seconds": 49e-9}]})
        self.assertEqual(summaries(found), {"scan": {"count": 6, "bounds": [None, None]}})
        self.assertIn("absent", found["metrics"]["ratio"])
        self.assertEqual((found["started_at"], found["host"]),
                         ("2026-03-14T08:30:00Z", {"box": "bench-1", "logical_cpus": 8}))
        self.assertEqual(list(self.cells(google(("a", 1, "s"), ("a_mean", 1, "s")))), ["a"])
        self.refuses(google(("a", 1, "parsec")), "benchmarks[0]", "parsec")

    def test_jmh(self):
        found = self.sample("jmh.json")
        self.assertEqual(by_cell(found), {
            "store.Log.put/size=8 (mode=thrpt)": [{"ops_per_second": rate}
                                                  for rate in (2000, 2500, 3000)],
            "store.Log.put/size=8 (mode=avgt)": [
                {"wall_seconds": 400e-6, "alloc_bytes": 48, "gc.time_seconds": 0.005},
                {"alloc_bytes": 56}],
            "store.Log.scan": walls(2), "store.Log.open": walls(0.0075)})
        self.assertEqual(summaries(found), {"store.Log.open": {"bounds": [0.007, 0.008]}})

    def test_pytest_benchmark(self):
        found = self.sample("pytest-benchmark.json")
        self.assertEqual(by_cell(found), {"test_log.py::test_put": walls(0.001, 0.002, 0.006),
                                          "test_index.py::test_put": walls(0.5)})
        self.assertEqual(summaries(found),
                         {"test_index.py::test_put": {"count": 900, "bounds": [0.4, 0.7]}})
        self.assertEqual(found["candidate"],
                         {"revision": "4f2a9c1", "branch": "main", "dirty": True})

    def test_meguri_zeros_are_absent_and_come_back(self):
        found = self.sample("meguri.json")
        values = by_cell(found)["default"][0]
        for name, value in {"seed.items": 1000, "seed.cpu_seconds": 2.25, "seed.read_bytes": 0,
                            "seed.peak_rss_bytes": 2**53 + 1, "seed.fsync_p50_seconds": 0.000731,
                            "seed.hot_p99_seconds": 1207e-9, "seed.items_per_user_second": 500,
                            "seed.rss_anon_bytes": 2000, "idle.fsyncs": 0}.items():
            self.assertEqual(values["stage." + name], value, name)
        for name in ("fsync_p50_seconds", "items_per_second", "peak_rss_bytes"):
            self.assertNotIn("stage.idle." + name, values)
            self.assertIn("absent", found["metrics"]["stage.idle." + name])
        self.assertEqual(self.read(found, "--to", "meguri"),
                         json.loads((SAMPLES / "meguri.json").read_text()))

    def test_a_meguri_ledger_is_reported_with_only_what_it_says(self):
        ledger = json.loads((SAMPLES / "meguri.json").read_text())
        ledger["provenance"]["box"] = ""
        ledger["stages"][1]["mem"]["mallocs"] = 0
        self.assertNotIn("stage.idle.gc_collections", self.cells(ledger)["default"][0])
        text = self.tare("report", "input").stdout
        self.assertIn("smoke: no box is named", text)
        self.assertNotIn("Folded stacks", text)

    def test_a_suite_that_ends_in_a_failure_has_a_failed_trial(self):
        bench = "test a ... bench: 5 ns/iter (+/- 1)\n"
        self.assertEqual(self.cells("BenchmarkA 1 5 ns/op\n--- FAIL: TestB\nFAIL\n")["go test"],
                         ["FAIL"])
        self.assertEqual(self.cells(bench + "error: could not compile `b`\n")["cargo bench"],
                         ["error: could not compile `b`"])
        self.assertIn("input:2 looks like a result",
                      self.read(bench + "job-1 | " + bench)["warnings"][0])

    def test_input_without_results_is_refused_with_the_cause(self):
        self.refuses("", "is empty")
        self.refuses("compiling\n[INFO] done\n", "found no results", "hyperfine")
        self.refuses("Benchmark   Time   CPU   Iterations\n", "--benchmark_format=json")
        self.refuses({"results": []}, "found no hyperfine results")
        self.refuses((SAMPLES / "jmh.json").read_bytes()[:300], "cut short")
        self.assert_refused(["convert", SAMPLES / "go.txt", "--from", "cargo"], "no cargo bench")
        self.assert_refused(["convert", SAMPLES / "go.txt", "--from", "gp"], "google-benchmark")
        self.assert_refused(["convert", SAMPLES / "go.txt", "--to", "jmh"], "tare writes")
        self.refuses(f"Benchmark{'A' * 5000} 1 5 ns/op\n", "input:1", "limit of 4096")


class SavedFiles(ImportTest):
    def test_every_format_reads_the_same_however_it_was_saved(self):
        def stamped(prefix):
            return lambda text: "".join(prefix + line for line in text.splitlines(True)).encode()

        ways = {
            "byte-order mark": lambda text: text.encode("utf-8-sig"),
            "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
            "colours": lambda text: "".join(f"\x1b[1;32m{line}\x1b[0m\x1b[K\n"
                                            for line in text.splitlines()).encode(),
            "GitHub": stamped("2026-03-14T08:30:00.1234567Z "),
            "gh run view": stamped("bench\tRun it\t2026-03-14T08:30:00.1234567Z "),
            "GitLab": stamped("2026-03-14T08:30:00.123456Z 01O "),
            "Jenkins": stamped("[2026-03-14T08:30:00.123Z] "),
            "empty lines": lambda text: f"\n\n{text}\n\n".encode(),
        }
        for path in sorted(SAMPLES.iterdir()):
            clean = self.sample(path.name)
            for way, save in ways.items():
                with self.subTest(file=path.name, way=way):
                    self.assertEqual(self.read(save(path.read_text())), clean)

    def test_json_is_found_among_log_lines_and_its_errors_keep_their_line(self):
        text = (SAMPLES / "google-benchmark.json").read_text()
        log = '[INFO] starting\n{"level": "debug"}\n'
        self.assertEqual(self.read(log + text + "done\n"), self.sample("google-benchmark.json"))
        self.refuses(log + text.replace('"num_cpus": 8', '"num_cpus" 8'), "input:5:")
        self.refuses(text + text, "several JSON results")
        self.refuses(text + text[:200], "cut short")


class Judging(ImportTest):
    def judge(self, old, new, budget, code):
        return self.tare_json("judge", self.write("old", old), self.write("new", new), "--json",
                              "--budget", budget, code=code)

    def test_990_microseconds_against_1_01_milliseconds_is_2_percent(self):
        verdict = self.judge(google(*[("a", 990, "us")] * 6), google(*[("a", 1.01, "ms")] * 6),
                             "wall=5%", 0)
        self.assertAlmostEqual(verdict["cells"]["a"]["wall_seconds"]["worse_change"], 2 / 99)

    def test_halved_scores_regress_a_throughput_and_improve_a_latency(self):
        def scores(factor):
            return [{"benchmark": mode, "mode": mode, "primaryMetric": {
                "scoreUnit": unit, "rawData": [[factor * (100 + i) for i in range(8)]]}}
                for mode, unit in (("thrpt", "ops/ms"), ("avgt", "ms/op"))]
        cells = self.judge(scores(2), scores(1), "*=5%", 1)["cells"]
        self.assertEqual(cells["thrpt"]["ops_per_second"]["status"], "material_regression")
        self.assertAlmostEqual(cells["avgt"]["wall_seconds"]["worse_change"], -0.5)

    def test_the_same_time_with_twice_the_memory_fails_an_rss_budget(self):
        old, new = ("wall (ms),rss (MiB)\n" + f"5,{size}\n" * 6 for size in (100, 200))
        self.judge(old, new, "wall=5%", 0)
        self.judge(old, new, "rss=10%", 1)

    def test_allocations_from_none_fail_and_none_to_none_passes(self):
        none, three = (f"BenchmarkA 1 5 ns/op {count} allocs/op\n" * 6 for count in (0, 3))
        self.judge(none, none, "allocs=5%", 0)
        self.judge(none, three, "allocs=5%", 1)

    def test_a_row_that_failed_with_time_0_is_no_improvement(self):
        new = google(*[("a", 0, "ns")] * 6)
        for row in new["benchmarks"]:
            row["error_occurred"] = True
        verdict = self.judge(google(*[("a", 5, "ns")] * 6), new, "wall=5%", 1)
        self.assertEqual(verdict["rejections"][0]["kind"], "correctness_failure")

    def test_no_names_in_common_and_bytes_against_seconds_never_pass(self):
        self.judge("BenchmarkA 1 5 ns/op\n" * 6, "BenchmarkB 1 5 ns/op\n" * 6, "wall=5%", 1)
        self.judge("cost (ms)\n1\n2\n", "cost (kB)\n1\n2\n", "*=5%", 1)
        self.refuses("cost\n1 ms\n2 kB\n", "input:3", "another unit")

    def test_hosts_that_differ_only_in_megahertz_are_one(self):
        old, new = ({**google(*[("a", 5, "ns")] * 6),
                     "context": {"num_cpus": 2, "mhz_per_cpu": rate}} for rate in (2400, 3100))
        self.assertEqual(self.judge(old, new, "wall=5%", 0)["warnings"], [])


class Writers(ImportTest):
    def written(self, content, to):
        return self.tare("convert", self.write("source", content), "--to", to).stdout

    def test_csv_gives_back_every_fixture_s_trials(self):
        for path in sorted(SAMPLES.iterdir()):
            clean = self.sample(path.name)
            again = self.read(self.written(clean, "csv"))
            self.assertEqual(by_cell(again), by_cell(clean), path.name)
            self.assertEqual(list(summaries(again)), list(summaries(clean)), path.name)

    def test_a_paired_record_is_judged_the_same_from_csv(self):
        paired = record(pairs([1 + i / 100 for i in range(12)], [2.0] * 12))
        self.write("paired.csv", self.written(paired, "csv"))
        self.assertEqual(self.tare_json("judge", "paired.csv", "--json", code=1)["cells"],
                         self.tare_json("judge", "source", "--json", code=1)["cells"])

    def test_csv_holds_no_formula_and_keeps_the_names(self):
        names = ["=1+1", "+a", "-a", "@a", "\t=a", " =a", "'=a", "'a", "a\nb", *ODD_NAMES]
        source = one_side({name: [{"=Cost": -2, "n": 2**64 - 1}, "=failed"] for name in names})
        text = self.written(source, "csv")
        for field in sum(csv.reader(io.StringIO(text)), []):
            self.assertTrue(field == "-2" or field.lstrip(" \t")[:1] not in list("=+-@"), field)
        self.assertEqual(self.cells(text), by_cell(source))

    def test_go_text_gives_back_values_directions_and_failures(self):
        clean = self.sample("go.txt")
        again = self.read(self.written(clean, "go"))
        self.assertEqual(list(by_cell(again).values()), list(by_cell(clean).values()))
        self.assertEqual(again["metrics"], clean["metrics"])

    def test_go_text_keeps_sides_and_distinct_names_apart(self):
        text = self.written(record(pairs([0.001], [0.002], "a b") + pairs([3], [4], "a_b")), "go")
        self.assertIn("side: candidate\nBenchmarkA_b\t1\t2000000 ns/op\n", text)
        self.assertEqual([(each["side"], each["cell"]) for each in self.read(text)["trials"]],
                         [(side, name) for side in ("reference", "candidate")
                          for name in ("BenchmarkA_b", "BenchmarkA_b#01")])

    def test_hyperfine_json_has_its_statistics_and_keeps_odd_names(self):
        source = one_side({name: [1, 2, 6] for name in ODD_NAMES})
        result = json.loads(self.written(source, "hyperfine"))["results"][0]
        self.assertEqual(result, {"command": ODD_NAMES[0], "mean": 3, "stddev": 7 ** 0.5,
                                  "median": 2, "user": None, "system": None, "min": 1, "max": 6,
                                  "times": [1, 2, 6], "exit_codes": [0, 0, 0]})
        self.assertEqual(self.cells(self.written(source, "hyperfine")), by_cell(source))
        done = self.tare("convert", SAMPLES / "hyperfine.json", "--to", "hyperfine")
        first = json.loads(done.stdout)["results"][0]
        self.assertEqual((first["user"], first["parameters"]["level"]), (0.125, "1"))
        self.assertIn("left out 2 of 5 trials", done.stderr)

    def test_a_format_with_no_place_for_the_results_is_refused(self):
        self.assert_refused(["convert", SAMPLES / "meguri.json", "--to", "hyperfine"], "--to csv")
        self.assert_refused(["convert", SAMPLES / "go.txt", "--to", "meguri"], "4 cells")
        self.write("plain", one_side({"default": [1]}))
        self.assert_refused(["convert", "plain", "--to", "meguri"], "stages")


if __name__ == "__main__":
    unittest.main()
