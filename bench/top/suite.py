"""What `tare top` costs while it watches 10,000 series that all keep changing. Each timer has
about 400 buckets in use."""
import os
import pty
import select
import subprocess
import termios
import time
from pathlib import Path

from harness import Bench

SECONDS = 4.5


def cpu_seconds(pid: int) -> float:
    """From the scheduler's count of nanoseconds, since ticks are too coarse for this."""
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def read_frame(terminal: int) -> bytes:
    """Waits for output, and takes it until the dashboard falls quiet."""
    if not select.select([terminal], [], [], 60)[0]:
        raise RuntimeError("the dashboard has stopped drawing")
    output = b""
    while select.select([terminal], [], [], 0.1)[0]:
        output += os.read(terminal, 1 << 16)
    return output


def watch(terminal: int, pid: int, keys: bytes) -> tuple[float, float]:
    """The percentage of a core, and the seconds between frames, over whole frames."""
    if b"1/10000" not in read_frame(terminal) + read_frame(terminal):
        raise RuntimeError("the dashboard does not show 10,000 series")
    os.write(terminal, keys)
    read_frame(terminal)
    began, used, frames = time.monotonic(), cpu_seconds(pid), 0
    while time.monotonic() - began < SECONDS:
        read_frame(terminal)
        frames += 1
    elapsed = time.monotonic() - began
    return 100 * (cpu_seconds(pid) - used) / elapsed, elapsed / frames


def measure(bench: Bench, name: str, counts: tuple[int, int, int], *flags: str, keys: bytes = b"",
            at_most: float | None = 3) -> None:
    """Counters, gauges and timers, on a 160x50 terminal."""
    terminal, device = pty.openpty()
    termios.tcsetwinsize(device, (50, 160))
    env = {**bench.env, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
    with subprocess.Popen([bench.build / "bench/top/busy_series", *map(str, counts)], env=env,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        if not writer.stdout or writer.stdout.readline() != b"ready\n":
            raise RuntimeError("busy_series did not start")
        with subprocess.Popen([bench.tare, "top", str(writer.pid), *flags], env=env, stdin=device,
                              stdout=device) as top:
            try:
                percent, interval = watch(terminal, top.pid, keys)
            finally:
                top.terminate()
    os.close(terminal)
    os.close(device)
    bench.figure(name, percent, "%", at_most=at_most,
                 detail=f"of a core, reading every {interval:.1f} s")


def run(bench: Bench) -> None:
    mixed, timers, each_second = (7000, 2000, 1000), (0, 0, 10000), ("--interval", "1s")
    measure(bench, "10,000 counters", (10000, 0, 0), *each_second)
    measure(bench, "7,000 counters, 2,000 gauges and 1,000 timers", mixed, *each_second)
    measure(bench, "the same, sorted by p99", mixed, *each_second, keys=b"sss")
    measure(bench, "10,000 timers, at the interval that top chooses", timers)
    measure(bench, "the same, held to one reading a second", timers, *each_second, at_most=5)
    measure(bench, "the same again, by p99", timers, *each_second, keys=b"sss", at_most=None)
