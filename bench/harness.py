"""Runs the benchmark suites and holds each figure against its target.

A suite is bench/NAME/suite.py with a function `run(bench: Bench) -> None`. One that sets
`LIVE = True` takes minutes of real comparisons, and runs only by name or with --all.
"""
import argparse
import os
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]


class Bench:
    """A suite's paths, its way to run programs, and its way to report."""

    def __init__(self, build: Path, scratch: Path, most_repeats: int | None) -> None:
        self.source = SOURCE
        self.build = build
        self.tare = build / "tare"
        self.scratch = scratch
        self.env = {**os.environ, "TARE_DIR": str(scratch / "segments")}
        self.missed = 0
        self.most_repeats = most_repeats
        self.part: str | None = None
        self.parts_offered: set[str] = set()

    def run(self, *argv: object, check: bool = True,
            env: dict[str, str] | None = None) -> "subprocess.CompletedProcess[str]":
        done = subprocess.run([str(word) for word in argv], cwd=self.scratch, text=True,
                              env={**self.env, **(env or {})}, capture_output=True,
                              stdin=subprocess.DEVNULL, check=False)
        if check and done.returncode != 0:
            sys.exit(f"{argv} exited with {done.returncode}:\n{done.stderr[-2000:]}")
        return done

    def seconds(self, *argv: object, check: bool = True) -> float:
        """The wall time of one run."""
        start = time.perf_counter()
        self.run(*argv, check=check)
        return time.perf_counter() - start

    def repeats(self, full: int) -> int:
        """How often to repeat a case: `full`, unless --repeats asks for fewer."""
        count = min(full, self.most_repeats or full)
        if count < full:
            print(f"  (a development run: {count} of {full} repeats, which proves no target)")
        return count

    def wants(self, part: str) -> bool:
        """Whether to run this part of a long suite."""
        self.parts_offered.add(part)
        return self.part in (None, part)

    @contextmanager
    def uneven_load(self) -> Iterator[None]:
        """Bursts of CPU and memory work on every core, for as long as the block lasts."""
        with subprocess.Popen(self.build / "bench" / "load" / "uneven_load",
                              stdin=subprocess.PIPE) as load:
            yield
            if load.poll() is not None:
                sys.exit("the load ended early, so the figures above are of a quiet machine")

    def figure(self, name: str, value: float, unit: str = "", *, at_least: float | None = None,
               at_most: float | None = None, detail: str = "") -> None:
        """Prints one figure, and whether it meets its target if it has one."""
        holds = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
        target = " ".join(f"{sign} {bound:g}" for sign, bound in
                          ((">=", at_least), ("<=", at_most)) if bound is not None)
        status = "" if not target else "ok" if holds else "MISSED"
        self.missed += not holds
        shown = f"{value:.0f}" if abs(value) >= 1000 else f"{value:.3g}"
        print(f"  {name:<52} {shown:>7} {unit:<5} {target:<8} {status:<6} {detail}".rstrip(),
              flush=True)

    def skip(self, name: str, reason: str) -> None:
        print(f"  {name:<52} not measured: {reason}", flush=True)


def main() -> int:
    suites = {path.parent.name: path for path in sorted(SOURCE.glob("bench/*/suite.py"))}
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SUITE", help=", ".join(suites))
    parser.add_argument("--all", action="store_true", help="run the live suites too")
    parser.add_argument("--build", type=Path, default=SOURCE / "build")
    parser.add_argument("--repeats", type=int, metavar="N",
                        help="repeat a live suite's cases at most N times, for development")
    parser.add_argument("--part", metavar="NAME", help="run only that part of a long suite")
    options = parser.parse_args()
    if unknown := set(options.names) - set(suites):
        parser.error(f"no suite {', '.join(unknown)}; there are {', '.join(suites)}")

    missed = 0
    for name in options.names or suites:
        suite = runpy.run_path(str(suites[name]))
        if suite.get("LIVE") and not (options.names or options.all):
            print(f"{name}: a live suite; run it by name or with --all")
            continue
        print(f"{name}:", flush=True)
        with tempfile.TemporaryDirectory(prefix="tare-bench-", dir="/dev/shm") as scratch:
            bench = Bench(options.build.resolve(), Path(scratch), options.repeats)
            bench.part = options.part
            suite["run"](bench)
            if options.part and options.part not in bench.parts_offered:
                parser.error(f"{name} has no part {options.part}; it has "
                             f"{', '.join(sorted(bench.parts_offered)) or 'none'}")
            missed += bench.missed
    print(f"Targets missed: {missed}" if missed else "Every target that was measured holds.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
