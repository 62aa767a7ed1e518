"""Prints nanoseconds per call for tare and for prometheus_client, as the median of their turns."""
import importlib
import json
import random
import statistics
import timeit

import tare

# By name, so that mypy passes whether or not it is installed.
peer = importlib.import_module("prometheus_client")

CALLS = 10_000
TURNS = 15

random.seed(1)
values = [random.lognormvariate(-3, 1.5) for _ in range(CALLS)]
keys = [f"tenant-{random.randrange(1000)}" for _ in range(CALLS)]

own_counter, peer_counter = tare.Counter("rows_total", "."), peer.Counter("rows_total", ".")
own_histogram = tare.Histogram("size", ".", bounds=peer.Histogram.DEFAULT_BUCKETS)
peer_histogram = peer.Histogram("size", ".")
own_family = tare.Counter("hits_total", ".", ["tenant"])
peer_family = peer.Counter("hits_total", ".", ["tenant"])
own_timer, peer_timer = tare.Timer("wait_seconds", "."), peer.Histogram("wait_seconds", ".")

CASES = {
    "counter": ("values", "own_counter.add(1)", "peer_counter.inc(1)"),
    "histogram": ("values", "own_histogram.record(x)", "peer_histogram.observe(x)"),
    "lookup and add": ("keys", "own_family.labels(x).add(1)", "peer_family.labels(x).inc(1)"),
    "timed block": ("values", "with own_timer.time(): pass", "with peer_timer.time(): pass"),
}


def measure(inputs: str, *statements: str) -> list[float]:
    turns = [[timeit.timeit(f"for x in {inputs}:\n {statement}", number=1, globals=globals())
              for statement in statements] for _ in range(TURNS)]
    return [statistics.median(seconds) / CALLS * 1e9 for seconds in zip(*turns)]


print(json.dumps({name: measure(*case) for name, case in CASES.items()}))
assert own_counter.value == CALLS * TURNS
