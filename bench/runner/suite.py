"""What the runner adds to a command that does nothing, against hyperfine without a shell."""
import json
import shutil
from statistics import median

from harness import Bench

RUNS = 500
PASSES = 9


def run(bench: Bench) -> None:
    if not shutil.which("hyperfine"):
        bench.skip("true, against hyperfine -N", "hyperfine is not installed")
        return
    saved = bench.scratch / "result.json"

    def with_tare() -> tuple[float, float]:
        total = bench.seconds(bench.tare, "run", "--runs", RUNS, "--output", saved, "true")
        trials = json.loads(saved.read_text())["trials"]
        return median(trial["outcome"]["values"]["wall_seconds"] for trial in trials), total

    def with_hyperfine() -> tuple[float, float]:
        total = bench.seconds("hyperfine", "-N", "--runs", RUNS, "--export-json", saved, "true")
        return json.loads(saved.read_text())["results"][0]["median"], total

    # Each goes first in turn, so that drift falls on both.
    passes = [(with_tare(), with_hyperfine()) if i % 2 else (with_hyperfine(), with_tare())[::-1]
              for i in range(PASSES)]
    for column, name, most in ((0, "wall time reported for true", 1.15),
                               (1, f"total time for {RUNS} runs of true", 1.5)):
        ours, theirs = (median(each[tool][column] for each in passes) * 1e3 for tool in (0, 1))
        bench.figure(f"{name} / hyperfine -N",
                     median(tare[column] / peer[column] for tare, peer in passes), "x",
                     at_most=most, detail=f"{ours:.3g} ms against {theirs:.3g} ms")
