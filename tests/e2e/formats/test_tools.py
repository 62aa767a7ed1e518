"""The readers of load generators and benchmark tools, on small files of known values."""
import json
import statistics
import unittest

from harness import DATA, needs_data
from imported import SAMPLES, ImportTest, by_cell, summaries, walls


def load(ops, prefix="", **figures):
    """A load generator's values, with `p99_9=2` for a latency_seconds.p99.9 of 2."""
    return {"ops_per_second": ops, **latencies(prefix, **figures)}


def latencies(prefix="", **figures):
    return {f"{prefix}latency_seconds.{key.replace('_', '.')}"
            if key in ("mean", "max") or key[1].isdigit() else key: value
            for key, value in figures.items()}


K6 = {"k6": [load(99.75, bytes_per_second=250000, mean=0.0045, p50=0.004, p90=0.007, p99_9=1.5,
                  max=62, errors=25, failed_checks=100)]}
VLLM = {"vllm": [{**load(4.5, "ttft_", mean=0.12, p50=0.1, p99=0.45, tokens_per_second=576,
                         total_tokens_per_second=5184, errors=4),
                  **latencies("tpot_", mean=0.0125), **latencies(p99=2)}]}


def tokens(*rates):
    return [{"tokens_per_second": rate} for rate in rates]


STATED = {
    "pgbench.txt": {"pgbench": [load(4121.5, mean=0.001941, errors=12, retried_transactions=90)]},
    "sysbench.txt": {"sysbench": [load(799.5, queries_per_second=15990, mean=0.005, p95=0.0085,
                                       max=0.04025, errors=3, reconnects=0)]},
    "fio.json": {
        "log/write": [load(2500.5, bytes_per_second=10242048, mean=25e-6, p50=20e-6, p99=80e-6,
                           max=0.0009, errors=0)],
        "log/sync": [latencies(mean=0.001, max=0.004, errors=0)],
        "flaky/read": [load(10, bytes_per_second=40960, errors=9)],
        "full": ["the job ended with error 28, No space left on device"]},
    "redis-benchmark.csv": {
        "SET": [load(90000.5, mean=0.0003, p50=0.00025, p95=0.0005, p99=0.001125, max=0.004)],
        "MSET (10 keys)": [load(40000, mean=0.0009, p50=0.0008, p95=0.0015, p99=0.00225,
                                max=0.008)]},
    "memtier.json": {"Gets": [load(5000.25, bytes_per_second=102400, mean=0.0005, p50=0.0004,
                                   p99_9=0.002, max=0.003)],
                     "Totals": [load(5000.25, mean=0.0005, errors=3)]},
    "wrk.txt": {"wrk": [load(24000.5, bytes_per_second=2 << 20, mean=0.00065, p50=0.0006,
                             p90=0.00125, p99=2, max=90, errors=4321)]},
    "k6.txt": K6,
    "k6.json": K6,
    "oha.json": {"oha": [load(1200.5, bytes_per_second=64000, mean=0.004, p50=0.003, p99=0.02,
                              max=0.25, errors=437)]},
    "llama-bench.json": {"pp512 (n_threads=4)": tokens(900, 901),
                         "pp512 (n_threads=8)": tokens(1700), "tg128 @ d64": tokens(45.25)},
    "llama-bench.csv": {"pp512 (n_threads=4)": tokens(900.5),
                        "pp512 (n_threads=8)": tokens(1700), "tg128 @ d64": tokens(45.25)},
    "vllm.json": VLLM,
    "vllm.txt": VLLM,
    "catch2.txt": {"put 10 (Log cold)": walls(344e-9), "put 10 (Index)": walls(2.5e-6),
                   "scan all the rows of a table that is long": walls(1.5)},
    "divan.txt": {"open": walls(0.002), "put/1 MB/t=4": walls(2e-6),
                  "put/8": [{"wall_seconds": 12.5e-9, "bytes_per_second": 640e6, "allocs": 2,
                             "items_per_second": 80e6, "alloc_bytes": 1500}]},
    "gungraun.txt": {
        "counts::log::put small:8": [{"instructions": 1200, "l1_hit_rate": 99.5,
                                      "dhat.total_bytes": 64}],
        "scan": [{"instructions": 900, "ram_accesses": 2}]},
    "nanobench.json": {"put": walls(1e-8, 3e-8)},
    "pyperf.json": {"put": walls(0.25, 0.5, 0.75)},
    "benchmarkdotnet.json": {
        "Log.Put(N: 8) (job=Runtime=.NET 8.0)": [{"wall_seconds": 20e-9, "alloc_bytes": 48},
                                                 *walls(22e-9)],
        "Log.Put(N: 8) (job=Runtime=.NET 9.0)": walls(15e-9),
        "Log.Scan": ["it has no statistics, so it failed to build or run"]},
    "bencher.json": {"put": [{"wall_seconds": 250e-9, "ops_per_second": 4e6}],
                     "binary": [{"file_size_bytes": 1024, "cache_hits": 7}]},
    "action.json": {"put": walls(0.0015), "serve": [load(900)], "load": [{"percent": 50}]},
}


def text(name):
    return (SAMPLES / name).read_text()


class Tools(ImportTest):
    def test_each_file_gives_its_values(self):
        for name, stated in STATED.items():
            with self.subTest(name):
                self.assertEqual(by_cell(self.sample(name)), stated)

    def test_names_have_one_unit_and_direction_whichever_tool_gave_them(self):
        meanings = {"ops_per_second": ("per_second", "higher"), "errors": ("count", "lower"),
                    "tokens_per_second": ("per_second", "higher"), "percent": ("percent", None),
                    "bytes_per_second": ("bytes_per_second", "higher"),
                    "latency_seconds": ("seconds", "lower")}
        for name in STATED:
            for metric, meaning in self.sample(name)["metrics"].items():
                if metric.split(".")[0] in meanings:
                    self.assertEqual((meaning["unit"], meaning.get("better")),
                                     meanings[metric.split(".")[0]], (name, metric))

    def test_a_tool_has_one_name_for_its_text_and_its_json(self):
        for name in ("k6.txt", "k6.json", "vllm.txt", "vllm.json", "llama-bench.csv"):
            self.assertEqual(self.cells(text(name), "--from", name.split(".")[0]), STATED[name])

    def test_k6s_newer_summaries(self):
        metrics = json.loads(text("k6.json"))["metrics"]
        self.assertEqual(self.cells({"metrics": {
            name: {"type": "any", "values": values} for name, values in metrics.items()}}), K6)
        self.assertEqual(self.cells(text("k6.txt").replace("✓ 900       ✗ 100", "900 out of 1000")
                                    .replace("✓ 25        ✗ 975", "25 out of 1000")), K6)

    def test_runs_in_one_file_are_samples(self):
        for name in ("pgbench.txt", "sysbench.txt", "wrk.txt", "k6.txt", "oha.json", "vllm.json",
                     "vllm.txt", "fio.json", "memtier.json", "catch2.txt", "divan.txt"):
            with self.subTest(name):
                self.assertEqual(self.cells(text(name) * 3),
                                 {cell: trials * 3 for cell, trials in STATED[name].items()})

    def test_runs_with_other_settings_are_not(self):
        other = text("pgbench.txt").replace("clients: 8", "clients: 64")
        self.assertEqual(list(self.cells(text("pgbench.txt") + other)),
                         ["pgbench (clients=8)", "pgbench (clients=64)"])

    def test_redis_benchmark_without_a_header_or_from_a_spreadsheet(self):
        self.assertEqual(self.cells("RPS\tAvg Latency ms\tTest\n5,5\t2\t GET\n"),
                         {"GET": [load(5.5, mean=0.002)]})
        for rows in ('"SET","90000.50"\n"GET","80000.25"\n', "Night\nSET;90000,5\nGET;80000,25\n",
                     'SET\t90000.5\nGET\t80000.25\nTotal\t170000.75\n'):
            self.assertEqual(self.cells(rows), {"SET": [load(90000.5)], "GET": [load(80000.25)]})
        self.refuses('Error from server: OOM\n"SET","90000.50"\n', "input:1: ", "OOM")

    def test_a_run_that_broke_off_is_no_sample(self):
        for content, reason in (
                (text("pgbench.txt") + "pgbench: error: Run was aborted; the above", "aborted"),
                (text("sysbench.txt")[:120] + "\nFATAL: no such table\n", "no such table"),
                (text("wrk.txt").replace("24000.50", "0.00"), "4321 failed"),
                (text("memtier.json").replace("false", "true"), "interrupted"),
                (text("catch2.txt").replace("put 10 ", "a.cpp:7: FAILED:\n\nput 10 "), "FAILED")):
            with self.subTest(reason):
                self.assertIn(reason, next(iter(self.cells(content).values()))[0])

    def test_transactions_that_never_ran_are_errors(self):
        cells = self.cells(text("pgbench.txt").replace("41200", "41200/50000"))
        self.assertEqual(cells["pgbench"][0]["errors"], 8800)

    def test_what_is_seen_but_not_understood_names_its_line(self):
        for content, place in ((text("wrk.txt").replace("24000.50", "24000,50"), "input:14: "),
                               (text("wrk.txt").replace("1.25ms", "1.25mx"), "input:9: "),
                               (text("wrk.txt") + text("wrk.txt")[:-30], "input:16: "),
                               (text("sysbench.txt")[:900], "input:3: "),
                               (text("pgbench.txt").split("tps =")[0], "input:2: "),
                               (text("catch2.txt").split("  19 ns")[0], "input:14: "),
                               (text("divan.txt").split("│ 13 ns")[0], "input:7: "),
                               (text("vllm.json") + text("vllm.json")[:99], "input:2:"),
                               (text("vllm.json") + '{"a": 1,}\n' + text("vllm.json"), "input:2:"),
                               (text("redis-benchmark.csv") + '"GET","fast",,,,,,\n', "input:5: ")):
            with self.subTest(content[-60:]):
                self.refuses(content, place)

    def test_another_tools_results_in_the_same_text_are_pointed_out(self):
        for other, words in (("wrk.txt", "input:21 has results of wrk"),
                             ("oha.json", "input:21 has results as JSON")):
            self.assertIn(words, "".join(self.read(text("pgbench.txt") + text(other))["warnings"]))

    def test_one_cargo_log_may_mix_its_harnesses(self):
        self.assertEqual(
            self.cells("a time: [1 ns 2 ns 3 ns]\n" + text("divan.txt") + text("gungraun.txt")),
            {"a": walls(2e-9), **STATED["divan.txt"], **STATED["gungraun.txt"]})
        self.assertEqual(summaries(self.sample("divan.txt"))["open"],
                         {"count": 100, "bounds": [0.0015, 72]})


class Errors(ImportTest):
    def runs(self, name, rate, errors, count):
        self.write(name, "".join(
            "Running 1s test @ http://127.0.0.1/\n"
            + (f"Non-2xx or 3xx responses: {errors + run}\n" if errors else "")
            + f"Requests/sec: {rate + run}\nTransfer/sec: 1.00KB\n" for run in range(count)))

    def test_a_server_that_fails_fast_is_not_faster(self):
        for count in (1, 8):
            self.runs("old", 1000, 0, count)
            self.runs("new", 9000, 8000, count)
            judged = self.tare("judge", "old", "new", "--budget", "ops_per_second=5%", code=1)
            self.assertIn("errors", judged.stdout)

    def test_errors_that_do_not_grow_or_have_their_own_budget_pass(self):
        self.runs("old", 1000, 500, 8)
        self.runs("same", 1000, 500, 8)
        self.runs("more", 1000, 600, 8)
        self.tare("judge", "old", "same", "--budget", "ops_per_second=5%")
        self.tare("judge", "old", "more", "--budget", "ops_per_second=5%", code=1)
        self.tare("judge", "old", "more", "--budget", "ops_per_second=5%", "--budget", "errors=50%")

    def test_the_same_holds_in_pairs(self):
        self.runs("old", 1000, 0, 1)
        self.runs("new", 9000, 8000, 1)
        for budget in ((), ("--budget", "ops_per_second=5%")):
            self.tare("compare", "--parse", *budget, "cat old", "cat new", code=1)
            self.tare("compare", "--parse", *budget, "cat old", "cat ./old")
        self.tare("compare", "--parse", "cat old old old", "cat old new old", code=1)

    def test_a_budget_on_a_quantile_means_the_tools_own_figure(self):
        self.write("old", text("oha.json"))
        self.write("new", text("oha.json").replace('"p99": 0.02', '"p99": 0.04'))
        for metric, code in (("latency_seconds.p99", 1), ("latency_seconds.mean", 0)):
            self.tare("compare", "--parse", "--budget", f"{metric}=10%", "cat old", "cat new",
                      code=code)


class CutNames(ImportTest):
    def test_a_criterion_suite_runs_benchmarks_whose_names_it_cut(self):
        """Its filter is matched against the whole name, but it prints only 100 bytes."""
        self.write("bench", f"""
            name={"x" * 100} slow=$1
            case $* in *--list*) printf '%s: bench\\n' "$name..." "$name... #2"; exit; esac
            echo "$name/tail" | grep -Eq "$TARE_FILTER" || exit 0
            printf '%s\\n time: [%s ns %s ns %s ns]\\n' "$name..." 1 1 1 \\
                "$name... #2" $slow $slow $slow""")
        verdict = self.tare_json("compare", "--suite", "criterion", "--json", "sh bench 1",
                                 "sh bench 9", code=1)
        self.assertEqual([(each["cell"][100:], each["metric"]) for each in verdict["rejections"]],
                         [("... #2", "wall_seconds")])


class OwnMetrics(ImportTest):
    def gate(self, metrics, old, new, budgets=None, **options):
        self.write("old", old)
        self.write("new", new)
        self.write("gate.json", {
            "name": "own", "reference": {"run": "cat old"}, "candidate": {"run": "cat new"},
            "cells": [{"id": "load", "metrics": metrics}],
            "budgets": budgets or {name: "5%" for name in metrics}})
        return self.tare("gate", "gate.json", "--out", f"out{len(list(self.dir.iterdir()))}",
                         **options)

    def test_a_pointer_and_a_pattern_give_values_in_base_units(self):
        output = 'p99 9 s so far\n{\n"runs": [{"a/b": 2.5}]}\np99 1,250\nmax 2 min\n'
        self.gate({"rate": {"pointer": "/runs/0/a~1b", "unit": "MB/s", "better": "higher"},
                   "p99": {"pattern": r"^p99 (\S+)", "unit": "ms"},
                   "max_seconds": {"pattern": "^max (.*)"}}, output, output)
        record = self.tare_json("convert", next(self.dir.glob("out*")))
        values = by_cell(record)["load"][0]
        self.assertEqual([values[name] for name in ("rate", "p99", "max_seconds")],
                         [2.5e6, 1.25, 120])
        self.assertEqual([(record["metrics"][name]["unit"], record["metrics"][name]["better"])
                          for name in ("rate", "p99")],
                         [("bytes_per_second", "higher"), ("seconds", "lower")])

    def test_the_direction_decides(self):
        for better, code in (("higher", 1), ("lower", 0)):
            self.gate({"score": {"pattern": r"(\d+)", "better": better}}, "10", "5", code=code)

    def test_errors_are_gated_without_a_budget(self):
        self.gate({"ops_per_second": {"pointer": "/rate"}, "errors": {"pointer": "/bad"}},
                  {"rate": 1, "bad": 0}, {"rate": 9, "bad": 8}, {"ops_per_second": "5%"}, code=1)

    def test_output_that_lacks_the_number_fails_the_trial(self):
        for new, cause in (("nothing", "nothing that matches"), ("took nan", "not finite"),
                           ("took 1,5", "not a number"), ("took 5MB", "not a number of seconds")):
            done = self.gate({"load_seconds": {"pattern": r"took (\S+)"}}, "took 1", new, code=1)
            self.assertIn(cause, done.stdout + done.stderr)

    def test_a_faulty_metric_is_refused_before_any_trial(self):
        for name, metric, cause in (
                ("a", {"pattern": "(x"}, "faulty at character 2"),
                ("a", {"pattern": "x"}, "needs brackets"),
                ("a", {"pointer": "a.b"}, "starts with a slash"),
                ("a", {"unit": "ms"}, '"pointer" or a "pattern"'),
                ("a", {"pointr": "/a"}, 'did you mean "pointer"'),
                ("a_seconds", {"pointer": "/a", "unit": "MB"}, "says seconds"),
                ("a_ms", {"pointer": "/a", "unit": "ms"}, "kept in seconds")):
            self.assertIn(cause, self.gate({name: metric}, "", "", code=2).stderr)


@needs_data
class RealFiles(ImportTest):
    def test_each_gives_its_stated_values(self):
        fio = "rand_16k_{0}_100%-io-depth-1-num-jobs-2/{0}"
        fibonacci = "rust_iai_callgrind::bench_fibonacci_group::bench_fibonacci "
        custom = "My Custom Smaller Is Better Benchmark - "
        ops, mean, p99 = "ops_per_second", "latency_seconds.mean", "latency_seconds.p99"
        wall = "wall_seconds"
        stated = {
            "pgbench.txt": [("pgbench", ops, 13.062579), ("pgbench", mean, 1.108418)],
            "wrk.txt": [("wrk", ops, 9605.69), ("wrk", mean, 218.37e-6)],
            "wrk2.txt": [("wrk", p99, 0.22323)],
            "sysbench.txt": [("sysbench", ops, 986.49), ("sysbench", "errors", 1)],
            "fio.json": [(fio.format("read"), ops, 8086.673998),
                         (fio.format("write"), ops, 2457.017193)],
            "redis-benchmark-6.2.csv": [("SET", ops, 151057.41), ("GET", ops, 143678.17)],
            "redis-benchmark-6.0.csv": [("SET", ops, 145985.41), ("GET", ops, 137931.03)],
            "memtier.json": [("Totals", ops, 201851.48), ("Sets", ops, 18368.48),
                             ("Totals", p99, 0.001887)],
            "catch2.txt": [("Fibonacci 10", wall, 0), ("Fibonacci 20", wall, 1e-9)],
            "bmf.json": [(f"tests::benchmark_{name}", wall, time * 1e-9)
                         for name, time in zip("abc", (3247, 3443, 3361))],
            "iai.txt": [("bench_fibonacci_short", "instructions", 1735),
                        ("bench_fibonacci_long", "instructions", 26214735)],
            "gungraun.txt": [(fibonacci + "short:10", "instructions", 1734),
                             (fibonacci + "long:30", "instructions", 26214734)],
            "benchmarkdotnet.json": [("Sample.Benchmarks.Fib10", wall, 24.4195e-9),
                                     ("Sample.Benchmarks.Fib20", wall, 51.4020e-9)],
            "action-custom.json": [(custom + "CPU Load", "percent", 50),
                                   (custom + "Memory Used", "megabytes", 100)],
            "pyperf.json": [("[1]*1000", wall, 2.1132e-6), ("[1,2]*1000", wall, 3.6972e-6),
                            ("[1,2,3]*1000", wall, 4.5816e-6)],
            "nanobench.json": [("std::mt19937_64", wall, 25.4442e-9),
                               ("std::knuth_b", wall, 31.9014e-9)],
            "llama-bench.jsonl": [("pp512", "tokens_per_second", 4703.28),
                                  ("tg128", "tokens_per_second", 195.653)]}
        self.assertEqual({path.name for path in (DATA / "tools").iterdir()}, set(stated))
        for name, figures in stated.items():
            cells = by_cell(self.tare_json("convert", DATA / "tools" / name))
            for cell, metric, value in figures:
                with self.subTest(name=name, cell=cell):
                    self.assertAlmostEqual(statistics.median(each[metric] for each in cells[cell]),
                                           value, delta=value * 3e-5)


if __name__ == "__main__":
    unittest.main()
