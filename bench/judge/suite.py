"""How long judging a large record takes, and how that grows."""
import json
import random

from harness import Bench


def judge_seconds(bench: Bench, trials: int) -> float:
    """Of a record like one of tare's own: 12 metrics a trial, and 400 rounds a cell."""
    measured = json.loads(bench.run(bench.tare, "run", "--json", "true").stdout)
    names = list(measured["trials"][0]["outcome"]["values"])[:12]
    generator = random.Random(1)
    record = {"format": "tare-record", "format_version": 1, "design": "randomized", "trials": [
        {"cell": f"cell-{index // 800}", "round": index % 800 // 2 + 1, "order": index + 1,
         "side": ("reference", "candidate")[index % 2],
         "outcome": {"status": "completed", "values": {
             name: round(generator.gauss(1, 0.05), 9) if name.endswith("seconds")
             else generator.randrange(10**6) for name in names}}}
        for index in range(trials)]}
    path = bench.scratch / "record.json"
    path.write_text(json.dumps(record))
    if len(json.loads(bench.run(bench.tare, "judge", path, "--json", check=False).stdout)
           ["cells"]) * 800 < trials:
        raise SystemExit("some cells were not judged")
    return min(bench.seconds(bench.tare, "judge", path, "--json", check=False) for _ in range(3))


def run(bench: Bench) -> None:
    small = judge_seconds(bench, 10_000)
    large = judge_seconds(bench, 100_000)
    bench.figure("judging 100,000 trials", large, "s", at_most=2)
    bench.figure("100,000 trials against 10,000", large / small, "x", at_most=13)
