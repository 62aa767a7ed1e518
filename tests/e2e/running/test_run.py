"""tare run: what it measures, and the faults that tools of its kind have had."""
import os
import shutil
import signal
import unittest

from harness import SANITIZER, BUILD, TARE, wait_until
from running import FIGURES, MIB, STEPS, RunningTest, reasons, report, values

COUNT_RUNS = "echo >> runs; n=$(wc -l < runs); "


class Measuring(RunningTest):
    def measure(self, *arguments, **options):
        return self.tare_json("run", "--json", *arguments, **options)

    def test_one_run_gives_every_figure_of_the_process_tree(self):
        record = self.measure(f"{STEPS} burn 40 write 300000; {STEPS} burn 40 touch 30")
        self.assertEqual([(trial["cell"], trial["side"]) for trial in record["trials"]],
                         [("default", "candidate")])
        measured = values(record)
        self.assertGreaterEqual(measured["cpu_seconds"], 0.08)
        self.assertGreaterEqual(measured["wall_seconds"], 0.08)
        self.assertAlmostEqual(measured["cpu_seconds"],
                               measured["user_seconds"] + measured["sys_seconds"])
        self.assertAlmostEqual(measured["peak_rss_bytes"], 31 * MIB, delta=2 * MIB)
        self.assertEqual(measured["written_bytes"], 300000)
        self.assertGreater(measured["minor_faults"], 0)
        self.assertLessEqual({"major_faults", "block_in", "block_out", "context_switches"},
                             set(measured))

    def test_bytes_read_are_the_commands_own(self):
        small, large = (self.write(str(size), b"x" * size) for size in (1000, 501000))
        read = [values(self.measure("--input", path, "wc -l"))["read_bytes"]
                for path in (small, large)]
        self.assertEqual(read[1] - read[0], 500000)

    def test_a_small_command_after_a_large_one_reads_small(self):
        record = self.measure("--runs", 2, COUNT_RUNS + f"exec {STEPS} touch $((n == 1 ? 200 : 5))")
        self.assertAlmostEqual(values(record, 0)["peak_rss_bytes"], 201 * MIB, delta=2 * MIB)
        self.assertAlmostEqual(values(record, 1)["peak_rss_bytes"], 6 * MIB, delta=2 * MIB)

    def test_a_command_does_not_inherit_the_peak_of_tare(self):
        """tare holds all that a cell with `parse` prints, and the next cell reads tare's peak."""
        held = (50 if SANITIZER else 600) * MIB
        of_tare = "/proc/$(cut -d ' ' -f 4 /proc/$PPID/stat)/status"
        _, record = self.gate({"max_time": "1ns", "gate_performance": False, "cells": [
            {"id": "large", "parse": True,
             "run": f"[ $TARE_SIDE = reference ] || head -c {held} /dev/zero; exit 1"},
            {"id": "small", "prepare": f"grep VmHWM {of_tare} > peak",
             "run": f"exec {STEPS} touch 5"}]}, code=1)
        self.assertGreater(int(self.lines("peak")[0].split()[1]) * 1024, held)
        self.assertAlmostEqual(values(record, -1)["peak_rss_bytes"], 6 * MIB, delta=2 * MIB)

    def test_a_process_that_outlives_the_run_is_counted_stopped_and_warned_of(self):
        done = self.tare("run", "--runs", 2, "--output", "record.json",
                         '[ ! -f pid ] || { ! kill -0 "$(cat pid)"; exit; }; mkfifo burnt; '
                         f"({STEPS} burn 100; : > burnt; exec sleep 600) & "
                         "echo $! > pid; cat burnt")
        self.assertIn("outlived the run", done.stderr)
        self.assertGreaterEqual(values(self.load("record.json"))["cpu_seconds"], 0.1)

    @unittest.skipUnless(os.path.realpath("/bin/sh").endswith("dash"), "/bin/sh is not dash")
    def test_a_redirection_that_dash_reads_as_background_is_explained(self):
        record = self.measure("sleep 600 &> /dev/null")
        self.assertIn("> FILE 2>&1", record["warnings"][0])

    def test_output_goes_to_a_pipe_and_input_is_empty(self):
        self.tare("run", '[ -p /dev/stdout ] && [ -p /dev/stderr ] && [ -z "$(cat)" ]', input="x")

    def test_hardware_counters_are_either_counted_or_absent_with_a_reason(self):
        record = self.measure("true")
        for name in ("instructions", "cycles"):
            if name in values(record):
                self.assertGreater(values(record)[name], 1000)
            else:
                self.assertIn("hardware counters", record["metrics"][name]["absent"])

    def test_a_timeout_ends_the_command_and_a_grandchild_in_another_session(self):
        record = self.measure("--timeout", "200ms", "(setsid sleep 600 &); sleep 600", code=1)
        self.assertEqual(reasons(record), ["timed out after 200 ms"])

    def test_a_command_that_ignores_sigterm_is_killed(self):
        tare = self.start(TARE, "run", "trap '' TERM; echo > runs; sleep 600")
        wait_until(lambda: self.lines("runs"), "the trap")
        tare.terminate()
        self.assertEqual(tare.wait(60), -signal.SIGTERM)

    def test_a_late_failure_with_much_output_shows_its_status_and_last_lines(self):
        done = self.tare("run", "--runs", 10, "--output", "record.json", COUNT_RUNS +
                         f"[ $n != 7 ] || {{ {STEPS} complain 10000000 write 10000000; "
                         "echo no such table >&2; exit 3; }", code=1)
        self.assertRegex(done.stderr, r"in run 7: exit status 3:\n(x+\n){4}no such table\n$")
        self.assertEqual(len(self.load("record.json")["trials"]), 7)

    def test_a_crash_names_the_signal_and_kill_0_spares_tare(self):
        self.assertIn("killed by signal 15", reasons(self.measure("kill 0; sleep 600", code=1))[0])

    def test_an_interrupt_leaves_a_valid_record_of_the_finished_trials(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            self.write("runs", "")
            tare = self.start(TARE, "run", "--runs", 9, "--output", "record.json",
                              COUNT_RUNS + "[ $n -lt 4 ] || sleep 600")
            wait_until(lambda: len(self.lines("runs")) == 4, "the fourth run")
            tare.send_signal(number)
            self.assertEqual(tare.wait(60), -number)
            record = self.load("record.json")
            self.assertEqual((len(record["trials"]), record["complete"], reasons(record)),
                             (3, False, []))

    def test_cleanups_still_run_after_an_interrupt(self):
        tare = self.start(TARE, "run", "--conclude", "echo each >> log", "--cleanup",
                          "echo last >> log", "echo > runs; sleep 600")
        wait_until(lambda: self.lines("runs"), "the command")
        tare.terminate()
        self.assertEqual((tare.wait(60), self.lines("log")), (-signal.SIGTERM, ["each", "last"]))

    def test_sigkill_of_tare_leaves_nothing_behind(self):
        tare = self.start(TARE, "run", "trap '' TERM; setsid sleep 600 & echo > runs; wait")
        wait_until(lambda: self.lines("runs"), "the command")
        self.kill_and_await_cleanup(tare)

    def test_cpus_pins_the_command(self):
        cpu = max(os.sched_getaffinity(0))
        done = self.tare("run", "--cpus", cpu, "--show-output", "grep Cpus_allowed_list: "
                         "/proc/self/status")
        self.assertIn(f"Cpus_allowed_list:\t{cpu}\n", done.stdout)

    def test_instruments_of_all_processes_are_merged_for_each_trial(self):
        record = self.measure("--runs", 2, f"{FIGURES} 1; {FIGURES} 3", env={"TARE_OFF": "1"})
        expected = {"rows_total": 6, "queue_depth": -4, "batch_rows.count": 2, "batch_rows.p50": 7,
                    "commit_seconds.sum": 0.004, "commit_seconds.mean": 0.002,
                    "commit_seconds.max": 0.003, "idle_seconds.count": 0, "user.minor_faults": 10}
        self.assertEqual({name: values(record, 1)[name] for name in expected}, expected)
        self.assertNotIn("idle_seconds.p99", values(record))
        self.assertEqual(record["metrics"]["idle_seconds.p99"]["absent"], "it had no samples")

    def test_the_summary_has_the_process_and_its_instruments(self):
        text = self.tare("run", "--name", "mine", "--runs", 3, f"{FIGURES} 4").stdout
        self.assertRegex(text, r"^mine .*3 runs")
        self.assertEqual(len(self.row(text, "wall_seconds")), 3)
        self.assertEqual(self.row(text, "commit_seconds")[:2], ["1", "4.00 ms"])
        self.assertEqual(self.row(text, "idle_seconds"), ["0", "0 s"] + ["-"] * 5)
        self.assertEqual(self.row(text, "rows_total"), ["3"] * 3)

    def test_a_last_line_of_json_becomes_metrics(self):
        self.write("result", 'noise\r\n {"big": 18446744073709551615, "text": "x", "odd": NaN, '
                             '"wall_seconds": 9.5}\r\n\n')
        measured = values(self.measure(f"{STEPS} write 12000000; cat result"))
        self.assertEqual((measured["big"], measured["user.wall_seconds"]), (2**64 - 1, 9.5))
        self.assertFalse({"text", "odd"} & set(measured))
        self.assertNotIn("rows", values(self.measure(report(rows=1) + "; echo done")))

    def test_a_last_line_of_broken_json_is_warned_of(self):
        record = self.measure("""echo '{"rows": 1, "rows": 2}'""")
        self.assertIn("last line", record["warnings"][0])


class Starting(RunningTest):
    def test_hooks_run_when_a_hyperfine_user_expects(self):
        hooks = [word for hook in ("setup", "prepare", "conclude", "cleanup")
                 for word in (f"--{hook}", f"echo {hook} >> log")]
        record = self.tare_json("run", "--json", "--runs", 2, "--warmup", 1, *hooks,
                                "echo run >> log")
        self.assertEqual(self.lines("log"),
                         ["setup"] + ["prepare", "run", "conclude"] * 3 + ["cleanup"])
        self.assertEqual(len(record["trials"]), 2)

    def test_hooks_are_not_measured(self):
        measured = values(self.tare_json("run", "--json", "--prepare",
                                         f"{STEPS} touch 50 write 10; {FIGURES}", "true"))
        self.assertLess(measured["peak_rss_bytes"], 10 * MIB)
        self.assertEqual(measured["written_bytes"], 0)
        self.assertNotIn("rows_total", measured)

    def test_what_prepare_starts_lasts_for_its_trial_alone(self):
        self.tare("run", "--runs", 2, "--prepare",
                  '[ ! -f pid ] || ! kill -0 "$(cat pid)" || exit; sleep 600 & echo $! > pid',
                  'kill -0 "$(cat pid)"')

    def test_a_failing_hook_or_warm_up_fails_the_run(self):
        for flags, reason in ((["--prepare", "echo full >&2; exit 4", "true"],
                               "prepare: exit status 4: full"),
                              (["--setup", "false", "true"], "setup: exit status 1"),
                              (["--warmup", 1, "false"], "warm-up: exit status 1")):
            self.assertEqual(reasons(self.tare_json("run", "--json", *flags, code=1)), [reason])

    def test_each_trial_gets_a_fresh_folder_and_reads_its_input_afresh(self):
        self.write("in", "abc\n")
        self.tare("run", "--runs", 3, "--input", "in", 'mkdir "$TARE_TMP/d" && cat >> log')
        self.assertEqual(self.lines("log"), ["abc"] * 3)

    def test_words_after_dashes_reach_the_program_unchanged_and_without_a_shell(self):
        done = self.tare("run", "--json", "--show-output", "--", "printf", "<%s>", "a b", "$X", "",
                         "--runs")
        self.assertEqual(done.stderr, "<a b><$X><><--runs>")
        self.assertRegex(done.stdout, r'"shell": "none"')

    def test_a_script_without_a_first_line_runs_as_in_a_shell(self):
        self.write("script", "echo ran > log\n").chmod(0o755)
        self.tare("run", "./script")
        self.assertEqual(self.lines("log"), ["ran"])

    def test_bad_usage_is_refused_before_anything_runs(self):
        self.write("data", "")
        self.write("tool", "").chmod(0o755)
        mark = "touch ran"
        for arguments, phrase in (
                ([], "no command"), ([" "], "empty"), (["no-such-tool x"], "no such program"),
                (["./data"], "Permission denied"), (["tool"], "write ./tool"),
                (["--output", "none/record.json", mark], "can't write none/record.json"),
                (["--input", "none", mark], "can't read the input"),
                (["--runs", 0, mark], "--runs must be"), (["--rnus", 2, mark], "--runs?"),
                (["--timeout", "3 parsecs", mark], "--timeout"),
                (["--cpus", "1023", mark], "CPU 1023 is not available"),
                (["--cpus", "all", mark], "not a list of CPUs"),
                (["--prepare", "a", "--prepare", "b", mark], "2 times for 1 command"),
                ([mark, "--", "true"], "not both"), (["sleep", "1"], "goes in quotes")):
            with self.subTest(arguments):
                self.assert_refused(["run", *arguments], phrase)
        self.assertFalse((self.dir / "ran").exists())

    def test_the_launcher_is_found_in_an_installed_prefix(self):
        for folder in ("bin", "libexec/tare"):
            (self.dir / folder).mkdir(parents=True)
        tare = shutil.copy(TARE, self.dir / "bin")
        self.assertIn("tare-launcher is neither in", self.run_program(tare, "run", "true",
                                                                      code=2).stderr)
        shutil.copy(BUILD / "tare-launcher", self.dir / "libexec/tare")
        self.run_program(tare, "run", "true")


if __name__ == "__main__":
    unittest.main()
