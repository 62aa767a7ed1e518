"""After a Fail on memory, tare names the call site."""
from harness import SOURCE, TareTest, strict_json

MIB = 1 << 20


class Allocations(TareTest):
    def build(self, *flags):
        self.run_program("cc", "-O2", "-g", "-pthread", *flags, "-o", "growing",
                         SOURCE / "tests" / "workloads" / "growing.c")

    def compare(self, budget, reference, candidate, *flags, code=1):
        self.verdict = strict_json(self.tare(
            "compare", "--json", "--output", "record.json", "--budget", budget, *flags,
            f"./growing {reference}", f"./growing {candidate}", code=code).stdout)
        return [lead for lead in self.verdict["leads"] if lead["kind"] == "allocation"]

    def figures(self, lead):
        return [lead[key] for key in ("name", "change_bytes", "change_allocated_bytes",
                                      "change_calls", "change_peak_bytes")]

    def setUp(self):
        super().setUp()
        self.build()

    def test_a_fail_on_rss_names_an_inlined_site_in_every_report(self):
        [lead] = self.compare("rss=10%", "churn=100 hold=2", "churn=100 hold=10")
        self.assertEqual(self.figures(lead), ["hold", 8 * MIB, 8 * MIB, 8, 8 * MIB])
        self.assertEqual(lead["callers"], ["main"])
        self.assertEqual(self.tare_json("judge", "--json", "record.json", code=1)["leads"],
                         self.verdict["leads"])
        for form in ("text", "markdown", "html"):
            self.assertRegex(self.tare("report", "record.json", "--format", form, code=None).stdout,
                             r"(?s)held at the peak.*hold.*growing\S*c:12.*8\.00 MiB")

    def test_calls_through_libc_in_threads_and_children_are_laid_to_the_caller(self):
        leads = self.compare("allocs=5%", "churn=100 child=50", "churn=300 child=150", "--heap")
        self.assertEqual(self.figures(leads[0])[:4], ["churn", 300 * 16, 300 * 16, 300])

    def test_the_same_blocks_held_for_longer_show_at_the_peak(self):
        [lead] = self.compare("peak_heap_bytes=5%", "batch=2", "batch=16", "--heap")
        self.assertEqual(self.figures(lead), ["batch", 14 * MIB, 0, 0, 14 * MIB])

    def test_sampled_counts_are_near_the_truth(self):
        leads = self.compare("allocs=5%", "churn=1000", "churn=301000", "--heap")
        self.assertAlmostEqual(leads[0]["change_calls"], 300000, delta=9000)

    def test_no_change_and_no_view_are_both_said(self):
        self.assertEqual(self.compare("allocs=5%", "hold=1", "hold=1", "--heap", "--where",
                                      "--rounds", 10, code=0), [])
        self.assertIn("No call site's change stands", self.tare("judge", "record.json").stdout)
        self.build("-static")
        self.assertEqual(self.compare("rss=10%", "hold=2", "hold=10"), [])
        self.assertIn("statically linked", " ".join(self.verdict["warnings"]))

    def test_a_service_is_followed(self):
        self.write("gate.yaml", """
            name: services
            reference: {env: {HELD: 1}}
            candidate: {env: {HELD: 9}}
            services: [{name: store, start: './growing hold=$HELD; touch $TARE_TMP/up; sleep 60',
                        ready: 'test -e $TARE_TMP/up'}]
            cells: [{id: one, run: './growing hold=$HELD'}]
            budgets: {peak_rss_bytes: {max_worse: 10%}}
            """)
        self.tare("gate", "gate.yaml", "--out", "out", code=1)
        leads = strict_json((self.dir / "out" / "verdict.json").read_text())["leads"]
        self.assertEqual(self.figures(leads[0])[:2], ["hold", 16 * MIB])
