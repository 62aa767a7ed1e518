"""Budgets on instructions, on a machine without hardware counters."""
import json
import os
import subprocess
import unittest

from harness import TARE, WORKLOADS, needs_program
from records import one_side, pairs, record
from running import RunningTest, values

LOOPS = WORKLOADS / "loops"
HAS_COUNTERS = "instructions" in values(json.loads(subprocess.run(
    [TARE, "run", "--json", "true"], capture_output=True, check=True).stdout))
without_counters = unittest.skipIf(HAS_COUNTERS, "this machine has hardware counters")


@needs_program("valgrind")
@without_counters
class UnderValgrind(RunningTest):
    def count(self, *arguments):
        return values(self.tare_json("run", "--json", "--instructions", *arguments))

    def test_a_small_rise_fails_within_five_pairs(self):
        verdict = self.tare_json("compare", "--json", "--budget", "instructions=1%", "--output",
                                 "r.json", f"{LOOPS} 2", f"{LOOPS} 2.031", code=1)
        result = verdict["cells"]["default"]["instructions"]
        self.assertAlmostEqual(result["worse_change"], 0.015, delta=0.001)
        saved = self.load("r.json")
        self.assertLessEqual(len(saved["trials"]), 10)
        self.assertEqual(saved["settings"]["instructions_source"], "valgrind")
        # valgrind alone takes some tens of MiB, and a tenth of a second to start.
        self.assertLess(values(saved)["peak_rss_bytes"], 10 << 20)
        self.assertLess(values(saved)["cpu_seconds"], 0.08)
        self.assertEqual(self.tare_json("judge", "--json", "r.json", code=1), verdict)

    def test_counting_ends_once_decided_and_the_timed_pairs_go_on(self):
        verdict, saved = self.gate({
            "cells": [{"id": "a", "run": f"exec {LOOPS} 0.1"}],
            "budgets": {"instructions": {"max_worse": "1%"}, "rss": {"max_worse": "50%"}}})
        self.assertEqual([verdict["cells"]["a"][name]["pairs"]
                          for name in ("instructions", "peak_rss_bytes")], [4, 10])
        self.assertEqual(["instructions" in trial["outcome"]["values"]
                          for trial in saved["trials"]], [True] * 8 + [False] * 12)

    def test_work_before_a_fork_or_an_exec_counts_once(self):
        counts = self.count(*(word for name, steps in (("plain", "3"), ("fork", "2 fork 1"),
                                                       ("exec", "2 exec 1"))
                              for word in ("--stage", f"{name}={LOOPS} {steps}")))
        plain = counts["stage.plain.instructions"]
        self.assertGreater(plain, 6e6)
        self.assertAlmostEqual(counts["stage.fork.instructions"] / plain, 1, delta=0.03)
        self.assertAlmostEqual(counts["stage.exec.instructions"] / plain, 1, delta=0.03)
        self.assertAlmostEqual(counts["instructions"] / plain, 3, delta=0.06)

    def test_a_command_that_fails_under_valgrind_alone_is_no_regression(self):
        self.assert_refused(["compare", "--budget", "instructions=1%", "true",
                             'case $LD_PRELOAD in *vgpreload*) exit 9;; esac'],
                            "the candidate runs, but not under valgrind", "exit status 9")
        self.assertIn("failed in round 1", self.tare("compare", "--budget", "instructions=1%",
                                                     "true", "false", code=1).stdout)


class Sources(RunningTest):
    @without_counters
    def test_what_nothing_can_count_is_an_error(self):
        commands = [f"{LOOPS} 1"] * 2
        self.assert_refused(["compare", "--budget", "instructions=1%", *commands],
                            "install the package valgrind", env={"PATH": os.devnull})
        self.assert_refused(["compare", "--budget", "cycles=1%", *commands], "hardware counters")
        self.write("r.json", record(pairs([1] * 10, [1] * 10)))
        self.assert_refused(["judge", "r.json", "--budget", "instructions=1%"], "valgrind")

    @without_counters
    def test_a_framework_s_run_is_not_counted(self):
        line = "echo 'BenchmarkA-2 100 10 ns/op'"
        self.assert_refused(["compare", "--parse", "--budget", "instructions=1%", line, line],
                            "a fixed number of times")

    def save(self, name, source):
        saved = one_side({"default": [{"instructions": 1000 + i, "wall_seconds": 1 + i / 100}
                                      for i in range(6)]})
        for trial in saved["trials"] if source else []:
            trial["outcome"]["notes"] = {"instructions_source": source}
        self.write(name, saved)

    def test_counts_of_two_sources_are_never_compared(self):
        self.save("counters.json", None)
        self.save("valgrind.json", "valgrind")
        both = ["counters.json", "valgrind.json"]
        self.tare("judge", "valgrind.json", "valgrind.json", "--budget", "instructions=1%")
        self.assert_refused(["judge", *both, "--budget", "instructions=1%"],
                            "by hardware counters and some by valgrind")
        verdict = self.tare_json("judge", "--json", *both, "--budget", "wall=50%")
        self.assertEqual(list(verdict["cells"]["default"]), ["wall_seconds"])
        self.assert_refused(["convert", *both], "can't be compared")
        self.tare("history", "add", "--db", "h.db", *both)
        self.assertRegex(self.tare("history", "show", "--db", "h.db", "--json").stdout,
                         r'(?s)"instructions".*"instructions\.valgrind"')
