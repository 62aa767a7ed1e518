"""How often live comparisons of a 20 ms command come out right, on this machine as it is."""
import json
from collections import Counter
from statistics import median

from harness import Bench

LIVE = True
COMPARISONS = 20
TARGET_SECONDS = 0.02


def calibrate(bench: Bench, program: str) -> int:
    """The number of steps that take about 20 ms."""
    steps = 10_000_000
    record = json.loads(bench.run(bench.tare, "run", "--json", "--runs", 20,
                                  f"{program} {steps}").stdout)
    seconds = median(trial["outcome"]["values"]["wall_seconds"] for trial in record["trials"])
    return int(steps * TARGET_SECONDS / seconds)


def compare(bench: Bench, *arguments: str) -> tuple[Counter[str], str]:
    verdicts = [json.loads(bench.run(bench.tare, "compare", "--json", *arguments,
                                     check=False).stdout) for _ in range(COMPARISONS)]
    pairs = [verdict["cells"]["default"]["wall_seconds"]["pairs"] for verdict in verdicts]
    return (Counter(verdict["verdict"] for verdict in verdicts),
            f"median {median(pairs):g} pairs, most {max(pairs)}")


def run(bench: Bench) -> None:
    program = str(bench.build / "bench" / "verdicts" / "fixed_work")
    steps = calibrate(bench, program)
    same, detail = compare(bench, f"{program} {steps}", f"{program} {steps}")
    bench.figure("against itself: fails", same["fail"], "of 20", at_most=0)
    bench.figure("against itself: passes", same["pass"], "of 20", at_least=18, detail=detail)
    slower, detail = compare(bench, "--budget", "wall=2%", f"{program} {steps}",
                             f"{program} {steps * 11 // 10}")
    bench.figure("10% more work, 2% budget: fails", slower["fail"], "of 20", at_least=19,
                 detail=detail)
