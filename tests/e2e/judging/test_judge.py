"""tare judge on one record: budgets, rejections, and the paired and spread rules."""
import hashlib
import json
import unittest

from harness import TareTest
from records import pairs, record, steady


class JudgeTest(TareTest):
    def judge(self, trials, *flags, code, design="randomized", contract=None, **keys):
        path = self.write("record.json", record(trials, design, **keys))
        if contract:
            contract = {"name": "c", "cells": [{"id": "default"}], **contract}
            flags += ("--contract", self.write("contract.json", contract))
        self.text = self.tare("judge", path, *flags, code=code).stdout
        return self.tare_json("judge", path, "--json", *flags, code=code)

    def result(self, verdict, metric="wall_seconds", cell="default"):
        return verdict["cells"][cell][metric]

    def kinds(self, verdict):
        return [rejection["kind"] for rejection in verdict["rejections"]]


class Loopholes(JudgeTest):
    """Ways in which a budget could seem to hold without having been put to the test."""

    def late(self, **steady_values):
        sides = [[steady_values] + [{**steady_values, "late_ms": late}] * 11 for late in (1, 9)]
        return pairs(*sides)

    def test_a_wildcard_that_matches_only_after_the_first_pair_does_not_pass(self):
        verdict = self.judge(self.late(x_ms=1), "--budget", "x_ms=5%", "--budget", "late*=5%",
                             code=1)
        self.assertEqual(self.kinds(verdict), ["missing_metric"])

    def test_a_late_metric_that_a_wildcard_leaves_out_is_named(self):
        verdict = self.judge(self.late(x_ms=1), "--budget", "*_ms=5%", code=0)
        self.assertEqual(verdict["warnings"],
                         ["late_ms is not gated in default, whose first pair lacks it"])

    def test_a_benchmark_that_misses_the_first_pair_is_rejected(self):
        trials = (steady(1, 1) + steady(1, 1, cell="default/a") +
                  pairs([None] + [1] * 11, [None] + [9] * 11, "default/b"))
        verdict = self.judge(trials, code=1, contract={
            "cells": [{"id": "default", "parse": True}], "budgets": {"wall": "5%"}})
        self.assertEqual([(each["kind"], each["cell"]) for each in verdict["rejections"]],
                         [("missing_metric", "default/b")])

    def test_a_cells_wildcard_needs_one_metric_of_known_direction(self):
        self.write("r.json", record(steady({"hits": 1, "x_ms": 1}, {"hits": 9, "x_ms": 1})))
        self.write("c.json", {"name": "c", "cells": [
            {"id": "default", "budgets": {"hi*": "5%", "x_ms": "5%"}}]})
        self.assert_refused(["judge", "r.json", "--contract", "c.json"], "which way", "hits")

    def test_a_budget_that_lets_a_rate_fall_to_nothing_is_warned_of(self):
        verdict = self.judge(steady({"n_per_second": 9}, {"n_per_second": 1}), "--budget",
                             "n_per_second=100%", code=0)
        self.assertIn("can't fail", verdict["warnings"][0])

    def test_a_run_stopped_before_its_least_rounds_never_passes(self):
        for contract in ({"gate_performance": False}, {"budgets": {"wall": {"limit": "2s"}}},
                         {"budgets": {"wall": {"exact": True}}}):
            with self.subTest(contract):
                self.judge(steady(1, 1, 9), "--inconclusive", "pass", code=3, contract=contract,
                           complete=False)
                self.assertIn("stopped before its least rounds", self.text)
                self.assertIn("--resume", self.text)
                self.judge(steady(1, 1, 10), code=0, contract=contract, complete=False)

    def test_a_flag_that_loosens_the_spread_was_not_fixed_in_advance(self):
        text = json.dumps({"name": "c", "rule": "spread", "rounds": 3, "cells": [{"id": "default"}],
                           "budgets": {"wall": {"max_worse": "5%", "max_spread": "1%"}}})
        self.write("r.json", record(pairs([1, 1.05, 0.95], [1, 1, 1]), "alternating", contract={
            "text": text, "sha256": hashlib.sha256(text.encode()).hexdigest()}))
        self.tare("judge", "r.json", code=1)
        self.assertFalse(
            self.tare_json("judge", "r.json", "--json", "--budget", "wall=5%")["fixed_in_advance"])

    def test_rounds_far_beyond_the_trials_are_refused(self):
        trials = [{**each, "round": 9_000_000} for cell in "ab" for each in steady(1, 1, 1, cell)]
        self.assert_refused(["judge", self.write("r.json", record(trials))], "limit")

    def test_a_heap_budget_without_heap_names_the_flag(self):
        self.judge(steady(1, 1), "--budget", "allocs=1%", code=1)
        self.assertIn("--heap", self.text)


class Paired(JudgeTest):
    def test_a_regression_fails_with_its_figures(self):
        verdict = self.judge(steady(1.0, 1.25), code=1)
        self.assertEqual((verdict["verdict"], verdict["passed"], verdict["rule"]),
                         ("fail", False, "paired"))
        self.assertEqual(self.result(verdict), {
            "reference_median": 1, "candidate_median": 1.25, "worse_change": 0.25,
            "allowed_change": 0.05, "interval": [0.25, 0.25], "pairs": 10,
            "status": "material_regression"})
        self.assertEqual(verdict["rejections"], [{
            "kind": "material_regression", "cell": "default", "metric": "wall_seconds",
            "worse_change": 0.25, "allowed_change": 0.05}])
        self.assertIn("Fail: wall_seconds rose by 25%", self.text)

    def test_equal_sides_pass_and_a_faster_one_improves(self):
        self.assertEqual(self.result(self.judge(steady(1, 1), code=0))["status"], "within_budget")
        self.assertEqual(self.result(self.judge(steady(1, 0.5), code=0))["status"], "improved")

    def test_doubt_is_inconclusive_and_says_what_would_help(self):
        trials = pairs([1] * 20, [0.99, 1.09] * 10)
        self.assertEqual(self.judge(trials, code=3)["verdict"], "inconclusive")
        self.assertIn("no regression shown; 1 undecided; worst not excluded +9.0%", self.text)
        self.assertIn("It needs about 40 pairs", self.text)
        verdict = self.judge(trials, "--inconclusive", "pass", code=0)
        self.assertEqual((verdict["verdict"], verdict["passed"]), ("inconclusive", False))
        self.judge(trials, "--inconclusive", "fail", code=1)

    def test_a_run_too_short_to_reject_is_never_mapped_to_a_pass(self):
        verdict = self.judge(steady(1, 9, rounds=4), "--inconclusive", "pass", code=3)
        self.assertEqual(self.result(verdict)["interval"], [None, None])

    def test_an_empty_record_never_passes(self):
        self.judge([], "--inconclusive", "pass", code=3)

    def test_more_tests_need_more_evidence(self):
        # E(11, 0) is 341 and E(12, 0) is 631, against 30 / 0.05.
        trials = [each for cell in range(30) for each in steady(1, 2, 20, f"c{cell}")]
        self.assertEqual(self.result(self.judge(trials, code=1), cell="c7")["pairs"], 12)

    def test_a_rise_from_zero_fails_and_zero_to_zero_passes(self):
        for budget in ("fsyncs=0,exact", "fsyncs=5%"):
            verdict = self.judge(steady({"fsyncs": 0}, {"fsyncs": 3}), "--budget", budget, code=1)
            self.assertIsNone(self.result(verdict, "fsyncs")["worse_change"])
            self.judge(steady({"fsyncs": 0}, {"fsyncs": 0}), "--budget", budget, code=0)

    def test_an_exact_metric_that_varies_gets_a_warning(self):
        trials = pairs([{"allocs": n} for n in (5, 5, 6)], [{"allocs": 5}] * 3)
        verdict = self.judge(trials, "--budget", "allocs=0,exact", code=0)
        self.assertIn("vary from 5 to 6", verdict["warnings"][0])

    def test_rss_has_slack_by_default_and_twice_the_memory_fails(self):
        def rss(kib):
            return {"wall_seconds": 1, "peak_rss_bytes": kib * 1024}
        self.judge(steady(rss(1000), rss(1500)), "--budget", "rss=5%", code=0)
        self.judge(steady(rss(1000), rss(1500)), "--budget", "rss=5%,slack:0", code=1)
        self.judge(steady(rss(9000), rss(18000)), "--budget", "rss=5%", code=1)
        verdict = self.judge(steady(rss(9000), rss(9000)), "--budget", "rss=5%,limit:8MiB", code=1)
        self.assertEqual(verdict["rejections"],
                         [{"kind": "over_limit", "cell": "default", "metric": "peak_rss_bytes"}])

    def test_halving_hurts_throughput_and_helps_latency(self):
        trials = steady({"rows_per_second": 8, "latency_ms": 8},
                        {"rows_per_second": 4, "latency_ms": 4})
        verdict = self.judge(trials, "--budget", "*=5%", code=1)
        self.assertEqual(self.result(verdict, "rows_per_second")["worse_change"], 0.5)
        self.assertEqual(self.result(verdict, "latency_ms")["status"], "improved")

    def test_a_budget_splits_at_the_last_equals_sign(self):
        name = 'rows_total{a="1,2",b="="}'
        self.judge(steady({name: 10}, {name: 5}), "--budget", name + "=2%,higher", code=1)

    def test_failed_and_missing_trials_leave_a_cell_without_figures(self):
        trials = (pairs([1] * 12, [1] * 11 + ["exit status 3"], "a") +
                  pairs([1, None] + [1] * 10, [1] * 12, "b") + steady(1, 1, cell="c"))
        verdict = self.judge(trials, code=1)
        self.assertEqual(verdict["rejections"], [
            {"kind": "correctness_failure", "cell": "a", "round": 12, "side": "candidate",
             "reason": "exit status 3"},
            {"kind": "missing_trial", "cell": "b", "round": 2, "side": "reference"}])
        self.assertEqual(list(verdict["cells"]), ["c"])

    def test_a_trailing_half_pair_is_ignored_but_a_cell_needs_one_pair(self):
        self.judge(pairs([1] * 11, [1] * 10 + [None]), code=0)
        self.assertEqual(self.kinds(self.judge(pairs([1], [None]), code=1)), ["missing_trial"])

    def test_wrong_counts_fail_however_fast_the_candidate_was(self):
        trials = steady({"wall_seconds": 2, "sent": 9}, {"wall_seconds": 1, "sent": 8}, 1)
        contract = {"cells": [{"id": "default", "expect": {"sent": 9}}], "budgets": {"wall": "5%"}}
        verdict = self.judge(trials, contract=contract, code=1)
        self.assertEqual(verdict["rejections"][0]["reason"], "sent was 8, expected 9")

    def test_what_was_not_measured_never_passes(self):
        for budget in ("allocs=5%", "stage.*=5%"):
            verdict = self.judge(steady(1, 1), "--budget", budget, code=1)
            self.assertEqual(self.kinds(verdict), ["missing_metric"])
        verdict = self.judge(pairs([1] * 12, [1, 1, {"other": 1}] + [1] * 9), code=1)
        self.assertEqual(verdict["rejections"][0]["reason"], "round 3 lacks it")

    def test_new_names_are_listed_and_lost_ones_rejected(self):
        trials = steady({"a_seconds": 1, "old_seconds": 1}, {"a_seconds": 1, "new_seconds": 1})
        verdict = self.judge(trials, "--budget", "*_seconds=5%", code=1)
        self.assertEqual([(each["kind"], each["metric"]) for each in verdict["rejections"]],
                         [("missing_metric", "old_seconds")])
        verdict = self.judge(trials, "--budget", "*_seconds=5%", "--allow-missing", code=0)
        self.assertEqual(verdict["new"], [{"cell": "default", "metric": "new_seconds"}])
        self.assertEqual(verdict["lost"], [{"cell": "default", "metric": "old_seconds"}])

    def test_an_accepted_regression_passes_and_is_listed(self):
        verdict = self.judge(steady(1, 2), "--accept", "wall", code=0)
        self.assertEqual(verdict["accepted"], [{"cell": "default", "metric": "wall_seconds"}])
        self.judge(steady(1, 2), "--accept", "cpu", code=1)

    def test_without_gating_only_correctness_fails(self):
        contract = {"gate_performance": False, "budgets": {"wall": "5%"}}
        verdict = self.judge(steady(1, 2), contract=contract, code=0)
        self.assertEqual(self.result(verdict)["status"], "material_regression")
        self.judge(pairs([1], ["crashed"]), contract=contract, code=1)

    def test_parsed_benchmarks_get_default_budgets_and_their_parent_none(self):
        trials = (steady(1, 5, cell="suite") + steady(1, 1, cell="suite/a/8") +
                  steady({"wall_seconds": 1, "allocs": 1}, {"wall_seconds": 1, "allocs": 2},
                         cell="suite/b") + steady(None, 1, cell="suite/new"))
        verdict = self.judge(trials, contract={"cells": [{"id": "suite", "parse": "auto"}]}, code=1)
        self.assertEqual([(each["cell"], each["metric"]) for each in verdict["rejections"]],
                         [("suite/b", "allocs")])
        self.assertEqual(self.result(verdict, cell="suite")["status"], "not_budgeted")
        self.assertEqual(verdict["new"], [{"cell": "suite/new"}])

    def test_timers_are_ranked_by_the_time_that_they_moved(self):
        names = ("parse.sum", "commit.sum", "new.sum")
        trials = steady({"wall_seconds": 9, "parse.sum": 0.1, "commit.sum": 4},
                        {"wall_seconds": 11, "parse.sum": 0.3, "commit.sum": 5, "new.sum": 0.5})
        metrics = {name: {"unit": "seconds", "source": "timer"} for name in names}
        verdict = self.judge(trials, metrics=metrics, code=1)
        self.assertEqual([lead["name"] for lead in verdict["leads"]], ["commit", "new", "parse"])
        self.assertIn("a lead, not a tested claim", self.text)

    def test_other_budgets_than_the_records_own_are_marked(self):
        text = json.dumps({"name": "c", "cells": [{"id": "default"}], "budgets": {"wall": "5%"}})
        own = {"name": "c", "sha256": hashlib.sha256(text.encode()).hexdigest(), "text": text}
        path = self.write("own.json", record(steady(1, 1.1), contract=own))
        self.assertTrue(self.tare_json("judge", path, "--json", code=1)["fixed_in_advance"])
        self.assertIn("not fixed in advance",
                      self.tare("judge", path, "--budget", "wall=20%").stdout)
        self.write("other.json", text + " ")
        self.assert_refused(["judge", path, "--contract", "other.json"], "SHA-256")
        self.write("other.json", text.replace('"c"', '"d"'))
        self.assert_refused(["judge", path, "--contract", "other.json"], '"c", not "d"')
        own["text"] = text.replace("5%", "9%")
        self.write("own.json", record(steady(1, 1.1), contract=own))
        self.assert_refused(["judge", path], "changed after the run")


class Spread(JudgeTest):
    def spread(self, reference, candidate, code, change=lambda trials: None):
        trials = pairs(*([None if value is None else {"rows_per_second": value} for value in side]
                         for side in (reference, candidate)))
        change(trials)
        budget = {"max_worse": "5%", "spread_multiplier": 3, "max_spread": "10%"}
        return self.judge(trials, design="alternating", code=code, contract={
            "rule": "spread", "rounds": 3, "budgets": {"rows_per_second": budget}})

    def test_the_published_vectors(self):
        for reference, candidate, status, code in (
                ((100, 101, 99), (97, 98, 96), "within_budget", 0),
                ((100, 101, 99), (80, 81, 79), "material_regression", 1),
                ((100, 101, 99), (120, 121, 119), "improved", 0),
                ((100, 103, 97), (92, 95, 89), "noisy_not_material", 0),
                ((100, 112, 88), (100, 100, 100), "excess_variance", 1)):
            verdict = self.spread(reference, candidate, code)
            result = self.result(verdict, "rows_per_second")
            self.assertEqual(result["status"], status)
            self.assertEqual(self.kinds(verdict), [status] * code)
            if status == "material_regression":
                self.assertEqual((result["worse_change"], result["allowed_change"]), (0.2, 0.05))

    def test_the_report_prints_the_change_that_noise_allowed(self):
        self.spread((100, 103, 97), (92, 95, 89), 0)
        self.assertIn("-9.78%", self.text)

    def test_a_rise_from_zero_is_a_regression(self):
        self.judge(steady({"fsyncs": 0}, {"fsyncs": 3}, 3), "--budget", "fsyncs=5%",
                   design="alternating", code=1)

    def test_every_round_is_owed(self):
        verdict = self.spread((1, 1, 1), (1, 1, None), 1)
        self.assertEqual(verdict["rejections"], [
            {"kind": "missing_trial", "cell": "default", "round": 3, "side": "candidate"}])

    def test_one_side_first_twice_running_is_rejected(self):
        def swap(trials):
            trials[4]["order"], trials[5]["order"] = trials[5]["order"], trials[4]["order"]
        verdict = self.spread((1, 1, 1), (1, 1, 1), 1, swap)
        self.assertEqual(verdict["rejections"],
                         [{"kind": "not_interleaved", "cell": "default", "round": 3}])
        self.assertEqual(verdict["cells"], {})


class BadInput(JudgeTest):
    def test_bad_budgets(self):
        path = self.write("r.json", record(steady(*[{"wall_seconds": 1, "hits": 1}] * 2)))
        for budget, phrase in (("wall", "METRIC=PERCENT"), ("wall=5", "ambiguous"),
                               ("wall=0", "can't pass"), ("wall=2,5%", "with a point"),
                               ("wal=5%", 'did you mean "wall"'), ("hits=5%", ",higher"),
                               ("wall=5%,limit:1MiB", "is in bytes"), ("wall=5%,fast", '"fast"'),
                               ("wall=5%,slack:1parsec", 'unknown unit "parsec"')):
            self.assert_refused(["judge", path, "--budget", budget], phrase)
        self.assert_refused(["judge", path, "--bugdet", "wall=5%"], "did you mean --budget?")

    def test_broken_records(self):
        def broken(**keys):
            trials = steady(1, 1)
            trials[2].update(keys)
            return record(trials)
        for content, phrase in (
                ('{"format": "tare-record",\n "trials": [', "r.json:2:"),
                (record([], format_version=2), "format_version 2 is newer"),
                (record([], trails=[]), 'unknown key "trails"; did you mean "trials"?'),
                (broken(side="left"), 'trials[2]: "side"'), (broken(round=0), "out of range"),
                (broken(round=1), "repeated"), (broken(order=1), "order 1 is repeated"),
                (broken(outcome={"status": "completed", "values": {"a": "1"}}), "a number")):
            self.assert_refused(["judge", self.write("r.json", content)], "r.json", phrase)
        self.assert_refused(["judge", "absent.json"], "absent.json", "No such file")

    def test_a_record_that_does_not_fit_its_contract(self):
        contract = self.write("c.yaml", "name: c\nrounds: 10\ncells: [{id: default}]\n"
                                        "budgets: {wall: 5%}\n")
        for content, phrase in ((record(steady(1, 1, 10, "other")), 'unknown cell "other"'),
                                (record(steady(1, 1, 11)), "round 11 is out of range"),
                                (record(steady(1, 1, 10), "blocks"), "only for randomized")):
            self.assert_refused(["judge", self.write("r.json", content), "--contract", contract],
                                phrase)


if __name__ == "__main__":
    unittest.main()
