"""Lockstep and --jobs on real programs, beside bursts of CPU and memory work on every core."""
import json
import random
import shutil
import time
from collections import Counter
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from harness import Bench

LIVE = True
BLOCK = 50_000  # longer than gzip's window, so its time grows in step with the number of blocks


def gzip_of(bench: Bench, size: float) -> str:
    """A command that compresses that many bytes of text."""
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(2000)]
    block = " ".join(chance.choices(words, k=BLOCK))[:BLOCK]
    path = bench.scratch / f"text-{size:.0f}"
    path.write_text((block * (int(size) // BLOCK + 1))[:int(size)])
    return f"gzip -c {path.name}"


def calibrate(bench: Bench) -> tuple[float, float]:
    """The CPU seconds that gzip takes to start, and the bytes that it then does in a second."""
    def seconds(size: int) -> float:
        record = json.loads(bench.run(bench.tare, "run", "--json", "--runs", 9,
                                      gzip_of(bench, size)).stdout)
        return float(median(each["outcome"]["values"]["cpu_seconds"] for each in record["trials"]))
    start = seconds(0)
    return start, 1_000_000 / (seconds(1_000_000) - start)


def compare(bench: Bench, *arguments: object) -> Any:
    done = bench.run(bench.tare, "compare", "--json", "--no-where", *arguments, check=False)
    if done.returncode not in (0, 1, 3):
        raise SystemExit(done.stderr)
    return json.loads(done.stdout)


def spread(bench: Bench, command: str, pairs: int, *mode: str) -> float:
    """Half the range of the middle four fifths of the pairs' changes, in percent."""
    compare(bench, *mode, "--rounds", pairs, "--output", "pairs.json", command, command)
    trials = json.loads((bench.scratch / "pairs.json").read_text())["trials"]
    wall = {(each["round"], each["side"]): each["outcome"]["values"]["wall_seconds"]
            for each in trials}
    tenths = quantiles([wall[i, "candidate"] / wall[i, "reference"] for i in range(1, pairs + 1)],
                       n=10)
    return float(100 * (tenths[-1] - tenths[0]) / 2)


def verdicts(bench: Bench, runs: int, reference: str, candidate: str) -> tuple[Counter[str], float]:
    """The outcomes of lockstep runs, and the median of the rounds that they ran."""
    outcomes: Counter[str] = Counter()
    rounds = []
    for _ in range(runs):
        outcomes[compare(bench, "--lockstep", "--budget", "wall=2%", "--max-rounds", 60,
                         "--output", "pairs.json", reference, candidate)["verdict"]] += 1
        rounds.append(json.loads((bench.scratch / "pairs.json").read_text())["trials"][-1]["round"])
    return outcomes, median(rounds)


def decisions(bench: Bench, start: float, rate: float) -> None:
    same, slower = (gzip_of(bench, (seconds - start) * rate) for seconds in (0.1, 0.105))
    runs = bench.repeats(20)
    plain = spread(bench, same, max(2 * runs, 10))
    lockstep = spread(bench, same, max(2 * runs, 10), "--lockstep")
    bench.figure("100 ms of gzip: a pair's spread is smaller by", plain / lockstep, "x", at_least=4,
                 detail=f"±{plain:.1f}% plain, ±{lockstep:.2f}% in lockstep")
    outcomes, pairs = verdicts(bench, runs, same, same)
    bench.figure("unchanged, wall=2%: passes within 60 pairs", outcomes["pass"], f"of {runs}",
                 at_least=0.9 * runs, detail=f"median {pairs:g} pairs, {outcomes['fail']} fails")
    outcomes, pairs = verdicts(bench, runs, same, slower)
    bench.figure("5% more work: fails", outcomes["fail"], f"of {runs}", at_least=0.95 * runs)
    bench.figure("5% more work: median pairs", pairs, at_most=15)
    runs = min(runs, 3)
    outcomes, pairs = verdicts(bench, runs, f"{same}; sleep 0", f"{same}; sleep 0.02")
    bench.figure("an added 20 ms sleep: fails", outcomes["fail"], f"of {runs}", at_least=runs,
                 detail=f"median {pairs:g} pairs")


def false_alarms(bench: Bench, start: float, rate: float) -> None:
    """No added work is known to a tenth of a percent, but a command against itself is exactly at a
    budget of next to nothing."""
    commands = [gzip_of(bench, (0.01 - start) * rate)] * 2
    runs = bench.repeats(40)
    lanes = ("--jobs", "2", "--cells-from", "seq 2")
    for name, mode in (("plain", ()), ("lockstep", ("--lockstep",)),
                       ("lockstep, two lanes", ("--lockstep", *lanes))):
        fails = sum(compare(bench, *mode, "--budget", "wall=0.0001%", "--max-rounds", 30,
                            *commands)["verdict"] == "fail" for _ in range(runs))
        bench.figure(f"exactly at its budget, {name}: fails", 100 * fails / runs, "%", at_most=5,
                     detail=f"{fails} of {runs}")


def build_go_suite(bench: Bench) -> Path:
    shutil.copy(bench.source / "bench" / "noise" / "large_suite_test.go", bench.scratch)
    (bench.scratch / "go.mod").write_text("module example.test/suite\ngo 1.18\n")
    (bench.scratch / "sizes_test.go").write_text('package suite\nimport "testing"\n' + "".join(
        f'func Benchmark{kind}{size}(b *testing.B) {{ repeat(b, "{kind}", {size}) }}\n'
        for kind in ("Sort", "Map", "Hash", "Quote", "Encode", "Fields")
        for size in range(20, 501, 20)))
    binary = bench.build / "bench" / "noise" / "large_suite_go"
    bench.run("go", "test", "-c", "-vet=off", "-o", binary, env={"GOPROXY": "off", "GOFLAGS": ""})
    return binary


def gate_suite(bench: Bench, framework: str, binary: Path, slower: list[str], *flags: str) -> None:
    """One run serves both targets: the other 147 benchmarks are unchanged."""
    seconds = 30 * bench.repeats(19)
    start = time.perf_counter()
    verdict = compare(bench, "--suite", framework, "--lockstep", "--jobs", 2, "--max-time",
                      f"{seconds}s", *flags, f"SLOWER= {binary}",
                      f"SLOWER={','.join(slower)}, {binary}")
    bench.figure(f"150 of {framework}: time", time.perf_counter() - start, "s", at_most=600)
    statuses = [cell["wall_seconds"]["status"] for name, cell in verdict["cells"].items()
                if name not in slower]
    bench.figure(f"150 of {framework}: unchanged ones decided",
                 100 - 100 * statuses.count("inconclusive") / len(statuses), "%", at_least=95)
    named = {each["cell"] for each in verdict["rejections"]}
    bench.figure(f"150 of {framework}: 10% slower ones named", len(named & set(slower)), "of 3",
                 at_least=3)
    bench.figure(f"150 of {framework}: others named", len(named - set(slower)), at_most=0,
                 detail=" ".join(sorted(named - set(slower))))


def run(bench: Bench) -> None:
    start, rate = calibrate(bench)
    google = bench.build / "bench" / "noise" / "large_suite"
    go = build_go_suite(bench) if bench.wants("go") and shutil.which("go") else None
    with bench.uneven_load():
        if bench.wants("decisions"):
            decisions(bench, start, rate)
        if bench.wants("alarms"):
            false_alarms(bench, start, rate)
        if bench.wants("google") and google.exists():
            gate_suite(bench, "google-benchmark", google, ["sort/100", "hash/260", "print/500"])
        elif bench.wants("google"):
            bench.skip("150 of google-benchmark", "Google Benchmark is not installed")
        if go:
            # More passes allocate more too, and it is the time that must give them away.
            gate_suite(bench, "go", go, ["BenchmarkSort100", "BenchmarkHash260", "BenchmarkMap500"],
                       "--budget", "wall=5%")
        elif bench.wants("go"):
            bench.skip("150 of go", "go is not installed")
