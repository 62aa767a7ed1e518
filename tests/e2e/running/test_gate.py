"""tare gate: the run directory, resuming it, and shards."""
import hashlib
import json
import random
import shutil
import signal
import time
import unittest

from harness import DATA, needs_data, wait_until
from running import RunningTest, reasons, report

BUDGETS = {"cost": {"max_worse": "5%", "better": "lower"}}


def contract(*cells, costs=(100, 100), **keys):
    return {"reference": {"label": "old", "env": {"COST": costs[0]}},
            "candidate": {"label": "new", "env": {"COST": costs[1]}},
            "cells": [{"id": f"c{index}", "run": report(cost="COST"), **cell}
                      for index, cell in enumerate(cells or [{}])],
            "budgets": BUDGETS, **keys}


def slots(record):
    return [(trial["cell"], trial["round"], trial["side"]) for trial in record["trials"]]


def kinds(verdict):
    return [(rejection["kind"], rejection["cell"]) for rejection in verdict["rejections"]]


class Gate(RunningTest):
    def test_a_shard_does_not_fail_for_a_wildcard_that_matches_in_another(self):
        cells = contract({}, {"run": report(cost="COST", load_ms=1)},
                         budgets={**BUDGETS, "*_ms": "5%"})
        verdict, _ = self.gate(cells, "--shard", "1/2", out="one")
        self.assertIn("*_ms matches nothing in this shard", verdict["warnings"][0])
        self.gate(cells, "--shard", "2/2", out="two")
        self.tare("judge", "-", input=self.tare("convert", "one", "two").stdout)

    def test_the_directory_gives_the_runs_verdict_byte_for_byte(self):
        self.gate(contract({"id": "z", "run": report(cost="COST", a=1, b=2)},
                           {"id": "a", "run": report(b=2, cost="COST")}))
        self.assertEqual(self.tare("judge", "out", "--json").stdout,
                         (self.dir / "out/verdict.json").read_text())

    def scripted(self, rounds, first_side):
        """A directory as a script would write it, from the opening files of a real run."""
        self.gate(contract(), "--max-time", "1ns", out="real", code=3)
        text = json.dumps({"name": "test", **contract()})
        self.write("out/contract.json", text)
        self.write("out/host.env", (self.dir / "real/host.env").read_text())
        self.write("out/provenance.env",
                   f"contract_sha256={hashlib.sha256(text.encode()).hexdigest()}\n"
                   "reference_label=a\ncandidate_label=b\nstarted_at=2024-05-06 07:08:09+00:00\n")
        for number in range(1, rounds + 1):
            for side in ("reference", "candidate"):
                folder = f"out/trials/round-{number}/{side}/c0"
                self.write(f"{folder}/order", str(2 * number + (side != first_side(number))))
                self.write(f"{folder}/workload.json", {"cost": 100})
        shutil.rmtree(self.dir / "real")
        return self.tare_json("judge", "out", "--json")["warnings"]

    def test_a_script_that_tossed_no_coin_is_warned_of(self):
        sides = ("reference", "candidate")
        self.assertIn("fixed order", self.scripted(12, lambda number: "reference")[0])
        self.assertIn("fixed order", self.scripted(12, lambda number: sides[number % 2])[0])
        self.assertEqual(self.scripted(12, lambda number: sides[number % 3 == 0]), [])

    def test_a_quoted_digest_is_not_taken_for_a_changed_contract(self):
        self.gate(contract(), "--max-time", "1ns", code=3)
        first, *others = self.lines("out/provenance.env")
        self.write("out/provenance.env", "\n".join([first.replace("=", '="') + '"', *others]))
        self.assert_refused(["judge", "out"], "provenance.env", "no quotes")

    def test_the_example_is_valid_and_runs(self):
        self.write("gate.yaml", self.tare("gate", "--example").stdout)
        self.assertIn("is valid: 1 cell", self.tare("gate", "gate.yaml", "--check").stdout)
        self.tare("gate", "gate.yaml", "--out", "out", "--max-time", "1ns", code=3)
        self.assertEqual(reasons(self.load("out/record.json")), [])

    def test_a_failing_run_leaves_the_whole_directory(self):
        verdict, record = self.gate(contract({"run": "echo note >&2; " + report(cost="COST")},
                                             costs=(100, 120)), code=1)
        written = (self.dir / "gate.json").read_bytes()
        digest = hashlib.sha256(written).hexdigest()
        self.assertEqual((self.dir / "out/contract.json").read_bytes(), written)
        self.run_program("sha256sum", "--check", "contract.sha256", cwd=self.dir / "out")
        self.assertLessEqual({f"contract_sha256={digest}", "candidate_label=new"},
                             set(self.lines("out/provenance.env")))
        self.assertIn("clock_ticks_per_second=100", self.lines("out/host.env"))
        for trial in record["trials"]:
            folder = f"out/trials/round-{trial['round']}/{trial['side']}/c0"
            self.assertEqual(self.lines(f"{folder}/order"), [str(trial["order"])])
            self.assertEqual(self.lines(f"{folder}/workload.log"), ["note"])
            self.assertEqual(self.load(f"{folder}/trial.json")["trials"], [trial])
            self.assertEqual(self.load(f"{folder}/workload.json"),
                             {"cost": trial["outcome"]["values"]["cost"]})
        self.assertEqual(self.load("out/verdict.json"), verdict)
        self.assertIn("cost", (self.dir / "out/report.md").read_text())
        for saved in ("out", "out/record.json"):
            self.assertEqual(self.tare_json("judge", "--json", saved, code=1), verdict)

    def test_one_changed_byte_of_the_contract_makes_the_run_unjudgeable(self):
        self.gate(contract())
        self.write("out/contract.json", (self.dir / "gate.json").read_text().replace("5%", "6%"))
        self.assert_refused(["judge", "out"], "contract")

    def test_commands_run_in_the_contracts_folder_with_values_only_in_variables(self):
        odd = "a'b\" $(touch pasted); c"
        show = 'echo "$TARE_CELL $TARE_SIDE $TARE_ROUND $ODD" >> log; [ "$TARE_PORT" -gt 0 ]; '
        self.write("sub/gate.json", contract({"run": show + report(cost=1), "env": {"ODD": odd},
                                              "setup": 'echo "$TARE_SIDE" >> setups'}, name="t"))
        self.tare("gate", "sub/gate.json", "--out", "out")
        self.assertEqual(self.lines("sub/log"),
                         [f"{cell} {side} {number} {odd}"
                          for cell, number, side in slots(self.load("out/record.json"))])
        self.assertEqual(self.lines("sub/setups"), ["reference", "candidate"])

    def test_a_failed_trial_is_recorded_and_the_other_cells_go_on(self):
        breaks = "[ $TARE_SIDE$TARE_ROUND != candidate3 ] || { echo broken >&2; exit 3; }; "
        verdict, record = self.gate(contract(
            {"run": breaks + report(cost=1), "cleanup": "echo >> cleaned"}, {}), code=1)
        self.assertEqual(verdict["rejections"], [
            {"kind": "correctness_failure", "cell": "c0", "round": 3, "side": "candidate",
             "reason": "exit status 3: broken"}])
        self.assertEqual(verdict["cells"]["c1"]["cost"]["status"], "within_budget")
        self.assertEqual((len(record["trials"]), len(self.lines("cleaned"))), (26, 6))

    def test_wrong_counts_fail_on_either_side_however_fast_the_candidate(self):
        for side, sent in (("reference", "COST == 100 ? 9 : 10"), ("candidate", "COST / 10")):
            verdict, record = self.gate(
                contract({"run": report(cost="COST", sent=sent), "expect": {"sent": 10}},
                         costs=(100, 10), gate_performance=False), out=side, code=1)
            self.assertEqual([each["side"] for each in verdict["rejections"]], [side])
            self.assertEqual(len(record["trials"]), 2)

    def test_a_count_that_is_expected_needs_no_budget(self):
        verdict, _ = self.gate(contract({"run": report(sent=10), "expect": {"sent": 10}},
                                        budgets={"peak_rss_bytes": {"max_worse": "900%"}}))
        self.assertEqual(verdict.get("warnings", []), [])

    def test_without_gate_performance_a_regression_is_reported_and_passes(self):
        verdict, _ = self.gate(contract(costs=(100, 200), gate_performance=False))
        self.assertEqual(verdict["cells"]["c0"]["cost"]["status"], "material_regression")

    def test_the_spread_rule_alternates_for_its_rounds(self):
        verdict, record = self.gate(contract(rule="spread", rounds=3, costs=(100, 150)), code=1)
        self.assertEqual((record["design"], kinds(verdict)),
                         ("alternating", [("material_regression", "c0")]))
        self.assertEqual("".join(side[0] for _, _, side in slots(record)), "rccrrc")

    def test_flags_become_part_of_the_contract_that_is_kept(self):
        verdict, record = self.gate(contract(costs=(100, 120)), "--budget", "cost=30%", "--rounds",
                                    11)
        self.assertEqual(len(record["trials"]), 22)
        self.assertEqual(self.tare_json("judge", "--json", "out"), verdict)

    def test_free_text_names_stay_inside_their_folder_and_apart(self):
        names = ["../up", "..", "x" * 299 + "a", "x" * 299 + "b"]
        cells = [{"name": name, "run": report(cost=1)} for name in names]
        self.gate({"cells": cells, "budgets": BUDGETS, "rule": "spread", "rounds": 3})
        self.assertEqual(len(list(self.dir.glob("out/trials/round-1/candidate/*/trial.json"))), 4)
        self.assertEqual(list(self.tare_json("judge", "--json", "out")["cells"]), names)

    def test_a_directory_that_holds_anything_is_refused_and_kept(self):
        self.gate(contract())
        self.write("mine/notes", "keep")
        for flags, phrase in ((["out"], "--resume"), (["mine"], "something else (notes)"),
                              (["mine", "--resume"], "something else"), (["mine/notes"], "folder")):
            self.assert_refused(["gate", "gate.json", "--out", *flags], phrase)
        self.assertEqual([path.name for path in (self.dir / "mine").iterdir()], ["notes"])
        self.tare("judge", "out")

    def test_bad_usage_is_refused_before_the_directory_is_made(self):
        self.write("gate.json", contract(name="t"))
        self.write("short.json", contract(name="t", rounds=3))
        for arguments, phrase in ((["none.yaml"], "none.yaml"), (["short.json"], "rounds"),
                                  (["gate.json", "--shard", "0/2"], "from 1 to N"),
                                  (["gate.json", "--shard", "2/2"], "would get no cell")):
            self.assert_refused(["gate", *arguments, "--out", "out"], phrase)
        self.assert_refused(["gate", "gate.json"], "--out is needed")
        self.assertFalse((self.dir / "out").exists())

    @needs_data
    def test_krabkas_contract_is_refused_for_having_no_commands(self):
        self.assert_refused(["gate", DATA / "krabka/contract.json", "--check"], "no commands")

    def test_a_build_that_fails_is_an_error_and_can_be_tried_again(self):
        building = contract(name="t")
        building["candidate"]["build"] = "cat source"
        self.write("gate.json", building)
        self.assert_refused(["gate", "gate.json", "--out", "out"], "candidate's build failed",
                            "No such file")
        self.write("source", "")
        self.tare("gate", "gate.json", "--out", "out")

    def test_two_shards_merged_give_the_verdict_of_one_run(self):
        cells = contract({}, {"run": report(cost="COST * COST")}, {}, costs=(100, 104))
        whole, _ = self.gate(cells, "--seed", 5, code=1)
        first, record = self.gate(cells, "--seed", 5, "--shard", "1/2", out="one")
        self.gate(cells, "--seed", 5, "--shard", "2/2", out="two", code=1)
        self.assertEqual({cell for cell, _, _ in slots(record)}, {"c0", "c2"})
        self.assertIn("shard 1/2", first["warnings"][-1])
        merged = self.tare_json("judge", "--json", "-", code=1,
                                input=self.tare("convert", "one", "two").stdout)
        self.assertEqual(merged["rejections"], whole["rejections"])
        self.assertEqual({name: cell["cost"] for name, cell in merged["cells"].items()},
                         {name: cell["cost"] for name, cell in whole["cells"].items()})
        alone = self.tare_json("judge", "--json", "one", code=1)
        self.assertEqual(set(kinds(alone)), {("missing_trial", "c1")})


class Resume(RunningTest):
    def stall_in_trial(self, number):
        """Starts a gate of one cell, whose trial of that number hangs."""
        stall = f"echo >> runs; [ $(wc -l < runs) != {number} ] || sleep 600"
        self.write("work", f"#!/bin/sh\n{stall}\n{report(cost=1)}").chmod(0o755)
        self.contract = contract({"run": "./work"})
        tare = self.start_gate(self.contract)
        wait_until(lambda: len(self.lines("runs")) == number, "the trial that hangs")
        return tare

    def test_a_half_done_pair_is_run_again_and_finished_ones_are_not(self):
        self.kill_and_await_cleanup(self.stall_in_trial(6))
        _, record = self.gate(self.contract, "--resume")
        self.assertEqual(len(self.lines("runs")), 6 + 16)
        self.assertEqual([trial["order"] for trial in record["trials"]], list(range(1, 21)))

    def test_listed_cells_keep_their_names(self):
        listed = contract({"cells_from": "printf 'alpha\\nbeta\\n'",
                           "run": f'echo "$TARE_CELL" >> runs; {report(cost=1)}'}, rounds=10)
        self.gate(listed)
        shutil.rmtree(self.dir / "out/trials/round-10")
        self.gate(listed, "--resume")
        self.assertEqual(self.lines("runs")[40:], ["alpha", "alpha", "beta", "beta"])

    def test_an_interrupt_leaves_a_record_and_a_directory_that_resumes(self):
        tare = self.stall_in_trial(5)
        self.assert_refused(["gate", "gate.json", "--out", "out", "--resume"], "still running")
        tare.send_signal(signal.SIGINT)
        self.assertEqual(tare.wait(60), -signal.SIGINT)
        self.assertEqual(self.load("out/verdict.json")["verdict"], "inconclusive")
        self.assertFalse(self.load("out/record.json")["complete"])
        verdict, record = self.gate(self.contract, "--resume")
        self.assertTrue(record["complete"])
        self.assertEqual(self.gate(self.contract, "--resume"), (verdict, record))

    def test_a_changed_contract_binary_host_seed_or_shard_is_refused(self):
        self.kill_and_await_cleanup(self.stall_in_trial(4))
        resume = ["gate", "gate.json", "--out", "out", "--resume"]
        for name, old, new, phrase in (
                ("gate.json", "5%", "6%", "contract has changed"),
                ("work", "600", "601", "binary ./work has changed"),
                ("out/start.json", '"logical_cpus": ', '"logical_cpus": 99', "host has changed")):
            text = (self.dir / name).read_text()
            self.write(name, text.replace(old, new))
            self.assert_refused(resume, phrase)
            self.write(name, text)
        self.assert_refused([*resume, "--seed", 2**40], "its seed is")
        self.assert_refused([*resume, "--shard", "1/1"], "without --shard")
        self.assertEqual(len(list(self.dir.glob("out/trials/*/*/*/trial.json"))), 3)
        self.tare(*resume)

    def finished_pairs(self):
        """The trials of each pair that has both committed."""
        pairs = {}
        for path in self.dir.glob("out/trials/*/*/*/trial.json"):
            trial, = self.load(path)["trials"]
            pairs.setdefault((trial["cell"], trial["round"]), []).append(trial)
        return [trial for pair in pairs.values() if len(pair) == 2 for trial in pair]

    def test_twenty_kills_at_random_moments_lose_no_pair_and_count_none_twice(self):
        """Each workload waits for a ticket, so the run can't end before the last kill."""
        moments = random.Random(1)
        ticket = 'until [ "$TARE_ROUND" -le "$(wc -l < tickets)" ]; do sleep 0.01; done; '
        cells = contract(*[{"run": ticket + report(cost=1)}] * 2, rounds=42)
        kept = []
        for kill in range(20):
            self.write("tickets", "\n" * 2 * (kill + 1))
            tare = self.start_gate(cells, "--resume")
            if kill % 4:  # the others fall on starting up and on resuming
                wait_until((self.dir / f"out/trials/round-{2 * kill + 1}").exists, "new trials")
            time.sleep(moments.uniform(0, 0.02))
            self.assertIsNone(tare.poll())
            tare.kill()
            tare.wait()
            now = self.finished_pairs()
            self.assertEqual([trial for trial in kept if trial not in now], [])
            kept = now
        self.write("tickets", "\n" * 42)
        _, record = self.gate(cells, "--resume")
        self.assertGreaterEqual(len(kept), 4 * 38)
        self.assertEqual([trial for trial in kept if trial not in record["trials"]], [])
        self.assertEqual((len(record["trials"]), len(set(slots(record)))), (168, 168))
        self.assertEqual([trial["order"] for trial in record["trials"]], list(range(1, 169)))
        wait_until(lambda: not self.processes(), "the launchers to clean up")
        # A kill in the moment before the first launcher starts leaves an empty scratch folder.
        for left in self.scratch.iterdir():
            left.rmdir() if left.is_dir() else left.unlink()


if __name__ == "__main__":
    unittest.main()
