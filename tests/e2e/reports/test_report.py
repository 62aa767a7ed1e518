"""tare report in each of its formats, and the job summary."""
import unittest
from xml.etree import ElementTree

from harness import TareTest, needs_program
from pages import AWKWARD_NAMES, parse_html
from records import one_side, pairs, record, steady

FORMATS = ["text", "markdown", "html", "junit"]
UNDECIDED = pairs([1] * 30, [1, 1.1] * 15, "undecided")
MIXED = (steady(1, 1.01, 30, "held") + steady(1, 1.2, 30, "bad") + UNDECIDED
         + steady(1, 0.5, 30, "improved") + steady(1, 2, 30, "worst"))


class ReportTest(TareTest):
    def report(self, content, format_, *flags):
        path = self.write("record.json", content)
        return self.tare("report", path, "--format", format_, *flags).stdout

    def page(self, content, *flags):
        return parse_html(self.report(content, "html", *flags))

    def junit(self, content, *flags):
        """Each case's ending by its names, once the suite's counts are seen to agree."""
        suite = ElementTree.fromstring(self.report(content, "junit", *flags)).find("testsuite")
        for count, path in (("tests", "testcase"), ("failures", "*/failure"),
                            ("skipped", "*/skipped")):
            self.assertEqual(int(suite.get(count)), len(suite.findall(path)))
        return {(case.get("classname"), case.get("name")):
                next((child.tag for child in case if child.tag != "system-out"), "passed")
                for case in suite.findall("testcase")}

    def rendered(self, markdown):
        extensions = [word for name in ("table", "strikethrough", "autolink")
                      for word in ("-e", name)]
        return parse_html(
            self.run_program("cmark-gfm", "--unsafe", *extensions, input=markdown).stdout)


class Text(ReportTest):
    def test_it_is_what_judge_prints_but_a_fail_exits_with_0(self):
        text = self.report(record(MIXED), "text")
        self.assertEqual(text, self.tare("judge", "record.json", code=1).stdout)

    def test_a_large_change_reads_the_same_in_the_table_and_the_verdict(self):
        self.write("r.json", record(steady({"wall_seconds": 1}, {"wall_seconds": 15.41888})))
        self.assertRegex(self.tare("report", "r.json", "--budget", "wall=5%").stdout,
                         r"(?s) \+1442% .* rose by 1442% ")

    def test_a_run_is_reported_as_it_was_printed(self):
        for commands in (["true"], ["true", "true 2"]):
            printed = self.tare("run", "--runs", 3, "--output", "run.json", *commands).stdout
            self.assertTrue(self.tare("report", "run.json").stdout.startswith(printed))

    def test_a_ranking_has_its_ratios_in_markdown_and_html(self):
        content = one_side({"slow": [3] * 30, "fast": [1] * 30}) | {"design": "randomized"}
        for format_ in FORMATS[:3]:
            self.assertRegex(self.report(content, format_),
                             r"(?s)fast.*fastest.*slow.*3\.0× slower")

    def test_a_failed_trial_of_one_side_shows_in_every_format(self):
        content = one_side({"a": [1, "exit status 3"]})
        for format_ in FORMATS:
            self.assertIn("exit status 3", self.report(content, format_))

    def test_two_files_have_a_verdict_only_with_a_budget(self):
        for name, seconds in (("old", 1), ("new", 1.5)):
            self.write(name, one_side({"a": [seconds + i / 1000 for i in range(10)]}))
        for format_ in FORMATS:
            plain = self.tare("report", "old", "new", "--format", format_).stdout
            self.assertRegex(plain, r"\+49\.[78]")
            self.assertNotRegex(plain, "Pass|Fail|Inconclusive|<failure")
            gated = self.tare("report", "old", "new", "--format", format_, "--budget", "wall=5%")
            self.assertRegex(gated.stdout, "Fail|<failure")

    def test_a_record_with_no_trials_is_no_pass(self):
        for format_ in FORMATS[:3]:
            self.assertIn("Inconclusive", self.report(record([]), format_))
        self.assertEqual(list(self.junit(record([])).values()), ["skipped"])

    def test_a_summary_is_not_called_one_run(self):
        for format_ in FORMATS[:3]:
            report = self.report("test a ... bench: 5 ns/iter (+/- 1)\n", format_)
            self.assertIn("summary", report)
            self.assertNotIn("1 run", report)

    def test_bad_usage_is_refused(self):
        self.write("one.json", one_side({"a": [1]}))
        self.assert_refused(["report"], "expected one record")
        self.assert_refused(["report", "absent.json"], "absent.json")
        self.assert_refused(["report", "one.json", "--format", "pdf"], "markdown")
        self.assert_refused(["report", "one.json", "--budget", "wall=5%"], "one side")
        self.assert_refused(["report", "one.json", "--json"], "--json")


@needs_program("cmark-gfm")
class Markdown(ReportTest):
    def test_the_verdict_comes_first_and_then_the_worst_change(self):
        markdown = self.report(record(MIXED), "markdown")
        self.assertRegex(markdown, r"\A## . Fail\n\nIn worst, wall_seconds rose by 100%")
        self.assertEqual([row[1] for row in self.rendered(markdown).all("table")[0].rows()],
                         ["worst", "bad", "undecided", "held", "improved"])

    def test_all_but_the_worst_ten_are_folded(self):
        trials = [t for i in range(30) for t in steady(1, 1 + i / 1000, 20, f"c{i}")]
        page = self.rendered(self.report(record(trials), "markdown"))
        self.assertEqual(len(page.all("table")[0].rows()), 10)
        self.assertEqual(len(page.all("details")[0].rows()), 20)

    def test_a_huge_report_fits_a_comment_and_says_what_it_left_out(self):
        for cells, length in ((1000, 10), (40, 4000)):
            names = [f"{i}" + "&" * length for i in range(cells)]
            notes = {"warnings": names, "settings": dict(zip(names, names))}
            trials = [t for name in names[1:] for t in steady(1, 2, 22, name)]
            trials += pairs([1], ["&" * 100000], names[0])
            for content in (record(trials, **notes), one_side({n: [1] for n in names}, **notes)):
                markdown = self.report(content, "markdown")
                self.assertLess(len(markdown.encode()), 65536)
                self.assertIn("more rows did not fit", self.rendered(markdown).text)

    def test_names_stay_text(self):
        for name in AWKWARD_NAMES + ["1. x", "- x", "# x"]:
            sample = {"wall_seconds": 1, name: 1}
            content = record(steady(sample, sample | {"wall_seconds": 2}, cell=name),
                             warnings=[name], candidate={"label": name})
            page = self.rendered(self.report(content, "markdown"))
            self.assertEqual(page.all("table")[0].rows()[0][1], name)
            self.assertEqual(page.texts("td").count(name), 4)
            self.assertIn(f"In {name}, wall_seconds rose", page.text)
            self.assertFalse({"script", "img", "a", "em", "del", "ol", "h1"}
                             & {element.tag for element in page.all()})

    def test_a_mention_is_kept_from_the_forge_as_code(self):
        page = self.rendered(self.report(one_side({"@someone #12 a::b": [1]}), "markdown"))
        self.assertEqual(page.texts("code"), ["@someone", "#12"])


class JUnit(ReportTest):
    def test_a_regression_fails_and_doubt_is_never_a_pass(self):
        self.assertEqual(
            {cell: ending for (cell, _), ending in self.junit(record(MIXED)).items()},
            {"worst": "failure", "bad": "failure", "undecided": "skipped", "held": "passed",
             "improved": "passed"})

    def test_an_accepted_regression_is_skipped(self):
        self.assertEqual(self.junit(record(steady(1, 2)), "--accept", "wall"),
                         {("default", "wall_seconds"): "skipped"})

    def test_broken_trials_make_one_valid_case_whatever_they_printed(self):
        content = record(pairs([1, 1], ["exit status 1:\n\x1b[31m\x01\uffff", "again"]))
        self.assertEqual(self.junit(content), {("default", "trials"): "failure"})


class Html(ReportTest):
    def test_the_page_stands_alone(self):
        text = self.report(record(MIXED), "html")
        self.assertNotRegex(text, r"<script|<link|src=|url\(|@import|https?:")
        page = parse_html(text)
        for link in page.all("a"):
            self.assertIn(link.attributes["href"],
                          [f"#{heading.attributes.get('id')}" for heading in page.all("h2")])

    def test_each_interval_lies_against_its_budget_as_its_status_says(self):
        def place(element, attribute):
            return float(element.attributes[attribute].rstrip("%"))

        falling = steady({"rows_per_second": 100}, {"rows_per_second": 80}, 30, "slower")
        for trials, budget in ((MIXED, "wall=5%"), (falling, "rows_per_second=5%")):
            rows = self.page(record(trials), "--budget", budget).all("summary", "line")
            self.assertTrue(rows)
            for row in rows:
                line = place(row.all("line", "budget")[0], "x1")
                low, high = (place(span, "x2") for span in row.all("line", "span"))
                self.assertRegex(row.texts("span", "status")[0],
                                 "regression" if low > line else
                                 "inconclusive" if high > line else "within budget|improved")

    def test_drift_shows_in_run_order(self):
        rising = [1 + i / 100 for i in range(12)]
        page = self.page(record(pairs(rising, rising)[::-1]))
        numbers = [int(word) for word in page.all("path", "trace")[0].attributes["d"].split()[1:]]
        self.assertEqual(len(numbers), 24)
        self.assertEqual(numbers[::2], sorted(set(numbers[::2])))
        self.assertEqual(numbers[1::2], sorted(set(numbers[1::2]), reverse=True))

    def test_stages_are_side_by_side(self):
        sides = [{"wall_seconds": 3, "stage.load.wall_seconds": 1, "stage.sort.wall_seconds": sort}
                 for sort in (1, 2)]
        sides[1]["service.db.stage.sync.wall_seconds"] = 0.5
        rows = self.page(record(steady(*sides))).rows()
        self.assertIn(["load", "0%", "1.00 s → 1.00 s"], rows)
        self.assertIn(["sort", "+100%", "1.00 s → 2.00 s"], rows)
        self.assertIn(["db: sync", "", "- → 500 ms"], rows)

    def test_provenance_and_every_trial_are_there_in_full(self):
        samples = [{"wall_seconds": 1 + i / 1024, "rows": 2**64 - 1} for i in range(12)]
        rows = self.page(record(pairs(samples, samples), candidate={"revision": "ab" * 20},
                                host={"cpu_model": "Z80"})).rows()
        self.assertIn(["revision", "ab" * 20], rows)
        self.assertIn(["host", "Z80"], rows)
        raw = [row for row in rows if row[-1] == str(2**64 - 1)]
        self.assertEqual(sorted(float(row[-2]) for row in raw),
                         sorted(2 * [sample["wall_seconds"] for sample in samples]))

    def test_extreme_values_give_finite_plots(self):
        for reference, candidate in ((0, 0), (0, 3), (-5, 5), (1e-320, 1e-310), (1e-9, 1e300),
                                     (-1.7e308, 1.7e308), (1.7e308, 1.7e308), (1, 1 + 1e-15)):
            sides = [{"wall_seconds": value, "stage.a.wall_seconds": value, "n": value}
                     for value in (reference, candidate)]
            for content in (record(steady(*sides)), one_side({"a": sides})):
                for element in self.page(content).all():
                    self.assertNotRegex(str(element.attributes), r"\bnan|\binf\b|width': '-")


class Names(ReportTest):
    def test_they_stay_text_in_the_terminal_html_and_junit(self):
        both = record([t for name in AWKWARD_NAMES for t in steady(1, 2, 20, name)])
        for content in (both, one_side({name: [1, 2] for name in AWKWARD_NAMES})):
            text = self.report(content, "text")
            page = self.page(content)
            for name in AWKWARD_NAMES:
                self.assertIn(name, text)
                self.assertIn(name, page.texts("b"))
            self.assertEqual(page.all("script") + page.all("img"), [])
            self.assertEqual({cell for cell, _ in self.junit(content)}, set(AWKWARD_NAMES))

    def test_a_unit_stays_text_too(self):
        content = record(steady({"m": 1}, {"m": 2}), metrics={"m": {"unit": "<img>"}})
        page = self.page(content, "--budget", "m=5%,lower,limit:1")
        self.assertIn("2 <img>", page.text)

    def test_control_characters_are_spelled_out(self):
        name = "a\x1b[2J\u202eb"
        for content in (record(steady(1, 2, cell=name)), one_side({name: [1]})):
            for format_ in FORMATS:
                output = self.report(content, format_)
                self.assertIn("x1b", output)
                self.assertNotRegex(output, "[\x1b\u202e]")


class JobSummary(TareTest):
    COMPARE = ["compare", "--budget", "cost=5%,lower", "--output", "record.json",
               """echo '{"cost": 1}'""", """echo '{"cost": 2}'"""]

    def test_compare_and_gate_append_their_report_and_judge_does_not(self):
        summary = self.write("summary.md", "Earlier.")
        self.env["GITHUB_STEP_SUMMARY"] = str(summary)
        self.tare_json(*self.COMPARE, "--json", code=1)
        self.tare("judge", "record.json", code=1)
        self.write("gate.yaml", {
            "name": "costs", "cells": [{"id": "a", "run": """echo '{"cost": 1}'"""}],
            "budgets": {"cost": {"max_worse": "5%", "better": "lower"}}})
        self.tare("gate", "gate.yaml", "--out", "out")
        reports = [self.tare("report", path, "--format", "markdown").stdout
                   for path in ("record.json", "out")]
        self.assertEqual(summary.read_text(), "\n".join(["Earlier.", *reports]))
        self.assertEqual((self.dir / "out/report.md").read_text(), reports[1])

    def test_a_summary_that_cannot_be_written_leaves_the_verdict(self):
        done = self.tare(*self.COMPARE, code=1, env={"GITHUB_STEP_SUMMARY": "absent/summary"})
        self.assertIn("job summary", done.stderr)


if __name__ == "__main__":
    unittest.main()
