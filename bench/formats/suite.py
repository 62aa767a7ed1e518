"""How long reading Go benchmark text takes, and that memory follows the samples in it."""
import json
import random
from pathlib import Path

from harness import Bench

MEGABYTE = 10**6


def write_results(path: Path, size: int, log_lines: int = 0) -> int:
    """1,000 benchmarks with four values a line, until the file has `size` bytes."""
    generator = random.Random(1)
    log = "    store_test.go:41: opened the table, and replayed its log to the end\n" * log_lines
    samples = 0
    with path.open("w") as file:
        written = file.write("goos: linux\ngoarch: amd64\npkg: example.test/store\n")
        while written < size:
            nanoseconds = generator.lognormvariate(6, 1)
            written += file.write(
                f"BenchmarkPut/size={samples % 1000}-8   \t{generator.randrange(10**7):8}\t"
                f"{nanoseconds:10.1f} ns/op\t{64000 / nanoseconds:7.2f} MB/s\t"
                f"{generator.randrange(4096):8} B/op\t{generator.randrange(9):8} allocs/op\n{log}")
            samples += 1
    return samples


def measure(bench: Bench, *argv: object) -> tuple[float, float]:
    """The least wall time of three runs of tare, and its peak RSS."""
    record = json.loads(bench.run(bench.tare, "run", "--json", "--runs", 3, "--", bench.tare,
                                  *argv).stdout)
    values = [trial["outcome"]["values"] for trial in record["trials"]]
    return (min(each["wall_seconds"] for each in values),
            max(each["peak_rss_bytes"] for each in values))


def run(bench: Bench) -> None:
    path = bench.scratch / "results.txt"
    few = write_results(path, 25 * MEGABYTE)
    if bench.run(bench.tare, "convert", path, "--to", "csv").stdout.count("\n") != few + 1:
        raise SystemExit("some samples were not read")
    _, small_peak = measure(bench, "report", path)

    many = write_results(path, 100 * MEGABYTE)
    seconds, peak = measure(bench, "report", path)
    bench.figure("reading and summarising 100 MB of Go text", seconds, "s", at_most=3,
                 detail=f"{many:,} samples")
    bench.figure("memory per sample", peak / many, "B", detail=f"{peak / MEGABYTE:.0f} MB in all")
    bench.figure("memory per sample, 100 MB against 25 MB", peak / many / (small_peak / few), "x",
                 at_most=1.2)
    seconds, peak = measure(bench, "convert", path)
    bench.figure("converting 100 MB of Go text to a record", seconds, "s", at_most=3,
                 detail=f"{peak / MEGABYTE:.0f} MB of memory")

    samples = write_results(path, 100 * MEGABYTE, log_lines=1000)
    _, peak = measure(bench, "report", path)
    bench.figure("memory for 100 MB that are nearly all log lines", peak / MEGABYTE, "MB",
                 at_most=20, detail=f"{samples:,} samples")
