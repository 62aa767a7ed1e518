"""Continuing an inconclusive run, running some cells, and the command that is offered next."""
import re
import shlex

from running import RunningTest, report

# Every other pair is over a 5% budget up to round 12, and none after it.
WAVERS = report(cost_ms='TARE_ROUND <= 12 && TARE_ROUND % 2 ? 106 : 100')
STEADY = report(cost_ms=100)
BUDGET = ["--budget", "cost_ms=5%"]
GATE = {"cells": [{"id": "calm", "run": f"echo >> calm.log; {STEADY}"},
                  {"id": "wavering",
                   "run": f'if [ $TARE_SIDE = candidate ]; then {WAVERS}; else {STEADY}; fi'}],
        "rounds": {"max": 12}, "budgets": {"cost_ms": {"max_worse": "5%"}}}


class Continuing(RunningTest):
    def advised(self, *arguments):
        """The words of the command that an inconclusive run offers."""
        text = self.tare(*(word for word in arguments if word != "--json"), code=3).stdout
        return shlex.split(re.search(r"^    tare (.*)", text, re.M)[1])

    def follow(self, words, code):
        return self.tare_json(*words, "--json", code=code)

    def test_a_gate_goes_on_with_its_undecided_cells_under_the_same_contract(self):
        self.write("gate.json", {"name": "test", **GATE})
        words = self.advised("gate", "gate.json", "--out", "out")
        self.assertRegex(" ".join(words), r"--out out --max-rounds \d+ --resume")
        first, before = self.load("out/verdict.json"), self.load("out/record.json")
        verdict = self.follow(words, code=0)
        after = self.load("out/record.json")
        self.assertEqual(after["trials"][:len(before["trials"])], before["trials"])
        self.assertEqual(len(self.lines("calm.log")), 20)
        self.assertGreater(verdict["cells"]["wavering"]["cost_ms"]["pairs"], 12)
        self.assertEqual(verdict["contract_sha256"], first["contract_sha256"])
        for saved in (["out"], ["out/record.json", "--contract", "gate.json"]):
            self.assertEqual(self.tare_json("judge", "--json", *saved), verdict)

    def test_only_the_limits_may_change(self):
        self.gate(GATE, code=3)
        self.assert_refused(["gate", "gate.json", "--out", "out", "--resume", "--max-rounds", 99,
                             "--budget", "cost_ms=7%"], "contract has changed")

    def test_a_comparison_goes_on_from_its_record(self):
        command = ["compare", "--json", *BUDGET, "--output", "r.json", STEADY, WAVERS]
        first = self.advised(*command, "--rounds", 10)
        before = self.load("r.json")
        for flags, phrase in ((["--heap"], "other commands or flags"), (["--seed", 2**40], "seed")):
            self.assert_refused([*command, "--resume", "--max-rounds", 99, *flags], phrase)
            self.assertEqual(self.load("r.json"), before)
        verdict = self.follow(first, code=0)
        after = self.load("r.json")
        self.assertEqual((after["trials"][:20], after["seed"]), (before["trials"], before["seed"]))
        self.assertEqual(self.tare_json("judge", "--json", "r.json"), verdict)

    def test_a_comparison_does_not_go_on_with_another_input_or_wrapped_program(self):
        self.write("wrapper.sh", "./inner")
        for changed in ("inner", "input"):
            self.write("inner", f"#!/bin/sh\n{STEADY}\n").chmod(0o755)
            self.write("input", "")
            command = ["compare", *BUDGET, "--input", "input", "--output", f"{changed}.json",
                       "--resume", STEADY, "sh wrapper.sh"]
            self.tare(*command)
            self.tare(*command)
            self.write(changed, "#!/bin/sh\n")
            self.assert_refused(command, "has changed")

    def test_the_time_limit_counts_the_earlier_trials_and_a_half_pair_runs_again(self):
        command = ["compare", "--json", *BUDGET, "--output", "r.json", "--resume", STEADY, WAVERS]
        self.tare(*command, "--max-rounds", 10, code=3)
        saved = self.load("r.json")
        saved["settings"]["trial_seconds"] = "1000"
        del saved["trials"][-1]
        self.write("r.json", saved)
        self.tare(*command, "--max-time", "900s", code=3)
        self.assertEqual(len(self.load("r.json")["trials"]), 19)
        self.tare(*command, "--max-time", "1h")
        self.assertEqual([trial["round"] for trial in self.load("r.json")["trials"][17:21]],
                         [9, 10, 10, 11])

    def test_resume_needs_a_record_and_spares_another_file(self):
        self.assert_refused(["compare", "--resume", "true", "true"], "needs --output")
        self.write("notes", "mine")
        self.assert_refused(["compare", "--resume", "--output", "notes", "true", "true"], "notes")
        self.assertEqual(self.lines("notes"), ["mine"])

    def test_a_worktree_that_compiles_its_path_in_does_not_stop_a_comparison(self):
        self.write("work.in", WAVERS)
        for words in (["init", "-qb", "main"], ["add", "work.in"], ["commit", "-qm", "a"]):
            self.run_program("git", "-c", "user.name=a", "-c", "user.email=a@example.org", *words)
        self.write("work.in", report(cost_ms="TARE_ROUND <= 12 && TARE_ROUND % 2 ? 120 : 100"))
        build = '(echo "#!/bin/sh"; echo "# $PWD"; cat work.in) > work; chmod +x work'
        self.follow(self.advised("compare", *BUDGET, "--git", "main", "--build", build,
                                 "--max-rounds", 10, "--output", "r.json", "./work"), code=0)

    def test_far_worse_runs_get_the_budget_that_fails_them_in_a_new_run(self):
        slow = report(cost_ms="TARE_ROUND % 4 ? 100 : 700")
        first = self.advised("compare", *BUDGET, "--add-budget", "rss=50%", "--output", "r.json",
                             STEADY, slow)
        self.assertEqual(self.follow(first, code=1)["rejections"][0]["metric"], "cost_ms.p90")
        self.assertTrue((self.dir / "r-2.json").exists())

    def test_a_hopeless_run_says_so_early_and_once(self):
        noisy = report(cost_ms="60 + TARE_ROUND * 37 % 81")
        done = self.tare("compare", "--budget", "cost_ms=2%", "--max-rounds", 30, STEADY, noisy,
                         code=3)
        self.assertEqual(done.stderr.count("unlikely to decide cost_ms in the 30 pairs"), 1)
        self.assertIn("\n    tare compare --budget", done.stdout)
        self.assertNotIn("unlikely", self.tare("compare", *BUDGET, STEADY, STEADY).stderr)
        self.assertNotIn("unlikely", self.tare("compare", "--budget", "cost_ms=0%", "--rounds", 12,
                                               STEADY, STEADY).stderr)


class SomeCells(RunningTest):
    def test_the_verdict_says_that_it_is_partial_until_the_rest_has_run(self):
        verdict, _ = self.gate(GATE, "--cell", "c*")
        self.assertEqual((verdict["partial"], verdict["left_out"], list(verdict["cells"])),
                         (True, ["wavering"], ["calm"]))
        self.assertIn("partial, of 1 of the 2 cells", self.tare("judge", "out").stdout)
        self.assertIn("partial", (self.dir / "out/report.md").read_text())
        whole, _ = self.gate(GATE, "--resume", code=3)
        self.assertNotIn("partial", whole)
        self.assertEqual(len(self.lines("calm.log")), 20)

    def test_a_pattern_that_matches_nothing_is_refused(self):
        self.write("gate.json", {"name": "test", **GATE})
        self.assert_refused(["gate", "gate.json", "--out", "out", "--cell", "calm", "--cell",
                             "waverng"], 'did you mean "wavering"')
        self.assert_refused(["gate", "gate.json", "--out", "out", "--cell", "calm", "--shard",
                             "2/2"], "no cell of shard 2/2")

    def test_listed_benchmarks_are_chosen_by_their_own_names(self):
        command = ["compare", "--json", *BUDGET, "--cells-from", "printf 'a/1\\na/2\\nb\\n'",
                   STEADY, STEADY]
        self.assertEqual(len(self.tare_json(*command, "--cell", "a/*")["cells"]), 2)
        self.assert_refused([*command, "--cell", "c"], "matches no cell")
