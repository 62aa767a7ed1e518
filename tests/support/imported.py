"""Reads files through tare convert, and gives their records in a form that is easy to compare."""
from harness import FIXTURES, TareTest

SAMPLES = FIXTURES / "formats"


def by_cell(record):
    """Each cell's trials: a failure's reason, or else its values."""
    cells = {}
    for trial in record["trials"]:
        outcome = trial["outcome"]
        cells.setdefault(trial["cell"], []).append(outcome.get("reason") or outcome["values"])
    return cells


def summaries(record):
    return {trial["cell"]: trial["outcome"]["summary"] for trial in record["trials"]
            if "summary" in trial["outcome"]}


def walls(*seconds):
    return [{"wall_seconds": each} for each in seconds]


class ImportTest(TareTest):
    maxDiff = None

    def read(self, content, *flags):
        return self.tare_json("convert", self.write("input", content), *flags)

    def sample(self, name):
        return self.tare_json("convert", SAMPLES / name)

    def cells(self, content, *flags):
        return by_cell(self.read(content, *flags))

    def refuses(self, content, *phrases, name="input"):
        self.write(name, content)
        self.assert_refused(["convert", name], *phrases)
