"""Contracts as people write and save them, and every way to get one wrong."""
import unittest

from harness import TareTest
from records import record, steady

CONTRACT = """\
name: example
rounds: {min: 10, max: 100}
max_time: 1m30s
cells:
  - &first
    id: default
    run: ./workload
    budgeted: [wall, rss]
budgets:
  wall: {max_worse: 5 %}
  rss: {max_worse: 10%, limit: 512 MB}
  cpu: 1%
"""


class Contracts(TareTest):
    def setUp(self):
        super().setUp()
        self.values = {"wall_seconds": 1, "cpu_seconds": 1, "peak_rss_bytes": 512_000_000}
        self.write("r.json", record(steady(self.values, {**self.values, "cpu_seconds": 2})))

    def judge(self, content, code=0):
        self.write("c.yaml", content)
        return self.tare_json("judge", "r.json", "--contract", "c.yaml", "--json", code=code)

    def test_every_way_of_saving_gives_the_same_figures(self):
        clean = self.judge(CONTRACT)["cells"]
        self.assertEqual(clean["default"]["peak_rss_bytes"]["limit"], 512_000_000)
        self.assertEqual(clean["default"]["wall_seconds"]["allowed_change"], 0.05)
        self.assertEqual(clean["default"]["cpu_seconds"]["status"], "not_budgeted")
        for content in (CONTRACT.replace("\n", "\r\n"), "\ufeff" + CONTRACT, "---\n" + CONTRACT,
                        CONTRACT.encode("utf-16")):
            self.assertEqual(self.judge(content)["cells"], clean)

    def test_a_budget_that_no_cell_lists_gets_a_warning(self):
        [warning] = [each for each in self.judge(CONTRACT)["warnings"] if "gates nothing" in each]
        self.assertIn("cpu_seconds", warning)

    def test_a_cells_own_budget_comes_first_and_keys_can_be_merged(self):
        self.write("r.json", record(steady(self.values, self.values) + steady(
            self.values, {**self.values, "wall_seconds": 1.2}, cell="second")))
        second = "  - {<<: *first, id: second%s}\nbudgets:\n"
        self.judge(CONTRACT.replace("budgets:\n", second % ""), code=1)
        self.judge(CONTRACT.replace("budgets:\n", second % ", budgets: {wall: 30%}"))

    def test_mistakes_are_named_with_their_place(self):
        for old, new, message in (
                ("budgets:", "budget:", '9:1: unknown key "budget"; did you mean "budgets"?'),
                ("max_time: 1m30s", "name: again", '3:1: repeated key "name"'),
                ("5 %", "5", "10:21: max_worse: 5 is ambiguous"),
                ("5 %", "0", "can't pass"),
                ("512 MB", "512 ms", "the limit is in seconds"),
                ("512 MB", "512 M", 'unknown unit "M"'),
                ("1m30s", "soon", "3:11: max_time:"),
                ("id: default", "id: Not_Plain", "6:9: id:"),
                ("budgets:", "  - id: default\nbudgets:", 'cell id "default" is repeated'),
                ("[wall, rss]", "[wall_second]", "which has no budget"),
                ("{max_worse: 5 %}", "{better: lower}", 'needs "max_worse" or "limit"'),
                ("{max_worse: 5 %}", "{max_worse: 5%, better: up}", "lower or higher"),
                ("cpu: 1%", "wall_seconds: 1%", "has a budget already"),
                ("min: 10", "min: 200", "more than the most"),
                ("max_time: 1m30s", "rule: spread", "one number, at least 3"),
                ("max_time: 1m30s", "services: [{name: a}]", 'needs "start"'),
                ("    run:", "\trun:", "c.yaml:7:1"),
                ("run: ./workload", "run: [a, b]", "7:10: expected a single value"),
                (CONTRACT, "name: a\ncells: []", "at least one cell"),
                (CONTRACT, "name: a\ncells: [{id: a}]", 'no "budgets"'),
                (CONTRACT, "", "empty")):
            self.write("c.yaml", CONTRACT.replace(old, new))
            self.assert_refused(["judge", "r.json", "--contract", "c.yaml"], "c.yaml", message)


if __name__ == "__main__":
    unittest.main()
