"""The two promises: what a release offered keeps working, and what it stored opens whole.

tests/compat/freeze made each baseline. A later build may add to what is there, and no more.
"""
import shutil
import unittest

from harness import BUILD, SANITIZER, SOURCE, TareTest, strict_json

BASELINES = sorted((SOURCE / "tests" / "compat" / "baseline").iterdir())


def losses(old, new, place=""):
    """The places where `new` lacks or changes something of `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [loss for key, value in old.items() for loss in
                (losses(value, new[key], f"{place}/{key}") if key in new else [f"{place}/{key}"])]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [loss for index, pair in enumerate(zip(old, new))
                for loss in losses(*pair, f"{place}/{index}")]
    return [] if old == new else [place]


class Promises(TareTest):
    def test_a_loss_is_seen_and_an_addition_is_not(self):
        self.assertEqual(losses({"a": [{"b": 1}], "c": None}, {"a": [{"b": 2, "d": 1}]}),
                         ["/a/0/b", "/c"])
        self.assertTrue(BASELINES)

    def test_every_command_and_flag_is_still_there(self):
        current = set((BUILD / "manual" / "flags.txt").read_text().splitlines())
        for baseline in BASELINES:
            released = set((baseline / "flags.txt").read_text().splitlines())
            self.assertEqual(released - current, set())

    def test_every_stored_file_opens_whole(self):
        for baseline in BASELINES:
            folder = shutil.copytree(baseline / "stored", self.dir / baseline.name)
            for line in (baseline / "readings.txt").read_text().splitlines():
                name, *arguments = line.split()
                expected = strict_json((baseline / "expected" / f"{name}.json").read_text())
                self.assertEqual(losses(expected, self.tare_json(*arguments, cwd=folder)), [], line)
            self.tare("history", "add", "--db", "history.db", "--revision", "r2", "record.json",
                      cwd=folder)

    @unittest.skipIf(SANITIZER, "it links the library as a user would, with no sanitizer")
    def test_an_old_program_works_with_its_own_headers_and_with_todays(self):
        for baseline in BASELINES:
            expected = set((baseline / "program.txt").read_text().splitlines())
            for headers in (baseline, SOURCE):
                self.run_program("cc", "-O2", "-Werror", "-I", headers / "include",
                                 baseline / "program.c", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}",
                                 "-ltare", "-o", "program")
                printed = self.run_program("./program").stdout
                self.assertEqual(expected - set(printed.splitlines()), set())


if __name__ == "__main__":
    unittest.main()
