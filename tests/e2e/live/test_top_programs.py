"""tare top: quantiles over time, workers merged, crashes, and reading from an exporter."""
import json
import unittest

from dashboard import DashboardTest
from serving import ServeTest


class TopTest(DashboardTest, ServeTest):
    def two_workers(self):
        return (self.worker("add rows_total a 3", "gauge depth sum 10", "time step_seconds 1000 1"),
                self.worker("add rows_total a 4", "gauge depth sum 20", "time step_seconds 9000 2"))

    def check_merging(self, *target):
        first, second = self.two_workers()
        self.worker("add rows_total a 100", program="other")
        screen = self.top(*target)
        screen.expect("3 processes", r"^▌app \(2 workers\) +● running +all")
        screen.press("Enter", "t")
        screen.expect("2 workers merged", r"rows_total\S+ +7 ", r"depth\S+ +30 ", "9.00 µs")
        first.do("add rows_total a 10")
        first.exit()
        screen.expect("1 worker merged", r"rows_total\S+ +17 +0", r"depth\S+ +20 ")
        second.kill()
        screen.expect("0 workers merged  ○ exited", r"rows_total\S+ +17 ", without=["depth"])
        self.worker("add rows_total a 5")
        screen.expect("1 worker merged  ● running", r"rows_total\S+ +22 ")
        screen.quit()


class Quantiles(TopTest):
    def test_the_charts_keep_the_quantiles_of_earlier_intervals(self):
        worker = self.worker("time step_seconds 900000000 1")
        screen = self.top(interval="200ms")
        screen.expect("No samples")
        screen.press("p").expect("paused")
        worker.do("time step_seconds 2000 90", "time step_seconds 7000000 10")
        screen.press("p").expect("No samples", r"p99 +7.00 ms│ *█", r"p50 +2.00 µs│ *█")

    def test_among_thousands_of_timers_any_row_gets_its_quantiles(self):
        worker = self.worker("time-many step_seconds 5000 2000")
        screen = self.top(size=(160, 50))
        screen.expect("1/2000", r"last \d")
        worker.do("time-many step_seconds 8000 2000")
        screen.press("t", "G").expect(r'"1999"} +2 +0\S* +5.00 µs +8.00 µs +8.00 µs')
        screen.press("t").expect(r'"1999"} +\d+ +[1-9]\S* +3.00 µs +3.00 µs',
                                 meanwhile=lambda: worker.do("time-many step_seconds 3000 2000"))
        worker.kill()
        screen.expect("crashed")
        screen.press("p", "PageUp", "PageUp").expect(r"^▌.* 8.00 µs", without=['"1999"'])


class Programs(TopTest):
    def test_workers_are_merged_as_they_come_and_go(self):
        self.check_merging()

    def test_a_saved_snapshot_merges_too(self):
        self.two_workers()
        self.write("saved.json", self.tare("dump", "--json").stdout)
        screen = self.top("saved.json")
        for _ in range(2):
            screen.expect("2 processes")
            screen.press("Enter").expect("2 workers merged", r"rows_total\S+ +7 ")
            screen.press("l")

    def test_a_kept_crash_is_listed_and_does_not_stand_in_the_way(self):
        exporter = self.serve()
        self.run_worker("gauge depth sum 77", "die")
        exporter.scrape()
        self.worker("add rows_total a 3")
        screen = self.top()
        screen.expect("● running", "rows_total")
        screen.press("l").expect("app +○ crashed")
        screen.press("G", "Enter").expect("○ exited: crashed", r"depth\S+ +77")


class Remote(TopTest):
    def test_workers_are_merged_through_an_exporter(self):
        self.check_merging(f"http://127.0.0.1:{self.serve().port}")

    def test_rates_are_live_and_an_outage_is_survived(self):
        exporter = self.serve()
        worker = self.worker("add rows_total a 3")
        screen = self.top(f"http://127.0.0.1:{exporter.port}/metrics")
        screen.expect("● running", r"rows_total\S+ +\d+ +[1-9]\S*/s",
                      meanwhile=lambda: worker.do("add rows_total a 1"))
        exporter.stop()
        screen.expect("not updated: can't read", "rows_total")
        self.serve(port=exporter.port)
        screen.expect("● running", without=["not updated"])
        worker.exit()
        screen.expect("○ exited", "may not be final")
        screen.quit()

    def test_every_way_to_name_an_exporter_works_and_errors_hide_the_password(self):
        self.worker("add rows_total a 3")
        exporter = self.serve()
        host = f"127.0.0.1:{exporter.port}"
        for url in host, f"HTTP://{host}/", f"{host}/metrics/", f"http://{host}/snapshot.json":
            self.assertEqual(json.loads(self.tare("dump", "--json", url).stdout)
                             ["processes"][0]["program"], "app")
        self.assert_refused(["dump", f"http://me:secret@{host}/other"],
                            f"http://{host}/other/snapshot.json: HTTP status 404")


if __name__ == "__main__":
    unittest.main()
