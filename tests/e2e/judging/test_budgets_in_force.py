"""No budget is lost, turned round or lifted without a word. The figures are printed, not timed."""
import unittest

from harness import TareTest, strict_json
from records import pairs, record, steady


def prints(**values):
    return "echo '{%s}'" % ", ".join(f'"{name}": {value}' for name, value in values.items())


def contract(budgets, reference=100, candidate=300, cell=None, **keys):
    return {"reference": {"run": prints(cost_seconds=reference, size_bytes=1)},
            "candidate": {"run": prints(cost_seconds=candidate, size_bytes=1)},
            "cells": [{"id": "a", **(cell or {})}], "budgets": budgets, **keys}


class Gates(TareTest):
    def gate(self, written, *flags, code):
        self.write("gate.yaml", written)
        self.out = f"out{len(list(self.dir.glob('out*')))}"
        return self.tare("gate", "gate.yaml", "--out", self.out, *flags, code=code).stdout

    def check(self, *flags):
        return self.tare("gate", "gate.yaml", "--check", *flags).stdout

    def judge(self, metric, reference, candidate, *flags, code):
        self.write("r.json", record(steady({metric: reference}, {metric: candidate})))
        return self.tare("judge", "r.json", *(flags or ["--budget", f"{metric}=5%"]), code=code)


class Directions(Gates):
    def test_half_of_a_rate_is_a_regression(self):
        for name in ("rows_per_ms", "tokens_per_us", "throughput_bytes", "read_bytes_per_ms",
                     "ops_per_cpu_seconds", "rows_per_seconds", "widgets_per_second",
                     "Rows_Per_MS", "rows_per_ms.p50", "rows_per_500_ms",
                     "default_ops_per_second", "skiplist_inserts_per_second",
                     "non_blocking_reads_per_second", "batch_512_rows_per_second"):
            with self.subTest(name):
                self.assertIn("fell by 50", self.judge(name, 1000, 500, code=1).stdout)

    def test_more_of_a_cost_is_a_regression(self):
        for name in ("errors_per_second", "http_failures_per_second", "timeouts_per_second",
                     "commit_seconds", "p99_latency", "heap_bytes_per_op", "errors",
                     "non_heap_bytes", "cache_hit_latency_ms", "rate_limit_wait_seconds",
                     "latency_under_load_us", "time_until_ready_seconds", "load_rows_ms",
                     "latency_at_max_throughput", "p99_at_1000_qps_ms", "sign_in_latency",
                     "time_in_queue_ms", "wait_at_100_ms", "low_latency_mode_ms"):
            with self.subTest(name):
                self.assertIn("rose by", self.judge(name, 1, 100, code=1).stdout)

    def test_a_name_that_leaves_doubt_is_asked_about(self):
        for name in ("retries_per_second", "droppedFrames_per_second", "page_faults_per_second",
                     "heap_bytes_per_second", "cpu_cycles_per_second", "fsyncs_per_second",
                     "write_bw_bytes", "audio_seconds", "latency_pass_rate",
                     "unserved_requests_per_second",
                     "gc_seconds_per_second", "free_bytes", "saved_bytes", "uptime_seconds",
                     "time_between_failures_seconds", "requests_without_errors",
                     "requests_under_10_ms", "rows_per_bytes", "latency_score", "ops_ms",
                     "throughput_rows_us", "kills_per_second", "cpu_usage_per_second",
                     "throughput_at_p99_latency", "max_qps_under_latency_slo", "rows_in_100_ms",
                     "users_at_10_ms_latency", "ops_in_5_seconds", "low_latency_ratio",
                     "non_2xx_per_second", "memory_growth_bytes_per_second", "429s_per_second",
                     "p99_at_1000_requests_per_second", "battery_life_seconds",
                     'requests_per_second{status="503"}'):
            with self.subTest(name):
                self.assertIn("which way", self.judge(name, 2, 1, code=2).stderr)
                self.judge(name, 2, 1, "--budget", f"{name}=5%,higher", code=1)

    def test_a_run_shows_the_direction(self):
        done = self.tare("compare", "--budget", "rows_per_ms=5%", prints(rows_per_ms=1000),
                         prints(rows_per_ms=500), code=1)
        self.assertIn("higher is better for rows_per_ms", done.stdout)

    def test_another_tools_rate_of_errors_is_no_throughput(self):
        for name, errors in (("old", 1), ("new", 100)):
            self.write(name, f"BenchmarkA 10 5 ns/op {errors} errors/s\n" * 10)
        self.tare("judge", "old", "new", "--budget", "errors_per_second=5%", code=1)

    def test_the_guess_that_the_first_release_stored_is_corrected(self):
        self.write("r.json", record(
            steady({"rows_per_ms": 1000}, {"rows_per_ms": 500}), tool="tare 1.0.0",
            metrics={"rows_per_ms": {"unit": "count", "better": "lower", "source": "workload"}}))
        self.tare("judge", "r.json", "--budget", "rows_per_ms=5%", code=1)

    def test_its_doubtful_guess_stands_unless_a_pass_rests_on_it(self):
        metrics = {"free_bytes": {"unit": "bytes", "better": "lower", "source": "workload"}}
        for candidate, budget, code in ((1000, "5%", 0), (980, "5%", 0), (2000, "5%", 1),
                                        (500, "5%", 2), (500, "5%,lower", 0),
                                        (1000, "5%,limit:2000B", 2), (1000, "5%,limit:900B", 1)):
            with self.subTest(candidate=candidate, budget=budget):
                self.write("r.json", record(steady({"free_bytes": 1000}, {"free_bytes": candidate}),
                                            tool="tare 1.0.0", metrics=metrics))
                done = self.tare("judge", "r.json", "--budget", f"free_bytes={budget}", code=code)
                self.assertEqual("which way" in done.stderr, code == 2)
        self.assertEqual(self.tare_json("convert", "r.json")["metrics"], metrics)

    def test_its_guess_is_corrected_in_a_run_that_it_left_unfinished(self):
        self.gate({"reference": {"run": prints(rows_per_ms=1000)},
                   "candidate": {"run": prints(rows_per_ms=500)},
                   "cells": [{"id": "a"}], "budgets": {"rows_per_ms": "5%"}}, code=1)
        start = self.dir / self.out / "start.json"
        self.write(start, {**strict_json(start.read_text()), "tool": "tare 1.0.0"})
        (start.parent / "record.json").unlink()
        for trial in start.parent.rglob("trial.json"):
            self.assertIn('"higher"', trial.read_text())
            self.write(trial, trial.read_text().replace('"higher"', '"lower"'))
        metrics = self.tare_json("convert", self.out)["metrics"]
        self.assertEqual(metrics["rows_per_ms"]["better"], "higher")

    def test_a_cells_own_budget_keeps_the_contracts_direction(self):
        self.gate(contract({"cost_seconds": {"max_worse": "5%", "better": "higher"}}, 300, 100,
                           cell={"budgets": {"cost_seconds": "10%"}}), code=1)

    def test_a_wildcard_that_turns_a_metric_round_is_warned_of(self):
        done = self.judge("ops_per_second", 2, 1, "--budget", "*=5%,lower", code=0)
        self.assertIn("higher is better for ops_per_second", done.stdout)

    def test_a_checksum_is_pointed_to_expect(self):
        self.assertIn("expect: {checksum:", self.judge("checksum", 7, 7, code=2).stderr)
        done = self.judge("out_crc32", 7, 3, "--budget", "out_crc32=0%,lower,exact", code=0)
        self.assertIn('under "expect"', done.stdout)


class LostBudgets(Gates):
    def test_a_figure_that_a_wildcard_seems_to_cover_is_pointed_out(self):
        command = prints(a_ms=1, d_ms='"9"', inner='{"c_ms": 9}', version='"1.5"')
        warnings = self.tare_json("compare", "--json", "--budget", "*_ms=5%,exact", command,
                                  command)["warnings"]
        self.assertEqual([text.split('"', 1)[1] for text in warnings],
                         ['d_ms" is no metric, since it is in quotes',
                          'c_ms" is no metric, since it is inside another object'])

    def test_a_workload_that_says_it_failed_is_pointed_out(self):
        for values, count in (({"wait_ms": -1}, 1), ({"error": '"refused"'}, 1),
                              ({"status": '"failed"'}, 1), ({"error": '""', "status": '"ok"'}, 0)):
            warnings = self.tare_json("run", "--json", prints(**values)).get("warnings", [])
            self.assertEqual(sum("mark a failure" in text for text in warnings), count, values)

    def test_a_count_of_trouble_that_rises_is_pointed_out(self):
        names = ("failed", "dropped_rows", "timeouts", "rows", "requests_without_failure",
                 "time_to_failure", "failures_avoided", "dropdowns")
        for before, after, shown in ((0, 99, names[:3]), (10, 99, names[:3]), (99, 0, ())):
            sides = (prints(a_ms=1, **dict.fromkeys(names, count)) for count in (before, after))
            text = self.tare("compare", "--budget", "a_ms=5%", *sides).stdout
            self.assertEqual({name for name in names if f"Not gated: {name} in" in text},
                             set(shown), text)

    def test_a_time_that_falls_to_zero_is_pointed_out(self):
        for name, before, after, warned in (("load_seconds", 2, 0, True),
                                            ("p99_ms", 2, 0, True),
                                            ("load_seconds", 2, 1, False),
                                            ("load_seconds", 0, 0, False),
                                            ("copied_bytes", 2, 0, False),
                                            ("us_east_errors", 2, 0, False),
                                            ("requests_over_100_ms", 2, 0, False),
                                            ("sys_seconds", 2, 0, False)):
            text = self.judge(name, before, after, code=0).stdout
            self.assertEqual("to exactly 0" in text, warned, text)

    def test_a_term_that_is_given_twice_is_pointed_out(self):
        for terms, word in (("limit:1s,limit:9s", "limit"), ("5%,slack:0,slack:1s", "slack"),
                            ("5%,higher,lower", "direction")):
            for flag in ("--budget", "--add-budget"):
                with self.subTest(terms=terms, flag=flag):
                    budget, warning = (flag, f"cost_seconds={terms}"), f"its {word} more than once"
                    text = self.gate(contract({"cost_seconds": "5%"}, 2, 2), *budget, code=0)
                    self.assertIn(warning, text)
                    self.assertIn(warning, self.check(*budget))
        done = self.judge("a_seconds", 2, 2, "--budget", "a_seconds=5%,slack:1s,limit:9s", code=0)
        self.assertNotIn("more than once", done.stdout)
        done = self.judge("a_seconds", 2, 9, "--budget", "a_*=5%,lower,higher", code=0)
        self.assertIn("can so get worse and pass", done.stdout)

    def test_a_heading_is_pointed_to_the_name_that_it_is_read_as(self):
        for heading, name in (("wall_ms", "wall_seconds"), ("Size (KiB)", "size_bytes")):
            self.write("runs.csv", f"side,size_seconds,{heading}\n" + "old,1,5\nnew,1,5\n" * 10)
            self.assert_refused(["judge", "runs.csv", "--budget", f"{heading}=5%"],
                                f'did you mean "{name}"?')
        self.assert_refused(["judge", "runs.csv", "--budget", "size_of_everything=5%"],
                            "lists them")

    def test_a_new_metric_is_called_ungated_only_where_it_is(self):
        self.write("r.json", record(steady({"a_bytes": 1}, {"a_bytes": 1, "b_bytes": 1})))
        for budget, code in (("*_bytes=5%", 0), ("b_bytes=5%", 1)):
            text = self.tare("judge", "r.json", "--budget", budget, code=code).stdout
            self.assertEqual("New, and not gated: b_bytes" in text, code == 0, text)

    def test_the_flag_names_each_budget_that_it_drops_and_another_drops_none(self):
        written = contract({"cost_seconds": "20%"}, cell={"budgets": {"rss": {"limit": "1GiB"}}})
        text = self.gate(written, "--budget", "size_bytes=10%", code=0)
        for shown in (text, self.check("--budget", "size_bytes=10%"),
                      self.tare("report", self.out).stdout):
            self.assertIn("drops the contract's budget cost_seconds {max_worse: 20%}", shown)
            self.assertRegex(shown, "peak_rss_bytes {limit: .*} in the cell a; --add-budget")
        self.assertIn("Not gated: cost_seconds in a, +200", text)
        self.assertIn("size_bytes", self.gate(written, "--add-budget", "size_bytes=10%", code=1))
        self.assertIn("drops", self.tare("judge", self.out, "--budget", "size_bytes=1%").stdout)

    def test_an_added_budget_only_tightens_and_reaches_every_cell(self):
        for budgets, cell, added in (
                ({"cost_*": "20%"}, {}, "cost_seconds=limit:1000s"),
                ({"cost_seconds": "20%"}, {}, "cost_seconds=900%"),
                ({"cost_seconds": "900%"}, {}, "cost_*=20%"),
                ({"size_bytes": "5%"}, {"budgeted": ["size_bytes"]}, "cost_seconds=20%"),
                ({}, {"budgets": {"cost_seconds": {"limit": "1000s"}}}, "cost_seconds=20%")):
            with self.subTest(budgets=budgets, added=added):
                text = self.gate(contract(budgets, cell=cell), "--add-budget", added, code=1)
                self.assertIn("past its budget of 20%", text)

    def test_an_added_budget_keeps_the_defaults(self):
        verdict = self.tare_json("compare", "--json", "--rounds", 10, "--add-budget", "n_bytes=1%",
                                 prints(n_bytes=1), prints(n_bytes=2), code=1)
        self.assertEqual(verdict["cells"]["default"]["wall_seconds"]["allowed_change"], 0.05)
        verdict = self.tare_json("compare", "--json", "--parse", "--add-budget", "p99_seconds=9%",
                                 "echo BenchmarkA 1 5 ns/op 1 p99-ns",
                                 "echo BenchmarkA 1 9 ns/op 9 p99-ns", code=1)
        self.assertEqual([each["metric"] for each in verdict["rejections"]],
                         ["wall_seconds", "p99_seconds"])
        for looser in ("*=900%", "wall=limit:1s"):
            self.tare("compare", "--parse", "--add-budget", looser, "echo BenchmarkA 1 5 ns/op",
                      "echo BenchmarkA 1 9 ns/op", code=1)

    def test_a_budget_that_gives_way_is_named_with_the_way_to_keep_both(self):
        limit = {"cost_seconds": {"limit": "1000s"}}
        for written in (contract({"cost_seconds": "20%"}, cell={"budgets": limit}),
                        contract({"cost_*": "20%", **limit}),
                        contract({"cost_seconds": "20%"}, cell={"budgets": {"cost_*": "900%"}}),
                        contract({"cost_seconds": {"limit": "200s"}},
                                 cell={"budgets": {"cost_seconds": "900%"}})):
            with self.subTest(written):
                for text in (self.gate(written, code=0), self.check()):
                    self.assertIn("no longer applies to cost_seconds", text)
                both = text.split("to keep both, write ")[1].split("}")[0] + "}"
                self.write("gate.yaml", "{reference: %r, candidate: %r, cells: [{id: a}], "
                           "budgets: {%s}}" % (self.side(100), self.side(300), both))
                self.tare("gate", "gate.yaml", "--out", self.out + "-both", code=1)

    def side(self, cost):
        return {"run": "cat " + self.write(str(cost), {"cost_seconds": cost}).name}

    def test_a_change_that_only_a_limit_holds_is_pointed_out(self):
        done = self.judge("wall_seconds", 1, 3, "--budget", "wall=limit:9s", code=0)
        self.assertIn("Not gated: wall_seconds in default, +200%", done.stdout)

    def test_a_deliberate_override_is_no_warning(self):
        self.write("gate.yaml", contract({"cost_*": "5%"},
                                         cell={"budgets": {"cost_seconds": "50%"}}))
        self.assertNotIn("Warning", self.check())
        self.assertRegex(self.check(), "cost_seconds +max_worse: 50% +lower is better")

    def test_a_bare_amount_of_time_is_warned_of(self):
        done = self.judge("wall_seconds", 1, 2, "--budget", "wall=5%,slack:5", code=0)
        self.assertIn("taken as 5 seconds", done.stdout)
        self.write("gate.yaml", contract({"wall": {"limit": 200}}))
        self.assertIn("taken as 200 seconds", self.check())

    def test_what_a_benchmark_reports_itself_is_shown(self):
        line = "for n in A B C D E; do echo Benchmark$n 1 5 ns/op %d p99-ns; done"
        text = self.tare("compare", "--parse", line % 10, line % 90).stdout
        self.assertEqual(len([row for row in text.splitlines() if "90.0 ns" in row]), 5, text)
        self.assertIn("--add-budget 'p99_seconds=10%'", text)

    def test_a_contract_with_no_name_is_named_after_its_file(self):
        self.gate(contract({"size_bytes": "5%"}), code=0)
        self.assertEqual(self.tare_json("judge", self.out, "--json")["contract_name"], "gate")
        self.tare("judge", self.out, "--contract", "gate.yaml")


class Acceptances(Gates):
    def test_a_bare_one_passes_and_every_report_says_what_it_let_through(self):
        text = self.gate(contract({"cost_seconds": "5%"}, accept=["cost_seconds"]), code=0)
        self.assertIn("Pass: a regression was accepted (cost_seconds +200", text)
        self.assertIn("with no bound", text)
        for form in ("markdown", "html"):
            page = self.tare("report", self.out, "--format", form).stdout
            self.assertIn("Pass, with an accepted regression", page)
            self.assertNotIn("✅ Pass", page)
        self.assertIn("accepted", self.tare("report", self.out, "--format", "junit").stdout)

    def test_a_bound_holds_in_each_spelling(self):
        for bound, code in (("50%", 1), ("250%", 0)):
            for accept, flags in (([{"pattern": "a", "max_worse": bound, "reason": "why"}], []),
                                  ([f"a/cost_seconds={bound} why"], []),
                                  ([], ["--accept", f"cost_*={bound}: why"])):
                with self.subTest(accept=accept, flags=flags):
                    text = self.gate(contract({"cost_seconds": "5%"}, accept=accept), *flags,
                                     code=code)
                    self.assertIn("past its accepted bound of 50%" if code else "up to 250%: why",
                                  text)
                    self.tare("judge", self.out, code=code)

    def test_a_large_change_that_is_accepted_before_it_is_proved_is_no_green_pass(self):
        self.write("r.json", record(pairs([1] * 12, [2, 2, 1] * 4)))
        text = self.tare("judge", "r.json", "--accept", "wall").stdout
        self.assertIn("a regression was accepted (wall_seconds +100%)", text)

    def test_doubt_about_the_bound_is_no_pass(self):
        self.write("r.json", record(pairs([1] * 20, [1.4, 1.6] * 10)))
        self.tare("judge", "r.json", "--accept", "wall=50%", code=3)

    def test_an_undecided_verdict_does_not_hide_an_accepted_regression(self):
        self.write("r.json", record(steady(1, 2, cell="a") + pairs([1] * 12, [.9, 1.2] * 6, "b")))
        text = self.tare("judge", "r.json", "--accept", "a/wall", code=3).stdout
        self.assertRegex(text, "Inconclusive: a regression was accepted .*no other regression")


class Summary(Gates):
    def test_regressions_lead_then_what_could_hide_and_the_rest_is_folded(self):
        trials = steady(1, 2, 20, "broken") + pairs([1] * 20, [.5, 1.5] * 10, "wide")
        for i in range(20):
            trials += pairs([1] * 20, [1.02, 1.09] * 10, f"near{i}") + steady(1, 1, 20, f"held{i}")
        self.write("r.json", record(trials, stamp="smoke"))
        page = self.tare("report", "r.json", "--format", "markdown").stdout
        shown = page.split("<details>")[0]
        self.assertRegex(shown, r"(?s)Past their budgets.*\| broken .*What could still hide.*"
                                r"not ruled out is \+50.0% in wall_seconds of wide.*?\| wide ")
        self.assertEqual((shown.count("| near"), shown.count("| held")), (4, 0))
        self.assertEqual((page.count("| near"), page.count("| held")), (20, 20))
        self.assertIn("smoke: good for a verdict", page)


if __name__ == "__main__":
    unittest.main()
