"""The example pipeline: its answer, and that its figures are those of its work."""
import collections
import random
import re
import signal
import unittest

from harness import BUILD, EXAMPLES, SANITIZER, wait_until
from probing import ProbeTest

PIPELINE = EXAMPLES / "pipeline"
OPENCL_TEST = BUILD / "tests" / "devices" / "test_opencl"
BATCH = 65536
TEXT = bytes(random.Random(6).choices(b"etaoinETAz \n\xff0@[`{", k=9 * BATCH + 1000))
PAIRS = collections.Counter(re.findall(rb"(?=([a-z]{2}))", TEXT.lower()))
KEPT = sum(PAIRS.values())


class Pipeline(ProbeTest):
    def setUp(self):
        super().setUp()
        self.write("input", TEXT)
        # The drivers' own leaks are not ours to find.
        self.opencl = {"POCL_CACHE_DIR": str(self.dir / "pocl"), "ASAN_OPTIONS": "detect_leaks=0"}

    def need_opencl(self):
        if SANITIZER == "thread":
            self.skipTest("OpenCL's drivers are not built for the thread sanitizer")
        if not OPENCL_TEST.exists():
            self.skipTest("OpenCL's headers are not installed")

    def run_on_opencl(self, *arguments):
        self.need_opencl()
        process = self.leave(PIPELINE, "input", *arguments, env=self.opencl)
        if "on the CPU" in self.output:
            self.skipTest("there is no OpenCL device")
        return process

    def check_work(self, process):
        pair, count = PAIRS.most_common(1)[0]
        self.assertIn(f"{KEPT} pairs of letters in {len(TEXT) - 1} rows: {pair.decode()} {count},",
                      self.output)
        (engine,) = process["engines"]
        rows = len(TEXT) - 1
        self.assertEqual([(op["name"], op["rows_in"], op["rows_out"], op["batches"])
                          for op in engine["operators"]],
                         [("scan", rows, rows, 10), ("filter", rows, KEPT, 10),
                          ("aggregate", KEPT, len(PAIRS), 10)])
        (recorder,) = process["checkpoints"]
        for operation in ("capture", "restore"):
            self.assertEqual(recorder[operation]["submitted_copies"]["total_bytes"], 2 * 4 * BATCH)
            self.assertEqual(recorder[operation]["publication"]["samples"], 2)
        return engine, recorder["capture"]["device_execution"]

    def test_on_the_cpu_device_time_is_unavailable(self):
        engine, device = self.check_work(self.leave(PIPELINE, "--cpu", "input"))
        self.assertEqual((device["unavailable"], device["last_unavailable_reason"]),
                         (2, "backend_unsupported"))
        self.assertEqual(engine["operators"][1]["bytes_h2d"], 0)

    def test_on_opencl_it_gives_the_same_answer_with_device_time(self):
        process = self.run_on_opencl()
        engine, device = self.check_work(process)
        filtering = engine["operators"][1]
        self.assertEqual((filtering["backend"], filtering["bytes_h2d"], filtering["bytes_d2h"]),
                         ("opencl", 2 * (len(TEXT) - 1), len(TEXT) - 1))
        self.assertEqual(device["measured"]["samples"], 2)
        self.assertEqual(process["device_timers"][0]["measured"]["samples"], 10)
        _, device = self.check_work(self.run_on_opencl("--no-timing"))
        self.assertEqual((device["not_requested"], device["measured"]["samples"]), (2, 0))

    def test_with_no_opencl_platform_and_no_argument_it_runs_once_on_the_cpu(self):
        (self.dir / "none").mkdir()
        process = self.leave(PIPELINE, env={"OCL_ICD_VENDORS": str(self.dir / "none"),
                                            "OCL_ICD_FILENAMES": "", **self.opencl})
        self.assertIn("on the CPU", self.output)
        self.assertGreater(process["engines"][0]["spill"]["demotions"], 0)

    def test_it_spills_what_does_not_fit_its_memory(self):
        for memory, spilled in ((1, 2 * KEPT), (10**9, 0)):
            engine, _ = self.check_work(self.leave(PIPELINE, "--cpu", "--memory", memory, "input"))
            self.assertEqual((engine["spill"]["spilled_bytes"], engine["spill"]["reloaded_bytes"]),
                             (spilled, spilled))
            self.assertLessEqual(engine["tier_peaks"]["host_bytes"], memory)

    def test_it_loops_until_it_is_told_to_stop(self):
        self.write("small", "one two")
        looping = self.start(PIPELINE, "--cpu", "--loop", "small")
        looping.stdout.readline()
        wait_until(lambda: self.processes()[0]["engines"][0]["operators"][0]["batches"] > 1,
                   "a second query")
        looping.send_signal(signal.SIGTERM)
        self.assertIn("4 pairs of letters in 6 rows", looping.stdout.read())
        self.assertEqual(looping.wait(), 0)

    def test_bad_input_is_named(self):
        self.assertIn("missing: No such file", self.run_program(PIPELINE, "missing", code=1).stderr)
        self.assertIn("--memory", self.run_program(PIPELINE, "--memory", "1k", code=2).stderr)

    def test_the_opencl_adapters_outcomes_reach_another_process(self):
        self.need_opencl()
        done = self.run_program(OPENCL_TEST, env={"TARE_KEEP": "1", **self.opencl}, code=None)
        if done.returncode == 77:
            self.skipTest("there is no OpenCL device")
        timers = {timer["name"]: timer for timer in self.processes()[0]["device_timers"]}
        self.assertEqual((timers["profiled"]["measured"]["samples"],
                          timers["unprofiled"]["unavailable"],
                          timers["failed"]["failed_or_unproven"]), (1, 1, 1))


if __name__ == "__main__":
    unittest.main()
