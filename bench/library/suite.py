"""libtare beside prometheus-cpp and HdrHistogram_c, and what it costs as series multiply."""
import os
import statistics
import time
from pathlib import Path

from harness import Bench

# The case, what it is called, and how many times faster it must be with one thread and two.
CALLS: list[tuple[str, str, float | None, float]] = [
    ("counter", "counter, against prometheus-cpp", 5, 20),
    ("histogram", "histogram, against prometheus-cpp", 6, 20),
    ("double", "double histogram with bounds, against prometheus-cpp", 2, 10),
    ("gauge", "gauge add and sub, against prometheus-cpp", None, 10),
    ("scope", "timed scope, against prometheus-cpp", 1.5, 4),
    ("lookup", "lookup by label, against prometheus-cpp", 4, 15),
    ("hdr", "histogram, against HdrHistogram_c", 1, 1),
]


def figures(bench: Bench, program: Path, *arguments: object) -> dict[str, list[float]]:
    lines = [line.split() for line in bench.run(program, *arguments).stdout.splitlines()]
    return {words[0]: [float(word) for word in words[1:]] for words in lines}


def measure_calls(bench: Bench, program: Path) -> None:
    found = figures(bench, program)
    for case, title, *targets in CALLS:
        for threads, target in enumerate(targets, start=1):
            name = f"{title}, {threads} thread{'s' * (threads - 1)}"
            if f"{case}{threads}" not in found:
                bench.skip(name, "it is not installed")
            elif threads > len(os.sched_getaffinity(0)):
                bench.skip(name, "there is one CPU")
            else:
                own, peer = found[f"{case}{threads}"]
                bench.figure(name, peer / own, "x", at_least=target,
                             detail=f"{own:.2f} ns against {peer:.1f}")
    bounded, plain = found["bounded1"]
    bench.figure("histogram with bounds, over one without", bounded / plain, "x", at_most=1.5,
                 detail=f"{bounded:.2f} ns against {plain:.2f}")


def measure_series(bench: Bench, program: Path) -> None:
    found = figures(bench, program)
    own, peer = found["text"]
    bench.figure("text for 100,000 series, against prometheus-cpp", peer / own, "x", at_least=4,
                 detail=f"{own * 1e3:.1f} ms against {peer * 1e3:.1f}")
    own, peer = found["bytes"]
    bench.figure("bytes per counter series, over prometheus-cpp's", own / peer, "x", at_most=1,
                 detail=f"{own:.0f} against {peer:.0f}")

    few, many = (figures(bench, program, "snapshot", count)["snapshot"]
                 for count in (100_000, 1_000_000))
    bench.figure("snapshot time, 1,000,000 series over 100,000", many[0] / few[0], "x",
                 at_most=15, detail=f"{many[0] * 1e3:.1f} ms against {few[0] * 1e3:.2f}")
    bench.figure("snapshot memory, 1,000,000 series over 100,000", many[1] / few[1], "x",
                 at_most=11, detail=f"{many[1] / 2**20:.1f} MiB against {few[1] / 2**20:.1f}")

    few, many = (figures(bench, program, "thread", count)["thread"] for count in (1, 1_000_000))
    bench.figure("a thread that touches 2 of 1,000,000 series", many[0] / 1024, "KiB", at_most=32,
                 detail=f"{few[0] / 1024:.1f} KiB where there are no others")

    for count, burst, manner in ((100, 1, "100 values each, in turn"),
                                 (4000, 4000, "4,000 values each, in bursts")):
        [size] = figures(bench, program, "timers", count, burst)["timers"]
        bench.figure(f"1,000 timers on 16 threads, {manner}", size / 2**20, "MiB", at_most=32)


def measure_start(bench: Bench, folder: Path) -> None:
    def seconds(program: Path) -> float:
        start = time.perf_counter()
        os.waitpid(os.posix_spawn(program, [str(program)], bench.env), 0)
        return time.perf_counter() - start

    added = [seconds(folder / "start_instrumented") - seconds(folder / "start_bare")
             for _ in range(500)]
    bench.figure("added to a process's start and exit", statistics.median(added) * 1e3, "ms",
                 at_most=1)


def run(bench: Bench) -> None:
    folder = bench.build / "bench" / "library"
    if (folder / "calls").exists():
        measure_calls(bench, folder / "calls")
        measure_series(bench, folder / "series")
    else:
        bench.skip("against prometheus-cpp", "it is not installed")
    measure_start(bench, folder)
