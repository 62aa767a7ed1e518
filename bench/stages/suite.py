"""What --heap adds to malloc and free, beside memusage and heaptrack, and what a stage costs."""
import json
import re
import shutil
from statistics import median

from harness import Bench

ROUNDS = 21
PAIRS = 5_000_000


def printed(bench: Bench, *argv: object) -> float:
    found = re.search(r'\{"\w+": ([\d.]+)\}', bench.run(*argv).stdout)
    assert found, f"{argv} printed no figure"
    return float(found.group(1))


def under_tare(bench: Bench, *argv: object) -> dict[str, float]:
    record = json.loads(bench.run(bench.tare, "run", "--json", "--heap", "--", *argv).stdout)
    values: dict[str, float] = record["trials"][0]["outcome"]["values"]
    return values


def malloc_loop(bench: Bench, threads: int) -> None:
    loop = bench.build / "bench/stages/malloc_loop"
    name = f"malloc and free, {threads} thread{'s' * (threads > 1)}"
    rounds = []
    for _ in range(ROUNDS):
        bare = printed(bench, loop, threads, PAIRS)
        values = under_tare(bench, loop, threads, PAIRS)
        assert values["allocs"] >= threads * PAIRS, "the loop was not counted"
        rounds.append((bare, values["pair_ns"]))
    counted = median(ours for _, ours in rounds)
    bench.figure(f"{name}: --heap over bare", median(ours / bare for bare, ours in rounds), "x",
                 at_most=1.5,
                 detail=f"{counted:.1f} ns against {median(bare for bare, _ in rounds):.1f}")
    for peer, pairs in (("memusage", PAIRS // 5), ("heaptrack", PAIRS // 25)):
        if not shutil.which(peer):
            bench.skip(f"{name}: {peer}", "it is not installed")
            continue
        theirs = median(printed(bench, peer, loop, threads, pairs) for _ in range(3))
        bench.figure(f"{name}: {peer} over --heap", theirs / counted, "x", at_least=1,
                     detail=f"{theirs:.0f} ns")


def run(bench: Bench) -> None:
    for threads in (1, 2):
        malloc_loop(bench, threads)
    loop = bench.build / "bench/stages/stage_loop"
    bench.figure("a stage's begin and end", median(printed(bench, loop) for _ in range(5)), "us",
                 at_most=200)
    cases: dict[str, list[str]] = {"the same under tare run --heap": [],
                                   "and watching a timer": ["hot"]}
    for name, words in cases.items():
        bench.figure(name, median(under_tare(bench, loop, *words)["stage_us"] for _ in range(5)),
                     "us", at_most=200)
