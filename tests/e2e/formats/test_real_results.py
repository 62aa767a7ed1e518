"""Every real result file gives the values that it states, as a plain reading here finds them."""
import csv
import json
import re
import unittest

from harness import DATA, needs_data
from imported import ImportTest, by_cell, summaries

RESULTS = DATA / "results"
SECONDS = {"ps": 1e-12, "ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1}


@needs_data
class RealResults(ImportTest):
    def files(self, folder, count):
        paths = [path for path in sorted((RESULTS / folder).rglob("*.*"))
                 if path.suffix != ".stdout"]
        self.assertEqual(len(paths), count)
        for path in paths:
            yield path.read_text(), self.tare_json("convert", path)

    def assert_values(self, record, expected, metrics=("wall_seconds",)):
        """The completed trials' values of those metrics, in the record's order."""
        found = [trial["outcome"]["values"][metric] for trial in record["trials"]
                 for metric in metrics if metric in trial["outcome"].get("values", {})]
        self.assertEqual(len(found), len(expected))
        for value, stated in zip(found, expected):
            self.assertAlmostEqual(value, stated, delta=stated * 1e-14)

    def test_hyperfine(self):
        for text, record in self.files("hyperfine", 7):
            results = json.loads(text)["results"]
            self.assertEqual([len(trials) for trials in by_cell(record).values()],
                             [len(result["times"]) for result in results])
            self.assert_values(record, [
                time for result in results for index, time in enumerate(result["times"])
                if "exit_codes" not in result or result["exit_codes"][index] == 0])

    def test_google_benchmark(self):
        for text, record in self.files("google-benchmark", 9):
            rows = json.loads(text)["benchmarks"]
            samples = [row for row in rows if row.get("run_type") != "aggregate"]
            sampled = {row["name"] for row in samples}
            lone = {}
            for row in rows:
                name = row.get("run_name", row["name"])
                if name not in sampled and row.get("aggregate_name", "median") == "median":
                    lone.setdefault(name, row)
            self.assertEqual(list(summaries(record)), list(lone))
            self.assertEqual(len(record["trials"]), len(samples) + len(lone))
            self.assert_values(record, [
                row[key] * SECONDS[row["time_unit"]] for row in samples + list(lone.values())
                if not row.get("error_occurred") for key in ("real_time", "cpu_time")],
                ("wall_seconds", "cpu_seconds"))

    def test_go(self):
        for text, record in self.files("go-bench", 12):
            lines = re.findall(r"^(Benchmark\S+)\s+\d+\s(.*)", text, re.M)
            self.assertEqual([trial["cell"].split(" ")[0] for trial in record["trials"]],
                             [name for name, _ in lines])
            known = {"ns/op": ("wall_seconds", 1e-9), "MB/s": ("bytes_per_second", 1e6),
                     "B/op": ("alloc_bytes", 1), "allocs/op": ("allocs", 1)}
            stated = {}
            for _, rest in lines:
                for number, unit in re.findall(r"(\S+)\s+(\S+)", rest):
                    metric, scale = known.get(unit, (unit, 1))
                    stated.setdefault(metric, []).append(float(number) * scale)
            self.assertEqual(set(stated), set(record["metrics"]))
            for metric, values in stated.items():
                self.assert_values(record, values, [metric])
        self.assertEqual(len(by_cell(self.tare_json(
            "convert", RESULTS / "go-bench" / "fiber-duplicate-names.txt"))), 4)

    def test_criterion_and_cargo_bench(self):
        for text, record in self.files("criterion", 5):
            stated = (re.findall(r"^test (.*?) +\.\.\. bench: +([\d,.]+) (ns)/iter", text, re.M) or
                      re.findall(r"^(\S.*?)\s+time: +\[\S+ \S+ (\S+) (\S+)", text, re.M))
            self.assertEqual(list(summaries(record)), [name for name, _, _ in stated])
            self.assert_values(record, [float(number.replace(",", "")) * SECONDS[unit]
                                        for _, number, unit in stated])
            self.assertEqual(record["complete"], "panicked" not in text)

    def test_jmh(self):
        for text, record in self.files("jmh", 5):
            metrics = [result["primaryMetric"] for result in json.loads(text)]
            self.assertEqual(len(by_cell(record)), len(metrics))
            units = [metric["scoreUnit"].split("/") for metric in metrics]
            self.assert_values(record, [
                score * (1 / SECONDS[per] if what == "ops" else SECONDS[what])
                for metric, (what, per) in zip(metrics, units)
                for score in sum(metric["rawData"], [])], ("wall_seconds", "ops_per_second"))

    def test_pytest_benchmark(self):
        for text, record in self.files("pytest-benchmark", 6):
            benchmarks = json.loads(text)["benchmarks"]
            self.assertEqual(list(by_cell(record)), [each["fullname"] for each in benchmarks])
            self.assert_values(record, [
                value for stats in (each["stats"] for each in benchmarks) for value in
                (stats["data"] if len(stats.get("data", [])) == stats["rounds"]
                 else [stats["median"]])])

    def test_a_row_per_revision_keeps_its_time_and_revision(self):
        path = DATA / "history" / "tigerbeetle.csv"
        stated = list(csv.DictReader(path.read_text().splitlines()))
        trials = self.tare_json("convert", path)["trials"]
        self.assertEqual(len(trials), 365)
        for trial, row in zip(trials, stated):
            self.assertEqual(trial["outcome"]["notes"],
                             {"time": row.pop("time"), "revision": row.pop("revision")})
            self.assertEqual(trial["outcome"]["values"],
                             {key: float(value) for key, value in row.items() if value})

    def test_all_16_meguri_ledgers_convert_there_and_back(self):
        paths = sorted((DATA / "meguri").rglob("*.json"))
        self.assertEqual(len(paths), 16)
        for path in paths:
            record = self.tare_json("convert", path)
            self.assertFalse([name for name in by_cell(record)["default"][0] if "fsync_p" in name])
            self.assertEqual(self.read(record, "--to", "meguri"), json.loads(path.read_text()))


if __name__ == "__main__":
    unittest.main()
