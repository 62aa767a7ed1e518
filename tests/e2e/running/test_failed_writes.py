"""A full disk or a closed pipe is one clear error, and leaves no half-written file."""
import os
import resource
import unittest

from harness import TARE, TareTest, strict_json
from records import one_side, record, steady
from namespaces import OWN_MOUNTS, needs_namespaces

WORKLOAD = "echo '{\"rows\": 5}'"
EXACT = ["--budget", "rows=0,exact,lower", "--rounds", "2"]
CONTRACT = {"name": "small", "rounds": 2, "cells": [{"id": "a", "run": WORKLOAD}],
            "budgets": {"rows": {"max_worse": 0, "exact": True, "better": "lower"}}}
SNAPSHOT = {"format": "tare-snapshot", "format_version": 1, "processes": [
    {"pid": 1, "program": "a", "alive": False, "series": [
        {"name": "rows_total", "type": "counter", "labels": {}, "value": 3}]}]}


def files_up_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


class FailedWrites(TareTest):
    def setUp(self):
        super().setUp()
        self.write("record.json", record(steady(1, 1), candidate={"revision": "abc"}))
        self.write("gate.json", CONTRACT)
        self.write("snapshot.json", SNAPSHOT)

    def assert_fails(self, arguments, *phrases, **options):
        done = self.tare(*arguments, code=2, **options)
        messages = [line for line in done.stderr.splitlines()
                    if line.startswith("tare: ") and not line.startswith("tare: warning: ")]
        self.assertEqual(len(messages), 1, done.stderr)
        for phrase in phrases:
            self.assertIn(phrase, messages[0])

    def assert_every_command_fails(self, output, cause):
        for arguments in (
                ["--version"], ["--help"], ["run", "--help"], ["run", "true"],
                ["run", "--json", "true"], ["compare", *EXACT, WORKLOAD, WORKLOAD],
                ["gate", "--example"], ["gate", "gate.json", "--check"],
                ["gate", "gate.json", "--out", "run"], ["judge", "run"],
                ["judge", "record.json", "--json"], ["convert", "record.json", "--to", "csv"],
                ["report", "record.json", "--format", "html"], ["history", "add", "record.json"],
                ["history", "list"], ["history", "show"], ["history", "changes"],
                ["dump", "snapshot.json"], ["dump", "snapshot.json", "--format", "prometheus"]):
            with self.subTest(arguments):
                self.assert_fails(arguments, "standard output", cause, stdout=output)
        # What was measured is saved, though the verdict could not be shown.
        self.tare("judge", "run")

    def test_a_full_standard_output_fails_every_command(self):
        with open("/dev/full", "w") as full:
            self.assert_every_command_fails(full, "No space left")

    def test_a_closed_pipe_fails_every_command(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.assert_every_command_fails(writer, "Broken pipe")

    def test_a_closed_standard_output_fails_and_spoils_no_file(self):
        for arguments in (["gate", "gate.json", "--out", "run"], ["history", "add", "record.json"],
                          ["run", "--show-output", "--output", "saved.json", WORKLOAD]):
            with self.subTest(arguments):
                self.assert_fails(arguments, "output", preexec_fn=lambda: os.close(1))
        self.tare("judge", "run")
        self.assertEqual(len(self.tare_json("history", "list", "--json")["runs"]), 1)

    def test_a_record_that_does_not_fit_leaves_the_old_one(self):
        old = (self.dir / "record.json").read_bytes()
        before = set(os.listdir(self.dir))
        for command in (["run", WORKLOAD], ["compare", *EXACT, WORKLOAD, WORKLOAD]):
            with self.subTest(command):
                self.assert_fails([*command, "--output", "record.json"], "record.json",
                                  "File too large", preexec_fn=files_up_to(600))
                self.assertEqual((self.dir / "record.json").read_bytes(), old)
                self.assertEqual(set(os.listdir(self.dir)) - {"segments"}, before)
                self.assert_fails([*command, "--output", "/dev/full"], "/dev/full", "No space")

    def assert_resumes(self, folder):
        """Whatever is there is whole, and the run can be finished."""
        for path in folder.rglob("*"):
            self.assertNotIn("partial", path.name)
            if path.suffix == ".json":
                strict_json(path.read_text())
        verdict = self.tare_json("gate", "gate.json", "--out", folder, "--resume", "--json")
        self.assertEqual(verdict["cells"]["a"]["rows"]["pairs"], 2)

    def test_a_gate_whose_files_do_not_fit_can_be_resumed(self):
        self.tare("gate", "gate.json", "--out", "whole")
        sizes = {path.name: path.stat().st_size for path in (self.dir / "whole").rglob("*.*")}
        for name in ("contract.json", "provenance.env", "start.json", "trial.json", "record.json"):
            with self.subTest(name):
                self.assert_fails(["gate", "gate.json", "--out", name + ".run"], "File too large",
                                  preexec_fn=files_up_to(sizes[name] * 3 // 4))
                self.assert_resumes(self.dir / (name + ".run"))

    def on_small_disk(self, pages, script):
        """Runs the script with disk/ of that size, and keeps what it left there in copy-PAGES/."""
        (self.dir / "disk").mkdir(exist_ok=True)
        return self.run_program(
            "unshare", *OWN_MOUNTS, "sh", "-c",
            f"mount -t tmpfs -o nr_blocks={pages} tmpfs disk || exit 99; {script}; status=$?; "
            f"cp -r disk copy-{pages}; exit $status", TARE, code=None)

    @needs_namespaces
    def test_a_disk_that_fills_at_any_file_of_a_gate_is_an_error_and_no_verdict(self):
        for pages in range(1, 100):
            done = self.on_small_disk(pages, '"$0" gate gate.json --out disk/run')
            if done.returncode == 0:
                break
            self.assertEqual(done.returncode, 2, done.stderr)
            self.assertRegex(done.stderr, r"tare: .*disk/run/.*No space left")
            self.assert_resumes(self.dir / f"copy-{pages}" / "run")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertGreater(pages, 10)

    @needs_namespaces
    def test_a_disk_that_fills_leaves_the_history_as_it_was(self):
        self.tare("history", "add", "record.json", "--db", "good.db")
        self.write("large.json", one_side({"a": [1]}, extra={"noise": os.urandom(200000).hex()}))
        least = (self.dir / "good.db").stat().st_size // resource.getpagesize() + 1
        for pages in (least, least + 5, least + 30):
            done = self.on_small_disk(
                pages, 'cp good.db disk; "$0" history add large.json --db disk/good.db')
            self.assertEqual(done.returncode, 2, done.stderr)
            self.assertRegex(done.stderr, "tare: .*disk/good.db.*full")
            listed = self.tare_json("history", "list", "--json", "--db", f"copy-{pages}/good.db")
            self.assertEqual(len(listed["runs"]), 1)


if __name__ == "__main__":
    unittest.main()
