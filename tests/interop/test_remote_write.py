"""Remote write, to a real Prometheus on loopback."""
import unittest

from harness import needs_program, wait_until
from serving import ServeTest, ask, query

RECEIVER = "--web.enable-remote-write-receiver"


@needs_program("prometheus")
class RealReceiver(ServeTest):
    def test_an_outage_leaves_no_gap_and_keeps_the_gauges_of_a_job_that_ended_in_it(self):
        server = self.prometheus("", RECEIVER)
        port = server.port
        exporter = self.push_to(port, "--push-label", "instance=east")
        worker = self.worker("add rows_total a 1", "add rows_total gone 1")
        rows = 'rows_total{job="tare",instance="east",program="app",key="a"}'
        wait_until(lambda: query(port, "rows_total") == [1, 1], "the first push")
        server.process.terminate()
        server.process.wait()

        for _ in range(2):
            worker.do("add rows_total a 1")
            pending = exporter.scrape()["tare_serve_push_pending_samples"]
            wait_until(lambda: exporter.scrape()["tare_serve_push_pending_samples"] > pending,
                       "another push to be queued")
        self.run_worker("gauge loaded sum 7", program="job")
        worker.do("add rows_total a 1", "remove rows_total gone")
        self.prometheus("", RECEIVER, port=port)
        wait_until(lambda: query(port, "rows_total") == [4], "the backlog and the stale marker")
        [history] = ask(port, "query", query=f"{rows}[10m]")["result"]
        self.assertEqual(sorted({value for _, value in history["values"]}), list("1234"))
        wait_until(lambda: query(port, 'loaded{program="job"}') == [7], "the job's gauge")
        self.assertEqual(exporter.scrape()["tare_serve_push_dropped_samples_total"], 0)
        self.assertIn("works again", exporter.said())
        exporter.stop()

    def test_a_stop_pushes_every_kind_of_series_of_a_job_shorter_than_the_interval(self):
        port = self.prometheus("", RECEIVER, "--enable-feature=native-histograms").port
        wait_until(lambda: ask(port, "query", query="1"), "Prometheus")
        exporter = self.push_to(port, "--push-native-histograms", "--buckets", "10ms,1s",
                                interval="4m")
        self.run_worker("gauge loaded sum 5")
        self.run_worker("gauge loaded sum 7", "time commit_seconds 3000000 90", "drop-in",
                        "real drift -2", "add-many rows_total k 5000")
        exporter.stop()
        for expression, value in [
                ("loaded", 7), ("build_info", 1), ("sum(rows_total)", 5000),
                ('jobs_done{job="tare",exported_job="nightly",tare_program="app"}', 4),
                ('commit_seconds_bucket{le="1.0"}', 90), ("commit_seconds_sum", 0.27),
                ("histogram_quantile(0.99, commit_seconds)", 0.003),
                ("histogram_quantile(0.5, drift)", -2)]:
            [found] = query(port, expression)
            self.assertAlmostEqual(found, value, msg=expression,
                                   delta=abs(value) * (0.02 if "quantile" in expression else 1e-9))


if __name__ == "__main__":
    unittest.main()
