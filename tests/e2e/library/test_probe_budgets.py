"""The probes' series as metrics that `compare` and `gate` budget."""
import json
import shlex
import unittest

from probing import MEASURED, STEPS, UNSUPPORTED, ProbeTest

LABELS = '{checkpoint="kv",operation="capture"}'
DEVICE_TIME = "tare_checkpoint_device_seconds_total" + LABELS
WAITING = ('tare_checkpoint_host_seconds_total{checkpoint="kv",operation="capture",'
           'phase="fence_recovery"}')


def command(*steps):
    return shlex.join([str(STEPS), "engine:db", "recorder:kv", *steps])


def transfer(host_ms, device_ms):
    return [f"phase 0 2 {host_ms * 10**6}", f"receipt 0 1 1 {MEASURED} {device_ms * 10**6}"]


class Budgets(ProbeTest):
    def compare(self, reference, candidate, *budgets, code):
        return self.tare_json("compare", "--json", "--rounds", "12", command(*reference),
                              command(*candidate), *(f"--budget={text}" for text in budgets),
                              code=code)

    def rejected(self, verdict):
        return [rejection["metric"] for rejection in verdict["rejections"]]

    def test_each_metric_has_its_unit_and_direction(self):
        record = self.tare_json("run", "--json", command(
            "register 0:scan", "batch 0 9 8 7", "transfer 0 1 2", "memory 0 3", "demote 4",
            "submitted 0 5 6", "indeterminate 0 1 1", "cache 0 1", *transfer(1, 2), "meter 1 1:m",
            f"timer 1 1 {MEASURED} 1:t"))
        meanings = {name.split("{")[0]: (metric.get("unit"), metric.get("better"))
                    for name, metric in record["metrics"].items() if name.startswith("tare_")}
        self.assertGreater(len(meanings), 40)
        for name, (unit, better) in meanings.items():
            expected = next((word for word in ("seconds", "bytes") if word in name), "count")
            is_cost = expected != "count" or any(
                word in name for word in ("commands", "motions", "indeterminate"))
            self.assertEqual((name, unit, better == "lower"), (name, expected, is_cost))
        values = record["trials"][0]["outcome"]["values"]
        self.assertEqual((values[WAITING], values[DEVICE_TIME]), (0.001, 0.002))

    def test_device_time_and_host_time_are_judged_apart(self):
        budgets = ("tare_checkpoint_*_seconds_total*=5%",)
        # Their sum is the same on both sides.
        verdict = self.compare(transfer(20, 10), transfer(10, 20), *budgets, code=1)
        self.assertEqual(self.rejected(verdict), [DEVICE_TIME])
        self.assertEqual(verdict["cells"]["default"][DEVICE_TIME]["worse_change"], 1.0)
        verdict = self.compare(transfer(10, 20), transfer(20, 10), *budgets, code=1)
        self.assertEqual(self.rejected(verdict), [WAITING])
        self.compare(transfer(10, 20), transfer(10, 20), *budgets, code=0)

    def test_device_time_with_gaps_is_no_improvement(self):
        gap = f"receipt 0 1 1 {UNSUPPORTED}"
        for candidate in ([*transfer(1, 10), gap], [gap, gap]):
            verdict = self.compare(transfer(1, 10) * 2, candidate, DEVICE_TIME + "=5%", code=1)
            self.assertEqual(self.rejected(verdict), [DEVICE_TIME])
        record = self.tare_json("run", "--json", command(*transfer(1, 10), gap))
        self.assertNotIn(DEVICE_TIME, record["trials"][0]["outcome"]["values"])
        self.assertIn("were not timed (unavailable)", json.dumps(record))

    def test_a_wildcard_says_which_device_time_it_could_not_judge(self):
        budget = "tare_checkpoint_device_seconds_total*=5%"
        gap = [f"receipt 0 1 1 {UNSUPPORTED}"]
        self.assertIn("were not timed", json.dumps(self.compare(gap, gap, budget, code=1)))
        partly = [*gap, *transfer(1, 1), f"receipt 1 1 1 {MEASURED} 5"]
        self.assertIn(DEVICE_TIME + " is left out",
                      " ".join(self.compare(partly, partly, budget, code=0)["warnings"]))

    def test_a_summary_shows_what_happened_and_not_every_series(self):
        shown = self.tare("run", command(*transfer(1, 2), "churn 1:scan")).stdout
        rows = [line.split()[0] for line in shown.splitlines() if line.startswith("  tare_")]
        self.assertLessEqual({WAITING, DEVICE_TIME}, set(rows))
        self.assertLess(len(rows), 10)
        self.assertRegex(shown, r"and \d+ more; --json")

    def test_timing_only_a_sample_leaves_no_gap(self):
        sampled = [*transfer(1, 10), "receipt 0 0 1 0"]
        self.compare(sampled, sampled, DEVICE_TIME + "=5%", code=0)

    def test_a_gate_fails_on_a_new_spill_and_a_higher_peak(self):
        self.write("gate.json", {
            "name": "spills",
            "reference": {"env": {"SPILL": "promote 0", "PEAK": 100}},
            "candidate": {"env": {"SPILL": "demote 4096", "PEAK": 200}},
            "cells": [{"id": "q", "run": command() + ' "$SPILL" "set 1 $PEAK" "set 1 0"'}],
            "budgets": {"tare_engine_demotions_total*": {"max_worse": "0%", "exact": True},
                        "tare_engine_tier_peak_bytes*": {"max_worse": "10%"}}})
        verdict = self.tare_json("gate", "gate.json", "--out", "out", "--json", code=1)
        self.assertEqual(sorted(self.rejected(verdict)),
                         ['tare_engine_demotions_total{engine="db"}',
                          'tare_engine_tier_peak_bytes{engine="db",tier="host"}'])


if __name__ == "__main__":
    unittest.main()
