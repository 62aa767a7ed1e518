"""How fast the history is searched for shifts, and how often that search is wrong."""
import json
import random
from typing import Any

from harness import Bench

SERIES = 200
POINTS = 1000
STEP = 0.08
NOISE = 0.03


def load(bench: Bench, name: str, steps: list[int]) -> float:
    """Makes a history whose series each rise at their step, and gives the time to add it."""
    generator = random.Random(1)
    with open(bench.scratch / f"{name}.csv", "w", encoding="ascii") as file:
        print("revision", *(f"m{index}_seconds" for index in range(SERIES)), sep=",", file=file)
        for point in range(POINTS):
            values = (generator.lognormvariate(0, NOISE) * (1 + STEP * (point >= step))
                      * (2 if generator.random() < 0.01 else 1) for step in steps)
            print(f"r{point}", *(f"{value:.6f}" for value in values), sep=",", file=file)
    return bench.seconds(bench.tare, "history", "add", f"{name}.csv", "--db", f"{name}.db")


def changes(bench: Bench, name: str) -> Any:
    done = bench.run(bench.tare, "history", "changes", "--db", f"{name}.db", "--json")
    return json.loads(done.stdout)["changes"]


def run(bench: Bench) -> None:
    steps = [100 + 4 * index for index in range(SERIES)]
    bench.figure(f"add, {POINTS} runs of {SERIES} metrics", load(bench, "stepped", steps), "s")
    seconds = min(bench.seconds(bench.tare, "history", "changes", "--db", "stepped.db")
                  for _ in range(3))
    bench.figure(f"changes, {SERIES} series of {POINTS} points", seconds, "s", at_most=10)

    noise = f"{NOISE:.0%} noise, 1% of points doubled"
    found = {change["metric"] for change in changes(bench, "stepped")
             if abs(int(change["revision"][1:])
                    - steps[int(change["metric"][1:].split("_")[0])]) <= 3}
    bench.figure(f"steps of {STEP:.0%} found within 3 runs", 100 * len(found) / SERIES, "%",
                 at_least=90, detail=noise)
    load(bench, "flat", [POINTS] * SERIES)
    wrong = {change["metric"] for change in changes(bench, "flat")}
    bench.figure("flat series with a change reported", 100 * len(wrong) / SERIES, "%", at_most=5,
                 detail=noise)
