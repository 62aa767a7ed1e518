"""The two promises: what a release offered keeps working, and what it stored opens whole.

tests/compat/freeze made each baseline. A supplement has what a release's baseline lacks, made
later by that release. A later build may add to what is there, and no more.
"""
import math
import re
import shutil
import sys
import unittest

from harness import BUILD, SANITIZER, SOURCE, TareTest, strict_json

COMPAT = SOURCE / "tests" / "compat"


def losses(old, new, place=""):
    """The places where `new` lacks or changes something of `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [loss for key, value in old.items() for loss in
                (losses(value, new[key], f"{place}/{key}") if key in new else [f"{place}/{key}"])]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [loss for index, pair in enumerate(zip(old, new))
                for loss in losses(*pair, f"{place}/{index}")]
    # The last digits of a logarithm depend on the C library.
    if isinstance(old, float) and isinstance(new, float) and math.isclose(old, new, rel_tol=1e-12):
        return []
    return [] if old == new else [place]


class Promises(TareTest):
    def releases_with(self, name):
        found = [folder for folder in sorted(COMPAT.glob("*/[0-9]*")) if (folder / name).exists()]
        self.assertIn("1.0", [folder.name for folder in found])
        return found

    def copy_stored(self, release):
        return shutil.copytree(release / "stored", self.dir / release.relative_to(COMPAT))

    def expected(self, release, name):
        return strict_json((release / "expected" / f"{name}.json").read_text())

    def test_a_loss_is_seen_and_an_addition_is_not(self):
        self.assertEqual(losses({"a": [{"b": 1}], "c": None, "e": 0.5},
                                {"a": [{"b": 2, "d": 1}], "e": 0.5000001}), ["/a/0/b", "/c", "/e"])

    def test_every_command_flag_and_contract_key_is_still_there(self):
        for name in ("flags.txt", "contract-keys.txt"):
            current = set((BUILD / "manual" / name).read_text().splitlines())
            for release in self.releases_with(name):
                self.assertEqual(set((release / name).read_text().splitlines()) - current, set())

    def test_every_stored_file_opens_whole_and_keeps_its_verdict(self):
        for release in self.releases_with("readings.txt"):
            folder = self.copy_stored(release)
            for line in (release / "readings.txt").read_text().splitlines():
                name, *arguments = line.split()
                with self.subTest(release=release, command=line):
                    read = self.tare(*arguments, cwd=folder, code=None)
                    self.assertIn(read.returncode, (0, 1, 3), read.stderr)
                    self.assertEqual(losses(self.expected(release, name),
                                            strict_json(read.stdout)), [])

    def test_an_old_history_takes_more_runs(self):
        for release in self.releases_with("stored/history.db"):
            added = self.tare_json("history", "add", "--db", "history.db", "--revision", "r2",
                                   "record.json", "--json", cwd=self.copy_stored(release))
            self.assertEqual(added["added"], 1)

    def test_a_half_finished_run_is_resumed(self):
        for release in self.releases_with("stored/run"):
            run = self.copy_stored(release) / "run"
            work = self.dir / f"work-{release.name}"
            work.mkdir()
            shutil.copy(run / "contract.yaml", work / "gate.yaml")
            gate = ("gate", "gate.yaml", "--box", "baseline", "--json", "--out")
            self.tare(*gate, run.parent / "fresh", cwd=work)

            # Make it a run of this host and its programs, which was killed in its last round.
            start, fresh = (strict_json((folder / "start.json").read_text())
                            for folder in (run, run.parent / "fresh"))
            start["host"] = fresh["host"]
            for key in ("settings", "reference", "candidate"):
                start[key].update({name: fresh[key][name] for name in start[key]
                                   if name.startswith(("sha256.", "executable"))})
            self.write(run / "start.json", start)
            for name in ("record.json", "verdict.json", "report.md",
                         "trials/round-3/candidate/scan/trial.json"):
                (run / name).unlink()

            verdict = self.tare_json(*gate, run, "--resume", cwd=work)
            old = self.expected(release, "run-verdict")
            self.assertEqual(verdict["verdict"], old["verdict"])
            trials = self.tare_json("convert", run)["trials"]
            kept = self.expected(release, "run")["trials"]
            self.assertEqual(len(trials), 6)
            self.assertEqual(losses(kept[:4], trials[:4]), [])

    def test_the_routes_answer_as_they_did_from_old_totals_and_segments(self):
        for release in self.releases_with("stored/served"):
            folder = self.copy_stored(release) / "served"
            folder.chmod(0o700)
            served = self.run_program(sys.executable, COMPAT / "read_served.py", folder,
                                      env={"PATH": f"{BUILD}:{self.env['PATH']}"}).stdout
            lost = losses(self.expected(release, "served"), strict_json(served))
            # A correction: 1.0 kept a saturated counter in the totals, where it never rose again.
            if release.name == "1.0":
                lost = [place for place in lost if not re.search(r"[/ ]full(_total)?\b", place)]
            self.assertEqual(lost, [])

    @unittest.skipIf(SANITIZER, "it links the library as a user would, with no sanitizer")
    def test_an_old_program_works_with_its_own_headers_and_with_todays(self):
        for release in self.releases_with("program.c"):
            expected = set((release / "program.txt").read_text().splitlines())
            for headers in (release, SOURCE):
                self.run_program("cc", "-O2", "-Werror", "-I", headers / "include",
                                 release / "program.c", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}",
                                 "-ltare", "-o", "program")
                printed = self.run_program("./program").stdout
                self.assertEqual(expected - set(printed.splitlines()), set())

    @unittest.skipIf(SANITIZER, "it links the library as a user would, with no sanitizer")
    def test_so_does_an_old_program_in_cpp(self):
        for release in self.releases_with("program.cpp"):
            for headers in (COMPAT / "baseline" / release.name, SOURCE):
                self.run_program("c++", "-std=c++11", "-Werror", "-I", headers / "include",
                                 release / "program.cpp", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}",
                                 "-ltare", "-o", "program")
                self.run_program("./program")


if __name__ == "__main__":
    unittest.main()
