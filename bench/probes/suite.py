"""The engine hub beside four atomic adds, and what operators and checkpoint phases cost."""
import os

from harness import Bench


def run(bench: Bench) -> None:
    output = bench.run(bench.build / "bench" / "probes" / "calls").stdout
    found = {name: [float(word) for word in words]
             for name, *words in map(str.split, output.splitlines())}
    for threads, target, title in ((1, 1, "1 thread"), (2, 5, "2 threads")):
        name = f"batch, against four atomic adds, {title}"
        if threads > len(os.sched_getaffinity(0)):
            bench.skip(name, "there is one CPU")
            continue
        own, peer = found[f"batch{threads}"]
        bench.figure(name, peer / own, "x", at_least=target,
                     detail=f"{own:.2f} ns against {peer:.1f}")
    each_ns, grown_kib = found["registrations"]
    bench.figure("an operator's registration, first batch and release", each_ns, "ns")
    bench.figure("RSS gained over a million of those", grown_kib, "KiB", at_most=64)
    bench.figure("a snapshot with 4,096 operators", found["snapshot"][0], "ms")
    bench.figure("recording a checkpoint phase", found["phase"][0], "ns", at_most=50)
