"""Both sides of a pair at once: own time, the plain pairs that check it, and what is refused."""
import copy
import os
import unittest
from statistics import median

from harness import WORKLOADS
from running import FIGURES, STEPS, RunningTest, reasons, report

THREADS = WORKLOADS / "threads"
# 1 in a plain pair, and 0 in lockstep, where a side has one CPU.
IS_PLAIN = "($(env -u OMP_NUM_THREADS nproc) > 1)"
needs_two_cpus = unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "it takes two CPUs")


class Lockstep(RunningTest):
    def compare(self, *arguments, code=0):
        verdict = self.tare_json("compare", "--lockstep", "--json", "--output", "record.json",
                                 *arguments, code=code)
        return verdict, self.load("record.json")

    def waits(self, reference, candidate):
        """Each side's median own time less its CPU time."""
        _, record = self.compare("--rounds", 3, "--budget", "wall=limit:1h", reference, candidate)
        return [median(each["outcome"]["values"]["wall_seconds"] -
                       each["outcome"]["values"]["cpu_seconds"]
                       for each in record["trials"] if each["side"] == side)
                for side in ("reference", "candidate")]


class OwnTime(Lockstep):
    def test_the_other_sides_turns_are_left_out_and_a_sleep_is_not(self):
        busy, sleepy = self.waits(f"{STEPS} burn 100", f"{STEPS} burn 100; sleep 0.1")
        self.assertLess(busy, 0.04)
        self.assertAlmostEqual(sleepy, 0.1, delta=0.04)

    def test_a_tree_waits_only_while_none_of_it_can_run(self):
        busy, sleepy = self.waits(f"{STEPS} burn 40 & {STEPS} burn 60 | cat; wait",
                                  f"{STEPS} burn 40; sleep 0.1 & sleep 0.1; wait")
        self.assertLess(busy, 0.04)
        self.assertAlmostEqual(sleepy, 0.1, delta=0.04)

    def test_threads_that_wait_for_a_lock_show(self):
        free, locked = self.waits(f"{THREADS} 4 25 0", f"{THREADS} 4 25 40")
        self.assertLess(free, 0.04)
        self.assertAlmostEqual(locked, 0.16, delta=0.06)

    def test_the_work_of_a_process_that_outlives_the_command_counts(self):
        command = f"mkfifo $TARE_TMP/f; ({STEPS} burn 100; echo >$TARE_TMP/f; exec sleep 0.2) & " \
                  "read line <$TARE_TMP/f"
        _, record = self.compare("--rounds", 1, "--budget", "wall=limit:1h", command, command)
        self.assertGreater(record["trials"][0]["outcome"]["values"]["wall_seconds"], 0.07)

    def test_the_sides_run_at_once_on_one_cpu_with_their_own_folder_and_port(self):
        command = ("echo $(grep Cpus_allowed_list /proc/self/status | cut -f2) $TARE_TMP "
                   "$TARE_PORT >>seen; until [ $(wc -l <seen) = 2 ]; do sleep 0.01; done")
        self.compare("--rounds", 1, "--budget", "wall=limit:1h", "--timeout", "20s", "--prepare",
                     "mkdir hook; sleep 0.05; rmdir hook", command, command)
        cpus, folders, ports = (set(column) for column in zip(*map(str.split, self.lines("seen"))))
        self.assertRegex(" ".join(cpus), r"^\d+$")
        self.assertEqual((len(folders), len(ports)), (2, 2))

    def test_the_record_and_the_reports_say_how_time_was_taken(self):
        verdict, record = self.gate({"lockstep": True, "rounds": {"min": 1, "max": 1},
                                     "cells": [{"id": "a", "run": "true"}],
                                     "budgets": {"wall": {"limit": "1h"}}})
        self.assertIs(verdict["lockstep"], True)
        self.assertIn("own time", record["settings"]["timing"])
        self.assertIn("Timed in lockstep", (self.dir / "out" / "report.md").read_text())

    def test_the_history_keeps_own_time_apart_from_plain(self):
        for name, flags in (("own.json", ["--lockstep"]), ("plain.json", [])):
            self.tare("compare", *flags, "--budget", "wall=limit:1h", "--rounds", 6,
                      "--output", name, "true", "true")
            self.tare("history", "add", "--db", "h.db", name)
        shown = self.tare("history", "show", "--db", "h.db", "--json").stdout
        self.assertIn('"wall_seconds"', shown)
        self.assertIn('"wall_seconds.lockstep"', shown)

    def test_a_plain_contract_has_no_word_of_it(self):
        self.tare("compare", "--rounds", 1, "--budget", "wall=limit:1h", "--output", "r.json",
                  "true", "true")
        self.assertNotIn('lockstep\\"', (self.dir / "r.json").read_text())


@needs_two_cpus
class Controls(Lockstep):
    def judged(self, in_lockstep, in_plain_pairs, *flags, code):
        """The reference costs 100."""
        verdict, record = self.compare(
            "--budget", "cost=5%,lower", *flags, report(cost=100),
            report(cost=f"{IS_PLAIN} ? {in_plain_pairs} : {in_lockstep}"), code=code)
        self.assertEqual(self.tare_json("judge", "--json", "record.json", code=code), verdict)
        return verdict, verdict["cells"]["default"]["cost"], record

    def test_a_few_that_agree_change_nothing(self):
        verdict, cost, record = self.judged(101, 103, code=0)
        self.assertEqual([each["round"] for each in record["trials"] if "plain" in each["outcome"]],
                         [2, 2, 4, 4, 6, 6])
        self.assertEqual((cost["pairs"], cost["plain_pairs"], verdict["warnings"]), (10, 3, []))

    def test_plain_pairs_far_over_the_budget_fail_it_with_their_figures(self):
        verdict, cost, _ = self.judged(100, 200, code=1)
        self.assertEqual((cost["worse_change"], cost["candidate_median"]), (1, 200))
        self.assertRegex(verdict["warnings"][0], r"disagree on cost.*\+100.*so they decide")

    def test_too_few_to_fail_it_still_forbid_a_pass(self):
        verdict, _, _ = self.judged(100, 200, "--rounds", 10, code=3)
        self.assertIn("so it can't pass", verdict["warnings"][0])

    def test_a_distorted_regression_fails_with_a_warning(self):
        verdict, cost, _ = self.judged(514, 381, code=1)
        self.assertAlmostEqual(cost["plain_worse_change"], 2.81)
        self.assertRegex(verdict["warnings"][0], r"\+414.* in lockstep, and \+281")

    def test_a_record_without_them_does_not_pass(self):
        bare = copy.deepcopy(self.judged(100, 100, code=0)[2])
        for trial in bare["trials"]:
            trial["outcome"].pop("plain", None)
        self.write("bare.json", bare)
        self.assertIn("no plain pair", self.tare("judge", "bare.json", code=3).stdout)

    def test_one_that_fails_fails_the_run(self):
        _, record = self.compare("true", f"exit $(({IS_PLAIN}))", code=1)
        self.assertEqual(reasons(record), ["in its plain control pair: exit status 1"])

    def test_a_resumed_gate_keeps_them(self):
        contract = {"lockstep": True, "budgets": {"cost": {"max_worse": "5%", "better": "lower"}},
                    "cells": [{"id": "a", "run": report(cost=100)}]}
        verdict, _ = self.gate(contract)
        (self.dir / "out/trials/round-10/candidate/a/trial.json").unlink()
        resumed, _ = self.gate(contract, "--resume")
        self.assertEqual(resumed["cells"]["a"]["cost"], verdict["cells"]["a"]["cost"])


class OwnClocks(Lockstep):
    def test_times_and_rates_are_left_out_and_counts_are_kept(self):
        command = report(elapsed_ms=5, opsPerSec=5, qps=5, put_seconds=5, rows=5, items=5,
                         gc_cpu_seconds=5, timeouts=5)
        verdict, record = self.compare("--rounds", 1, "--budget", "rows=0,exact,lower", command,
                                       command)
        self.assertEqual({name for name, metric in record["metrics"].items()
                          if "other side's turns" in metric.get("absent", "")},
                         {"elapsed_ms", "opsPerSec", "qps", "put_seconds"})
        self.assertLessEqual({"rows", "items", "gc_cpu_seconds", "timeouts"},
                             set(verdict["cells"]["default"]))
        self.assertNotIn("qps", verdict["cells"]["default"])

    def test_a_budget_on_a_timer_is_refused(self):
        done = self.tare("compare", "--lockstep", "--budget", "*.p99=5%", FIGURES, FIGURES, code=2)
        self.assertRegex(done.stderr, r"can't judge \S+\.p99: the program timed it itself")

    def test_a_suites_time_is_scaled_by_the_stretch_in_which_it_measured(self):
        """Over the whole process the share is near 1, and raw the busy one reads as twice."""
        self.write("bench", f"""case "$*" in *test.list*) echo BenchmarkA; exit;; esac
            measure() {{
                name=$1; shift; start=$(date +%s%N); "$@"
                echo "BenchmarkA/$name 1 $(($(date +%s%N) - start)) ns/op"
            }}
            measure busy {STEPS} burn 200; measure idle sleep 0.6""")
        verdict, _ = self.compare("--suite", "go", "--rounds", 1, "--budget", "wall=limit:1h",
                                  "sh bench", "sh bench")
        for name, seconds in (("busy", 0.2), ("idle", 0.6)):
            self.assertAlmostEqual(
                verdict["cells"][f"BenchmarkA/{name}"]["wall_seconds"]["candidate_median"], seconds,
                delta=0.07)


class Refusals(Lockstep):
    def test_what_cannot_work_is_refused_with_its_reason(self):
        for extra, reason in (
                ({"services": [{"name": "db", "start": "sleep 9"}]}, "wait for the service db"),
                ({"rule": "spread", "rounds": 3}, "one side at a time"),
                ({"cells": [{"id": "a", "run": "true", "parse": True}]}, "those of a --suite")):
            self.write("gate.json", {"name": "test", "lockstep": True, "budgets": {"wall": "5%"},
                                     "cells": [{"id": "a", "run": "true"}], **extra})
            self.assertIn(reason, self.tare("gate", "gate.json", "--check", code=2).stderr)

    def test_sides_that_collide_are_no_regression(self):
        command = "mkdir lock && sleep 0.5 && rmdir lock"
        done = self.tare("compare", "--lockstep", command, command, code=2)
        self.assertRegex(done.stderr, r"(?s)not at once.*\$TARE_TMP.*mkdir")

    def test_a_side_that_fails_by_itself_is_a_failure(self):
        for flags in ((), ("--prepare", "[ $TARE_SIDE = reference ]"),
                      ("--setup", "[ $TARE_SIDE = reference ]")):
            verdict, _ = self.compare(*flags, "true", "exit 3", code=1)
            self.assertEqual([(each["kind"], each["side"]) for each in verdict["rejections"]],
                             [("correctness_failure", "candidate")])


if __name__ == "__main__":
    unittest.main()
