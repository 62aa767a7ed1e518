"""packaging/slurm/gate-array on a real Slurm of one node.

The daemons get a configuration and a munge key of their own, and a network namespace that has
only loopback, so nothing else can reach them, nor they anything else.
"""
import ctypes
import os
import signal
import socket
import subprocess
import unittest

from harness import BUILD, SOURCE, TareTest, find_program, needs_program, strict_json, wait_until

SCRIPT = SOURCE / "packaging/slurm/gate-array"
CLONE_NEWUTS, CLONE_NEWNET = 0x04000000, 0x40000000
CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={0}/munge.socket,cred_expire=10
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/slurmd.pid
SlurmctldLogFile={0}/slurmctld.log
SlurmdLogFile={0}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0,bf_interval=1
KillWait=5
MailProg=/bin/true
NodeName=localhost NodeAddr=127.0.0.1 CPUs=3
PartitionName=all Nodes=ALL Default=YES State=UP
"""
# The cell b waits in its third round for as long as the file `hold` is there.
WORKLOAD = """\
echo "$TARE_CELL $TARE_SIDE $TARE_ROUND" >> "$SCRATCH/ran"
if [ "$TARE_CELL $TARE_ROUND" = "b 3" ] && [ -e "$SCRATCH/hold" ]; then
    echo "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID" > "$SCRATCH/held"
    sleep 200
fi
[ "$TARE_CELL" = b ] && cat built || echo '{"cost_bytes": 100}'
"""


@needs_program("slurmctld")
@needs_program("ip")
class Slurm(TareTest):
    def setUp(self):
        super().setUp()
        if os.geteuid() or ctypes.CDLL(None).unshare(CLONE_NEWUTS | CLONE_NEWNET):
            self.skipTest("it takes root, and a network namespace")
        socket.sethostname("localhost")
        self.run_program(find_program("ip"), "link", "set", "lo", "up")
        # With 127.0.0.1 alone, getaddrinfo tells Slurm that the machine has no IPv4.
        self.run_program(find_program("ip"), "address", "add", "127.0.0.2/8", "dev", "lo")
        self.env = {key: value for key, value in self.env.items()
                    if not key.startswith(("SLURM", "SBATCH", "GIT_"))}
        self.env.update(SLURM_CONF=str(self.write("slurm.conf", CONFIGURATION.format(self.dir))),
                        PATH=f"{BUILD}:{self.env['PATH']}", SCRATCH=str(self.dir), SBATCH_FLAGS="",
                        POLL_SECONDS="0.3", GIT_CONFIG_GLOBAL=os.devnull, TMPDIR=str(self.dir))
        # Newer releases don't start without cgroups unless told to, and older ones can't be told.
        if self.run_program(find_program("slurmd"), "-V").stdout.split()[-1] >= "24.05":
            self.write("cgroup.conf", "CgroupPlugin=disabled\n")
        self.dir.chmod(0o755)
        self.write("munge.key", os.urandom(64)).chmod(0o600)
        self.daemon("munged", "--foreground", "--force",
                    *(f"--{flag}={self.dir}/munge.{name}" for flag, name in (
                        ("socket", "socket"), ("key-file", "key"), ("pid-file", "pid"),
                        ("seed-file", "seed"))))
        wait_until((self.dir / "munge.socket").exists, "munged")
        self.daemon("slurmctld", "-D", "-i")
        self.daemon("slurmd", "-D", "-N", "localhost")
        wait_until(lambda: "idle\n" in self.run_program("sinfo", "-ho", "%t", code=None).stdout,
                   "the node", 30)
        self.addCleanup(self.cancel_jobs)
        self.make_repository()

    def daemon(self, name, *flags):
        process = self.start(find_program(name), *flags, stdout=subprocess.DEVNULL,
                             stderr=subprocess.DEVNULL)
        self.addCleanup(process.wait, 30)
        self.addCleanup(process.terminate)

    def cancel_jobs(self):
        self.run_program("scancel", "--partition=all")
        wait_until(lambda: not self.run_program("squeue", "-h").stdout, "the jobs to end")

    def make_repository(self):
        side = {"build": "cp cost built"}
        self.write("repo/work", WORKLOAD)
        self.write("repo/cost", {"cost_bytes": 100})
        self.write("repo/gate.yaml", {
            "reference": side, "candidate": side, "budgets": {"cost_bytes": "5%"}, "rounds": 12,
            "cells": [{"id": name, "run": "sh work"} for name in "abcd"]})
        for arguments in (["init"], ["add", "-A"], ["commit", "-m", "Begin"]):
            self.run_program("git", "-c", "user.name=Test", "-c", "user.email=test@example.com",
                             *arguments, cwd=self.dir / "repo")

    def submit_and_hold(self, cost):
        """Gives the waiting script, and the task that is held in the middle of its trials."""
        self.write("repo/cost", {"cost_bytes": cost})
        self.write("hold", "")
        script = self.start(SCRIPT, 3, "gate.yaml", "out", "--reference-git", "HEAD", "--json",
                            cwd=self.dir / "repo")
        held = self.dir / "held"
        task = wait_until(lambda: script.poll() is not None or
                          (held.exists() and held.read_text().strip()), "a task to be held")
        self.assertIsNot(task, True, script.poll() is not None and script.communicate())
        (self.dir / "hold").unlink()
        self.write("repo/cost", "an edit that comes too late to count")
        return script, task

    def finish(self, script, code):
        output, errors = script.communicate(timeout=200)
        self.assertEqual(script.returncode, code, errors)
        return strict_json(output)

    def assert_resumed(self):
        ran = (self.dir / "ran").read_text().splitlines()
        self.assertEqual([ran.count(f"b {side} {round_}") for round_ in (1, 2, 12)
                          for side in ("reference", "candidate")], [1] * 6)
        self.assertIn("Resuming after 4", (self.dir / "repo/out/shard-2.log").read_text())
        record = strict_json((self.dir / "repo/out/record.json").read_text())
        self.assertEqual((len(record["trials"]), record.get("incomplete", False)), (96, False))

    def test_a_task_whose_gate_is_killed_is_requeued_and_its_regression_found(self):
        script, task = self.submit_and_hold(150)
        job = self.run_program("squeue", "-hj", task, "-o", "%A").stdout.strip()
        pids = [line.split()[0] for line in
                self.run_program("scontrol", "listpids", job).stdout.splitlines()[1:]]
        names = self.run_program("ps", "-o", "pid=,comm=", *pids).stdout.splitlines()
        [gate] = [int(line.split()[0]) for line in names if line.split()[1] == "tare"]
        os.kill(gate, signal.SIGKILL)
        verdict = self.finish(script, 1)
        self.assertEqual([(each["kind"], each["cell"]) for each in verdict["rejections"]],
                         [("material_regression", "b")])
        self.assert_resumed()

    def test_a_task_that_slurm_requeues_goes_on_and_passes(self):
        script, task = self.submit_and_hold(100)
        self.run_program("scontrol", "requeue", task)
        self.assertEqual(sorted(self.finish(script, 0)["cells"]), list("abcd"))
        self.assert_resumed()

    def test_a_task_that_is_cancelled_is_no_pass(self):
        script, task = self.submit_and_hold(100)
        self.run_program("scancel", task)
        output, errors = script.communicate(timeout=200)
        self.assertIn(script.returncode, (1, 3), errors)
        self.assertFalse(strict_json(output)["passed"])


if __name__ == "__main__":
    unittest.main()
