"""The HTTP side of `tare serve`: routes, formats, limits, starting and stopping."""
import gzip
import http.client
import resource
import select
import signal
import socket
import unittest

from harness import TARE, needs_program, strict_json, wait_until
from serving import ServeTest, samples, series

REQUEST = b"GET /metrics HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"


def read_to_end(client):
    received = 0
    try:
        while chunk := client.recv(1 << 20):
            received += len(chunk)
    except ConnectionResetError:
        pass
    return received


class Routes(ServeTest):
    def test_accept_chooses_the_format(self):
        self.worker("add rows_total a 3")
        exporter = self.serve()
        for accept, openmetrics in [
            (None, False), ("*/*", False), ("text/plain", False), ("text/html", False),
            (";;,=,q=", False), ("application/openmetrics-text", True),
            ("Application/OpenMetrics-Text; version=1.0.0; charset=utf-8", True),
            ("application/openmetrics-text;version=1.0.0,application/openmetrics-text;"
             "version=0.0.1;q=0.75,text/plain;version=0.0.4;q=0.5,*/*;q=0.1", True),
            ("text/plain;version=0.0.4;q=0.9, application/openmetrics-text; q=0.2", False),
            ("application/openmetrics-text;q=0", False),
            ("application/openmetrics-text;q=0.5,*/*", False),
        ]:
            with self.subTest(accept):
                response = exporter.get("/metrics", {"Accept": accept} if accept else {})
                text = response.body.decode()
                self.assertRegex(response.headers["Content-Type"],
                                 "^application/openmetrics-text; version=1.0.0" if openmetrics
                                 else "^text/plain; version=0.0.4")
                self.assertEqual(text.count("# EOF"), openmetrics)
                self.assertEqual(text.endswith("# EOF\n"), openmetrics)
                self.assertEqual(samples(text)[series("rows_total")], 3)

    def test_the_format_parameter_overrides_accept(self):
        exporter = self.serve()
        self.assertIn(b"# EOF", exporter.get("/metrics?format=openmetrics").body)
        self.assertNotIn(b"# EOF", exporter.get(
            "/metrics?format=prometheus", {"Accept": "application/openmetrics-text"}).body)
        self.assertEqual(exporter.get("/metrics?format=xml").status, 400)

    def test_pages_are_gzipped_only_on_request(self):
        self.worker("add-many rows_total k 20000")
        exporter = self.serve()
        for encoding, packed in [("gzip", True), ("br, GZIP;q=0.5", True), ("*", True),
                                 ("identity", False), ("gzip;q=0, *", False), ("br", False)]:
            with self.subTest(encoding):
                response = exporter.get("/metrics", {"Accept-Encoding": encoding})
                self.assertEqual(response.headers["Content-Encoding"], "gzip" if packed else None)
                body = gzip.decompress(response.body) if packed else response.body
                self.assertEqual(body.count(b"\nrows_total{"), 20000)

    @needs_program("promtool")
    def test_promtool_finds_no_fault(self):
        self.worker("add rows_total a 3", "gauge depth sum 2", "time commit_seconds 5000 2")
        self.run_program("promtool", "check", "metrics", input=self.serve().text())

    def test_gauge_histograms_have_their_own_type_only_when_asked(self):
        self.worker("begin ages")
        for flags, kind in [((), "gauge"), (("--native-gauge-histograms",), "gaugehistogram")]:
            exporter = self.serve(*flags)
            self.assertIn(f"# TYPE ages {kind}\n",
                          exporter.get("/metrics?format=openmetrics").body.decode())
            exporter.stop()

    def test_the_snapshot_has_each_process_and_the_folded_totals(self):
        exporter = self.serve()
        worker = self.worker("add rows_total a 3")
        self.run_worker("add rows_total a 4")
        response = exporter.get("/snapshot.json")
        self.assertEqual(response.headers["Content-Type"], "application/json")
        self.assertEqual([(process["pid"], process["alive"], process["series"][0]["value"])
                          for process in strict_json(response.body)["processes"]],
                         [(worker.pid, True, 3), (0, False, 4)])
        self.assertIn("rows_total", self.tare("dump", "-", input=response.body.decode()).stdout)

    def test_other_paths_and_methods_are_refused(self):
        exporter = self.serve()
        self.assertEqual(exporter.get("/healthz").body, b"ok\n")
        for path in "/", "/metrics/", "/totals.jsonl", "/METRICS":
            self.assertEqual(exporter.get(path).status, 404, path)
        for method in "POST", "PUT", "DELETE", "OPTIONS":
            response = exporter.get("/metrics", method=method)
            self.assertEqual((response.status, response.headers["Allow"]), (405, "GET, HEAD"))

    def test_one_connection_serves_many_requests_and_head_has_no_body(self):
        connection = http.client.HTTPConnection("127.0.0.1", self.serve().port, timeout=60)
        self.addCleanup(connection.close)
        for method in "GET", "HEAD", "GET":
            connection.request(method, "/metrics")
            response = connection.getresponse()
            self.assertEqual((response.status, bool(response.read()), response.will_close),
                             (200, method == "GET", False))


class Limits(ServeTest):
    def test_large_and_malformed_requests_are_refused(self):
        exporter = self.serve()
        for request, status in [
            (b"GET /metrics HTTP/1.1\r\nX: " + b"x" * 20000 + b"\r\n\r\n", b" 431 "),
            (b"GET /" + b"x" * 20000 + b" HTTP/1.1\r\n\r\n", b" 414 "),
            (b"GET /metrics HTTP/1.1\r\nHost: a\r\nContent-Length: 999999999\r\n\r\n", b" 413 "),
            (b"GET /metrics HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n", b" 413 "),
        ]:
            self.assertIn(status, self.connect(exporter, request).recv(100))
        read_to_end(self.connect(exporter, b"\x16\x03\xff\r\n\r\n"))
        self.connect(exporter, REQUEST).close()
        self.assertEqual(exporter.get("/metrics").status, 200)

    def test_silent_and_trickling_clients_are_dropped(self):
        exporter = self.serve("--idle-timeout", "1s")
        silent = self.connect(exporter)
        trickling = self.connect(exporter, b"GET /metrics HTTP/1.1\r\nX: ")
        for _ in range(600):
            if select.select([trickling], [], [], 0.1)[0]:
                break
            trickling.send(b"x")
        else:
            self.fail("the trickling client was kept")
        self.assertEqual((read_to_end(trickling), read_to_end(silent)), (0, 0))

    def test_at_the_connection_limit_the_oldest_client_makes_room(self):
        exporter = self.serve("--idle-timeout", "1h")
        stalled = [self.connect(exporter, b"GET /met") for _ in range(400)]
        self.assertEqual(exporter.get("/metrics").status, 200)
        self.assertEqual(read_to_end(stalled[0]), 0)
        stalled[-1].sendall(REQUEST[len(b"GET /met"):])
        self.assertIn(b" 200 ", stalled[-1].recv(100))

    def test_clients_cannot_use_up_the_descriptors_that_segments_need(self):
        self.worker("add rows_total a 3")
        exporter = self.serve(
            "--idle-timeout", "1h",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (80, 80)))
        for _ in range(100):
            self.connect(exporter)
        self.assertEqual(exporter.scrape()[series("rows_total")], 3)

    def test_clients_that_never_read_hold_few_pages_and_block_nobody(self):
        self.worker(f"add-many {'long_' * 24}total {'k' * 120} 40000")
        exporter = self.serve("--idle-timeout", "1h")
        page_bytes = len(exporter.text())
        stalled = []
        for _ in range(8):
            stalled.append(self.connect(exporter, REQUEST, small_window=True))
            stalled[-1].recv(1)
        stalled += [self.connect(exporter, REQUEST, small_window=True) for _ in range(100)]
        self.assertEqual(exporter.text().count("\nlong_"), 40000)
        stalled[0].setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        self.assertLess(read_to_end(stalled[0]), page_bytes)
        for client in stalled:
            client.close()


class StartAndStop(ServeTest):
    def test_it_listens_on_loopback_unless_told(self):
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind(("127.0.0.1", 19464))
            except OSError:
                self.skipTest("port 19464 is in use")
        for flags in (), ("--listen", "19464"):
            process = self.start(TARE, "serve", *flags)
            self.assertIn("http://127.0.0.1:19464/metrics", process.stderr.readline())
            process.terminate()
            self.assertEqual(process.wait(60), 0)

    def test_a_port_in_use_is_refused_before_the_folder_is_taken(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            address = f"127.0.0.1:{taken.getsockname()[1]}"
            self.assert_refused(["serve", "--listen", address], address, "in use", "--listen")
        self.assertFalse(self.segments.exists())

    def test_bad_usage_is_refused(self):
        for flags, phrase in [
            (["--listen", "127.0.0.1"], "HOST:PORT"), (["--listen", "127.0.0.1:65536"], "65535"),
            (["--listen", ""], "HOST:PORT"), (["--listen", "http://127.0.0.1:0"], "HOST:PORT"),
            (["--listen", ":0"], "name the host"), (["--listen", "::1:0"], "brackets"),
            (["--idle-timeout", "0"], "from 1s"), (["9000"], "--listen"),
        ]:
            with self.subTest(flags):
                self.assert_refused(["serve", *flags], phrase)
        self.assert_refused(["serve", "--listen", "0"], "no group \"tare-absent\"",
                            env={"TARE_GROUP": "tare-absent"})

    def test_a_second_collector_is_refused(self):
        first = self.serve()
        self.assert_refused(["serve", "--listen", "0"], "another tare serve", str(self.segments))
        self.assertEqual(first.get("/healthz").status, 200)

    def test_a_signal_stops_it_cleanly_with_clients_connected(self):
        port = 0
        for number in signal.SIGTERM, signal.SIGINT:
            exporter = self.serve(port=port)
            port = exporter.port
            self.connect(exporter, b"GET /met")
            asking = self.connect(exporter, REQUEST)
            exporter.process.send_signal(number)
            self.assertEqual(exporter.process.wait(60), 0)
            self.assertIn(b" 200 ", asking.recv(100))

    def test_a_folder_that_cannot_be_read_fails_the_scrape_until_it_can(self):
        exporter = self.serve()
        self.run_worker("add rows_total a 3")
        exporter.scrape()
        exporter.process.send_signal(signal.SIGSTOP)
        self.segments.rename(self.dir / "moved")
        self.segments.write_text("not a folder")
        exporter.process.send_signal(signal.SIGCONT)
        wait_until(lambda: exporter.get("/metrics").status == 503, "a failed scrape")
        self.assertEqual(exporter.get("/healthz").status, 503)
        self.segments.unlink()
        self.assertEqual(exporter.scrape()[series("rows_total")], 3)
        self.assertEqual(exporter.get("/healthz").status, 200)


if __name__ == "__main__":
    unittest.main()
