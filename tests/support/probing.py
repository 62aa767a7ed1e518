"""Drives tests/programs/probe_steps.c, and reads its probes from outside."""
import shutil

from harness import PROGRAMS, TareTest

STEPS = PROGRAMS / "probe_steps"
MAX = 2**64 - 1
CPU, CUDA, METAL, OPENCL = range(4)
DEVICE, HOST, DISK = range(3)
CAPTURE, RESTORE = range(2)
NOTHING, MEASURED, NOT_REQUESTED, UNSUPPORTED, FAILED, OVERFLOW = range(6)


def samples(prometheus_text):
    """Each series' value by its name and labels, less the labels that name the process."""
    found = {}
    for line in prometheus_text.splitlines():
        if not line.startswith("#"):
            series, value = line.rsplit(" ", 1)
            name, _, labels = series.rstrip("}").partition("{")
            kept = [pair for pair in labels.split(",") if not pair.startswith(("program=", "pid="))]
            key = f"{name}{{{','.join(kept)}}}"
            assert key not in found, f"{key} repeats"
            found[key] = int(value) if value.isdigit() else float(value)
    return found


class ProbeTest(TareTest):
    def leave(self, *argv, env=None):
        """Runs a program, and returns its one process as `tare dump` shows it."""
        shutil.rmtree(self.segments, ignore_errors=True)
        self.output = self.run_program(*argv, env={"TARE_KEEP": "1", **(env or {})}).stdout
        (process,) = self.processes()
        self.assertNotIn("incomplete", process)
        return process

    def processes(self):
        return self.tare_json("dump", "--format", "json")["processes"]

    def exported(self):
        return samples(self.tare("dump", "--format", "prometheus").stdout)
