"""A script whose last command succeeds, though an earlier line or a pipe's stage did not."""
import unittest

from running import RunningTest, reasons, values

CELLS = [{"id": "c", "run": "true"}]
BROKEN = {
    "seq 9 | gzipp | wc -c": 'exit status 127 from "gzipp"',
    "./bad | cat": 'exit status 3 from "./bad": no such table',
    "./bad\necho done": 'exit status 3 from "./bad" on line 1',
    "echo\nA=1 ./bad >out 2>&1 # why\necho done": '"A=1 ./bad >out 2>&1" on line 2',
    "false; echo done": 'from "false"',
    "./bad && echo ok\necho done": "exit status 3",
    "cd missing && echo ok\necho done": 'from "cd missing"',
    'n=$(./bad | wc -l)\necho "$n"': "exit status 3",
    'echo "{\\"n\\": 1$(./bad)}"': "exit status 3",
    "for i in 1 2; do ./bad; echo; done": "exit status 3",
    "if true; then ./bad; fi; echo": "exit status 3",
    "case a in (a | b) ./bad ;; esac; echo": "exit status 3",
    "(./bad; echo) | cat": "exit status 3",
    "./bad <<-'E' | cat\n\ta | b\n\tE\n": "exit status 3",
    "./bad | cat || exit 1": "exit status 3",
    "./bad & ./bad & wait": "exit status 3",
    "set -e; ./bad | cat; echo": "exit status 3",
    "sh -c 'kill -SEGV $$' | cat": "exit status 139",
    "grep x missing | wc -l": 'exit status 2 from "grep x missing"',
    "sh -c 'seq 9 | gzipp | wc -c'": "exit status 127",
    "bash -c './bad; echo'": "exit status 3",
    "./mistyped": 'exit status 127 from "gzipp" in ./mistyped',
    "gzipp; true": "exit status 127",
    "f() { ./bad; echo; }; f": "exit status 3",
    "cat missing | head -1": 'from "cat missing"',
    "echo missing | xargs grep x | wc -l": "exit status 123",
    'echo "a `./bad`"; echo': 'from "./bad"',
    "n=`for i in 1; do ./bad | cat; done`; echo": 'from "./bad"',
    "timeout 9 ./bad | cat": "exit status 3",
    "echo a > missing/file; echo": 'from "echo a > missing/file"',
    "G=grep; P=false; $P | cat": 'from "$P"',
    "ls missing | wc -l": 'from "ls missing"',
    "mkdir missing/x; echo": 'from "mkdir missing/x"',
    "while read a; do echo $a; done < missing; echo": "cannot open missing",
    "for i in 1; do echo; done > missing/out; echo": "cannot create missing/out",
    "./gzipp & p=$!; sleep 0.1; kill $p; wait; echo": 'exit status 127 from "./gzipp"',
    "sh -c 'kill -SEGV $$'; echo $?": "exit status 139",
    "c=gzipp; eval \"$c\"; echo": "exit status 127",
    "source missing; echo": 'from "source missing"',
    "bash -c '. ./missing; echo'": 'from ". ./missing"',
    "make clean all\necho": 'from "make clean all"',
    "cat missing > log 2>&1 && echo\necho": 'from "cat missing > log 2>&1"',
    "seq 2 | xargs -I{} sh -c 'gzipp {} | cat'": 'exit status 127 from "gzipp {}"',
    "find bad -exec gzipp {} \\;": "exit status 127",
    **dict.fromkeys([
        "if ! ./bad 2>&1 | tee log; then exit 1; fi", "./bad | cat || { echo no; exit 1; }",
        r'bash -c "./bad \"a b\" | wc -l"; echo', r"""sh -c "./bad | awk '{print \$1}'" > out""",
        r"""sh -c "printf 'a\n'; ./bad \$0; echo" > out""",
        "bash -c \"nice sh -c './bad | cat'\"",
        "flock lock -c './bad | cat'", "cd . && flock -w 9 lock -c './bad | cat'",
        "find bad -exec sh -c './bad; echo' \\;",
        "eval ./bad; echo", "c=./bad; eval \"$c\"; echo", "eval './bad | cat'",
        'eval "./bad; echo"',
        "bash -c './bad | cat' > out", 'a=1; sh -c "./bad $a; echo" 2>&1 | cat',
        "cd . && sh -c './bad; echo' && echo", "sh -c 'sh -c \"./bad; echo\"; echo' > out",
        "sh <<'E'\n./bad\necho\nE", "bash -eu <<E | cat\n./bad $HOME | cat\nE\necho",
        "cat <<E\nit's \"$(./bad)\"\nE", "./bad; echo $?",
        "./bad; rc=$?; echo", './bad\necho "status $?" >&2',
        "./bad & a=$!; true & b=$!; wait $a $b", "./bad & pid=$!; wait; echo",
        "(./bad; echo) && echo", "{ ./bad; echo; } || exit 1", "echo $(./bad) && echo",
        "f() { ./bad; echo; }; f && echo",
        "bash -ec './bad | cat'", "bash -eu -c './bad | cat' name", "env A=1 sh -c './bad; echo'",
        "timeout 9 sh -c './bad; echo'", "bash -c '[[ -f bad && a < b ]] && ./bad; echo'",
        "bash -c 'for ((i = 0; i < 2; i++)); do ./bad; done; echo'", "bash -c './bad <<< a | cat'",
        "bash -c 'cat <(./bad)'", "bash -c './bad |& cat'", "bash -c './bad &> out; echo'",
        "bash -c 'a=(1 $(echo 2)); ((a++)); ./bad; echo'",
        "bash -c 'function f { ./bad; echo; }; f'"], "exit status 3"),
}
SOUND = [
    "seq 9 | grep x | wc -l", "seq 9 | grep x\necho done", "n=$(grep -c x bad); echo $n",
    "echo a | diff - bad | wc -l", "cmp -s bad /dev/null; echo", "yes | head -1",
    "seq 999999 | grep -q 1; echo", "[ -f missing ] && echo there\necho done",
    "sh -c 'exit 1' && echo yes\necho done", "rm missing; mkdir .; echo", "./bad || true; echo",
    "./bad | cat || :", "./bad; true", "./bad; status=$?; echo $status", "! ./bad; echo",
    "if ./bad; then exit 1; fi", "while ./bad; do :; done", "set +e\n./bad\necho",
    "x=$(./bad) || x=1; echo", "command -v missing; echo", "timeout 0.01 sleep 9; echo",
    "sleep 9 & kill $!; wait $!; echo", "n=$(cat missing 2>/dev/null); echo $n",
    *(f"{search} nothing bad | wc -l" for search in (
        "timeout 9 grep", "nice -n 5 grep", "env -i /bin/grep", 'A="b c" grep', "\\grep",
        '"grep"', "GREP=grep; $GREP", "</dev/null grep", "echo bad | xargs grep")),
    "G='grep -i'; $G nothing bad | wc -l", "ls *.tmp | wc -l", "cd missing 2>/dev/null; echo",
    "./bad; echo $? > status; echo",
    "find bad -exec grep nothing {} + | wc -l", "ln -s bad mistyped; echo",
    "mv missing other 2>/dev/null; echo", "sh -c 'exit 1' | sed 1q", "timeout 9 yes | head -1",
    "sleep 9 & kill -HUP $!; wait $!; echo", "echo `grep -c nothing bad` \"`echo \\`echo a\\``\"",
    "bash -c 'i=0; let i++; ((i--, 0)); [[ a = b ]]; echo $i'",
    "bash -c './bad &>/dev/null || echo a; echo b'", "bash -c 'head -1 <(yes); cat <<< a; echo'",
    "bash -c 'while read a; do echo $a; done < <(seq 2); echo'",
    "v=$(git describe no-such-tag 2>/dev/null); echo $v", "./careful",
    "bash -c 'a=(1 2); echo ${a[1]}'",
    "bash -c '[[ a && b ]]; ./bad || true'",
    "c='grep nothing bad'; eval \"$c\"; echo", "c=; eval \"$c\"; sh -c \"$c; echo a\" || echo b",
    "eval 'a=1; b=$a'; echo $b", "eval './bad; echo' || true", "eval 'grep nothing bad'; echo",
    "sh -c 'grep nothing bad'; echo", "sh -c './bad || echo \"$0\"; echo' name | cat",
    "a='x y'; sh -c \"echo '$a' | cat; echo \\\"b; c\\\"\" | cat", "sh -c 'exit 3'; echo $?",
    r'sh -c "a=\"b; c\"; echo \"\$a\" | cat; ./bad; echo \$? > status; cat status" | cat',
    r'sh -c "echo a\\ b | cat; echo \$(echo c)" | cat', "sh <<E\na=1; echo \\$a | cat; echo\nE",
    r'sh -c "\"grep\" nothing bad; echo" | cat', "set -a; ./bad; RC=$?; printenv | grep -cx R.=3",
    "if sh -c './bad; echo a'; then echo b; fi", "sh <<'E' || true\n./bad\necho '$a'\nE",
    "a=1; sh <<E\necho $a | cat\ngrep nothing bad\necho\nE",
    "cat <<E\n$ \\$(./bad) ${a:-it's} \"$HOME\" `echo a` $(echo b | cat)\nE",
    "cat <<'E'\n$(./bad)\nE", "{ grep nothing bad; } < bad; echo", "mkdir missing/x || true; echo",
    "while read a; do [ $a = x ] && echo; done < /dev/null; echo", "mkdir -p .; mkdir .; echo",
    "./bad & p=$!; wait $p || echo failed", "./bad & wait $!; s=$?; echo $s",
    "sleep 0.2 & p=$!; sleep 0.1; cat /proc/$p/comm > /dev/null; wait",
    "set -e; for i in 1; do [ a = b ] && echo; done > out; echo on",
    "if gzipp; then gzipp a; fi; echo", "[ -n \"$(false)\" ] && echo a; echo",
    "for i in 1 2; do cat made && break; echo > made; done; rm made; echo ok",
    'a=$(printenv NO_SUCH); b=$(git config no.such); echo "${a:-a}"', "make -s clean; echo",
    "bash -c 'false | true; echo ${PIPESTATUS[0]}'", "echo 'a=1; false' > vars; . ./vars; echo $a",
    "bash -c 'set -o pipefail; if ./bad | tee log; then echo a; fi; echo b'",
    "if ./bad | grep -q a; then echo a; fi; echo b", "seq 2 | xargs -n 1 sh -c 'echo $0 | cat'",
    "git init -q .; b=$(git rev-parse --verify -q HEAD); echo $b",
    "f() { grep nothing bad; }; f && echo; echo",
    "(set -e; eval 'grep nothing bad; echo on'; echo further); echo",
    "f() { ./bad; }; if f; then exit 1; fi", "cat <<E\n./bad\nE\necho '\n./bad\n' \"a | b\"",
    "i=0; while [ $i -lt 3 ]; do i=$((i + (1))); echo ${x:-a b} `echo c`; done",
]


class BrokenSteps(RunningTest):
    def setUp(self):
        super().setUp()
        self.write("bad", "#!/bin/sh\necho no such table >&2; exit 3\n").chmod(0o755)
        self.write("mistyped", "#!/bin/sh\nseq 9 | gzipp | wc -c\n").chmod(0o755)
        self.write("careful", "#!/bin/sh\ngzipp || echo\n").chmod(0o755)

    def test_a_broken_step_fails_the_trial_and_is_named(self):
        for script, reason in BROKEN.items():
            with self.subTest(script):
                self.assertIn(reason, reasons(self.tare_json("run", "--json", script, code=1))[0])

    def test_a_sound_script_keeps_its_status_and_its_output(self):
        for script in SOUND:
            with self.subTest(script):
                expected = self.run_program("sh", "-c", script).stdout
                shown = self.tare("run", "--show-output", script).stdout
                self.assertEqual(shown[:len(expected)], expected)

    def test_a_mistyped_stage_is_no_improvement(self):
        done = self.tare("compare", "seq 200000 | gzip | wc -c", "seq 200000 | gzipp | wc -c",
                         code=1)
        self.assertRegex(done.stdout, "candidate failed in round 1.*gzipp: (command )?not found")

    def test_a_build_stops_at_its_failed_line_and_shows_that_error(self):
        side = {"build": "./bad\nseq 9 >&2; echo built > built"}
        self.write("gate.json", {"name": "t", "reference": side, "candidate": side, "cells": CELLS,
                                 "budgets": {"wall_seconds": {"max_worse": "5%"}}})
        self.assert_refused(["gate", "gate.json", "--out", "out"], "build failed", "no such table")
        self.assertFalse((self.dir / "built").exists())

    def test_a_setup_may_hush_a_step_and_a_cleanup_is_left_alone(self):
        self.tare("run", "--setup", "./bad 2>/dev/null; echo", "--conclude", "./bad; echo", "true")
        self.tare("run", "--setup", "./bad; echo", "true", code=1)

    def test_a_failure_that_is_ignored_runs_the_whole_script_and_is_marked(self):
        record = self.tare_json("run", "--json", "--ignore-failure", "./bad; echo '{\"n\": 1}'")
        self.assertEqual(values(record)["n"], 1)
        self.assertIn("exit status 3", record["warnings"][0])

    def test_a_command_that_is_an_unset_variable_is_refused(self):
        for command in ("$BENCH", "${BENCH} > /dev/null 2>&1"):
            self.assert_refused(["run", command], "$BENCH is empty or not set")
        self.tare("run", "$BENCH", env={"BENCH": "true"})

    def test_a_result_that_marks_a_failure_gets_a_warning(self):
        for name, good, bad in (("success", "true", "false"), ("ok", 1, 0), ("returncode", 0, 1),
                                ("timed_out", "false", "true"), ("status", 200, 500),
                                ("status", 0, 137), ("status", '"ok"', '"OOM"')):
            for value in (good, bad):
                record = self.tare_json("run", "--json", f'echo \'{{"n": 1, "{name}": {value}}}\'')
                self.assertEqual(f'"{name}" seems' in "".join(record.get("warnings", [])),
                                 value == bad)

    def test_a_crash_in_a_script_file_gets_a_warning(self):
        for shell, step, words in (("sh", "sh -c 'kill -SEGV $$'", "Segmentation fault"),
                                   ("bash", "sh -c 'kill -ABRT $$'", "Aborted"),
                                   ("sh", "python3 -c 'import no_such'", "Traceback")):
            self.write("crashes", f"ulimit -c 0\n{step}\necho done\n")
            record = self.tare_json("run", "--json", f"{shell} crashes")
            self.assertIn(words, record["warnings"][0])

    def test_a_command_that_never_started_has_no_rank(self):
        self.write("lost", "#!/no/such\n").chmod(0o755)
        for command in ("./lost", "./lost | cat", "env missing", "missing; true", "sh missing",
                        "cd missing && ./bad"):
            with self.subTest(command):
                done = self.tare("run", "--ignore-failure", "--runs", 3, "./bad", command, code=1)
                self.assertNotIn("fastest", done.stdout)
                self.assertIn(f'"{command}" failed in run 1', done.stderr)


if __name__ == "__main__":
    unittest.main()
