"""The Rust crate beside the prometheus crate, both built by Debian's cargo from its packages."""
import os
from pathlib import Path

from harness import Bench

REGISTRY = Path("/usr/share/cargo/registry")
TITLES = {"counter": "counter", "histogram": "histogram", "double": "double histogram",
          "lookup": "lookup of one series", "lookups": "lookup among 1,024"}


def run(bench: Bench) -> None:
    if not (Path("/usr/bin/cargo").exists() and any(REGISTRY.glob("prometheus-0*"))):
        bench.skip("against prometheus", "cargo or librust-prometheus-dev is not installed")
        return
    target = bench.build / "bench" / "rust"
    bench.run("/usr/bin/cargo", "build", "--release", "--offline", "--target-dir", target,
              "--manifest-path", bench.source / "bench" / "rust" / "Cargo.toml",
              "--config", 'source.crates-io.replace-with="packaged"',
              "--config", f'source.packaged.directory="{REGISTRY}"',
              env={"PATH": "/usr/bin:" + os.environ["PATH"], "CARGO_HOME": str(target / "home")})
    for line in bench.run(target / "release" / "tare-bench").stdout.splitlines():
        case, threads, own, peer = line.split()
        ratio, detail = float(own) / float(peer), f"{float(own):.2f} ns against {float(peer):.1f}"
        if threads == "1":
            bench.figure(f"{TITLES[case]}, over prometheus's time", ratio, "x", at_most=1.25,
                         detail=detail)
        elif len(os.sched_getaffinity(0)) < 2:
            bench.skip(f"{TITLES[case]}, 2 threads", "there is one CPU")
        else:
            bench.figure(f"{TITLES[case]}, 2 threads, faster by", 1 / ratio, "x", detail=detail,
                         at_least=None if case == "lookups" else 3)
