"""tare compare, on commands whose figures don't depend on the machine."""
import os
import pty
import signal
import unittest

from harness import TARE, strict_json, wait_until
from running import FIGURES, STEPS, RunningTest, report

COST = ("--budget", "cost=5%,lower")
TICK = "echo >> runs; n=$(wc -l < runs); "


class Compare(RunningTest):
    def compare(self, *arguments, code):
        verdict = self.tare_json("compare", "--json", "--output", "record.json", *arguments,
                                 code=code)
        return verdict, self.load("record.json")

    def test_equals_pass_at_the_least_rounds_and_the_record_gives_the_same_verdict(self):
        verdict, record = self.compare(*COST, report(cost=100), report(cost=104), code=0)
        self.assertEqual((verdict["verdict"], len(record["trials"])), ("pass", 20))
        self.assertEqual(self.tare_json("judge", "--json", "record.json"), verdict)

    def test_the_default_budget_is_five_percent_of_wall_time(self):
        verdict, _ = self.compare("true", "sleep 0.05", code=1)
        self.assertEqual([(each["metric"], each["allowed_change"])
                          for each in verdict["rejections"]], [("wall_seconds", 0.05)])

    def test_a_timer_can_be_budgeted_and_is_named_as_where_the_change_is(self):
        done = self.tare("compare", "--budget", "commit_seconds.p99=10%", f"{FIGURES} 10",
                         f"{FIGURES} 20", code=1)
        self.assertEqual(self.row(done.stdout, "commit_seconds.p99")[-1], "regression")
        self.assertRegex(done.stdout, r"(?i)where the change is.*\n(.*\n)? *commit_seconds ")
        self.assertIn("The first pair took", done.stderr)

    def test_twice_the_memory_fails_an_rss_budget(self):
        self.compare("--budget", "rss=10%", f"{STEPS} touch 4", f"{STEPS} touch 8", code=1)

    def test_true_against_true_gives_finite_figures_in_every_output(self):
        done = self.tare("compare", "--rounds", 10, "--all-metrics", "--output", "record.json",
                         "--budget", "wall=1000%", "true", "true", code=None)
        self.assertNotRegex(self.row(done.stdout, "wall_seconds")[2], "(?i)nan|inf")
        self.assertNotRegex(done.stdout, r"(?i)\bnan\b")
        strict_json(self.tare("judge", "--json", "record.json", code=done.returncode).stdout)

    def test_a_machine_that_slows_by_a_fifth_shows_no_regression(self):
        for slowing in ("n > 9 ? 120 : 100", "100 + n"):
            self.write("runs", "")
            drifting = TICK + report(cost=slowing)
            self.compare(*COST, "--seed", 1, drifting, drifting, code=0)

    def test_a_load_test_with_only_wall_budgeted_gets_a_warning(self):
        verdict, _ = self.compare("--rounds", 10, report(ops_per_second=100),
                                  report(ops_per_second=50), code=None)
        self.assertRegex(" ".join(verdict["warnings"]), "no budget")

    def test_an_undecided_comparison_exits_3_or_as_told(self):
        flipping = [*COST, "--max-rounds", 12, report(cost=100),
                    report(cost="TARE_ROUND % 2 ? 90 : 120")]
        verdict, record = self.compare(*flipping, code=3)
        self.assertEqual((verdict["verdict"], len(record["trials"])), ("inconclusive", 24))
        self.compare("--inconclusive", "pass", *flipping, code=0)
        self.compare("--inconclusive", "fail", *flipping, code=1)

    def test_a_run_that_time_cut_too_short_to_fail_is_never_a_pass(self):
        _, record = self.compare("--max-time", "1ns", "--inconclusive", "pass", "true", "true",
                                 code=3)
        self.assertEqual(len(record["trials"]), 2)

    def test_the_seed_fixes_the_order(self):
        def order(seed):
            _, record = self.compare(*COST, "--seed", seed, report(cost=1), report(cost=1), code=0)
            return [trial["side"] for trial in record["trials"]]
        self.assertEqual(order(1), order(1))
        self.assertNotEqual(order(1), order(2))

    def test_both_sides_get_a_shell_if_one_needs_it(self):
        for other, shell in (("true 'a b'", "none"), ("true > /dev/null", "/bin/sh")):
            _, record = self.compare("--max-time", "1ns", "true", other, code=3)
            self.assertEqual(record["settings"]["shell"], shell)

    def test_each_side_can_have_its_own_name_and_prepare(self):
        show = report(cost="$(cat cost)")
        verdict, record = self.compare(*COST, "--name", "old", "--name", "new", "--prepare",
                                       "echo 5 > cost", "--prepare", "echo 4 > cost # less", show,
                                       show, code=0)
        self.assertAlmostEqual(verdict["cells"]["default"]["cost"]["worse_change"], -0.2)
        self.assertEqual((record["reference"]["label"], record["candidate"]["label"]),
                         ("old", "new"))

    def test_a_failing_command_fails_at_once_with_its_last_lines(self):
        done = self.tare("compare", "true", "echo no such table >&2; exit 3", code=1)
        self.assertIn("exit status 3: no such table", done.stdout)

    def test_an_interrupt_gives_an_incomplete_record_and_never_exit_0(self):
        command = TICK + "[ $n -lt 20 ] || sleep 600; " + report(cost=1)
        tare = self.start(TARE, "compare", *COST, "--inconclusive", "pass", "--output",
                          "record.json", command, command)
        wait_until(lambda: len(self.lines("runs")) == 20, "the twentieth trial")
        tare.terminate()
        self.assertEqual(tare.wait(60), -signal.SIGTERM)
        verdict = self.tare_json("judge", "--json", "record.json", code=3)
        self.assertEqual(verdict["cells"]["default"]["cost"]["pairs"], 9)

    def test_a_terminal_shows_the_interval_on_one_line_that_is_redrawn(self):
        screen, terminal = pty.openpty()
        command = '[ "$TARE_ROUND" != 11 ] || sleep 0.11; ' + report(cost=100)
        self.tare("compare", *COST, "--rounds", 12, command, command, stderr=terminal,
                  env={"TERM": "xterm"})
        os.write(terminal, b"END")
        shown = b""
        while not shown.endswith(b"END"):
            shown += os.read(screen, 65536)
        os.close(terminal)
        os.close(screen)
        self.assertRegex(shown.decode(), r"round 12 of 12, \d+ s: cost \S+ \(\S+ to \S+\), "
                                         r"budget 5%\r\x1b\[K")
        self.assertEqual(shown.count(b"\n"), 1)

    def test_a_long_run_stops_soon_after_its_crossing_which_is_the_verdict(self):
        """After 440 pairs that are half worse, every pair is."""
        verdict = self.tare_json(
            "compare", *COST, "--max-rounds", 5000, "--json", "--output", "record.json",
            report(cost=100), report(cost="TARE_ROUND % 2 || TARE_ROUND > 440 ? 200 : 100"), code=1)
        pairs = verdict["cells"]["default"]["cost"]["pairs"]
        self.assertGreater(pairs, 440)
        self.assertIn(len(self.load("record.json")["trials"]) // 2 - pairs, range(6))

    def test_bad_usage_gets_one_message(self):
        for arguments, phrase in (
                (["true"], "two commands"), (["true", "no-such-tool"], "no such program"),
                (["no-such-tool", "true | true"], "no such program"),
                (["--budget", "wal=5%", "true", "true"], "wall"),
                (["--budget", "commit_second.p99=5%", FIGURES, FIGURES], "commit_seconds.p99"),
                (["--budget", "wall=5%,slack:3MB", "true", "true"], "slack"),
                (["--budget", "wall=0%", "true", "true"], "wall_seconds"),
                (["--max-rounds", 3, "true", "true"], "rounds"),
                (["--min-rounds", 30, "--max-rounds", 20, "true", "true"], "above"),
                (["--build", "make", "true", "true"], "--build needs --git")):
            with self.subTest(arguments):
                self.assert_refused(["compare", *arguments], phrase)


if __name__ == "__main__":
    unittest.main()
