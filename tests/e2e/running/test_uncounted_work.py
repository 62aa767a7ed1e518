"""Work that the plain figures miss is counted, or they are absent with the reason."""
import os
import shutil
import unittest

from harness import BUILD, SANITIZER, TARE, WORKLOADS, needs_program, strict_json, wait_until
from running import MIB, RunningTest, values

UNCOUNTED = WORKLOADS / "uncounted"
ALLOCATING = BUILD / "tests" / "stages" / "allocating"


class Processes(RunningTest):
    def test_workers_that_nobody_reaps_count_or_leave_the_cpu_time_absent(self):
        record = self.tare_json("run", "--json", f"{UNCOUNTED} disown")
        self.assertIn("SIGCHLD", record["metrics"]["minor_faults"]["absent"])
        if "cpu_seconds" not in values(record):
            self.assertIn("SIGCHLD", record["metrics"]["cpu_seconds"]["absent"])
            self.skipTest("perf events are denied here")

        def noticed():
            """Deeper down, time that a hypervisor stole may hide the loss."""
            found = self.tare_json("run", "--json", f"{UNCOUNTED} disown; echo")
            return "absent" in found["metrics"]["block_in"] and found
        nested = wait_until(noticed, "a deeper loss to be noticed")
        _, served = self.gate({
            "rule": "spread", "rounds": 3, "gate_performance": False,
            "reference": {}, "candidate": {},
            "services": [{"name": "s", "start": f"exec {UNCOUNTED} serve"}],
            "cells": [{"id": "c", "run": ": > request; until rm reply; do sleep 0.01; done"}],
            "budgets": {"wall_seconds": {"max_worse": "5%"}}}, code=None)
        for seconds in (values(record)["cpu_seconds"], values(nested)["cpu_seconds"],
                        values(served)["service.s.cpu_seconds"]):
            self.assertGreater(seconds, 0.28)

    def test_they_count_in_every_trial_and_not_only_the_first(self):
        cpu = str(min(os.sched_getaffinity(0)))
        done = self.run_program("taskset", "-c", cpu, TARE, "run", "--json", "--runs", "5",
                                f"{UNCOUNTED} disown")
        record = strict_json(done.stdout)
        seconds = [values(record, index).get("cpu_seconds") for index in range(5)]
        if seconds == [None] * 5:
            self.skipTest("perf events are denied here")
        self.assertGreater(min(seconds), 0.28)

    @needs_program("make")
    def test_a_program_that_a_recipe_lacks_is_pointed_out(self):
        self.write("Makefile", "all:\n\tseq 9 | gzipp | wc -c\n")
        self.assertIn('no program "gzipp"', self.tare_json("run", "--json", "make")["warnings"][0])

    def test_the_peak_is_called_the_largest_only_among_several(self):
        self.assertNotIn("largest", self.tare("run", "true").stdout)
        self.assertIn("largest of several", self.row(self.tare("run", "seq 9 | cat").stdout,
                                                     "peak_rss_bytes")[-1])

    def test_the_trees_peak_is_sampled_when_asked_for(self):
        found = values(self.tare_json("run", "--json", "--tree-rss", f"{UNCOUNTED} crowd"))
        self.assertLess(found["peak_rss_bytes"], 64 * MIB)
        self.assertGreater(found["tree_peak_rss_bytes"], 96 * MIB)
        self.assertNotIn("tree_peak_rss_bytes", values(self.tare_json("run", "--json", "true")))
        self.tare("compare", "--budget", "tree_peak_rss_bytes=90%", "true", "true")

    def test_the_record_says_where_the_output_went(self):
        for flags, place in (([], "pipe"), (["--show-output"], "pipe, then shown")):
            self.assertEqual(self.tare_json("run", "--json", *flags, "true")["settings"]["output"],
                             place)

    @needs_program("taskset")
    def test_the_host_has_the_cpus_that_tare_may_use(self):
        done = self.run_program("taskset", "-c", min(os.sched_getaffinity(0)), TARE, "run",
                                "--json", "true")
        self.assertEqual(strict_json(done.stdout)["host"]["logical_cpus"], 1)


@unittest.skipIf(SANITIZER, "a sanitized program has an allocator of its own")
class Preloaded(RunningTest):
    def heap(self, command):
        return self.tare_json("run", "--json", "--heap", command)

    def test_the_shell_is_not_counted(self):
        self.write("wrapper", f"#!/bin/sh\n{ALLOCATING} thousand\necho\n").chmod(0o755)
        names = ("allocs", "alloc_bytes", "peak_heap_bytes")
        alone, *others = ([values(self.heap(command))[name] for name in names] for command in (
            f"{ALLOCATING} thousand", f"A=1 {ALLOCATING} thousand; echo", "./wrapper"))
        self.assertEqual(others, [alone, alone])
        verdict, _ = self.gate({
            "heap": True, "reference": {"env": {"A": "1"}}, "candidate": {"env": {"B": "x" * 999,
                                                                                  "C": "1"}},
            "cells": [{"id": "c", "run": f"{ALLOCATING} thousand"}],
            "budgets": {"allocs": {"max_worse": "0%", "exact": True}}})
        self.assertEqual(verdict["cells"]["c"]["allocs"]["candidate_median"], 1000)

    def test_nor_are_other_shells_and_wrappers(self):
        command = f"{ALLOCATING} thousand"
        self.write("wrapper", f"#!/usr/bin/env bash\n{command}\necho $(echo)\n").chmod(0o755)
        for wrapped in ("./wrapper", f"bash -c '{command}'", f"timeout 600 {command}",
                        "nice timeout 600 ./wrapper", f"mkdir -p o; {command} | tee o/log",
                        f"{command} | sed 1d | sort"):
            self.assertEqual(values(self.heap(wrapped))["allocs"], 1000, wrapped)
        shown = self.tare("compare", "--heap", "--budget", "allocs=0%,exact", "./wrapper", command)
        self.assertIn("A shell's own allocations are left out", shown.stdout)

    def test_a_shell_or_wrapper_that_is_the_subject_is_counted(self):
        loop = "-c 'for i in {1..5000}; do x=$i; done; %s'"
        shutil.copy(shutil.which("bash"), self.dir)
        for command in ("bash " + loop % ":", "true; timeout 600 bash " + loop % ":",
                        "./bash " + loop % "/bin/true"):
            self.assertGreater(values(self.heap(command))["allocs"], 5000, command)
        shutil.copy(ALLOCATING, self.dir / "sort")
        self.assertEqual(values(self.heap(f"{ALLOCATING} thousand | ./sort thousand"))["allocs"],
                         2000)
        shutil.copy(ALLOCATING, self.dir / "timeout")
        self.assertEqual(values(self.heap("bash -c './timeout thousand'"))["allocs"], 1000)

    def test_splice_counts_as_a_send_or_a_receive_and_sendfile_as_a_write(self):
        found = values(self.tare_json("run", "--json", f"{UNCOUNTED} spliced"))
        self.assertEqual(found["written_bytes"], 1500)
        found = values(self.heap(f"{UNCOUNTED} spliced"))
        self.assertEqual((found["socket_send_bytes"], found["socket_recv_bytes"]), (1000, 1000))

    def test_sends_and_receives_are_counted(self):
        found = values(self.heap(f"{UNCOUNTED} sockets"))
        self.assertEqual((found["socket_send_bytes"], found["socket_recv_bytes"]), (4000, 4000))

    def test_a_budget_on_the_other_bytes_is_told_of_them(self):
        compare = ["compare", "--json", "--heap", "--budget", "written_bytes=5%,exact",
                   *[f"{UNCOUNTED} sockets"] * 2]
        self.assertIn("budget socket_send_bytes too", self.tare_json(*compare)["warnings"][0])
        self.assertEqual(
            self.tare_json(*compare, "--budget", "socket_send_bytes=5%,exact")["warnings"], [])

    def test_without_the_library_they_are_absent_for_a_program_that_has_those_calls(self):
        record = self.tare_json("run", "--json", f"{UNCOUNTED} sockets")
        self.assertIn("--heap", record["metrics"]["socket_send_bytes"]["absent"])

    def test_every_kind_of_sync_counts(self):
        self.assertEqual(values(self.heap(f"{UNCOUNTED} syncs"))["fsyncs"], 5)
        self.assertEqual(values(self.heap("sync -f /proc"))["fsyncs"], 1)
        record = self.heap(f"{UNCOUNTED} queued")
        self.assertEqual(values(record)["fsyncs"], 1)
        self.assertIn("aio_fsync", record["metrics"]["fsync_p50_seconds"]["absent"])


if __name__ == "__main__":
    unittest.main()
