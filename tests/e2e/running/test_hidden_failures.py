"""A program of the candidate's fails, and whatever started it goes on."""
import unittest

from costed import COST, Case
from harness import needs_program
from running import report

STARTERS = {
    "bench.sh": ("./work\necho done\n", "sh bench.sh"),
    "loop.sh": ("while read -r a; do ./work; done < source | cat\n", "sh loop.sh"),
    "Makefile": ("bench:\n\t./work | cat\n", "make -s bench"),
    "bench.py": ("import subprocess\nsubprocess.run('./work')\n", "python3 bench.py"),
    "found": ("", r"find found -exec ./work {} \;"),
}


@needs_program("git")
@needs_program("cc")
@needs_program("make")
class HiddenFailures(Case):
    def commit_programs(self, *bodies):
        for name, (text, _) in STARTERS.items():
            self.write(f"repo/{name}", text)
        for number, body in enumerate(bodies):
            self.write("repo/work.c", f"#include <signal.h>\nint main(void) {{ {body}; }}\n")
            self.commit(f"{number}\n")

    def compare(self, command, code=0):
        return self.tare("compare", *COST[:2], "--no-where", "--git", "HEAD~", "--build",
                         "cc work.c -o work", f"{command} >&2; {report(cost=1)}",
                         cwd=self.repo, code=code).stdout

    def test_the_candidate_fails_whatever_started_it(self):
        for body, words in (("return 3", "exited with status 3"), ("raise(SIGKILL)", "was killed")):
            self.commit_programs("return 0", body)
            for name, (_, command) in STARTERS.items():
                with self.subTest(name, body=body):
                    self.assertIn(f"work {words}", self.compare(command, code=1))

    def test_a_failure_that_the_script_expects_is_a_warning(self):
        for text in ("./work || true\n", "if ./work; then :; fi\n", "set +e\n./work\necho\n",
                     "./work -a \\\n || true\n", "B=./work\n$B || true\n",
                     "python3 -c 'import os; a = os.system(\"./work\") == 0'\n",
                     "f() {\n./work\n}\nif f; then :; fi\n"):
            self.write("repo/careful.sh", text)
            self.commit_programs("return 0", "return 3")
            self.assertIn("may have skipped work", self.compare("sh careful.sh"))

    def test_so_is_one_on_both_sides(self):
        self.commit_programs("return 2", "return 3")
        self.assertIn("on both sides, and what started it went on", self.compare("sh bench.sh"))

    def test_a_search_that_finds_nothing_in_the_candidate_is_no_failure(self):
        self.write("repo/search.sh", "./work\ngrep 0 source\necho\n")
        self.commit_programs("return 0", "return 0")
        self.assertNotIn("arning", self.compare("sh search.sh"))


if __name__ == "__main__":
    unittest.main()
