"""Whether a budget on instructions decides a small change in gzip, and how soon, under load."""
import json
import random
import shutil
import time

from harness import Bench

LIVE = True
WORDS = 60_000


def write_input(bench: Bench, name: str, words: int) -> str:
    draw = random.Random(1)
    (bench.scratch / name).write_text(" ".join(str(draw.randrange(5000)) for _ in range(words)))
    return f"gzip -c {name}"


def run(bench: Bench) -> None:
    if not shutil.which("valgrind"):
        bench.skip("instructions=1%", "valgrind is not installed")
        return
    reference = write_input(bench, "a", WORDS)
    repeats = bench.repeats(3)
    for growth, expected in ((0.015, "fail"), (0.009, "pass")):
        candidate = write_input(bench, "b", round(WORDS * (1 + growth)))
        start = time.perf_counter()
        with bench.uneven_load():
            verdicts = [json.loads(bench.run(bench.tare, "compare", "--json", "--no-where",
                                             "--budget", "instructions=1%", reference, candidate,
                                             check=False).stdout) for _ in range(repeats)]
        results = [verdict["cells"]["default"]["instructions"] for verdict in verdicts]
        name = f"{results[0]['worse_change']:+.2%} instructions, 1% budget"
        bench.figure(f"{name}: {expected}", sum(each["verdict"] == expected for each in verdicts),
                     f"of {repeats}", at_least=repeats,
                     detail=f"{(time.perf_counter() - start) / repeats:.0f} s each")
        bench.figure(f"{name}: most pairs", max(result["pairs"] for result in results), at_most=5)
