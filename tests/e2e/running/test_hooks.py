"""The commands around trials: their names, their time limit, and what they leave behind."""
import os
import subprocess
import unittest

from harness import TARE, wait_until
from running import RunningTest, reasons, report

HANG = "sleep 600"
# Without its capabilities, root is held to a folder's mode like anyone.
POWERLESS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
LOCKED = ('mkdir -p "$TARE_TMP/cache/module" && echo > "$TARE_TMP/cache/module/file" && '
          'chmod 0 "$TARE_TMP/cache/module" && chmod 555 "$TARE_TMP/cache"')


def contract(cell, **keys):
    return {"name": "test", "rounds": 10,
            "budgets": {"cost": {"max_worse": "5%", "better": "lower"}},
            "cells": [{"id": "one", "run": report(cost=1), **cell}], **keys}


class Names(RunningTest):
    def test_flags_and_keys_have_the_same_four_names(self):
        hooks = {name: f"echo {name} >> log"
                 for name in ("setup", "prepare", "conclude", "teardown")}
        expected = 2 * ["setup"] + 20 * ["prepare", "conclude"] + 2 * ["teardown"]
        self.gate(contract(hooks))
        self.assertEqual(self.lines("log"), expected)
        self.tare("compare", "--rounds", 10, "--budget", "cost=5%,lower",
                  *[f"--{name}={command}" for name, command in hooks.items()],
                  *2 * [report(cost=1)])
        self.assertEqual(self.lines("log"), 2 * expected)

    def test_cleanup_comes_once_as_a_flag_and_after_each_trial_as_a_key(self):
        self.tare("run", "--runs", 3, "--cleanup", "echo >> flag", "true")
        self.gate(contract({"cleanup": "echo >> key"}))
        self.assertEqual((len(self.lines("flag")), len(self.lines("key"))), (1, 20))

    def test_a_cell_may_not_have_both_names(self):
        self.write("gate.json", contract({"cleanup": "true", "conclude": "true"}))
        self.assert_refused(["gate", "gate.json", "--check"], "older name", "teardown")


class TimeLimit(RunningTest):
    def test_a_hook_that_hangs_around_a_trial_fails_it(self):
        for hook in ("prepare", "conclude", "cleanup"):
            _, record = self.gate(contract({hook: HANG}, hook_timeout="100ms"), out=hook, code=1)
            self.assertRegex(reasons(record)[0],
                             rf"^{hook}: timed out after 100.* ms \(hook_timeout")

    def test_a_build_listing_or_setup_that_hangs_ends_the_run(self):
        for name, written in (("build", contract({}, candidate={"build": HANG})),
                              ("list", contract({"cells_from": HANG})),
                              ("setup", contract({"setup": HANG}))):
            self.write("gate.json", written)
            self.assert_refused(["gate", "gate.json", "--out", name, "--hook-timeout", "100ms"],
                                name, "timed out after 100")

    def test_a_teardown_that_hangs_is_a_warning_and_the_workload_is_not_held_to_the_limit(self):
        done = self.tare("run", "--hook-timeout", "50ms", "--teardown", HANG, "sleep 0.2")
        self.assertIn("warning: teardown: timed out after 50", done.stderr)


class ReadOnlyFolders(RunningTest):
    def setUp(self):
        super().setUp()
        (self.dir / "locked").mkdir(0o555)
        probe = subprocess.run([*POWERLESS, "test", "!", "-w", self.dir / "locked"], check=False)
        if probe.returncode:
            self.skipTest("root can't give up its powers here")

    def test_each_trial_gets_an_empty_folder_whatever_the_last_left(self):
        for left in (LOCKED, 'chmod 500 "$TARE_TMP"'):
            self.run_program(*POWERLESS, TARE, "run", "--runs", 3,
                             f'[ -w "$TARE_TMP" -a -z "$(ls "$TARE_TMP")" ] && {left}')

    def test_they_go_even_if_tare_is_killed(self):
        tare = self.start(*POWERLESS, TARE, "run", f"{LOCKED} && echo > runs && {HANG}")
        wait_until(lambda: self.lines("runs"), "the command")
        self.kill_and_await_cleanup(tare)
        self.assertEqual(list(self.scratch.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
