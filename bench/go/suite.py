"""The Go package beside client_golang."""
import os
import shutil
from pathlib import Path

from harness import Bench

DEBIAN = Path("/usr/share/gocode")
TITLES = {"counter": "a counter", "timer": "a timer", "histogram": "a float histogram with bounds",
          "lookup": "a counter by two labels"}


def run(bench: Bench) -> None:
    if not shutil.which("go") or not (DEBIAN / "src/github.com/prometheus/client_golang").is_dir():
        bench.skip("the Go package", "go or Debian's client_golang is not installed")
        return
    # Debian's Go libraries are a GOPATH. A lasting one lets Go's cache serve the next run.
    gopath = bench.build / "bench" / "gopath"
    link = gopath / "src/tare.example/tare.git"
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(bench.source)
    # That cache does not see libtare's sources, but it does see the flags.
    newest = max(path.stat().st_mtime_ns for folder in ("lib", "include")
                 for path in (bench.source / folder).rglob("*.[ch]"))
    bench.run("go", "build", "-o", "calls", bench.source / "bench/go/calls.go",
              env={"GO111MODULE": "off", "GOPATH": f"{gopath}:{DEBIAN}",
                   "CGO_CFLAGS": f"-O2 -DSOURCES_CHANGED={newest}"})
    for case, threads, *times in map(str.split, bench.run("./calls").stdout.splitlines()):
        own, peer = map(float, times)
        detail = f"{own:.1f} ns against {peer:.1f}"
        if threads == "1":
            bench.figure(f"{TITLES[case]}, time", own / peer, "x", at_most=1.25, detail=detail)
        elif len(os.sched_getaffinity(0)) < 2:
            bench.skip(f"{TITLES[case]}, 2 threads", "there is one CPU")
        else:
            bench.figure(f"{TITLES[case]}, 2 threads, speed", peer / own, "x", at_least=3,
                         detail=detail)
