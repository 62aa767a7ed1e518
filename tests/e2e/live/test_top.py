"""tare top: what it opens, its keys, and how it treats the terminal."""
import re
import signal
import unittest
from pathlib import Path

from dashboard import SIZES, DashboardTest
from harness import TARE, TareTest, wait_until

JOBS = ["job a 5", "job b 300", "job c 20"]
EVERYTHING = [*JOBS, "time step_seconds 5000", "ages queue_age", "engine", "checkpoint",
              "stage load 10"]


def job(kind):
    return f'jobs_total{{kind="{kind}"}}'


class Refusals(TareTest):
    def test_without_a_terminal_it_points_to_dump(self):
        self.assert_refused(["top"], "needs a terminal", "tare dump")

    def test_bad_usage_is_refused(self):
        self.assert_refused(["top", "1", "2"], "one PID or file")
        self.assert_refused(["top", "--interval", "1ms"], "from 50ms to 1h")


class Opening(DashboardTest):
    def test_the_only_process_opens_with_its_usage_in_the_header(self):
        subject = self.subject(*JOBS)
        self.top().expect(rf"tare  subject  pid {subject.pid}  ● running "
                          r" +CPU \d+%  RSS [\d.]+ [KM]iB  up \d")

    def test_it_waits_for_the_first_process_and_opens_it(self):
        screen = self.top()
        screen.expect("0 processes", "Waiting for a process")
        self.subject(*JOBS)
        screen.expect("● running", "jobs_total")
        screen.quit()

    def test_several_processes_are_listed_and_the_selection_survives_a_newcomer(self):
        self.subject("job m 1", name="middle")
        last = self.subject("job z 1", name="zebra")
        screen = self.top()
        screen.expect("2 processes", rf"zebra +● running +{last.pid} +\d+% +[\d.]+ [KM]iB")
        screen.press("j").expect_selected("zebra")
        self.subject("job a 1", name="aardvark")
        screen.expect("aardvark", "^▌zebra", "3/3")
        screen.press("Enter").expect_selected(job("z"))
        screen.press("l").expect_selected("zebra")
        screen.press("k", "Enter").expect_selected(job("m"))
        screen.press("BSpace").expect("3 processes")
        screen.quit()

    def test_a_pid_opens_that_process(self):
        self.subject("job a 1")
        wanted = self.subject("job b 1")
        self.top(wanted.pid).expect_selected(job("b"))

    def test_a_process_that_exits_shows_its_final_values(self):
        subject = self.subject(*JOBS)
        screen = self.top()
        screen.expect("● running")
        screen.press("p").expect("paused")
        subject.do("job a 37")
        subject.process.communicate()
        self.assertEqual(list(self.segments.glob("*.tare")), [])
        screen.press("p").expect("○ exited", r'"a"} +42 +-\s', "since start",
                                 without=["CPU"])
        screen.quit()

    def test_a_crashed_segment_opens_with_its_unfinished_stage(self):
        subject = self.subject(*JOBS, "begin doomed")
        subject.process.kill()
        subject.process.wait()
        screen = self.top(next(self.segments.glob("*.tare")))
        screen.expect("○ exited", r'"b"} +300 +-$')
        screen.press("Tab").expect("doomed +○ unfinished")

    def test_a_saved_snapshot_opens_from_a_file_and_from_a_pipe(self):
        self.subject(*EVERYTHING)
        self.write("saved.json", self.tare("dump", "--json").stdout)
        for screen in self.top("saved.json"), self.top("-", feed="cat saved.json |"):
            screen.expect("saved snapshot", r"step_seconds +- +5.00 µs", without=["CPU"])
            screen.press("2").expect(r">60 │ +3 ━")
            screen.press("3").expect(r"Join \[cuda\] +200 +100")
            screen.press("l").expect("1 process", "○ saved")
            screen.press("Enter").expect("saved snapshot", "jobs_total")
            screen.quit()

    def test_a_bad_target_or_terminal_type_gets_an_error_on_an_untouched_terminal(self):
        self.write("broken.json", "{")
        for screen, phrase in [(self.top("99999999"), "has no segment"),
                               (self.top("broken.json"), "broken.json:1"),
                               (self.top(env={"TERM": "dumb"}), "use tare dump"),
                               (self.top(env={"TERM": "no-such"}), '"no-such"')]:
            screen.expect_restored(2)
            self.assertIn(phrase, screen.saved("stderr"))

    def test_a_segment_that_is_cut_short_leaves_the_last_reading_and_a_notice(self):
        self.subject(*JOBS)
        screen = self.top()
        screen.expect("● running")
        with next(self.segments.glob("*.tare")).open("r+b") as segment:
            segment.truncate(100)
        screen.expect("not updated", r'"b"} +300')
        screen.quit()


class Keys(DashboardTest):
    def test_each_movement_key_moves_the_selection(self):
        self.subject(*(f"job {number} 1" for number in range(1, 101)))
        for size in SIZES:
            screen = self.top(size=size)
            page = screen.expect("1/100", "↓$").count("jobs_total{") - 1
            for key, row in [("j", 2), ("Down", 3), ("k", 2), ("Up", 1), ("NPage", 1 + page),
                             ("PPage", 1), ("End", 100), ("Home", 1), ("G", 100), ("g", 1)]:
                screen.press(key).expect("^▌" + re.escape(job(row)), f" {row}/100$")
            screen.quit()

    def test_view_keys_pass_over_views_with_nothing_to_show(self):
        subject = self.subject(*JOBS, "engine", "stage load 1")
        for size in SIZES:
            screen = self.top(size=size)
            screen.expect("1 Metrics  2 Engine  3 Stages ", without=["Heatmap", "Checkpoints"])
            for key, mark in [("Tab", "Plan"), ("Right", "^ Stages"), ("Tab", "Counters"),
                              ("BTab", "^ Stages"), ("Left", "Plan"), ("1", "Counters"),
                              ("3", "^ Stages")]:
                screen.press(key).expect(mark)
        subject.do("checkpoint")
        screen.expect("3 Checkpoints  4 Stages", "^ Stages")

    def test_the_filter_takes_words_and_esc_clears_it_before_it_quits(self):
        self.subject("job quick 1", "job slow 1", "job größe 1", "gauge depth 3")
        for size in SIZES:
            screen = self.top(size=size)
            screen.expect("1/4")
            screen.press("/", "JOBS q").expect("/JOBS q", "quick", "1/1", without=["slow"])
            screen.press("BSpace", "ö").expect("größe", "1/1", without=["quick"])
            screen.press("BSpace", "Enter").expect("/JOBS  +\\? help", "/3$", without=["depth"])
            screen.press("/", "C-u", "nothing").expect("Nothing matches")
            screen.press("Enter").expect(r"\? help")
            screen.press("Escape").expect("/4$", "depth")
            screen.press("Escape").expect_restored()

    def test_sorting_and_reversing_reorder_the_rows(self):
        self.subject(*JOBS)
        for size in SIZES:
            screen = self.top(size=size)
            screen.expect(r'"a".*\n.*"b".*\n.*"c"')
            screen.press("s").expect("by rate")
            screen.press("s").expect("by value", r'▌.*"b".*\n.*"c".*\n.*"a"')
            screen.press("r").expect("by value, reversed", r'▌.*"a".*\n.*"c".*\n.*"b"')
            screen.press("s", "s").expect(r'"a".*\n.*"b".*\n.*"c"', without=["by (p99|value)"])

    def test_the_selection_stays_on_its_series_while_others_come_and_go(self):
        subject = self.subject("job m 1", "job n 1")
        screen = self.top()
        screen.expect("1/2")
        screen.press("j").expect_selected(job("n"))
        subject.do("job a 1", "job b 1", "drop m")
        screen.expect('^▌.*"n"', "3/3", without=['"m"'])
        subject.do("drop n")
        screen.expect('^▌.*"b"', "2/2")

    def test_pause_holds_the_figures_while_keys_still_work(self):
        subject = self.subject(*JOBS)
        for size, total in zip(SIZES, (5, 1005)):
            screen = self.top(size=size)
            witness = self.top()
            screen.expect("1/3")
            screen.press("Space").expect("paused")
            subject.do("job a 1000")
            witness.expect(f'"a"}} +{total + 1000} +0/s')
            screen.press("j").expect("2/3", f'"a"}} +{total} ')
            screen.press("p").expect(f'"a"}} +{total + 1000} ', without=["paused"])

    def test_help_lists_the_keys_and_any_key_closes_it(self):
        self.subject(*JOBS)
        for size in SIZES:
            screen = self.top(size=size)
            screen.expect("Counters")
            screen.press("?").expect("Keys", "select a row", "Ctrl-C +quit", "closes this.$")
            screen.press("x").expect("Counters", without=["Keys"])

    def test_a_key_that_the_terminal_type_lacks_is_not_taken_for_esc(self):
        self.subject(*JOBS)
        screen = self.top()
        screen.expect("1/3")
        screen.press("-l", "\x1b[1;5Pj").expect("2/3")


class Terminal(DashboardTest):
    def test_every_way_out_restores_the_terminal(self):
        self.subject(*JOBS)
        for key in "q", "Escape", "C-c":
            screen = self.top()
            screen.expect("Counters")
            self.assertEqual(screen.show("#{alternate_on} #{cursor_flag}"), "1 0")
            screen.press(key).expect_restored()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT,
                       signal.SIGABRT, signal.SIGUSR1):
            screen = self.top()
            screen.expect("Counters")
            screen.signal(number)
            screen.expect_restored(128 + number)

    def test_ctrl_z_gives_the_terminal_back_until_fg(self):
        self.subject(*JOBS)
        screen = self.terminal("bash", "--norc", "+o", "history", "-i")
        self.write(f"{screen.name}.stderr", "")
        screen.press(f"TERM=screen-256color {TARE} top", "Enter").expect("Counters")
        screen.press("C-z").expect("Stopped", without=["Counters"])
        screen.press("fg", "Enter").expect("Counters")
        screen.press("j").expect("2/3")

    def test_ctrl_l_redraws_over_another_programs_output(self):
        self.subject(*JOBS)
        screen = self.top()
        screen.expect("Counters")
        screen.press("p").expect("paused")
        with open(screen.show("#{pane_tty}"), "wb", buffering=0) as terminal:
            screen.expect("stray output",
                          meanwhile=lambda: terminal.write(b"\x1b[1;1Hstray output"))
        screen.press("C-l").expect("^ tare  subject", without=["stray"])

    @unittest.skipUnless(Path("/proc/self/io").exists(), "the kernel counts no writes")
    def test_a_frame_is_not_sent_line_by_line(self):
        self.subject(*JOBS)
        screen = self.top(interval="1h")
        screen.expect("1/3")
        screen.press("p").expect("paused")
        counts = Path("/proc", screen.saved("pid").strip(), "io")

        def writes():
            return int(re.search(r"syscw: (\d+)", counts.read_text())[1])
        before = writes()
        screen.press("?").expect("Keys", "closes this.$")
        self.assertLess(writes() - before, 6)

    def test_it_ends_when_its_terminal_goes_even_with_hangups_ignored(self):
        self.subject(*JOBS)
        screen = self.terminal("sh", "-c", f"trap '' HUP; TERM=screen {TARE} top; echo $? > code")
        self.write(f"{screen.name}.stderr", "")
        screen.expect("Counters")
        screen.tmux("kill-session")
        wait_until((self.dir / "code").exists, "the dashboard to end")

    def test_it_follows_resizes_in_every_view(self):
        self.subject(*EVERYTHING)
        screen = self.top(env={"LINES": "10", "COLUMNS": "50"})
        screen.expect("5 Stages")
        for columns, rows in (160, 50), (40, 10), (57, 15), (300, 90), (80, 24):
            screen.resize(columns, rows)
            for view, mark in enumerate(["Counters", "Distri", "Plan", "Host ph", "load"], 1):
                screen.press(str(view)).expect(
                    mark, rf"\A(.*\n){{{rows - 1}}}(?=.{{{columns - 1}}}$) \? help.* 1/\d+$")
        screen.resize(20, 5)
        screen.expect("Too small")
        screen.resize(80, 24)
        screen.expect("load")
        screen.quit()

    def test_no_color_leaves_out_every_colour(self):
        self.subject(*EVERYTHING)
        for env, coloured in ({}, True), ({"TERM": "screen"}, True), ({"NO_COLOR": "1"}, False):
            screen = self.top(env=env)
            screen.expect("Counters")
            screen.press("2").expect("[░▒▓█]")
            found = re.search(r"\x1b\[(\d+;)*[34][0-8][;m]", screen.text("-e"))
            self.assertEqual(bool(found), coloured, env)

    def test_outside_utf8_every_view_is_ascii(self):
        self.subject(*EVERYTHING, "job 日本 1")
        screen = self.top(env={"LC_ALL": "C"}, size=SIZES[1])
        screen.expect(r"\\u65e5\\u672c", "^>jobs_total")
        for key, mark in [("t", "5.00 us"), ("2", "##"), ("3", "`- ScanB"), ("4", "5.00 us"),
                          ("5", "finished"), ("?", "select a row")]:
            text = screen.press(key).expect(mark)
            self.assertTrue(text.isascii(), text)
            self.assertNotRegex(text, r"\\u(?!65e5|672c)")

    def test_control_characters_are_shown_as_text_and_wide_ones_keep_the_columns(self):
        wide, narrow = "日本語" * 5, "abcde" * 5
        self.subject("job \x1b[2J\x07 7", f"job {wide} 8", f"job {narrow} 9", "copy \x1b]0;x 1",
                     name="evil\x1b[31m日本語")
        screen = self.top(size=SIZES[1])
        # The wide name has fewer characters than the narrow one, and takes five more columns.
        screen.expect(r"evil\\x1b\[31m日本語  pid ", r'"\\x1b\[2J\\x07"} +7 ',
                      rf'"{narrow}"}} {{5}}(?P<gap> +)9 .*\n.*"{wide}"}}(?P=gap)8 ')
        screen.press("Tab").expect(r"\\x1b\]0;x")


if __name__ == "__main__":
    unittest.main()
