"""The real pgbench, sysbench, fio, redis-benchmark and wrk, against servers that a test starts."""
import http.server
import json
import os
import pwd
import re
import signal
import threading
import time
import unittest
from pathlib import Path

from harness import SOURCE, free_port, needs_program, wait_until
from imported import ImportTest

POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)


def printed(pattern, text):
    return float(re.search(pattern, text).group(1))


class Generators(ImportTest):
    def only(self, output):
        ((values,),) = self.cells(output).values()
        return values

    def start_postgres(self):
        """It refuses to run as root. Gives the folder of its socket, which is all it listens on."""
        folder = self.dir / "postgres"
        folder.mkdir(mode=0o700)
        user = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            self.dir.chmod(0o711)
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        self.run_program(POSTGRES, "--no-sync", "-A", "trust", "-U", "tare", "-D", folder / "data",
                         env={"LC_ALL": "C"}, **user)
        with open(self.dir / "postgres.log", "w") as log:
            server = self.start(POSTGRES.with_name("postgres"), "-D", folder / "data", "-F",
                                "-k", folder, "-h", "", "-p", "5432",
                                stdout=log, stderr=log, **user)
        self.addCleanup(server.wait)
        self.addCleanup(server.send_signal, signal.SIGINT)
        self.env.update(PGHOST=str(folder), PGPORT="5432", PGUSER="tare", PGDATABASE="postgres")
        wait_until(lambda: not self.run_program(POSTGRES.with_name("pg_isready"),
                                                code=None).returncode, "PostgreSQL")
        return folder

    @unittest.skipUnless(POSTGRES, "PostgreSQL is not installed")
    @needs_program("sysbench")
    def test_pgbench_and_sysbench_on_postgres(self):
        folder = self.start_postgres()
        pgbench = POSTGRES.with_name("pgbench")
        self.write("ok.sql", "SELECT 1;\n")
        output = self.run_program(pgbench, "-n", "-t", "50", "-f", "ok.sql").stdout
        values = self.only(output)
        self.assertEqual((values["ops_per_second"], values["errors"]),
                         (printed(r"tps = (\S+) \((?:without|excl)", output), 0))
        self.assertAlmostEqual(values["latency_seconds.mean"] * 1000,
                               printed(r"latency average = (\S+)", output))

        self.write("half.sql", "DO $$ BEGIN IF random() < 0.5 THEN RAISE serialization_failure; "
                               "END IF; END $$;\n")
        output = self.run_program(pgbench, "-n", "-t", "100", "-f", "half.sql", code=None).stdout
        done = printed(r"processed: (\d+)/100", output)
        self.assertLess(done, 100)
        self.assertEqual(self.only(output)["errors"], 100 - done)

        sysbench = ("sysbench", "oltp_read_write", "--db-driver=pgsql", f"--pgsql-host={folder}",
                    "--pgsql-user=tare", "--pgsql-db=postgres", "--table-size=100", "--events=20")
        output = "".join(self.run_program(*sysbench, step).stdout for step in ("prepare", "run"))
        values = self.only(output)
        self.assertEqual((values["ops_per_second"], values["errors"]),
                         (printed(r"transactions: +20 +\((\S+)", output), 0))
        self.assertAlmostEqual(values["latency_seconds.p95"] * 1000,
                               printed(r"95th percentile: +(\S+)", output))

    @needs_program("sysbench")
    def test_sysbench_without_a_database(self):
        for flags, rate in ((("cpu", "--events=20"), r"events per second: +(\S+)"),
                            (("memory", "--memory-total-size=8M"), r"\( *(\S+) per second")):
            output = self.run_program("sysbench", *flags, "run").stdout
            self.assertEqual(self.only(output)["ops_per_second"], printed(rate, output))

    @needs_program("fio")
    def test_fio(self):
        output = self.run_program("fio", "--name=log", "--filename=log", "--size=1M", "--rw=randrw",
                                  "--output-format=json").stdout
        (job,) = json.loads(output[output.index("{"):])["jobs"]
        cells = self.cells(output)
        self.assertEqual(list(cells), ["log/read", "log/write"])
        for kind in ("read", "write"):
            (values,) = cells[f"log/{kind}"]
            self.assertEqual((values["ops_per_second"], values["bytes_per_second"]),
                             (job[kind]["iops"], job[kind]["bw_bytes"]))
            self.assertEqual(values["errors"], 0)
            self.assertAlmostEqual(values["latency_seconds.p99"] * 1e9,
                                   job[kind]["clat_ns"]["percentile"]["99.000000"], places=3)

    def serve(self, status, delay):
        class Handler(http.server.BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def do_GET(self):
                time.sleep(delay)
                self.wfile.write(b"HTTP/1.1 %d X\r\nContent-Length: 0\r\n\r\n" % status)

        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.handle_error = lambda *_: None  # wrk hangs up in the middle of a request.
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}/"

    @needs_program("wrk")
    def test_wrk_on_a_server_that_fails_fast(self):
        for name, status, delay in (("old", 200, 0.02), ("new", 503, 0)):
            output = self.run_program("wrk", "-t1", "-c2", "-d1s", "--timeout=60s", "--latency",
                                      self.serve(status, delay)).stdout
            self.write(name, output)
            values = self.only(output)
            self.assertEqual(values["ops_per_second"], printed(r"Requests/sec: +(\S+)", output))
            self.assertEqual(values["errors"],
                             printed(r"(\d+) requests in", output) if status == 503 else 0)
            self.assertGreaterEqual(values["latency_seconds.p50"], delay)
        self.tare("judge", "old", "new", "--budget", "ops_per_second=5%", code=1)

    @needs_program("redis-server")
    @needs_program("redis-benchmark")
    def test_redis_benchmark(self):
        port = free_port()
        self.start("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "")
        wait_until(lambda: not self.run_program("redis-cli", "-h", "127.0.0.1", "-p", port, "ping",
                                                code=None).returncode, "Redis")
        output = self.run_program("redis-benchmark", "-h", "127.0.0.1", "-p", port, "--csv", "-n",
                                  "2000", "-c", "2", "-t", "set,get").stdout
        cells = self.cells(output)
        self.assertEqual({cell: each["ops_per_second"] for cell, (each,) in cells.items()},
                         {test: printed(f'"{test}","(.*?)"', output) for test in ("SET", "GET")})

    @needs_program("redis-server")
    @needs_program("redis-benchmark")
    def test_the_redis_example_fails_on_its_planted_slowdown(self):
        contract = (SOURCE / "examples/redis/gate.yaml").read_text()
        flags = re.search(r"# FLAGS: (.*?),", contract).group(1)
        before, after = contract.rsplit('FLAGS: ""', 1)
        self.write("gate.yaml", f"{before}FLAGS: {flags}{after}".replace("max: 100", "max: 16")
                   .replace("-n 20000", "-n 6000"))
        verdict = self.tare_json("gate", "gate.yaml", "--out", "out", "--no-where", "--json",
                                 code=1)
        self.assertIn(("load/HSET", "ops_per_second"),
                      [(each["cell"], each.get("metric")) for each in verdict["rejections"]])


if __name__ == "__main__":
    unittest.main()
