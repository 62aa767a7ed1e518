"""The Python package: its installs, its own tests, and its programs under the tool, gunicorn and
multiprocessing. scripts/lint runs flake8 and mypy on it."""
import functools
import importlib.util
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tempfile
import unittest
from pathlib import Path

from checkout import make_repository
from dashboard import DashboardTest
from harness import SOURCE, TareTest, wait_until
from manual import way_in
from serving import ServeTest, fetch, samples
from stage_runs import MeasuredTest

PACKAGE = SOURCE / "bindings" / "python"
EXAMPLE = SOURCE / "examples" / "python" / "word_count.py"
SCRATCH = tempfile.TemporaryDirectory(prefix="tare-python-")
ROOT = Path(SCRATCH.name)

needs_toolchain = unittest.skipUnless(
    Path(sysconfig.get_path("include"), "Python.h").exists()
    and importlib.util.find_spec("pip") and importlib.util.find_spec("setuptools"),
    "python3-dev, python3-pip or python3-setuptools is not installed")

POOL = """import multiprocessing, sys

def work(rows):
    import tare
    with tare.Stage("work", items=1):
        tare.Counter("rows_total", "Rows read.").add(rows)

if __name__ == "__main__":
    if len(sys.argv) > 2:
        import tare
        if sys.argv[2] == "named":
            tare.set_program("named")
        work(100)
    with multiprocessing.get_context(sys.argv[1]).Pool(2, maxtasksperchild=2) as pool:
        pool.map(work, range(1, 6), 1)
"""

SITE = """import tare
requests = tare.Counter("requests_total", "Requests.", ["path"])
tare.Counter("imports_total", "Imports.").add()

@tare.Timer("request_seconds", "Time to answer.").time()
def app(environ, start_response):
    start_response("200 OK", [])
    if environ["PATH_INFO"] == "/metrics":
        return [tare.Snapshot.of_program().prometheus().encode()]
    requests.labels(environ["PATH_INFO"]).add()
    return [b"ok"]
"""


def run(*argv, cwd=ROOT, **env):
    done = subprocess.run(list(map(str, argv)), cwd=cwd, env={**os.environ, **env}, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    assert done.returncode == 0, f"{argv}\n{done.stdout}"


def install(name, source, **env):
    """Installs into a folder of its own, and gives the settings that find it there."""
    run(sys.executable, "-m", "pip", "install", "--no-index", "--no-build-isolation",
        "--no-cache-dir", "--target", ROOT / name, source, **env)
    return {"PYTHONPATH": str(ROOT / name)}


@functools.cache
def checkout():
    return make_repository(ROOT / "checkout")


@functools.cache
def installed():
    """From a git URL, by the front page's command."""
    *start, url = shlex.split(way_in("python")[0].replace("$CHECKOUT", str(checkout())))
    assert start == ["pip", "install"], start
    return install("from-git", url)


@needs_toolchain
class Installs(TareTest):
    def test_the_package_passes_its_own_tests(self):
        self.run_program(sys.executable, "-X", "dev", PACKAGE / "tests" / "test_package.py",
                         env=installed())

    def test_a_source_package_carries_libtare(self):
        run(sys.executable, "-c", f"import build_backend; build_backend.build_sdist('{self.dir}')",
            cwd=checkout() / "bindings" / "python")
        env = install("from-sdist", *self.dir.glob("tare-*.tar.gz"))
        self.write("text", "one two\nthree\n")
        shown = self.run_program(sys.executable, EXAMPLE, "text", env=env).stdout
        self.assertIn('\nwords_total{file="text"} 3\n', shown)
        self.assertLessEqual({"_native.abi3.so", "py.typed"},
                             set(os.listdir(ROOT / "from-sdist" / "tare")))

    def test_on_another_system_it_runs_switched_off(self):
        env = install("off", checkout() / "bindings" / "python", CC="false",
                      _PYTHON_HOST_PLATFORM="macosx-14.0-arm64")
        shown = self.run_program(sys.executable, EXAMPLE, env=env).stdout
        self.assertRegex(shown, r"\A# \d+ distinct words\n\Z")
        self.run_program(sys.executable, self.readme_examples(), env=env)
        done = self.run_program(sys.executable, "-c", "import tare; tare.check()", env=env, code=1)
        self.assertIn("switched off", done.stderr)
        self.assertFalse(self.segments.exists())

    def readme_examples(self):
        blocks = re.findall(r"```python\n(.*?)```", (PACKAGE / "README.md").read_text(), re.S)
        return self.write("readme.py", "\n".join(blocks))

    def test_the_front_pages_way_in(self):
        self.write("app.py", way_in("python")[1])
        self.assertRegex(self.tare("run", f"{sys.executable} app.py", env=installed()).stdout,
                         r"(?s)commit_seconds +1 .*rows_total +100")

    def test_the_readme_runs_and_its_ledger_is_a_record(self):
        self.run_program(sys.executable, self.readme_examples(), env=installed())
        self.assertIn("index", self.tare("report", "ledger.json").stdout)


@needs_toolchain
class Measured(MeasuredTest):
    def test_a_budget_holds_a_counter(self):
        self.write("app.py", "import sys, tare\n"
                             "tare.Counter('rows_total', 'Rows read.').add(int(sys.argv[1]))\n")
        for rows, code in (3, 0), (4, 1):
            self.tare("compare", "--budget", "rows_total=0,exact,lower",
                      f"{sys.executable} app.py 3", f"{sys.executable} app.py 0{rows}",
                      env=installed(), code=code)

    def test_a_stage_reports_the_collector(self):
        self.write("words.txt", " ".join(map(str, range(20000))))
        values = self.measure("--", sys.executable, EXAMPLE, "words.txt", env=installed())
        self.assertEqual(values["stage.count.items"], 20000)
        self.assertGreater(values["stage.count.gc_collections"], 0)
        self.assertTrue(0 < values["stage.count.gc_pause_seconds"]
                        < values["stage.count.wall_seconds"])
        self.assertTrue(0 < values["stage.count.gc_cpu_fraction"] <= 1)
        self.assertEqual(self.record["metrics"]["stage.count.gc_collections"]["better"], "lower")


@needs_toolchain
class Top(DashboardTest):
    def test_a_program_shows(self):
        self.write("app.py", "import tare\ntare.Counter('rows_total').add(31)\ninput()\n")
        process = self.start(sys.executable, "app.py", env=installed())
        wait_until(lambda: list(self.segments.glob("*.tare")), "the segment")
        self.top(process.pid).expect(r"rows_total .*31")


@needs_toolchain
class Workers(ServeTest):
    def test_a_pool_counts_once_under_its_parents_name(self):
        self.write("jobs/__init__.py", "")
        self.write("jobs/pool.py", POOL)
        exporter = self.serve()
        expected = {}
        for method in "fork", "spawn", "forkserver":
            for program, rows, argv in (("pool", 15, ["jobs/pool.py", method]),
                                        ("jobs.pool", 115, ["-m", "jobs.pool", method, "too"]),
                                        ("named", 115, ["jobs/pool.py", method, "named"])):
                self.run_program(sys.executable, *argv, env=installed())
                key = f'rows_total{{program="{program}"}}'
                expected[key] = expected.get(key, 0) + rows
            self.assertEqual({key: value for key, value in exporter.scrape().items()
                              if key.startswith("rows_total")}, expected, method)

    def gunicorn(self, *flags, **env):
        self.write("site_app.py", SITE)
        log = self.write("gunicorn.log", "")
        server = self.start(sys.executable, "-m", "gunicorn", "--bind", "127.0.0.1:0",
                            "--workers", 2, "--max-requests", 7, "--error-logfile", log, *flags,
                            "site_app:app", env={**installed(), **env})
        self.addCleanup(lambda: (server.terminate(), server.wait(60)))
        return int(wait_until(lambda: re.search(r"127\.0\.0\.1:(\d+)", log.read_text()),
                              "gunicorn to listen")[1])

    @unittest.skipUnless(importlib.util.find_spec("gunicorn"), "gunicorn is not installed")
    def test_gunicorns_totals_outlast_its_workers(self):
        exporter = self.serve()
        for total, flags in (30, ["--preload"]), (60, []):
            port = self.gunicorn(*flags)
            for _ in range(30):
                self.assertEqual(fetch(port, "/a").body, b"ok")
            found = exporter.scrape()
            self.assertEqual(found['requests_total{program="gunicorn",path="/a"}'], total)
            self.assertEqual(found['request_seconds_count{program="gunicorn"}'], total)
            if flags:
                self.assertEqual(found['imports_total{program="gunicorn"}'], 1)

    @unittest.skipUnless(importlib.util.find_spec("gunicorn"), "gunicorn is not installed")
    def test_any_worker_serves_the_page_for_all(self):
        port = self.gunicorn(TARE_KEEP="1")
        for _ in range(30):
            fetch(port, "/a")
        self.assertEqual(samples(fetch(port, "/metrics").body.decode())
                         ['requests_total{path="/a"}'], 30)


if __name__ == "__main__":
    unittest.main()
