"""The limits that take large files to reach, and large inputs below them that must not take
quadratic time. The caps on CPU time lie far from both."""
import unittest

from harness import SANITIZER
from limited import LimitTest, capped, contract, counter, snapshot
from records import one_side, record, steady, trial

MANY = range(100000)
REPORTS = [f"report input --format {name}" for name in ("text", "markdown", "html", "junit")]
TWO_FILES = ["convert input input", "judge input input --budget *=5%"]

not_sanitized = unittest.skipIf(SANITIZER, "it is too large for a sanitizer")


@not_sanitized
class PastTheLimits(LimitTest):
    def test_trials(self):
        self.assert_past_limit("convert", "BenchmarkA 1 1 ns/op\n" * 10000001, "10000000 trials",
                               seconds=60, mebibytes=4096)

    def test_cells(self):
        cells = range(100001)
        self.assert_past_limit("judge", one_side({f"c{i}": [1] for i in cells}), "100000 cells",
                               seconds=20, mebibytes=1024)
        self.assert_past_limit("gate --check", contract(cells=[{"id": f"c{i}"} for i in cells]),
                               "100000 cells", seconds=20, mebibytes=512)

    def test_metrics(self):
        self.assert_past_limit("convert", one_side({"a": [{f"m{i}": 1 for i in range(1000001)}]}),
                               "1000000 metrics", seconds=60, mebibytes=1024)

    def test_series_in_a_scrape(self):
        self.write("scrape", "".join(f'a{{b="{i}"}} 1\n' for i in range(1000001)))
        self.write("gate.json", contract(services=[{"name": "s", "metrics": "cat scrape"}]))
        done = self.tare("gate", "gate.json", "--out", "run", code=1, **capped(60, 1024))
        self.assertIn("limit of 1000000 series", done.stdout)

    def test_endless_input(self):
        with open("/dev/zero", "rb") as zeroes:
            self.assert_refused(["convert", "-"], "limit", stdin=zeroes, **capped(30, 4096))


@not_sanitized
class BelowTheLimits(LimitTest):
    def assert_linear(self, content, commands):
        self.write("input", content)
        for command in commands:
            with self.subTest(command[:60]):
                done = self.tare(*command.split(), code=None, **capped(15, 1024))
                self.assertIn(done.returncode, (0, 1, 3), done.stderr[-300:])

    def test_many_warnings_settings_and_notes(self):
        noted = trial("a", 1, "candidate", 1, 1)
        noted["outcome"]["notes"] = {f"key{i}": "v" for i in MANY}
        self.assert_linear(record([noted], "blocks", settings=noted["outcome"]["notes"],
                                  warnings=[f"warning {i}" for i in MANY]), TWO_FILES)

    def test_many_cells_each_with_a_metric_of_its_own(self):
        self.assert_linear(one_side({f"c{i}": [{f"m{i}_seconds": 1}] for i in MANY[:40000]}),
                           REPORTS + TWO_FILES + ["history add input", "history changes"])

    def test_many_metrics_and_stages(self):
        sides = [{f"stage.s{i}.wall_seconds": value for i in MANY} for value in (1, 2)]
        self.assert_linear(record(steady(*sides, 1)), REPORTS + ["judge input --budget *=5%"])

    def test_a_wildcard_that_nearly_matches_at_every_place(self):
        values = {"a" * 4000 + f"{i}_seconds": 1 for i in range(2000)}
        self.assert_linear(record(steady(values, values, 1)),
                           [f"judge input --budget *{'a' * 2000}b{end}=5%" for end in ("", "*")])

    def test_many_sets_of_label_names(self):
        self.assert_linear(snapshot([counter("a_total", **{f"l{i}": "v"}) for i in MANY]),
                           ["dump input", "dump input --format prometheus"])

    def test_many_budgets(self):
        self.assert_linear(contract(budgets={f"m{i}_seconds": "5%" for i in range(10000)},
                                    cells=[{"id": f"c{i}", "run": "true"} for i in range(100)]),
                           ["gate input --check"])


if __name__ == "__main__":
    unittest.main()
