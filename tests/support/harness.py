"""What the whole-program tests share: paths, a scratch folder, and running tare."""
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TARE_TEST_BUILD", SOURCE / "build"))
SANITIZER = os.environ.get("TARE_TEST_SANITIZE", "")
TARE = BUILD / "tare"
PROGRAMS = BUILD / "tests" / "programs"
WORKLOADS = BUILD / "tests" / "workloads"
EXAMPLES = BUILD / "examples"
FIXTURES = SOURCE / "tests" / "fixtures"
DATA = SOURCE.parent / "shared" / "data"

needs_data = unittest.skipUnless(DATA.is_dir(), "../shared/data is absent")


def find_program(name):
    return shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin:/sbin")


def needs_program(name):
    return unittest.skipUnless(find_program(name), f"{name} is not installed")


def strict_json(text):
    """Parses JSON, refusing the NaN and Infinity that Python would let through."""
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")
    return json.loads(text, parse_constant=refuse)


def wait_until(condition, what, seconds=60):
    """Polls until `condition` gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"timed out waiting for {what}")
        time.sleep(0.01)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class TareTest(unittest.TestCase):
    """Each test gets a scratch folder to run in, with a segment folder of its own."""

    def setUp(self):
        self.dir = Path(tempfile.mkdtemp(prefix="tare-test-"))
        self.addCleanup(shutil.rmtree, self.dir, ignore_errors=True)
        self.segments = self.dir / "segments"
        self.env = {key: value for key, value in os.environ.items()
                    if not key.startswith(("TARE_", "GITHUB_"))}
        self.env["TARE_DIR"] = str(self.segments)

    def write(self, name, content):
        """Saves bytes, text, or anything else as JSON."""
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, (bytes, str)):
            content = json.dumps(content)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def _options(self, env, options):
        return {"cwd": self.dir, "env": {**self.env, **(env or {})}, "text": True,
                "errors": "replace", "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                **options}

    def run_program(self, *argv, code=0, env=None, **options):
        """Runs to the end, and checks the exit code unless `code` is None."""
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run([str(word) for word in argv],
                              **self._options(env, {"timeout": 300, **options}))
        # A sanitizer exits with 1, which would pass for a failed verdict.
        self.assertNotRegex(str(done.stderr), r"Sanitizer|runtime error:")
        if code is not None:
            self.assertEqual(done.returncode, code, f"{argv}\n{done.stdout}\n{done.stderr}")
        return done

    def start(self, *argv, env=None, **options):
        """Starts a program that is killed when the test ends, at the latest."""
        options.setdefault("stdin", subprocess.PIPE)
        process = subprocess.Popen([str(word) for word in argv], **self._options(env, options))
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def tare(self, *arguments, **options):
        return self.run_program(TARE, *arguments, **options)

    def tare_json(self, *arguments, **options):
        return strict_json(self.tare(*arguments, **options).stdout)

    def assert_refused(self, arguments, *phrases, **options):
        """tare exits 2 with one message that has every phrase, and prints nothing else."""
        done = self.tare(*arguments, code=2, **options)
        self.assertEqual(done.stdout, "")
        messages = [line for line in done.stderr.splitlines()
                    if line.startswith("tare: ") and not line.startswith("tare: warning: ")]
        self.assertEqual(len(messages), 1, done.stderr)
        for phrase in phrases:
            self.assertIn(phrase, done.stderr)
        return done
