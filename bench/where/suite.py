"""Plants regressions in programs with no instruments, and counts how often tare names the function.

perf_event is denied, as in a default container, unless TARE_BENCH_PERF_EVENT is set.
"""
import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

from harness import Bench

LIVE = True
PLANTS = {
    "c": "checksum find_key split_fields shift_window emit end_batch digest_shard",
    "cpp": "fingerprint add median_count commit score",
    "rs": "sign parse_price find_level settle simulate",
    "go": "hashMessage partition noteTopic flush replay",
}
COMPILERS = {"c": "cc", "cpp": "c++", "rs": "rustc", "go": "go"}


def build(bench: Bench, language: str, plant: str) -> Path:
    """With -O2 -g, or the language's release settings and its debug information."""
    program = bench.scratch / f"{language}-{plant}"
    flags = {"rs": ["-Copt-level=3", "-g", "--edition=2021"],
             "go": ["build", f"-ldflags=-X main.plant={plant}"]}
    bench.run(COMPILERS[language],
              *flags.get(language, ["-O2", "-g", "-pthread", f'-DPLANT="{plant}"']),
              "-o", program, bench.source / "bench" / "where" / f"planted.{language}",
              env={"PLANT": plant})
    return program


def compare(bench: Bench, tare: list[Path | str], *programs: Path) -> tuple[Any, float]:
    """The verdict, and the seconds from the last judged trial to tare's end."""
    with subprocess.Popen([*tare, "compare", "--json", "--where", "--rounds", "7", *programs],
                          env=bench.env, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        assert process.stdout and process.stderr
        started = next(time.monotonic() for line in process.stderr if "Profiling" in line)
        verdict = json.load(process.stdout)
    return verdict, time.monotonic() - started


def functions(verdict: Any) -> list[str]:
    return [lead["name"] for lead in verdict["leads"] if lead["kind"] == "function"]


def run(bench: Bench) -> None:
    tare: list[Path | str] = [bench.tare]
    if not os.environ.get("TARE_BENCH_PERF_EVENT"):
        bench.run("cc", "-o", "deny", bench.source / "tests" / "workloads" / "deny.c")
        tare = [bench.scratch / "deny", "perf_event", bench.tare]
    ranks, sizes, costs = [], [], []
    for language, plants in PLANTS.items():
        if not shutil.which(COMPILERS[language]):
            bench.skip(f"planted.{language}", f"{COMPILERS[language]} is not installed")
            continue
        reference = build(bench, language, "none")
        for plant in plants.split():
            verdict, seconds = compare(bench, tare, reference, build(bench, language, plant))
            wall = verdict["cells"]["default"]["wall_seconds"]
            names = functions(verdict)
            rank = next((place for place, name in enumerate(names, 1)
                         if re.search(rf"(^|[:.]){plant}$", name)), 0)
            ranks.append(rank)
            sizes.append(wall["worse_change"])
            costs.append(seconds)
            bench.figure(f"{language} {plant}: its place, or 0", rank,
                         detail=f"{wall['reference_median'] * 1000:.0f} ms "
                                f"{wall['worse_change']:+.0%}, {seconds:.1f} s, {names[:1]}")
    verdict, seconds = compare(bench, tare, *[bench.scratch / "c-none"] * 2)
    bench.figure("a program against itself: functions named", len(functions(verdict)))
    bench.figure("planted regressions", len(ranks), at_least=20,
                 detail=f"of {min(sizes):.0%} to {max(sizes):.0%}")
    bench.figure("right function first", 100 * ranks.count(1) / len(ranks), "%", at_least=90)
    bench.figure("right function among the first three",
                 100 * sum(1 <= rank <= 3 for rank in ranks) / len(ranks), "%", at_least=100)
    bench.figure("longest profile", max(*costs, seconds), "s", at_most=10)
