"""Double histograms, exact names, info and saturated totals, through every command."""
import json
import sys
import unittest

from dashboard import DashboardTest
from harness import BUILD, PROGRAMS, SANITIZER, SOURCE, needs_program
from instrumented import KEEP, InstrumentedTest, by_name
from serving import ServeTest, samples

CLIENT = PROGRAMS / "moved_client"


class Dump(InstrumentedTest):
    def test_every_format_has_them_and_a_saved_snapshot_reads_the_same(self):
        self.run_program(CLIENT, "-1", env=KEEP)
        saved = self.write("saved.json", self.tare("dump", "--format", "json").stdout)
        for form in "text", "json", "prometheus", "openmetrics":
            self.assertEqual(self.tare("dump", saved, "--format", form).stdout,
                             self.tare("dump", *self.files(), "--format", form).stdout)
        found = by_name(self.processes()[0])
        self.assertEqual([found["ratio"][key] for key in ("number", "sum", "p50", "max", "bounds")],
                         ["double", 1.375, 0.25, 2, [0.25, 0.5]])
        self.assertEqual(found["ratio"]["buckets"][:2], [[-1.5, 1, -1.5], [0.25, 2, 0.5]])
        self.assertTrue(found["bytes_total"]["saturated"])
        text = self.tare("dump").stdout
        self.assertRegex(text, r"ratio +histogram +5 +1.375 +0.25 +2 +2 +2\n")
        self.assertRegex(text, r"bytes_total +counter +saturated: 18446744073709551615\n")

    def test_a_saved_double_histogram_that_is_wrong_is_refused_by_name(self):
        self.run_program(CLIENT, env=KEEP)
        good = self.tare("dump", "--format", "json").stdout
        for key, value, reason in (("max", "NaN", '"max" must be a number'),
                                   ("sum", None, '"sum" must be a number'),
                                   ("bounds", [0.5, 0.25], "above the one before"),
                                   ("bounds", ["+Inf"], '"bounds" must be numbers'),
                                   ("buckets", [[1, 2.5, 1]], "buckets[0] must be"),
                                   ("number", "signed", '"unsigned" or "double"')):
            document = json.loads(good)
            by_name(document["processes"][0])["ratio"][key] = value
            self.assert_refused(["dump", self.write("bad.json", json.dumps(document))], reason)

    def test_the_library_has_the_tools_version(self):
        version = self.tare("--version").stdout.split()[1]
        header = (SOURCE / "include/tare/base.h").read_text()
        self.assertIn(f'#define TARE_VERSION "{version}"', header)

    @unittest.skipIf(SANITIZER, "Python can't load a sanitized library")
    def test_an_interpreter_is_named_after_its_script(self):
        script = self.write("indexer.py", "import ctypes, sys\n"
                                          "ctypes.CDLL(sys.argv[1]).tare_segment_check()\n")
        self.run_program(sys.executable, "-u", script, BUILD / "libtare.so", env=KEEP)
        self.assertEqual(self.processes()[0]["program"], "indexer")


class Run(InstrumentedTest):
    def test_a_budget_judges_a_double_histogram_and_never_passes_a_saturated_counter(self):
        def compare(budget, code):
            return self.tare("compare", "--budget", budget, "--max-rounds", "12", f"{CLIENT} -1",
                             f"{CLIENT} -2", code=code)
        compare("ratio.p50=1%,lower", 0)
        done = compare("bytes_total=1%,lower", None)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("saturated", done.stdout + done.stderr)
        self.assertRegex(self.tare("run", "--runs", "2", CLIENT).stdout, r"ratio +5 +1.38 +0.275 ")


class Serve(ServeTest):
    @needs_program("promtool")
    def test_they_fold_across_a_restart_and_a_saturated_counter_recovers(self):
        exporter = self.serve()
        for amount in 5, -1:
            self.run_program(CLIENT, amount, env={"TARE_PROGRAM": "app"})
        exporter.scrape()
        exporter.stop()
        exporter = self.serve()
        self.run_program(CLIENT, 2, env={"TARE_PROGRAM": "app"})
        page = exporter.text()
        expected = {'ratio_bucket{program="app",le="0.25"}': 9, 'ratio_sum{program="app"}': 4.125,
                    'ratio_count{program="app"}': 15,
                    'hits{program="app",pid="7"}': 9, 'bytes_total{program="app"}': 7}
        self.assertEqual({name: samples(page).get(name) for name in expected}, expected)
        checked = self.run_program("promtool", "check", "metrics", input=page, code=None)
        self.assertEqual((checked.stdout + checked.stderr).splitlines(),
                         ['hits counter metrics should have "_total" suffix'])


class Top(DashboardTest):
    def test_a_double_histogram_has_its_figures_and_its_chart(self):
        self.run_program(CLIENT, env=KEEP)
        screen = self.top()
        screen.expect("wait_seconds")
        screen.press("G").expect("wait_seconds .* 2.00 ms +90.0 ms +90.0 ms", "mean 19.6 ms",
                                 "^ +2.00 ms .* 90.0 ms$")
        screen.press("k").expect("samples 5 .* p50 0.25", "^ +-1.50? .* 2(.00)?$")


if __name__ == "__main__":
    unittest.main()
