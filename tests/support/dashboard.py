"""Drives the real `tare top` in a tmux server of the test's own, and reads its screen."""
import os
import re
import shlex
import subprocess

from harness import PROGRAMS, TARE, TareTest, needs_program, wait_until

SIZES = [(80, 24), (160, 50)]

# The shell outlives the dashboard, to record its exit code and the modes that it left.
WRAPPER = """
ulimit -c 0; echo before; stty -g > {name}.before
{feed} sh -c 'echo $$ > {name}.pid; exec "$@" 2> {name}.stderr' - env {command}
code=$?; stty -g > {name}.after; echo "ended $code"; read line
"""


class Subject:
    """A running tests/programs/dashboard_subject."""

    def __init__(self, process):
        self.process = process
        self.pid = process.pid

    def do(self, *commands):
        for command in commands:
            self.process.stdin.write(command + "\n")
            self.process.stdin.flush()
            assert self.process.stdout.readline() == "done\n", command


class Screen:
    def __init__(self, test, name):
        self.test = test
        self.name = name

    def tmux(self, command, *arguments):
        return self.test.tmux(command, "-t", self.name, *arguments)

    def text(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def show(self, form):
        return self.tmux("display-message", "-p", form).strip()

    def saved(self, suffix):
        return (self.test.dir / f"{self.name}.{suffix}").read_text()

    def press(self, *keys):
        self.tmux("send-keys", *keys)
        return self

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def expect(self, *patterns, without=(), meanwhile=lambda: None):
        """Waits for one screen that has every pattern and none of `without`, and gives it.

        A terminal takes a frame in pieces, so the screen may be half drawn: whatever a test
        reads from it must be among the patterns.
        """
        seen = [""]

        def matches():
            meanwhile()
            seen[0] = self.text()
            return (all(re.search(pattern, seen[0], re.M) for pattern in patterns)
                    and not any(re.search(pattern, seen[0], re.M) for pattern in without))
        try:
            wait_until(matches, f"{patterns} without {without}", 30)
        except AssertionError as error:
            self.test.fail(f"{error}\n{seen[0]}\n{self.saved('stderr')}")
        return seen[0]

    def expect_selected(self, name):
        return self.expect(f"^▌[ │├└─]*{re.escape(name)} ")

    def expect_restored(self, code=0):
        self.expect("^before$", f"ended {code}$", without=[r"\? help"])
        self.test.assertEqual(self.show("#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}"),
                              "0 1 0")
        self.test.assertEqual(self.saved("after"), self.saved("before"))
        self.test.assertNotRegex(self.saved("stderr"), "Sanitizer|runtime error:")

    def quit(self):
        self.press("C-c").expect_restored()

    def signal(self, number):
        os.kill(int(self.saved("pid")), number)


@needs_program("tmux")
class DashboardTest(TareTest):
    def setUp(self):
        super().setUp()
        for name in ("TMUX", "NO_COLOR"):
            self.env.pop(name, None)
        self.env.update(LC_ALL="C.UTF-8", TMUX_TMPDIR=str(self.dir), SHELL="/bin/sh")
        self.screens = 0
        self.addCleanup(subprocess.run, ["tmux", "-L", "test", "kill-server"], env=self.env,
                        capture_output=True)

    def tmux(self, *arguments):
        return self.run_program("tmux", "-u", "-L", "test", "-f", "/dev/null", *arguments,
                                encoding="utf-8").stdout

    def terminal(self, *argv, size=SIZES[0]):
        self.screens += 1
        name = f"screen{self.screens}"
        self.tmux("new-session", "-d", "-s", name, "-x", size[0], "-y", size[1], *argv)
        return Screen(self, name)

    def top(self, *arguments, size=SIZES[0], env=None, feed="", interval="50ms"):
        settings = {"TERM": "screen-256color", **(env or {})}
        words = [*(f"{key}={value}" for key, value in settings.items()),
                 TARE, "top", "--interval", interval, *arguments]
        return self.terminal("sh", "-c", WRAPPER.format(
            name=f"screen{self.screens + 1}", feed=feed, command=shlex.join(map(str, words))),
            size=size)

    def subject(self, *commands, name="subject"):
        subject = Subject(self.start(PROGRAMS / "dashboard_subject", env={"TARE_PROGRAM": name},
                                     encoding="utf-8"))
        subject.do(*commands)
        return subject
