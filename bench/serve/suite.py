"""`tare serve`: a large scrape beside prometheus-cpp's, what scraping costs the program,
the exporter's memory over time, stalled clients, and the error of Prometheus's quantiles."""
import gzip
import http.client
import json
import math
import random
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlencode

from harness import Bench

REQUEST = b"GET /metrics HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"


class Scene(ExitStack):
    """An exporter on a folder of its own, and programs that end when the scene does."""

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.programs = bench.build / "bench" / "serve"
        self.env = {**bench.env, "TARE_DIR": tempfile.mkdtemp(dir=bench.scratch)}
        self.exporter = self.start(bench.tare, "serve", "--listen", "127.0.0.1:0")
        self.port = int(re.findall(r":(\d+)/metrics", read_line(self.exporter))[0])

    def start(self, *argv: object) -> "subprocess.Popen[str]":
        process = self.enter_context(subprocess.Popen(
            [str(word) for word in argv], env=self.env, text=True, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT))
        self.callback(process.kill)
        return process

    def writer(self, *arguments: object) -> "subprocess.Popen[str]":
        process = self.start(self.programs / "writer", *arguments)
        progress(process)
        return process

    def exporter_rss_kib(self) -> int:
        status = Path(f"/proc/{self.exporter.pid}/status").read_text()
        return int(re.findall(r"RssAnon:\s*(\d+)", status)[0])


def read_line(process: "subprocess.Popen[str]") -> str:
    assert process.stdout
    return process.stdout.readline()


def progress(writer: "subprocess.Popen[str]") -> tuple[int, float]:
    print(file=writer.stdin, flush=True)
    count, seconds = read_line(writer).split()
    return int(count), float(seconds)


def scrape(port: int, encoding: str = "identity") -> bytes:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request("GET", "/metrics", headers={"Accept-Encoding": encoding})
    response = connection.getresponse()
    body = response.read()
    connection.close()
    if response.status != 200:
        sys.exit(f"a scrape failed with status {response.status}")
    return body


def scrape_ms(port: int, series: int, encoding: str = "identity") -> float:
    """From connecting to the last byte. The page is checked afterwards."""
    start = time.perf_counter()
    body = scrape(port, encoding)
    elapsed = time.perf_counter() - start
    page = gzip.decompress(body) if encoding == "gzip" else body
    if page.count(b"\nrequests_total{") != series:
        sys.exit(f"the page on port {port} does not have {series} series")
    return elapsed * 1000


def large_scrape(bench: Bench) -> None:
    series = 100000
    with Scene(bench) as scene:
        if not (scene.programs / "exposer").exists():
            bench.skip("100,000-series scrape", "prometheus-cpp is not installed")
            return
        peer_port = int(read_line(scene.start(scene.programs / "exposer", series)))

        def compare(name: str, encoding: str, at_least: float | None) -> None:
            pairs = [(scrape_ms(scene.port, series, encoding),
                      scrape_ms(peer_port, series, encoding)) for _ in range(11)]
            ours, theirs = (median(side) for side in zip(*pairs))
            bench.figure(name, theirs / ours, "x", at_least=at_least,
                         detail=f"{ours:.1f} ms; prometheus-cpp {theirs:.1f} ms")

        scene.writer(series)
        compare("100,000-series scrape, faster by", "identity", 3)
        compare("the same, gzipped", "gzip", 3)
        scene.writer(series).kill()
        compare("the same, merged with an exited process's 100,000", "identity", 3)


def writer_slowdown(bench: Bench) -> None:
    """Turns of 0.2 s with and without scrapes. Without, the exporter is stopped too."""
    with Scene(bench) as scene:
        writer = scene.writer(10000, "busy")

        def rate(each_tenth: Callable[[], object]) -> float:
            count, began = progress(writer)
            for tenth in range(1, 3):
                each_tenth()
                time.sleep(max(0, began + tenth / 10 - time.monotonic()))
            later_count, ended = progress(writer)
            return (later_count - count) / (ended - began)

        slowdowns = []
        for _ in range(50):
            scene.exporter.send_signal(signal.SIGSTOP)
            alone = rate(lambda: None)
            scene.exporter.send_signal(signal.SIGCONT)
            slowdowns.append(100 * (alone / rate(lambda: scrape(scene.port, "gzip")) - 1))
        low, middle, high = quantiles(slowdowns)
        bench.figure("writer of 10,000 series slowed by 10 scrapes/s", middle, "%", at_most=5,
                     detail=f"quartiles of {len(slowdowns)} pairs: {low:.1f} to {high:.1f}%")


def flat_memory(bench: Bench) -> None:
    """Both encodings, with a worker that comes and goes every 20 scrapes."""
    with Scene(bench) as scene:
        scene.writer(500)

        def rss_kib_after(scrapes: int) -> int:
            for number in range(scrapes):
                if number % 20 == 0:
                    subprocess.run([scene.programs / "writer", "500"], env=scene.env,
                                   stdin=subprocess.DEVNULL, check=True)
                scrape(scene.port, "gzip" if number % 2 else "identity")
            return scene.exporter_rss_kib()

        before, after = rss_kib_after(500), rss_kib_after(10000)
        bench.figure("exporter's growth over 10,000 scrapes", after - before, "KiB", at_most=256,
                     detail=f"from {before} to {after} KiB")


def stalled_clients(bench: Bench) -> None:
    series = 100000
    for name, request in ("in mid-request", REQUEST[:10]), ("that never read", REQUEST):
        with Scene(bench) as scene:
            scene.writer(series)
            usual = median(scrape_ms(scene.port, series) for _ in range(5))
            for _ in range(100):
                client = scene.enter_context(socket.socket())
                client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
                client.connect(("127.0.0.1", scene.port))
                client.sendall(request)
            bench.figure(f"next scrape after 100 clients {name}", scrape_ms(scene.port, series),
                         "ms", at_most=1000, detail=f"{usual:.1f} ms without them; exporter at "
                         f"{scene.exporter_rss_kib() // 1024} MiB")


def query(port: int, expression: str) -> float:
    """Waits for Prometheus to start, and to have the series."""
    for _ in range(600):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        with closing(connection), suppress(ConnectionError):
            connection.request("GET", "/api/v1/query?" + urlencode({"query": expression}))
            response = connection.getresponse()
            if response.status == 200 and (results := json.load(response)["data"]["result"]):
                return float(results[0]["value"][1])
        time.sleep(0.1)
    sys.exit(f"Prometheus has no answer to {expression}")


def quantile_error(bench: Bench) -> None:
    """Twenty timers of 1,001 log-normal times, with medians from 20 microseconds to 0.3 s."""
    chance = random.Random(1)
    timers = [sorted(int(chance.lognormvariate(10 + number / 2, 0.5)) for _ in range(1001))
              for number in range(20)]
    with Scene(bench) as scene:
        subprocess.run([bench.build / "tests" / "programs" / "serve_worker"], env=scene.env,
                       input="".join(f"time t{number} {ns} 1\n"
                                     for number, times in enumerate(timers) for ns in times),
                       text=True, stdout=subprocess.DEVNULL, check=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        folder = Path(tempfile.mkdtemp(dir=bench.scratch))
        (folder / "scrape.yml").write_text(json.dumps({"scrape_configs": [
            {"job_name": name, "params": {"format": [name]}, "scrape_interval": "1s",
             "static_configs": [{"targets": [f"127.0.0.1:{scene.port}"]}]}
            for name in ("protobuf", "openmetrics")]}))
        scene.start("prometheus", f"--web.listen-address=127.0.0.1:{port}", "--log.level=error",
                    f"--config.file={folder}/scrape.yml", f"--storage.tsdb.path={folder}/data",
                    "--enable-feature=native-histograms")
        for form, suffix, at_most in ("native", "", 2), ("classic", "_bucket", None):
            errors = [query(port, f"histogram_quantile({fraction}, t{number}_seconds{suffix})")
                      * 1e9 / times[math.ceil(fraction * len(times)) - 1] - 1
                      for number, times in enumerate(timers) for fraction in (0.5, 0.9, 0.99)]
            bench.figure(f"worst error of Prometheus's quantiles, {form}",
                         100 * max(max(errors), -min(errors)), "%", at_most=at_most)


def run(bench: Bench) -> None:
    large_scrape(bench)
    writer_slowdown(bench)
    flat_memory(bench)
    stalled_clients(bench)
    quantile_error(bench)
