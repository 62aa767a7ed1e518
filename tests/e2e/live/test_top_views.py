"""tare top: each view, of known figures and of the running examples, at both sizes."""
import unittest

from dashboard import SIZES, DashboardTest
from harness import BUILD, EXAMPLES, TARE, wait_until


class KnownFigures(DashboardTest):
    def test_counters_and_gauges_are_rounded_in_the_table_and_exact_below(self):
        self.subject(f"job a {2**53 + 1}", "gauge cache_bytes 1572864", "job " + "x" * 200 + " 7")
        for size in SIZES:
            self.top(size=size).expect(r'"a"} +9.01P +0/s', "cache_bytes +1.50 MiB",
                                       "total 9007199254740993", "Jobs done, by kind",
                                       r'jobs_total\{kind="x+…x+"\} +7 ')

    def test_a_program_that_links_the_heap_library_opens_as_one_process(self):
        self.run_program(BUILD / "tests/stages/staged_linked", "thousand", env={"TARE_KEEP": "1"})
        screen = self.top()
        screen.expect("^▌thousand .*finished")
        screen.press("l", "/", "staged", "Enter").expect(r"staged_linked \(heap\) ")

    def test_a_timer_shows_the_last_interval_or_everything(self):
        self.subject(*["time step_seconds 2000000"] * 99, "time step_seconds 90000000")
        for size in SIZES:
            screen = self.top(size=size)
            screen.expect("step_seconds .* 0/s +- +- +-", "No samples in the last interval")
            screen.press("t").expect("since start", "0/s +2.00 ms +2.00 ms +90.0 ms",
                                     "samples 100 .* mean 2.88 ms", "Time to do one thing",
                                     "99│█", "^ +2.00 ms .* 90.0 ms .* now$")

    def test_heatmaps_put_each_count_in_its_band(self):
        subject = self.subject("job a 1", "ages queue_age", "request open_requests",
                               "time step_seconds 2000000")
        for size in SIZES:
            screen = self.top(size=size)
            screen.expect("queue_age +7")
            screen.press("j", "j", "Enter").expect(
                "^▌queue_age .* gauge histogram", r">60 │ *█+ +3 ━", r" 60 │ *█+ +1 ━",
                r" 30 │ *█+ +1 ━", r" 10 │ *█+ +2 ━")
            screen.press("k").expect("open requests by age", "(30 s|1 min) │.*█+ +1 ━", ">24 h │")
            screen.press("G").expect("samples by value")
            screen.expect("5.00 ms │.*██",
                          meanwhile=lambda: subject.do("time step_seconds 5000000"))
            screen.quit()

    def test_the_engine_shows_its_tree_operator_tiers_and_spills(self):
        self.subject("engine")
        for size in SIZES:
            screen = self.top(size=size, env={"NO_COLOR": "1"})
            text = screen.expect(
                r"^▌Join \[cuda\].* 200 +100 .*3.00 ms +3.00 MiB", r"^ ├─ Filter \[opencl\]",
                r"^ │  └─ ScanA \[cpu\]", r"^ └─ ScanB \[cpu\]", r"^ loose \[metal\]",
                "on a.id = b.id", "batches +2 ", "mean latency +3.00 ms", "to device +2.00 KiB",
                "from device +512 B", "^ device .* 4.00 MiB +4.00 MiB +8.00 MiB",
                "demoted +1 +0/s +1.00 MiB +0 B/s", "promoted +0 ")
            bar = next(line for line in text.splitlines() if line.startswith(" device"))
            self.assertAlmostEqual(bar.count("━"), bar.count("·"), delta=1)
            screen.press("j").expect("No operator measures this node")
            screen.press("G").expect("operator 2 on metal", "mean latency +- ")
            screen.press("s").expect("by time", "^▌ScanA")
            screen.quit()

    def test_checkpoints_show_capture_beside_restore_with_device_time_apart(self):
        self.subject("checkpoint", "kernel matmul 4000", "copy weights 2048")
        for size in SIZES:
            screen = self.top(size=size)
            screen.expect("Host phases +capture .*│ +restore",
                          "prepare_claim +2 +2.00 ms +3.00 ms .*│ +1 +5.00 µs",
                          "publication +0 +- +- ", "submitted +1 +4.00 KiB .*│ +0 ",
                          "measured +1 +7.00 ms .*│ +0 +- ",
                          "unavailable +0 +│ +1 +(backend_)?measurement_failed",
                          "abandoned_recovery +1 +8.00 ms", without=["11.0 ms"])
            screen.press("G").expect("Device time matmul", "measured +1 +4.00 µs",
                                     "Copies weights", "copies +1 +2.00 KiB")
            screen.quit()

    def test_stages_show_the_finished_and_the_running(self):
        self.subject("stage load 1200", "stage load 34", "begin index")
        for size in SIZES:
            screen = self.top(size=size)
            screen.expect(r"load +· finished +2 ", r"index +● running [\d.]+ m?s", r"items +1234\b")
            screen.press("j").expect("no run has finished", without=["wall_seconds"])
            screen.quit()


class Examples(DashboardTest):
    def test_the_indexer_has_live_metrics_heatmaps_and_stages(self):
        self.start(EXAMPLES / "indexer", "--loop", "--files", "200")
        # The selection starts on the first series that top sees, so all must be there.
        wait_until(lambda: "hits_total" in self.run_program(TARE, "dump", code=None).stdout,
                   "the indexer's last series")
        for size in SIZES:
            screen = self.top(size=size)
            screen.expect("indexer .*● running", r"documents_total +\S+ +[1-9]\S*/s .*[▁-█]",
                          r"insert_seconds .*/s +[\d.]+ [µm]s", "Documents indexed")
            screen.press("Tab", "/", "insert", "Enter").expect("samples by value", "s │.*██")
            screen.press("Tab").expect("read +[●·]", "index +[●·]", "query +[●·]", "● running",
                                       "wall_seconds")
            if size == SIZES[1]:
                screen.press("j").expect("commit_seconds  within the stage", "RSS  of the process")
            screen.quit()

    def test_the_pipeline_has_a_live_engine_and_checkpoints(self):
        self.start(EXAMPLES / "pipeline", "--loop", "--cpu")
        for size in SIZES:
            screen = self.top(size=size)
            screen.expect("pipeline .*● running", "1 Engine  2 Checkpoints")
            screen.press("1").expect(r"└─ scan \[cpu\]", "host +━+ ", "demoted +[1-9]")
            screen.press("Tab").expect("encode_submit +[1-9].*│ +[1-9]",
                                       "unavailable +[1-9].*unsupported")
            screen.quit()


if __name__ == "__main__":
    unittest.main()
