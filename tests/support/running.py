"""What the tests of run, compare and gate share."""
import os
import re
from pathlib import Path

from harness import PROGRAMS, TARE, WORKLOADS, TareTest, strict_json, wait_until

STEPS = WORKLOADS / "steps"
FIGURES = PROGRAMS / "fixed_figures"
MIB = 1 << 20


def values(record, index=0):
    return record["trials"][index]["outcome"]["values"]


def reasons(record):
    return [trial["outcome"]["reason"] for trial in record["trials"]
            if trial["outcome"]["status"] == "failed"]


def report(**numbers):
    """A command that prints these as its result; each may be shell arithmetic."""
    members = ", ".join(f'\\"{name}\\": $(({value}))' for name, value in numbers.items())
    return f'echo "{{{members}}}"'


class RunningTest(TareTest):
    """Every test ends by checking that tare left no process and no scratch folder."""

    def setUp(self):
        super().setUp()
        self.scratch = self.dir / "tmp"
        self.scratch.mkdir()
        self.env.update(TMPDIR=str(self.scratch), GIT_CEILING_DIRECTORIES=str(self.dir.parent))

    def tearDown(self):
        self.assertEqual(self.processes(), [])
        self.assertEqual(list(self.scratch.iterdir()), [])

    def processes(self):
        """(pid, command line) of all that mention this test's TMPDIR, launchers included."""
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            try:
                command = (folder / "cmdline").read_bytes()
                if os.fsencode(self.scratch) in command + (folder / "environ").read_bytes():
                    found.append((int(folder.name), command.replace(b"\0", b" ").decode()))
            except OSError:
                pass
        return found

    def kill_and_await_cleanup(self, tare):
        tare.kill()
        tare.wait()
        wait_until(lambda: not self.processes(), "the launchers to clean up")

    def lines(self, name):
        path = self.dir / name
        return path.read_text().splitlines() if path.exists() else []

    def load(self, name):
        return strict_json((self.dir / name).read_text())

    def gate(self, contract, *flags, out="out", code=0, **options):
        """Runs the contract, and gives the verdict and the record."""
        self.write("gate.json", {"name": "test", **contract})
        verdict = self.tare_json("gate", "gate.json", "--out", out, "--json", *flags, code=code,
                                 **options)
        return verdict, self.load(f"{out}/record.json")

    def start_gate(self, contract, *flags):
        self.write("gate.json", {"name": "test", **contract})
        return self.start(TARE, "gate", "gate.json", "--out", "out", *flags)

    def row(self, text, first_cell):
        """The cells of the table row that starts so."""
        match = re.search(rf"^ *{re.escape(first_cell)}  .*", text, re.M)
        self.assertTrue(match, text)
        return re.split(r"  +", match[0].strip())[1:]


class RepositoryTest(RunningTest):
    """Has an empty git repository, which no setting of this machine reaches."""

    def setUp(self):
        super().setUp()
        self.write("gitconfig", "[user]\nname = Test\nemail = test@example.com\n"
                                '[protocol "file"]\nallow = always\n')
        self.env = {key: value for key, value in self.env.items()
                    if not key.startswith("GIT_CONFIG")}
        self.env.update(GIT_CONFIG_GLOBAL=str(self.dir / "gitconfig"), GIT_CONFIG_NOSYSTEM="1")
        self.repo = self.dir / "repo"
        self.git("init", "-b", "main", "repo", cwd=self.dir)
        self.write("repo/.gitignore", "built\n")

    def git(self, *arguments, cwd=None):
        return self.run_program("git", *arguments, cwd=cwd or self.repo).stdout.strip()

    def state(self):
        return (self.git("status", "--porcelain", "--branch"), self.git("worktree", "list"),
                (self.repo / ".git/config").read_text())
