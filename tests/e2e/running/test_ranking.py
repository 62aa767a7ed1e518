"""tare run with several commands, parameters, and failures that are kept."""
import unittest

from harness import TareTest


class Ranking(TareTest):
    def cells(self, *arguments):
        record = self.tare_json("run", "--json", "--runs", 1, *arguments)
        return sorted(trial["cell"] for trial in record["trials"])

    def test_the_table_has_the_fastest_first(self):
        lines = self.tare("run", "--runs", 3, "sleep 0.5", "true").stdout.splitlines()
        self.assertEqual(lines[0].split(),
                         ["command", "time", "least", "most", "CPU", "memory", "ratio"])
        self.assertRegex(lines[1], r"^true .* fastest$")
        self.assertRegex(lines[2], r"^sleep 0.5 .*×, too few runs to tell$")

    def test_every_round_runs_every_command_in_a_new_order(self):
        record = self.tare_json("run", "--json", "--runs", 30, "--seed", 1, "true", "true", "true")
        names = [trial["cell"] for trial in record["trials"]]
        orders = {tuple(names[start:start + 3]) for start in range(0, 90, 3)}
        self.assertEqual({frozenset(order) for order in orders},
                         {frozenset({"true", "true (2)", "true (3)"})})
        self.assertEqual(len(orders), 6)

    def test_parameters_are_scanned_in_every_combination(self):
        self.assertEqual(self.cells("--param", "n=1..5:2", "--param", "d=a, ../b", "echo {n} {d}"),
                         [f"echo {n} {d}" for n in (1, 3, 5) for d in ("../b", "a")])

    def test_a_parameter_reaches_hooks_and_tells_equal_commands_apart(self):
        self.assertEqual(self.cells("--param", "n=1,2", "--prepare", "touch {n}.{m}", "true"),
                         ["true (n=1)", "true (n=2)"])
        self.assertTrue((self.dir / "2.{m}").exists())

    def test_bad_parameters_are_refused(self):
        for given, phrase in (("n", "NAME=VALUES"), ("n=8..1", "must rise"), ("m=1,2", "{m}"),
                              ("n=1..999999999", "limit"), ("n=0.5..2", "whole number")):
            self.assert_refused(["run", "--param", given, "echo {n}"], phrase)

    def test_failures_are_kept_and_marked_only_on_request(self):
        self.tare("run", "--runs", 2, "true", "exit 3", code=1)
        arguments = ("run", "--runs", 2, "--ignore-failure", "true", "exit 3")
        self.assertIn("2 of 2 runs failed", self.tare(*arguments).stdout)
        notes = {trial["cell"]: trial["outcome"].get("notes")
                 for trial in self.tare_json(*arguments, "--json")["trials"]}
        self.assertEqual(notes, {"true": None, "exit 3": {"exit_status": "exit status 3"}})
        self.tare("run", "--ignore-failure", "--timeout", "0.1s", "sleep 60", code=1)


if __name__ == "__main__":
    unittest.main()
