"""Cells side by side, on lanes."""
import os
import re
import signal
import unittest
from pathlib import Path

from harness import TARE, wait_until
from namespaces import OWN_MOUNTS, needs_namespaces
from running import RunningTest, report

CPUS = sorted(os.sched_getaffinity(0))
NOTE = ("echo $TARE_CELL $TARE_ROUND $(grep Cpus_allowed_list /proc/self/status | cut -f2) "
        ">>seen; ")
MEET = "touch at-$TARE_CELL; until [ -e at-a -a -e at-b ]; do sleep 0.01; done; "


def contract(run, names="abc", **keys):
    return {"cells": [{"id": name, "run": run + report(cost=100), "timeout": "30s"}
                      for name in names],
            "budgets": {"cost": {"max_worse": "5%", "better": "lower"}}, **keys}


@unittest.skipIf(len(CPUS) < 2, "it takes two CPUs")
class Jobs(RunningTest):
    def test_cells_run_at_once_and_each_pair_stays_on_one_lane(self):
        for lockstep in (False, True):
            (self.dir / "seen").unlink(missing_ok=True)
            verdict, record = self.gate(
                contract(NOTE + MEET, cpus=f"{CPUS[0]},{CPUS[1]}", lockstep=lockstep), "--jobs", 2,
                out=f"out-{lockstep}")
            seen = {tuple(line.split()) for line in self.lines("seen")}
            self.assertEqual(len(seen), 30)
            self.assertEqual({cpus for cell, round, cpus in seen if cell != "c" and round == "1"},
                             {str(cpu) for cpu in CPUS[:2]})
            self.assertEqual([each["order"] for each in record["trials"]], list(range(1, 61)))
            self.assertEqual(self.tare_json("judge", "--json", f"out-{lockstep}/record.json"),
                             verdict)
            for name in "abc":
                (self.dir / f"at-{name}").unlink()

    def test_there_are_no_more_lanes_than_cpus(self):
        self.write("gate.json", {"name": "test", **contract(NOTE)})
        done = self.run_program("taskset", "-c", CPUS[1], TARE, "gate", "gate.json", "--out", "out",
                                "--jobs", 8)
        self.assertIn("may use only 1 CPU", done.stderr)
        self.assertEqual({line.split()[2] for line in self.lines("seen")}, {str(CPUS[1])})

    @needs_namespaces
    def test_there_are_no_more_lanes_than_the_cgroups_quota(self):
        self.write("gate.json", {"name": "test", **contract("")})
        quotas = {"echo 150000 100000 >cpu.max": True, "echo max 100000 >cpu.max": False}
        if re.search(r"[:,]cpu[:,]", Path("/proc/self/cgroup").read_text()):
            quotas["mkdir cpu; echo 5 >cpu/cpu.cfs_quota_us; echo 9 >cpu/cpu.cfs_period_us"] = True
        for number, (quota, limits) in enumerate(quotas.items()):
            done = self.run_program(
                "unshare", *OWN_MOUNTS, "sh", "-ec",
                f"mount -t tmpfs none /sys/fs/cgroup; (cd /sys/fs/cgroup; {quota}); "
                f"{TARE} gate gate.json --out out-{number} --jobs 2")
            self.assertEqual("may use only 1 CPU" in done.stderr, limits, quota)

    def test_every_setup_comes_before_the_first_pair(self):
        written = contract("echo run >>log; ")
        for cell in written["cells"]:
            cell.update(setup="echo setup >>log", teardown="echo teardown >>log")
        self.gate(written, "--jobs", 2)
        self.assertEqual(self.lines("log"), ["setup"] * 6 + ["run"] * 60 + ["teardown"] * 6)

    def test_a_cell_that_fails_leaves_the_others_to_finish(self):
        verdict, _ = self.gate(contract("[ $TARE_CELL != b ] || exit 1; "), "--jobs", 2, code=1)
        self.assertEqual({each["cell"] for each in verdict["rejections"]}, {"b"})
        self.assertEqual([verdict["cells"][name]["cost"]["pairs"] for name in "ac"], [10, 10])

    def test_an_interrupt_stops_every_lane_and_the_run_resumes(self):
        written = contract(f"[ $TARE_ROUND = 3 -a ! -e go ] && {{ {MEET} sleep 60; }}; ", "ab",
                           lockstep=True)
        tare = self.start_gate(written, "--jobs", 2)
        wait_until(lambda: all((self.dir / f"at-{name}").exists() for name in "ab"), "both lanes")
        tare.send_signal(signal.SIGINT)
        self.assertEqual(tare.wait(30), -signal.SIGINT)
        self.assertEqual(len(self.load("out/record.json")["trials"]), 8)
        self.write("go", "")
        _, record = self.gate(written, "--resume")
        self.assertEqual(len({each["order"] for each in record["trials"]}), 40)

    def test_no_lanes_is_refused(self):
        self.assertIn("--jobs must be", self.tare("compare", "--jobs", 0, "true", "true",
                                                  code=2).stderr)


if __name__ == "__main__":
    unittest.main()
