"""What a change says about its own gate: edits to the contract, new cells, and trailers."""
import copy
import os
import unittest

from harness import needs_program
from running import RunningTest, report

CONTRACT = {"cells": [{"id": "a", "run": report(cost_bytes="$(cat cost)")},
                      {"id": "b", "run": report(cost_bytes=1)}],
            "budgets": {"cost_bytes": {"max_worse": "5%"}}}
TRAILER = "Add checks\n\nTare-Accept: cost_bytes=900% they cost much"


@needs_program("git")
class Changes(RunningTest):
    def setUp(self):
        super().setUp()
        self.env.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
        self.repo = self.dir / "repo" / "perf"
        self.repo.mkdir(parents=True)
        self.git("init", "-b", "main", "..")
        self.contract = copy.deepcopy(CONTRACT)
        self.commit(100)
        self.runs = 0

    def git(self, *arguments):
        self.run_program("git", "-c", "user.name=Test", "-c", "user.email=test@example.com",
                         *arguments, cwd=self.repo)

    def commit(self, cost, message="Change it"):
        self.write(self.repo / "cost", str(cost))
        self.write(self.repo / "gate.yaml", self.contract)
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", message)

    def gate(self, *flags, code, reference="HEAD^"):
        self.runs += 1
        self.out = self.dir / f"out{self.runs}"
        text = self.tare("gate", self.repo / "gate.yaml", "--reference-git", reference, "--out",
                         self.out, *flags, code=code).stdout
        self.assertEqual(self.tare("judge", self.out, code=code).stdout, text)
        return text

    def test_a_smaller_input_is_reported_and_the_references_still_fails(self):
        self.contract["cells"] = [{"id": "a", "input": "rows",
                                   "run": report(cost_bytes="$(cat cost) * $(cat)")}]
        for cost, rows in ((100, "5"), (200, "0")):
            self.write(self.repo / "rows", rows)
            self.commit(cost)
        self.assertIn("edits the input perf/rows; both sides read the candidate's",
                      self.gate(code=0))
        self.assertIn("both sides read the reference's", self.gate("--reference-contract", code=1))

    def test_a_loosened_gate_is_reported_and_the_references_still_fails(self):
        for edit, phrase in (
                (lambda c: c["budgets"].update(cost_bytes="900%"),
                 "budgets.cost_bytes.max_worse was 5%, and is 900%"),
                (lambda c: c.update(budgets={"rss": {"limit": "9GiB"}}),
                 "budgets.cost_bytes is removed"),
                (lambda c: c["cells"].pop(0), "cells.a is removed"),
                (lambda c: c["cells"][0].update(run=report(cost_bytes=1)), "cells.a.run was"),
                (lambda c: c["cells"][0].update(budgeted=[]), "cells.a.budgeted"),
                (lambda c: c.update(accept=["a"]), "accept"),
                (lambda c: c.update(gate_performance=False), "gate_performance was true")):
            with self.subTest(phrase):
                self.contract = copy.deepcopy(CONTRACT)
                self.commit(100)
                edit(self.contract)
                self.commit(200)
                self.assertIn("the change edits its gate: " + phrase, self.gate(code=0))
                shown = (self.out / "report.md").read_text().split("<details>")[0]
                self.assertIn("The change edits its gate", shown)
                self.assertIn(phrase, self.gate("--reference-contract", code=1))

    def test_another_layout_of_the_same_contract_is_no_edit(self):
        self.contract["budgets"] = {"cost_bytes": "5 %"}
        self.commit(100)
        self.assertNotIn("edits", self.gate("--reference-contract", code=0))

    def test_a_renamed_contract_is_still_held_against_the_references(self):
        self.contract["budgets"] = {"cost_bytes": "500%"}
        self.commit(200)
        self.git("mv", "gate.yaml", "other.yaml")
        gate = ["gate", self.repo / "other.yaml", "--reference-git", "HEAD^", "--out"]
        self.assertIn("edits its gate", self.tare(*gate, "own").stdout)
        self.tare(*gate, "references", "--reference-contract", code=1)

    def test_a_contract_that_moved_to_another_folder_is_too(self):
        self.write(self.repo / "cost", "200")
        (self.repo / "bench").mkdir()
        self.git("mv", "gate.yaml", "bench/moved.yaml")
        self.write(self.repo / "bench/moved.yaml", "budgets: {cost_bytes: 500%}\ncells:\n"
                   "- id: a\n  run: |\n    " + report(cost_bytes="$(cat ../cost)") + "\n")
        gate = ["gate", self.repo / "bench/moved.yaml", "--reference-git", "HEAD", "--out"]
        self.assertIn("was 5%, and is 500%", self.tare(*gate, "own").stdout)
        self.assertIn("cost_bytes rose by 100",
                      self.tare(*gate, "references", "--reference-contract", code=1).stdout)
        self.git("mv", "../perf", "../other")
        gate[1] = self.repo.parent / "other/bench/moved.yaml"
        self.assert_refused([*gate, "gone", "--reference-contract"], "which the change removes")

    def test_a_reference_with_no_contract_is_said_to_have_none(self):
        self.git("rm", "gate.yaml")
        self.git("commit", "-m", "Drop it")
        self.commit(100)
        self.assertIn("has no gate.yaml", self.gate("--reference-contract", code=0))
        self.assert_refused(["gate", self.repo / "gate.yaml", "--check", "--reference-contract"],
                            "--reference-git")

    def test_a_cell_that_the_reference_cannot_run_is_new(self):
        self.write(self.repo / "added", {"cost_bytes": 1, "rows": 3})
        self.contract["cells"].append({"id": "c", "run": "cat added", "expect": {"rows": 3},
                                       "budgeted": ["cost_bytes"]})
        self.commit(100)
        for flags in ([], ["--reference-contract"]):
            self.assertIn("New, and not gated: c", self.gate(*flags, code=0))
        (self.repo / "added").unlink()
        self.assertIn("the candidate failed", self.gate(code=1))

    def test_a_renamed_cell_is_still_gated(self):
        self.contract["cells"][0]["id"] = "renamed"
        self.commit(200)
        self.assertIn("in renamed, cost_bytes rose", self.gate(code=1))

    def test_a_trailer_has_a_bound_and_ends_with_its_change(self):
        self.commit(130, "Add checks\n\nTare-Accept: cost_bytes=50% they cost a little\n\nMore.")
        self.assertRegex(self.gate(code=0), r"up to 50%: they cost a little \(commit \w{12}\)")
        self.gate("--reference-contract", code=0)
        self.gate("--no-trailers", code=1)
        self.tare("compare", "--git", "HEAD^", "--budget", "cost_bytes=5%",
                  CONTRACT["cells"][0]["run"], cwd=self.repo)
        self.commit(160)
        self.assertIn("past its budget of 5%", self.gate(code=1))
        self.assertIn("accepted bound of 50%", self.gate(code=1, reference="HEAD~2"))

    def test_a_trailer_ends_with_a_revert_and_returns_with_its_change(self):
        self.git("checkout", "-b", "topic")
        self.commit(900, TRAILER)
        self.git("revert", "--no-edit", "HEAD")
        self.commit(800)
        self.assertIn("its change was reverted", self.gate(code=1, reference="main"))
        self.git("reset", "--hard", "HEAD^")
        self.git("revert", "--no-edit", "HEAD")
        self.gate(code=0, reference="main")

    def test_a_trailer_ends_with_a_change_that_is_undone_by_hand(self):
        self.git("checkout", "-b", "topic")
        self.commit(900)
        self.commit(900, TRAILER)
        self.commit(700)
        self.gate(code=0, reference="main")
        self.commit(100)
        self.commit(800)
        self.assertIn("its change was reverted", self.gate(code=1, reference="main"))

    def test_a_trailer_ends_with_a_squash_though_its_branch_goes_on(self):
        self.git("checkout", "-b", "topic")
        self.commit(500, TRAILER)
        self.commit(900)
        self.git("checkout", "main")
        self.write(self.repo / "other", "work")
        self.commit(100)
        self.git("checkout", "topic")
        self.gate(code=0, reference="main")
        for cost, message in ((900, "Squash"), (901, "Squash, with an edit\n\n* " + TRAILER)):
            self.git("checkout", "-B", "squashed", "main")
            self.commit(cost, message)
            self.git("checkout", "-B", "later", "topic")
            self.commit(8000)
            self.assertIn("has its change already", self.gate(code=1, reference="squashed"))
            self.assertIn("has its change already", self.gate(code=1, reference="squashed..."))
            self.git("merge", "-s", "ours", "squashed", "-m", "Merge")
            self.gate(code=1, reference="squashed")

    def test_a_trailer_with_no_bound_accepts_nothing(self):
        self.commit(200, "Slow it\n\ntare-accept: cost_bytes")
        self.assertIn("needs a bound", self.gate(code=1))

    def test_an_acceptance_that_was_merged_is_pointed_out(self):
        self.contract["accept"] = ["cost_bytes"]
        self.commit(100)
        self.commit(1000)
        self.assertIn("accepts cost_bytes already", self.gate(code=0))


if __name__ == "__main__":
    unittest.main()
