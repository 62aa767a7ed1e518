"""Under load: a candidate that is seven times slower in one run of five, and false alarms."""
import json
from statistics import median
from typing import Any

from harness import Bench

LIVE = True
TARGET_SECONDS = 0.003


def calibrate(bench: Bench, program: str) -> int:
    steps = 5_000_000
    record = json.loads(bench.run(bench.tare, "run", "--json", "--runs", 10,
                                  f"{program} {steps}").stdout)
    seconds = median(trial["outcome"]["values"]["cpu_seconds"] for trial in record["trials"])
    return int(steps * TARGET_SECONDS / seconds)


def compare(bench: Bench, *arguments: object) -> tuple[dict[str, Any], dict[str, Any]]:
    """The verdict and the record."""
    done = bench.run(bench.tare, "compare", "--json", "--no-where", "--output", "record.json",
                     *arguments, check=False)
    return json.loads(done.stdout), json.loads((bench.scratch / "record.json").read_text())


def saw_slow_run(record: dict[str, Any]) -> bool:
    return any(trial["outcome"]["values"].get("slow") for trial in record["trials"])


def slow_runs(bench: Bench, usual: str) -> None:
    for budget, full, most in (("wall=5%", 60, 15), ("wall.p90=10%", 20, 5)):
        runs = [compare(bench, "--budget", budget, usual, f"{usual} 5")
                for _ in range(bench.repeats(full))]
        passes = [run for run in runs if run[0]["passed"]]
        fails = sum(verdict["verdict"] == "fail" for verdict, _ in runs)
        pairs = median(len(record["trials"]) / 2 for _, record in runs)
        bench.figure(f"one run in five is slow, {budget}: passes", 100 * len(passes) / len(runs),
                     "%", at_most=most,
                     detail=f"of {len(runs)}; {fails} fail; median {pairs:g} pairs")
        if budget == "wall=5%":
            unwarned = sum(saw_slow_run(record) and "far worse" not in str(verdict["warnings"])
                           for verdict, record in passes)
            bench.figure("  that saw such a run, and have no warning", unwarned, at_most=0)


def false_alarms(bench: Bench, usual: str) -> None:
    """No real change is exactly 10%, so that is multiplied into a run of equals."""
    fails = dict.fromkeys(("wall", "wall.p90", "wall.mean"), 0)
    repeats = bench.repeats(20)
    for _ in range(repeats):
        _, record = compare(bench, "--rounds", 100, usual, usual)
        for trial in record["trials"]:
            trial["outcome"]["values"]["wall_seconds"] *= 1.1 if trial["side"] == "candidate" else 1
        del record["contract"]
        (bench.scratch / "slower.json").write_text(json.dumps(record))
        for name in fails:
            fails[name] += bench.run(bench.tare, "judge", "slower.json", "--budget", f"{name}=10%",
                                     check=False).returncode == 1
    for name, count in fails.items():
        bench.figure(f"exactly at {name}=10%: fails", 100 * count / repeats, "%", at_most=5,
                     detail=f"of {repeats}")


def run(bench: Bench) -> None:
    program = str(bench.build / "bench" / "verdicts" / "fixed_work")
    usual = f"{program} {calibrate(bench, program)}"
    with bench.uneven_load():
        slow_runs(bench, usual)
        false_alarms(bench, usual)
