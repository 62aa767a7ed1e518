"""Drives tests/programs/instrumented.c, and reads what it leaves."""
from harness import PROGRAMS, TareTest

PROGRAM = PROGRAMS / "instrumented"
KEEP = {"TARE_KEEP": "1"}


def by_name(process):
    return {series["name"]: series for series in process["series"]}


class InstrumentedTest(TareTest):
    def leave(self, *steps, env=None):
        """Runs the steps, and returns the segment that they leave."""
        before = set(self.files())
        self.run_program(PROGRAM, *steps, env={**KEEP, **(env or {})})
        (made,) = set(self.files()) - before
        return made

    def start_waiting(self, *argv, **options):
        """Returns at the first `wait` step, with the PID that the program sees."""
        process = self.start(*argv, **options)
        words = process.stdout.readline().split()
        self.assertEqual(words[:1], ["ready"])
        return process, int(words[1])

    def files(self):
        return sorted(self.segments.glob("*.tare"))

    def processes(self, *arguments, **options):
        return self.tare_json("dump", "--format", "json", *arguments, **options)["processes"]

    def rows(self, *arguments, **options):
        """Each process's count of rows, and whether it is alive."""
        return [(by_name(process)["rows_total"]["value"], process["alive"])
                for process in self.processes(*arguments, **options)]
