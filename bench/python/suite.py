"""The Python package beside prometheus_client, taking turns in one process."""
import json

from harness import Bench

PYTHON = "/usr/bin/python3"  # the one that sees Debian's packages


def run(bench: Bench) -> None:
    for module in "pip", "setuptools", "prometheus_client":
        if bench.run(PYTHON, "-c", f"import {module}", check=False).returncode:
            bench.skip("the Python package", f"{PYTHON} can't import {module}")
            return
    # The scratch folder may be mounted noexec.
    site = bench.build / "bench" / "python-site"
    bench.run(PYTHON, "-m", "pip", "install", "--no-index", "--no-build-isolation", "--upgrade",
              "--target", site, bench.source / "bindings" / "python")
    output = bench.run(PYTHON, bench.source / "bench" / "python" / "calls.py",
                       env={"PYTHONPATH": str(site)}).stdout
    for name, (own, peer) in json.loads(output).items():
        bench.figure(f"{name}, of prometheus_client's time", own / peer, "x",
                     at_most=None if name == "timed block" else 0.5,
                     detail=f"{own:.0f} ns against {peer:.0f}")
