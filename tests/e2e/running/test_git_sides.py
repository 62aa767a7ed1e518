"""Sides that differ by git revision, in repositories that each test makes."""
import unittest

from harness import TARE, needs_program, wait_until
from running import RepositoryTest, report

BUILD = "cp source built"
RUN = report(cost="$(cat built)")
COMPARE = ["compare", "--budget", "cost=5%,lower", "--json", "--build", BUILD]


@needs_program("git")
class GitSides(RepositoryTest):
    def setUp(self):
        super().setUp()
        self.base = self.commit(100)

    def commit(self, cost, repo=None):
        self.write((repo or self.repo) / "source", str(cost))
        self.git("add", "-A", cwd=repo)
        self.git("commit", "-m", f"Cost {cost}", cwd=repo)
        return self.git("rev-parse", "HEAD", cwd=repo)

    def medians(self, verdict):
        cost = next(iter(verdict["cells"].values()))["cost"]
        return cost["reference_median"], cost["candidate_median"]

    def test_compare_takes_the_merge_base_against_the_working_tree(self):
        self.commit(500)
        self.git("checkout", "-b", "topic", self.base)
        self.commit(110)
        self.write("repo/source", "120")
        before = self.state()
        verdict = self.tare_json(*COMPARE, "--git", "main", "--output", "../record.json", RUN,
                                 cwd=self.repo, code=1)
        self.assertEqual((self.medians(verdict), self.state()), ((100, 120), before))
        record = self.load("record.json")
        self.assertEqual((record["reference"]["revision"], record["candidate"]["dirty"]),
                         (self.base, True))

    def test_commands_run_in_the_matching_subfolder(self):
        self.commit(50)
        (self.repo / "untracked").mkdir()
        verdict = self.tare_json(*COMPARE[:-2], "--git", "HEAD~", report(cost="$(cat ../source)"),
                                 cwd=self.repo / "untracked")
        self.assertEqual(self.medians(verdict), (100, 50))

    def test_submodules_are_at_each_sides_own_commit(self):
        library = self.dir / "library"
        self.git("init", library)
        self.commit(10, library)
        self.git("submodule", "add", "../library")
        self.commit(1)
        self.commit(20, self.repo / "library")  # which its origin never gets
        self.commit(2)
        compare = [*COMPARE[:-1], "cp library/source built"]
        before = self.state()
        self.write("repo/library/source", "30")
        for revision, cost in (("HEAD~", 10), ("HEAD", 20)):
            verdict = self.tare_json(*compare, "--git", revision, RUN, cwd=self.repo, code=1)
            self.assertEqual(self.medians(verdict), (cost, 30))
        self.write("repo/library/source", "20")
        self.assertEqual(self.state(), before)
        self.assertNotIn("\n", self.git("worktree", "list", cwd=self.repo / "library"))

        self.assertEqual(verdict["warnings"], [])
        self.git("checkout", "HEAD~", cwd=self.repo / "library")
        verdict = self.tare_json(*compare, "--git", "HEAD~", RUN, cwd=self.repo)
        self.assertIn("submodule library is not at the commit", verdict["warnings"][0])

        self.git("clone", self.repo, self.dir / "without-submodules")
        self.repo = self.dir / "without-submodules"
        before = self.state()
        verdict = self.tare_json(*COMPARE[:-1], "cp library/source built || cp source built",
                                 "--git", "HEAD~", RUN, cwd=self.repo)
        self.assertEqual((self.medians(verdict), self.state()), ((10, 2), before))

    def test_in_a_shallow_clone_the_error_names_a_fetch_that_mends_it(self):
        self.git("checkout", "-b", "topic")
        self.commit(90)
        clone = self.dir / "clone"
        self.git("clone", "--depth", 1, f"file://{self.repo}", clone)
        done = self.assert_refused([*COMPARE, "--git", "main", RUN], "shallow", cwd=clone)
        self.run_program("sh", "-c", done.stderr.split("fetch it with: ")[1], cwd=clone)
        self.assertEqual(self.medians(self.tare_json(*COMPARE, "--git", "main", RUN, cwd=clone)),
                         (100, 90))

    def test_an_unknown_revision_a_failed_build_and_no_repository_are_errors(self):
        before = self.state()
        self.assert_refused([*COMPARE, "--git", "mian", RUN], 'no revision "mian"', cwd=self.repo)
        self.assert_refused([*COMPARE[:-1], "echo no rule >&2; exit 2", "--git", "main", RUN],
                            "reference's build failed: exit status 2: no rule", cwd=self.repo)
        self.assert_refused([*COMPARE, "--git", "main", RUN], "not a git repository")
        self.assertEqual(self.state(), before)

    def test_a_gate_builds_each_side_once_even_across_a_resume(self):
        self.commit(104)
        self.commit(103)
        side = {"git": "HEAD", "build": BUILD + '; echo >> "$HOME/builds"'}
        stall = 'echo >> "$HOME/runs"; [ $(wc -l < "$HOME/runs") != 3 ] || sleep 600; '
        self.write("repo/gate.json", {
            "name": "t", "reference": side, "candidate": side,
            "cells": [{"id": "c", "run": stall + RUN}],
            "budgets": {"cost": {"max_worse": "5%", "better": "lower"}}})
        self.env["HOME"] = str(self.dir)
        before = self.state()
        gate = ["gate", "repo/gate.json", "--out", "out", "--json", "--resume", "--reference-git"]
        tare = self.start(TARE, *gate, self.base)
        wait_until(lambda: len(self.lines("runs")) == 3, "the third trial")
        self.kill_and_await_cleanup(tare)
        self.assert_refused([*gate, "HEAD~"], "reference has changed")
        self.assertEqual(self.medians(self.tare_json(*gate, self.base)), (100, 103))
        self.assertEqual((len(self.lines("builds")), self.state()), (2, before))
        self.assertFalse((self.repo / "built").exists())
        self.assertIn(f"reference_revision={self.base}", self.lines("out/provenance.env"))


if __name__ == "__main__":
    unittest.main()
