"""What an inconclusive verdict advises, from its own figures."""
import json
import random

from harness import TareTest
from records import pairs, record


def runs(seed, seconds, cpu_noise, wall_noise, busy=1.0, count=40):
    draw = random.Random(seed)
    cpus = [seconds * busy * draw.lognormvariate(0, cpu_noise) for _ in range(count)]
    return [{"wall_seconds": cpu / busy * (1 + abs(draw.gauss(0, wall_noise))), "cpu_seconds": cpu,
             "user_seconds": cpu, "sys_seconds": 0, "peak_rss_bytes": 1e8} for cpu in cpus]


class Advice(TareTest):
    def advice(self, *figures, budgets=("wall=2%",), **keys):
        self.write("r.json", record(pairs(runs(1, *figures, **keys), runs(2, *figures, **keys))))
        text = self.tare("judge", "r.json", *(f"--budget={each}" for each in budgets),
                         code=3).stdout
        self.assertNotIn("would support", text)
        return text.split("What would help:\n")[1].split("\n\n")[0]

    def test_a_long_noisy_run_gets_lockstep(self):
        self.assertRegex(self.advice(0.2, 0.05, 0.3), r"^  A pair varies.* with --lockstep\.$")

    def test_a_short_one_with_steady_cpu_time_gets_that_and_keeps_its_other_budgets(self):
        self.assertRegex(self.advice(0.005, 0.005, 0.5, budgets=("wall=2%", "rss=9%,slack:1KiB")),
                         r"--budget '?peak_rss_bytes=9%,slack:1024'? --budget '?cpu=2%'?\.$")

    def test_one_whose_cpu_time_is_noisy_too_gets_instructions(self):
        self.assertRegex(self.advice(0.005, 0.3, 0.3), r"--budget '?instructions=2%'?\.$")

    def test_one_that_mostly_waits_or_is_nearly_decided_gets_more_pairs(self):
        self.assertRegex(self.advice(0.2, 0.1, 0.1, busy=0.01), r"--resume --max-rounds \d+\.$")
        self.assertIn("--resume", self.advice(0.2, 0.01, 0.01, count=9))

    def test_a_pass_shows_leads_only_if_something_changed(self):
        timers = {"metrics": {"a_seconds.sum": {"source": "timer"}}}
        for wall, shown in ((1, False), (1.03, True), (0.5, True)):
            self.write("r.json", record(pairs([{"wall_seconds": 1, "a_seconds.sum": 0.5}] * 10,
                                              [{"wall_seconds": wall, "a_seconds.sum": 0.51}] * 10),
                                        **timers))
            for form in ("text", "markdown", "html"):
                page = self.tare("report", "r.json", "--format", form).stdout
                self.assertEqual("Where the change is" in page, shown, (wall, form))
            self.assertTrue(json.loads(self.tare("judge", "r.json", "--json").stdout)["leads"])
