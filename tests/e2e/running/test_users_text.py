"""Values, names and output that must stay text, and results that must not be lost."""
import unittest

from running import RunningTest, report


class Parameters(RunningTest):
    def scan(self, parameter, command='echo "$TARE_PARAM_x" >> seen'):
        (self.dir / "seen").unlink(missing_ok=True)
        self.said = self.tare("run", "--runs", 1, "--param", parameter, command).stderr
        return sorted(self.lines("seen"))

    def test_decimal_and_negative_ranges_are_exact(self):
        self.assertEqual(self.scan("x=0.1..0.3:0.1", "echo {x} >> seen"), ["0.1", "0.2", "0.3"])
        self.assertEqual(self.scan("x=-0.5..0.6:0.5"), ["-0.5", "0.0", "0.5"])
        self.assertEqual(self.scan("x=-1..1,7"), ["-1", "0", "1", "7"])
        for bad, phrase in (("0.1..0.3", "or a step"), ("1..2:0", "rise"), ("1..2..3", "no range"),
                            ("0..1:0.000000001", "limit")):
            self.assert_refused(["run", "--param", "x=" + bad, "echo {x}"], phrase)

    def test_a_comma_can_be_escaped(self):
        command = 'printf "%s\\n" "$TARE_PARAM_x" >> seen'
        self.assertEqual(self.scan(r"x=a\,b,c", command), ["a,b", "c"])
        self.assertEqual(self.scan(r"x=a\\,b\\c\d", command), ["a\\", r"b\\c\d"])

    def test_the_shells_own_braces_are_left_to_it(self):
        self.assertEqual(self.scan("x=1,2", "x=own; echo ${x}{x} >> seen"), ["own1", "own2"])
        self.assert_refused(["run", "--param", "n=1,2", "echo ${n} | cat"], "left to the shell")

    def test_a_value_is_pasted_unquoted_and_stays_text_in_its_variable(self):
        self.write("a b", "")
        self.assertEqual(self.scan("x=a b", 'printf "%s\\n" {x} >> seen'), ["a", "b"])
        self.assertIn("$TARE_PARAM_x", self.said)
        self.assertEqual(self.scan("x=a  b,$(echo c) 'd"), ["$(echo c) 'd", "a  b"])


class Logs(RunningTest):
    def test_no_line_becomes_a_command_of_a_ci_system(self):
        self.write("noise", "a\n::error::x\n  ::stop-commands::t\n\u00a0::warning a=b::x\n"
                            "b ##[error]x ##vso[task.complete]\n##teamcity[m]\n--- fold\n")
        failing = "cat noise >&2; false"
        for arguments in (["run", failing], ["compare", "--output", "r.json", "true", failing],
                          ["report", "r.json"], ["judge", "r.json"],
                          ["run", "--runs", 1, "--name", "::error::x", "true", "true"]):
            done = self.tare(*arguments, code=None)
            text = done.stdout + done.stderr
            self.assertIn("::", text)
            self.assertNotRegex(text, r"(?m)^\s*::|##\w*\[|^--- ")

    def test_results_outlive_an_output_that_cannot_be_written(self):
        for arguments, phrase in (
                (["run", "rm -r out"], "wall"),
                (["compare", "--budget", "n_bytes=5%", "rm -rf out; " + report(n_bytes=1),
                  report(n_bytes=2)], "Fail: n_bytes rose")):
            (self.dir / "out").mkdir()
            done = self.tare(*arguments, "--output", "out/r.json", code=2)
            self.assertIn(phrase, done.stdout)
            self.assertIn("out/r.json", done.stderr)


if __name__ == "__main__":
    unittest.main()
