"""tare bisect and --candidate-git, in repositories that each test makes."""
import signal
import unittest

from harness import TARE, needs_program, strict_json, wait_until
from running import RepositoryTest, report

# A commit's cost is the sum of its files under cost/.
BUILD = ('git rev-parse HEAD >> "$BUILDS" && test ! -e unbuildable && '
         "echo $(($(cat cost/*) + 0)) > built")
RUN = "read n < built; test ! -e crashes && " + report(cost="n")
FLAGS = ["--budget", "cost=5%,lower", "--build", BUILD, "--no-where"]


@needs_program("git")
class Bisect(RepositoryTest):
    def setUp(self):
        super().setUp()
        self.env["BUILDS"] = str(self.dir / "builds")
        self.made = 0
        self.good = self.add(100)

    def add(self, cost=0, flaw=None):
        self.made += 1
        self.write(f"repo/cost/{self.made}", f"+ {cost}\n")
        for name in ("unbuildable", "crashes"):
            (self.repo / name).unlink(missing_ok=True)
        if flaw:
            self.write(f"repo/{flaw}", "")
        self.git("add", "-A")
        self.git("commit", "-m", f"Change {self.made}")
        return self.git("rev-parse", "HEAD")

    def history(self, count, costs, flaws=()):
        return [self.add(costs.get(i, 0), dict(flaws).get(i)) for i in range(count)]

    def bisect(self, *flags, code=0, run=RUN):
        return self.tare_json("bisect", self.good, "HEAD", *FLAGS, "--json", *flags, run,
                              cwd=self.repo, code=code)

    def assert_built_once(self):
        self.assertEqual(sorted(self.lines("builds")), sorted(set(self.lines("builds"))))

    def test_it_names_the_commit_past_broken_ones_and_leaves_the_checkout_alone(self):
        commits = self.history(16, {11: 10}, {7: "unbuildable", 3: "crashes", 9: "crashes"})
        self.write("repo/cost/1", "+ 999\n")
        before = self.state()
        found = self.bisect("--output", "../record.json")
        self.assertEqual([found[key] for key in ("format", "culprit", "candidates", "direction")],
                         ["tare-bisect", commits[11], [], "worse"])
        self.assertAlmostEqual(found["change"], 0.1)
        reasons = {skip["commit"]: skip["reason"] for skip in found["skipped"]}
        self.assertIn("its build failed", reasons[commits[7]])
        self.assertIn("its trial failed", reasons[commits[3]])
        self.assert_built_once()
        self.assertEqual(self.state(), before)
        record = self.load("record.json")
        self.assertEqual((record["reference"]["revision"], record["candidate"]["revision"]),
                         (commits[10], commits[11]))

    @needs_program("cc")
    def test_a_speed_up_leads_with_the_function_that_got_faster(self):
        loop = "void %s(void) { for (volatile int i = 0; i < %d; i++); }\n"
        for parse, check in ((60000000, 0), (0, 15000000)):
            self.write("repo/p.c", loop % ("parse", parse) + loop % ("check", check) +
                       "int main(void) { parse(); check(); }\n")
            self.add(-50 if check else 0)
        text = self.tare("bisect", "HEAD~", "HEAD", *FLAGS[:2], "--build",
                         f"cc -g p.c -o p && {BUILD}", f"./p && {RUN}", cwd=self.repo).stdout
        self.assertRegex(text, r"function .*\n +parse ")

    def test_a_commit_that_builds_no_program_is_skipped(self):
        commits = self.history(6, {4: 10}, {2: "crashes"})
        program = self.write("program", f"#!/bin/sh\n{RUN}\n")
        build = f"{BUILD} && (test -e crashes || install {program} program)"
        found = self.tare_json("bisect", self.good, "HEAD", *FLAGS[:2], "--build", build, "--json",
                               "--no-where", "./program", cwd=self.repo)
        self.assertEqual((found["culprit"], found["skipped"][0]["commit"]),
                         (commits[4], commits[2]))

    def test_a_warning_that_holds_for_every_run_is_given_once(self):
        self.history(3, {1: 10})
        done = self.tare("bisect", self.good, "HEAD", *FLAGS,
                         "read n < built; " + report(cost="n", exit_code="1"), cwd=self.repo)
        self.assertEqual(done.stderr.count("seems to mark a failure"), 1, done.stderr)

    def test_a_broken_parent_leaves_a_range(self):
        commits = self.history(6, {3: 10}, {2: "unbuildable"})
        found = self.bisect(code=3)
        self.assertEqual((found["culprit"], found["candidates"]), (None, commits[2:4]))

    def test_a_change_within_the_budget_is_no_regression(self):
        self.history(3, {1: 3})
        found = self.bisect(code=3)
        self.assertEqual((found["culprit"], found["candidates"], found["direction"]),
                         (None, [], "same"))
        self.assertEqual(len(self.lines("builds")), 2)

    def test_each_of_several_steps_has_its_share(self):
        commits = self.history(8, {1: 10, 5: 30})
        found = self.bisect()
        self.assertEqual([(step["commit"], round(step["share"], 6)) for step in found["steps"]],
                         [(commits[1], 0.25), (commits[5], 0.75)])
        self.assertEqual(found["culprit"], commits[5])
        done = self.tare("bisect", self.good, "HEAD", *FLAGS, RUN, cwd=self.repo)
        self.assertEqual(self.row(done.stdout, commits[1][:8])[:2], ["+10.0%", "25%"])
        self.assertRegex(done.stderr, r"before the change; \d+ commits? left")

    def test_it_finds_a_speed_up_whichever_end_comes_first(self):
        commits = self.history(4, {2: -20})
        for ends in ((self.good, "HEAD"), ("HEAD", self.good)):
            text = self.tare("bisect", *ends, *FLAGS, RUN, cwd=self.repo).stdout
            self.assertIn(f"made it better:\n  {commits[2]} Change 4", text)

    def test_a_count_that_starts_at_zero_is_followed(self):
        commits = self.history(4, {1: 2})
        found = self.bisect(run=report(cost="$(cat built) - 100"))
        self.assertEqual((found["culprit"], found["difference"]), (commits[1], 2))

    def test_a_budget_on_the_tail_finds_what_the_median_hides(self):
        commits = self.history(2, {1: 100})
        run = ("read n < turn; read c < built; echo $((n + 1)) > turn; "
               + report(cost="n % 5 ? 100 : c"))
        found = self.tare_json("bisect", commits[0], "HEAD", "--budget", "cost.p90=5%,lower",
                               "--build", BUILD + " && echo 0 > turn", "--json", "--no-where", run,
                               cwd=self.repo)
        self.assertEqual((found["culprit"], found["metric"]), (commits[1], "cost.p90"))
        self.assertAlmostEqual(found["change"], 1)

    def test_one_step_that_reads_wrong_does_not_mislead(self):
        commits = self.history(8, {6: 10})
        lies = (f'n=0; if [ $(git rev-parse HEAD) = {commits[3]} ]; then echo >> "$BUILDS.n"; '
                'n=$(($(wc -l < "$BUILDS.n") <= 5 ? 50 : 0)); fi; ')
        found = self.bisect(run=lies + report(cost="$(cat built) + n"))
        self.assertGreater(len(self.lines("builds.n")), 5)
        self.assertEqual([step["commit"] for step in found["steps"]], [commits[6]])
        self.assert_built_once()

    def test_it_follows_merges_into_a_branch_that_forked_before_the_good_end(self):
        self.git("checkout", "-b", "topic")
        branch = self.history(4, {1: 20})
        self.git("checkout", "main")
        self.good = self.add()
        self.git("checkout", "topic")
        self.git("merge", "--no-edit", "main")
        self.add()
        self.git("checkout", "main")
        self.history(2, {})
        self.git("merge", "--no-edit", "topic")
        self.add()
        self.assertEqual([step["commit"] for step in self.bisect()["steps"]], [branch[1]])
        self.assert_built_once()

    def test_a_merge_is_named_for_what_it_did_itself(self):
        self.git("checkout", "-b", "topic")
        self.history(2, {})
        self.git("checkout", "main")
        self.add()
        self.git("merge", "--no-commit", "topic")
        merge = self.add(20)
        self.assertEqual(self.bisect()["culprit"], merge)

    def test_it_resumes_after_a_kill_or_an_interrupt_with_no_second_build(self):
        commits = self.history(8, {4: 10})
        before = self.state()
        waits = (f'if [ $(git rev-parse HEAD) = {commits[4]} -a -e "$BUILDS.wait" ]; then '
                 'echo >> "$BUILDS.at"; sleep 600; fi; ' + RUN)
        self.write("builds.wait", "")
        command = ["bisect", self.good, "HEAD", *FLAGS, "--json", waits]
        for count, stop in enumerate((signal.SIGKILL, signal.SIGINT), 1):
            tare = self.start(TARE, *command, cwd=self.repo)
            wait_until(lambda n=count: len(self.lines("builds.at")) == n, "the trial to start")
            self.assertIn("still running", self.tare(*command, cwd=self.repo, code=2).stderr)
            tare.send_signal(stop)
            self.assertEqual(tare.wait(), -stop)
            wait_until(lambda: not self.processes(), "the launchers to clean up")
        (self.dir / "builds.wait").unlink()
        done = self.tare(*command, cwd=self.repo)
        self.assertEqual(strict_json(done.stdout)["culprit"], commits[4])
        self.assertNotIn("Comparing the two ends", done.stderr)
        self.assert_built_once()
        self.assertEqual(self.state(), before)

    def test_a_contract_gives_the_cell_that_lost_most_or_the_one_named(self):
        commits = self.history(6, {1: 10, 4: 1000})
        contract = self.write("repo/gate.json", {
            "name": "test", "reference": {"git": "nowhere"}, "candidate": {"build": BUILD},
            "budgets": {"cost": {"max_worse": "5%", "better": "lower"}},
            "cells": [{"id": "small", "run": report(cost="$(cat built) % 1000")},
                      {"id": "large", "run": report(cost="100 + $(cat built) / 1000 * 100")}]})
        command = ["bisect", self.good, "HEAD", "--contract", contract, "--json", "--no-where"]
        for flags, cell, culprit in (((), "large", 4), (("--cell", "small"), "small", 1)):
            found = self.tare_json(*command, *flags)
            self.assertEqual((found["cell"], found["culprit"]), (cell, commits[culprit]))
        self.assertIn('did you mean "small"', self.tare(*command, "--cell", "smal", code=2).stderr)

    def test_of_a_suite_only_the_benchmark_that_moved_is_run_again(self):
        commits = self.history(4, {2: 20})
        run = ('echo $TARE_CELL >> "$BUILDS.cells"; n=100; [ $TARE_CELL = b ] && n=$(cat built); '
               + report(cost="n"))
        found = self.bisect("--cells-from", "printf 'a\\nb\\n'", run=run)
        self.assertEqual((found["cell"], found["culprit"]), ("b", commits[2]))
        self.assertLess(self.lines("builds.cells").count("a"), 30)

    def test_the_command_that_history_prints_finds_the_shifts_commit(self):
        commits = self.history(3, {1: 50})
        made = self.tare_json("compare", "--git", "HEAD", *FLAGS, "--json", "--output",
                              "../made.json", RUN, cwd=self.repo)
        self.assertEqual(made["verdict"], "pass")
        for night in range(12):
            record = self.load("made.json") | {"started_at": f"2026-01-{night + 10}T00:00:00Z"}
            record["candidate"]["revision"] = self.good if night < 6 else commits[2]
            for trial in record["trials"]:
                trial["outcome"]["values"] = {"cost": 100 if night < 6 else 150}
            self.write(f"records/{night}.json", record)
        self.tare("history", "add", "records")
        line = self.tare_json("history", "changes", "--json")["changes"][0]["bisect"]
        done = self.run_program("sh", "-c", f"{TARE.parent}/{line}", cwd=self.repo)
        self.assertIn(commits[1], done.stdout)

    @needs_program("cc")
    def test_it_ends_by_profiling_the_culprit_and_its_parent_alone(self):
        commits = []
        for pause_us in (0, 0, 40000, 40000):
            self.write("repo/work.c", "#include <unistd.h>\n"
                       f"void doze(void) {{ usleep({pause_us}); }} int main(void) {{ doze(); }}")
            commits.append(self.add())
        done = self.tare("bisect", commits[0], "HEAD", "--build", "cc -g work.c -o built",
                         "--budget", "wall=100%", "--lockstep", "--json", "./built", cwd=self.repo)
        found = strict_json(done.stdout)
        self.assertEqual((found["culprit"], found["leads"][0]["name"]), (commits[2], "doze"))
        self.assertEqual(done.stderr.count("Profiling"), 1)

    def test_bad_input_exits_with_2_and_says_why(self):
        self.add(10, "unbuildable")
        before = self.state()
        for words, message in (((self.good, "HEAD"), "two revisions"),
                               (("nowhere", "HEAD", RUN), 'no revision "nowhere"'),
                               ((self.good, "HEAD", "--cpus", "x", RUN), r"\Atare: cpus"),
                               (("HEAD", "main", RUN), "the same commit"),
                               ((self.good, "HEAD", RUN), "newer end.*its build failed")):
            self.assertRegex(self.tare("bisect", *words, *FLAGS, cwd=self.repo, code=2).stderr,
                             message)
        self.add()
        for run, message in (("./none", "none.*No such file"), ("cat built", "cost"),
                             ("true", "both sides run")):
            self.assertRegex(self.tare("bisect", self.good, "HEAD", *FLAGS, run, cwd=self.repo,
                                       code=2).stderr, message)
        self.assertEqual(self.state()[1].count("\n"), before[1].count("\n"))

    def test_compare_and_gate_take_any_two_revisions(self):
        commits = self.history(3, {0: 10, 1: 10, 2: 10})
        self.write("repo/gate.json", {"name": "test", "reference": {"build": BUILD},
                                      "candidate": {"build": BUILD}, "gate_performance": False,
                                      "cells": [{"id": "default", "run": RUN}]})
        for words in (("compare", "--git", commits[1], "--build", BUILD, RUN),
                      ("gate", "gate.json", "--out", "../out", "--reference-git", commits[1])):
            verdict = self.tare_json(*words, "--candidate-git", commits[0], "--json", "--budget",
                                     "cost=5%,lower", cwd=self.repo)
            cost = verdict["cells"]["default"]["cost"]
            self.assertEqual((cost["reference_median"], cost["candidate_median"]), (120, 110))
        self.assertIn("needs --git", self.tare("compare", "--candidate-git", "HEAD", "true", "true",
                                               code=2).stderr)


if __name__ == "__main__":
    unittest.main()
