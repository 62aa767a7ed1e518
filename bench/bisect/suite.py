"""How often `tare bisect` names a 10% regression in 64 commits, under the uneven load.

Each search has a repository of its own, with the regression at a random place and eight commits
that don't build. Those are never the culprit or its parent, where only a range could be right.
"""
import json
import random
import time
from pathlib import Path
from statistics import median

from harness import Bench

LIVE = True
SEARCHES = 20
COMMITS = 64
BROKEN = 8
TARGET_SECONDS = 0.02
BUILD = "cc -O2 work.c -o work"
SOURCE = """/* Revision %d */
int main(void)
{
    unsigned long state = 1;
    for (long steps = %d; steps; steps--) {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
    }
    return state == 0%s
}
"""


def calibrate(bench: Bench) -> int:
    """The number of steps that take about 20 ms with no load."""
    steps = 10_000_000
    (bench.scratch / "work.c").write_text(SOURCE % (0, steps, ";"))
    bench.run(*BUILD.split())
    return int(steps * TARGET_SECONDS / min(bench.seconds("./work") for _ in range(10)))


def make_history(bench: Bench, folder: Path, steps: int, chance: random.Random) -> str:
    """Gives the culprit."""
    culprit = chance.randint(1, COMMITS)
    broken = chance.sample(sorted(set(range(1, COMMITS)) - {culprit - 1, culprit}), BROKEN)
    git = ["git", "-C", folder, "-c", "user.name=Bench", "-c", "user.email=bench@example.com",
           "-c", "commit.gpgsign=false"]
    bench.run("git", "init", folder)
    for number in range(COMMITS + 1):
        (folder / "work.c").write_text(SOURCE % (
            number, steps * 11 // 10 if number >= culprit else steps,
            "" if number in broken else ";"))
        bench.run(*git, "add", "work.c")
        bench.run(*git, "commit", "--message", f"Revision {number}")
    return bench.run(*git, "rev-parse", f"HEAD~{COMMITS - culprit}").stdout.strip()


def search(bench: Bench, culprits: dict[Path, str]) -> None:
    right, wrong, seconds, pairs = 0, 0, [], []
    for folder, culprit in culprits.items():
        start = time.perf_counter()
        done = bench.run("env", "-C", folder, bench.tare, "bisect", f"HEAD~{COMMITS}", "HEAD",
                         "--build", BUILD, "--json", "--no-where", "./work", check=False)
        seconds.append(time.perf_counter() - start)
        if done.returncode not in (0, 3):
            raise SystemExit(done.stderr)
        found = json.loads(done.stdout)
        right += found["culprit"] == culprit
        wrong += any(step["commit"] not in (None, culprit) for step in found["steps"])
        pairs.append(found["pairs"])
    count = len(culprits)
    bench.figure("searches that name the commit", right, f"of {count}",
                 at_least=count - count // SEARCHES,
                 detail=f"median {median(pairs):g} pairs and {median(seconds):.0f} s, "
                        f"longest {max(seconds):.0f} s")
    bench.figure("searches that name a wrong one", wrong, f"of {count}", at_most=0)


def run(bench: Bench) -> None:
    steps = calibrate(bench)
    folders = [bench.scratch / f"history-{number}" for number in range(bench.repeats(SEARCHES))]
    culprits = {folder: make_history(bench, folder, steps, random.Random(number))
                for number, folder in enumerate(folders)}
    with bench.uneven_load():
        search(bench, culprits)
