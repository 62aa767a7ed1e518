"""What the tests of `tare serve` share: the exporter, obedient workers, and scraping."""
import http.client
import json
import os
import re
import socket
import subprocess
from types import SimpleNamespace
from urllib.parse import urlencode

from harness import PROGRAMS, TARE, TareTest, find_program, free_port, wait_until

WORKER = PROGRAMS / "serve_worker"


def fetch(port, path, headers=None, method="GET", body=None):
    """The response from a server on loopback, with its bytes as `body`."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        response.body = response.read()
        return response
    finally:
        connection.close()


def ask(port, path, **parameters):
    """The data of an API's answer, or None while the server is starting."""
    try:
        response = fetch(port, f"/api/v1/{path}?{urlencode(parameters)}")
    except ConnectionError:
        return None
    if response.status == 503:
        return None
    assert response.status == 200, (parameters, response.body)
    return json.loads(response.body)["data"]


def query(port, expression):
    data = ask(port, "query", query=expression)
    return [float(result["value"][1]) for result in data["result"]] if data else []


def samples(text):
    """Prometheus text as {series: value}. A series that is there twice is an error."""
    pairs = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
    found = {series: float(value) for series, value in pairs}
    assert len(found) == len(pairs), "a series is repeated"
    return found


def series(name, key="a", program="app"):
    return f'{name}{{program="{program}"' + (f',key="{key}"}}' if key else "}")


class Exporter:
    def __init__(self, process, log):
        self.process = process
        self.log = log
        found = wait_until(lambda: re.search(r"http://127\.0\.0\.1:(\d+)/metrics\n", self.said())
                           or process.poll() is not None, "the exporter to listen")
        assert found is not True, self.said()
        self.port = int(found[1])

    def said(self):
        return self.log.read_text()

    def get(self, path, headers=None, **options):
        return fetch(self.port, path, headers, **options)

    def text(self):
        response = self.get("/metrics")
        assert response.status == 200, response.body
        return response.body.decode()

    def scrape(self):
        return samples(self.text())

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.said()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Worker:
    def __init__(self, process):
        self.process = process
        self.pid = process.pid

    def do(self, *orders):
        for order in orders:
            self.process.stdin.write(order + "\n")
            self.process.stdin.flush()
            assert self.process.stdout.readline() == "ok\n", order
        return self

    def exit(self):
        self.process.stdin.close()
        assert self.process.wait(60) == 0

    def kill(self):
        self.process.kill()
        self.process.wait()


class ServeTest(TareTest):
    def serve(self, *flags, port=0, command=(TARE,), **options):
        """Starts an exporter. If it still runs when the test ends, it must stop cleanly."""
        log = self.dir / f"serve-{len(list(self.dir.glob('serve-*')))}.log"
        with log.open("w") as file:
            process = self.start(*command, "serve", "--listen", f"127.0.0.1:{port}", *flags,
                                 stderr=file, **options)
        exporter = Exporter(process, log)
        self.addCleanup(lambda: process.returncode is None and exporter.stop())
        return exporter

    def push_to(self, port, *flags, scheme="http", interval="1s"):
        return self.serve("--remote-write", f"{scheme}://127.0.0.1:{port}/api/v1/write",
                          "--push-interval", interval, *flags, env={"no_proxy": "*"})

    def start_server(self, name, *flags):
        with (self.dir / f"{name}.log").open("w") as log:
            return self.start(find_program(name), *flags, stdout=log, stderr=subprocess.STDOUT,
                              env={"GOMAXPROCS": "2"})

    def prometheus(self, configuration, *flags, port=None):
        """A real one on loopback. Started again, it has the data that it had."""
        port = port or free_port()
        process = self.start_server(
            "prometheus", f"--web.listen-address=127.0.0.1:{port}",
            f"--config.file={self.write('scrape.yml', configuration)}",
            f"--storage.tsdb.path={self.dir / 'prometheus'}", *flags)
        return SimpleNamespace(port=port, process=process)

    def worker(self, *orders, program="app", command=(WORKER,), env=None, **options):
        """A process that has carried out the orders, and waits for more."""
        process = self.start(*command, env={"TARE_PROGRAM": program, **(env or {})}, **options)
        return Worker(process).do(*orders)

    def run_worker(self, *orders, program="app", env=None):
        """A process that carries out the orders and ends."""
        self.run_program(WORKER, *orders, code=-9 if "die" in orders else 0,
                         env={"TARE_PROGRAM": program, **(env or {})})

    def segment_files(self):
        return sorted(self.segments / name for name in os.listdir(self.segments)
                      if name.endswith(".tare"))

    def connect(self, exporter, request=b"", small_window=False):
        client = socket.socket()
        self.addCleanup(client.close)
        client.settimeout(60)
        if small_window:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        client.connect(("127.0.0.1", exporter.port))
        client.sendall(request)
        return client
