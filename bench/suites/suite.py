"""Live trials of ranking commands, and of gating a real suite of 40 benchmarks."""
import json
import time

from harness import Bench

LIVE = True


def gate_suite(bench: Bench, extra_percent: int, expected: list[str]) -> None:
    folder = bench.build / "bench" / "suites"
    name = f"40 benchmarks, one of them {extra_percent}% slower" if expected else "40 unchanged"
    if not (folder / "forty_benchmarks_0").exists():
        bench.skip(name, "Google Benchmark is not installed")
        return
    start = time.perf_counter()
    verdict = json.loads(bench.run(
        bench.tare, "compare", "--suite", "google-benchmark", "--json",
        folder / "forty_benchmarks_0", folder / f"forty_benchmarks_{extra_percent}",
        check=False).stdout)
    bench.figure(f"{name}: time", time.perf_counter() - start, "s", at_most=300)
    failed = [rejection["cell"] for rejection in verdict["rejections"]]
    bench.figure(f"{name}: misjudged", len(set(failed) ^ set(expected)), at_most=0,
                 detail=f"{verdict['verdict']} {' '.join(failed)}")


def rank(bench: Bench, *units: float) -> list[str]:
    """The table's rows for commands that hash so many times 10 MB."""
    commands = []
    for unit in units:
        path = bench.scratch / f"units-{unit:g}"
        path.write_bytes(bytes(int(unit * 10_000_000)))
        commands.append(f"md5sum {path.name}")
    return bench.run(bench.tare, "run", *commands).stdout.splitlines()[1:len(units) + 1]


def run(bench: Bench) -> None:
    rows = rank(bench, 2, 1, 1.1)
    places = zip((row.split()[1] for row in rows), ("units-1", "units-1.1", "units-2"))
    bench.figure("1, 1.1 and 2 units of work: in their place", sum(a == b for a, b in places),
                 at_least=3, detail="; ".join(row.split("  ")[-1].strip() for row in rows))
    claims = sum("slower" in rank(bench, 1, 1)[1] for _ in range(20))
    bench.figure("20 rankings against itself: claims of a difference", claims, at_most=2)
    gate_suite(bench, 20, ["hash/17"])
    gate_suite(bench, 0, [])
