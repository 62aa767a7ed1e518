"""What a real Prometheus makes of native histograms."""
import math
import random
import unittest

from harness import needs_program, wait_until
from serving import ServeTest, query


class NativeHistograms(ServeTest):
    @needs_program("prometheus")
    def test_a_real_prometheus_gives_quantiles_within_two_percent(self):
        exporter = self.serve()
        chance = random.Random(1)
        times = [int(chance.lognormvariate(14, 2)) for _ in range(1001)]
        reals = [chance.gauss(0, 3) for _ in range(1000)] + [0]
        self.run_worker(*[f"time commit_seconds {ns} 1" for ns in times[:500]])
        self.worker(*[f"time commit_seconds {ns} 1" for ns in times[500:]],
                    *[f"real drift {value!r}" for value in reals], "bounded sizes 10 3",
                    "time idle_seconds 5 0", "begin waits", "gauge depth sum -5", "drop-in")
        target = f'static_configs: [{{targets: ["127.0.0.1:{exporter.port}"]}}]'
        port = self.prometheus(f"""
            global: {{scrape_interval: 1s}}
            scrape_configs:
              - {{job_name: native, {target}}}
              - {{job_name: text, params: {{format: [openmetrics]}}, {target}}}
            """, "--enable-feature=native-histograms").port
        wait_until(lambda: query(port, "up") == [1, 1], "both scrapes")
        for name, values in [("commit_seconds", [ns / 1e9 for ns in times]), ("drift", reals),
                             ("sizes", [3])]:
            for fraction in 0.01, 0.25, 0.5, 0.9, 0.99, 0.999:
                true = sorted(values)[math.ceil(fraction * len(values)) - 1]
                [found] = query(port, f"histogram_quantile({fraction}, {name})")
                self.assertAlmostEqual(found, true, delta=abs(true) * 0.02, msg=(name, fraction))
            self.assertEqual(query(port, f"histogram_count({name})"), [len(values)])
            self.assertAlmostEqual(query(port, f"histogram_sum({name})")[0], sum(values))
        for selector, value in [('jobs_done{program="theirs",tare_program="app"}', 4),
                                ("build_info", 1), ("depth", -5), ("sum by (job) (waits)", 1),
                                ('waits{gt="3600",le="+Inf"}', 0),
                                ("commit_seconds_max", max(times) / 1e9),
                                ('tare_saturated_series{family="wrapped_total"}', 1)]:
            self.assertEqual(query(port, selector), [value, value], selector)


if __name__ == "__main__":
    unittest.main()
