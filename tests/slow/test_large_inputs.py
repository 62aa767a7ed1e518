"""The limits that take large files to reach, and large inputs below them that must not take
quadratic time."""
import resource
import sys
import unittest

from harness import SANITIZER, TARE
from limited import LimitTest, capped, contract, counter, snapshot
from records import one_side, record, steady, trial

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
    def cpu_seconds(self, folder, *argv):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = self.run_program(*argv, code=None, cwd=folder, **capped(15, 1024))
        self.assertIn(done.returncode, (0, 1, 3), done.stderr[-300:])
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def assert_linear(self, size, case, program=TARE):
        """`case` gives the input and the commands for a size. A tenth of the size must take more
        than a thirtieth of the CPU time, which lies as far from linear as from quadratic."""
        seconds = []
        for count in (size // 10, size):
            content, commands = case(count)
            folder = self.write(f"{count}/input", content).parent
            seconds.append([self.cpu_seconds(folder, program, *each.split()) for each in commands])
        for command, small, large in zip(commands, *seconds):
            self.assertLess(large, 30 * small + 0.1, f"{command[:60]}: {small} s at a tenth")

    def test_a_quadratic_program_is_caught_well_within_the_cap(self):
        script = "n = int(open('input').read())\nfor _ in range(n): sum(range(n))"
        path = self.write("quadratic.py", script)
        with self.assertRaisesRegex(AssertionError, "at a tenth"):
            self.assert_linear(20000, lambda count: (count, [f"-S {path}"]), sys.executable)

    def test_many_warnings_settings_and_notes(self):
        def case(count):
            noted = trial("a", 1, "candidate", 1, 1)
            noted["outcome"]["notes"] = {f"key{i}": "v" for i in range(count)}
            return record([noted], "blocks", settings=noted["outcome"]["notes"],
                          warnings=[f"warning {i}" for i in range(count)]), TWO_FILES
        self.assert_linear(100000, case)

    def test_many_cells_each_with_a_metric_of_its_own(self):
        self.assert_linear(40000, lambda count: (
            one_side({f"c{i}": [{f"m{i}_seconds": 1}] for i in range(count)}),
            REPORTS + TWO_FILES + ["history add input", "history changes"]))

    def test_many_metrics_and_stages(self):
        def case(count):
            sides = [{f"stage.s{i}.wall_seconds": value for i in range(count)} for value in (1, 2)]
            return record(steady(*sides, 1)), REPORTS + ["judge input --budget *=5%"]
        self.assert_linear(100000, case)

    def test_a_wildcard_that_nearly_matches_at_every_place(self):
        def case(length):
            values = {"a" * length + f"{i}_seconds": 1 for i in range(2000)}
            return record(steady(values, values, 1)), [
                f"judge input --budget *{'a' * (length // 2)}b{end}=5%" for end in ("", "*")]
        self.assert_linear(4000, case)

    def test_many_sets_of_label_names(self):
        self.assert_linear(100000, lambda count: (
            snapshot([counter("a_total", **{f"l{i}": "v"}) for i in range(count)]),
            ["dump input", "dump input --format prometheus"]))

    def test_many_budgets(self):
        self.assert_linear(10000, lambda count: (
            contract(budgets={f"m{i}_seconds": "5%" for i in range(count)},
                     cells=[{"id": f"c{i}", "run": "true"} for i in range(100)]),
            ["gate input --check"]))


if __name__ == "__main__":
    unittest.main()
