"""Budgets on a tail across runs, and what the median's verdict says of the runs that it hides."""
from harness import TareTest
from records import one_side, pairs, record

TODAY = {"settings": {"rule_version": "2"}}


def runs(count, slow_every=0, scale=1):
    return [scale * (1 + i % 7 / 1000) * (7 if slow_every and i % slow_every == 2 else 1)
            for i in range(count)]


class Tails(TareTest):
    def judge(self, reference, candidate, *budgets, code, **keys):
        self.write("r.json", record(pairs(reference, candidate), **keys))
        return self.tare_json("judge", "r.json", "--json",
                              *(f"--budget={budget}" for budget in budgets), code=code)

    def test_each_statistic_is_judged_under_its_own_name(self):
        verdict = self.judge(runs(400), runs(400, 5), "wall=5%", "wall.p90=10%", "wall.mean=10%",
                             code=1, **TODAY)
        results = verdict["cells"]["default"]
        self.assertEqual(results["wall_seconds"]["status"], "within_budget")
        self.assertEqual([rejection["metric"] for rejection in verdict["rejections"]],
                         ["wall_seconds.p90", "wall_seconds.mean"])
        self.assertAlmostEqual(results["wall_seconds.p90"]["candidate_median"], 7, delta=0.05)
        self.assertAlmostEqual(results["wall_seconds.mean"]["worse_change"], 1.2, delta=0.1)
        self.assertEqual(verdict["warnings"], [])
        for form in ("text", "markdown", "html", "junit"):
            self.assertRegex(self.tare("report", "r.json", "--budget", "wall.p90=10%", "--format",
                                       form, code=None).stdout,
                             r"wall\\?_(<wbr>)?seconds\.(<wbr>)?p90")
        self.judge(runs(400), runs(400, 20), "wall.p99=10%", code=1)
        self.judge(runs(400), runs(400), "wall.p90=10%", "wall.mean=10%", "wall.p99=10%", code=0)

    def test_the_tail_is_the_bad_end_of_any_metric(self):
        def named(samples):
            return [{"ops_per_second": 1 / value, "a_seconds.p99": value, "a_seconds": 1}
                    for value in samples]
        verdict = self.judge(named(runs(300)), named(runs(300, 5)), "ops_per_second.p90=10%",
                             "a_seconds.p99.p90=10%", "a_seconds.p99=10%", code=1)
        self.assertEqual({rejection["metric"] for rejection in verdict["rejections"]},
                         {"ops_per_second.p90", "a_seconds.p99.p90"})
        self.assertEqual(verdict["cells"]["default"]["a_seconds.p99"]["status"], "within_budget")

    def test_a_wildcard_matches_no_statistic_and_a_slip_is_refused(self):
        verdict = self.judge(runs(60), runs(60), "*.p90=10%", code=1)
        self.assertEqual(verdict["rejections"][0]["kind"], "missing_metric")
        self.assert_refused(["judge", "r.json", "--budget", "wal.p90=10%"], "unknown metric")

    def test_a_limit_bounds_the_statistic(self):
        verdict = self.judge(runs(20), runs(20, 5), "wall.p90=limit:2s", code=1)
        self.assertEqual(verdict["rejections"][0]["kind"], "over_limit")

    def test_files_measured_apart_have_tails_even_when_sorted(self):
        self.write("old.json", one_side({"a": sorted(runs(300))}))
        self.write("new.json", one_side({"a": sorted(runs(310, 5))}))
        for budget in ("wall.p90=10%", "wall.mean=10%"):
            self.tare("judge", "old.json", "new.json", "--budget", budget, code=1)
            self.tare("judge", "old.json", "old.json", "--budget", budget)

    def test_far_slower_runs_that_persist_are_no_pass_and_name_their_budget(self):
        verdict = self.judge(runs(100), runs(100, 5), "wall=5%", code=3, **TODAY)
        self.assertEqual(verdict["cells"]["default"]["wall_seconds"]["far_worse_runs"],
                         {"reference": 0, "candidate": 7})
        self.assertIn("--budget 'wall_seconds.p90=10%'", verdict["warnings"][0])

    def test_one_far_slower_run_delays_a_pass_and_is_told_of(self):
        verdict = self.judge(runs(100), runs(100, 1000), "wall=5%", code=0, **TODAY)
        self.assertGreater(verdict["cells"]["default"]["wall_seconds"]["pairs"], 30)
        self.assertIn("far worse in 1 of", verdict["warnings"][0])
        self.judge(runs(15), runs(15, 1000), "wall=5%", code=0, **TODAY)
        self.judge(runs(28), runs(28, 5), "wall=5%", code=3, **TODAY)

    def test_a_record_of_1_0_keeps_its_pass(self):
        verdict = self.judge(runs(100), runs(100, 5), "wall=5%", code=0)
        self.assertIn("far worse", verdict["warnings"][0])

    def test_a_change_that_the_default_slack_hides_is_told_of(self):
        sides = [[{"peak_rss_bytes": size}] * 10 for size in (2_000_000, 2_400_000)]
        self.assertIn("rose by 20%, more than its budget of 5%",
                      self.judge(*sides, "rss=5%", code=0)["warnings"][0])
        self.assertEqual(self.judge(*sides, "rss=5%,slack:1MiB", code=0)["warnings"], [])
        self.assertEqual(self.judge(*sides, "rss=25%", code=0)["warnings"], [])
        self.judge(*sides, "rss=5%,slack:0", code=1)
