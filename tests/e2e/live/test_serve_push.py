"""Remote write, to a receiver on loopback that answers as it is told."""
import base64
import http.server
import random
import re
import ssl
import threading
import time
import unittest

from harness import free_port, needs_program, wait_until
from serving import ServeTest


def decompress(block):
    """Snappy's block format: a length, then literals and copies of earlier output."""
    at = next(i for i, byte in enumerate(block) if byte < 0x80) + 1
    out = bytearray()
    while at < len(block):
        kind, size = block[at] & 3, block[at] >> 2
        width = (max(size - 59, 0), 1, 2, 4)[kind]
        number = int.from_bytes(block[at + 1:at + 1 + width], "little")
        at += 1 + width
        if kind == 0:
            length = (number if width else size) + 1
            out += block[at:at + length]
            at += length
        else:
            length = size % 8 + 4 if kind == 1 else size + 1
            back = size // 8 << 8 | number if kind == 1 else number
            out += (out[-back:][:length] * length)[:length]
    return bytes(out)


class ScriptedReceiver(ServeTest):
    def receive(self, *statuses, tls=None):
        """Its port, and the requests that it gets. After those statuses it answers 204."""
        requests = []

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                self.body = self.rfile.read(int(self.headers["Content-Length"]))
                self.time = time.monotonic()
                status = statuses[len(requests)] if len(requests) < len(statuses) else 204
                requests.append(self)
                self.send_response(status)
                if status == 429:
                    self.send_header("Retry-After", "1")
                self.end_headers()

            def log_message(self, *_):
                pass

        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return server.server_port, requests

    def test_5xx_and_429_are_retried_and_400_is_not(self):
        port, requests = self.receive(503, 429, 400)
        exporter = self.push_to(port)
        wait_until(lambda: len(requests) >= 4, "four requests")
        self.assertEqual([request.body == requests[0].body for request in requests[:4]],
                         [True, True, True, False])
        self.assertGreaterEqual(requests[2].time - requests[1].time, 1)
        for name, value in [("Content-Encoding", "snappy"),
                            ("Content-Type", "application/x-protobuf"),
                            ("X-Prometheus-Remote-Write-Version", "0.1.0")]:
            self.assertEqual(requests[0].headers[name], value)
        figures = exporter.scrape()
        self.assertEqual(figures["tare_serve_push_retries_total"], 2)
        self.assertGreater(figures["tare_serve_push_dropped_samples_total"], 0)
        self.assertIn("answered 400; those samples are dropped", exporter.said())

    def test_a_full_queue_keeps_its_first_request_and_the_newest_and_counts_the_rest(self):
        port, requests = self.receive(503)
        self.worker("add-many rows_total k 800")
        # Snappy looks back only 64 KiB, so each sample takes 100 kB, and the first push 80 MB.
        padding = base64.b32encode(random.Random(1).randbytes(62500)).decode()
        exporter = self.push_to(port, "--push-label", f"padding={padding}", interval="4m")
        self.addCleanup(exporter.kill)  # a clean stop would push as much again
        wait_until(lambda: exporter.scrape()["tare_serve_push_sent_samples_total"]
                   and not exporter.scrape()["tare_serve_push_pending_samples"], "the backlog")

        refused, *accepted = (request.body for request in requests)
        self.assertEqual(refused, accepted[0])
        self.assertAlmostEqual(sum(map(len, accepted)) / 2 ** 20, 63.25, delta=0.75)
        first, *rest = (re.findall(rb"\x03key\x12.k(\d+)", decompress(body)) for body in accepted)
        newest = sum(rest, [])
        offered = re.findall(rb'key="k(\d+)"', exporter.text().encode())
        self.assertEqual(first, offered[:len(first)])
        self.assertEqual(newest, offered[-len(newest):])
        dropped = exporter.scrape()["tare_serve_push_dropped_samples_total"]
        self.assertGreater(dropped, 0)
        self.assertEqual(len(first) + dropped + len(newest), 800)
        self.assertEqual(exporter.said().count("so the oldest samples are dropped"), 1)

    def test_a_stop_that_loses_samples_says_so(self):
        exporter = self.push_to(self.receive(*[401] * 99)[0])
        exporter.process.terminate()
        self.assertEqual(exporter.process.wait(60), 2)
        self.assertIn("not delivered: the receiver answered 401", exporter.said())

    @needs_program("openssl")
    def test_the_token_goes_only_to_a_trusted_receiver_and_may_be_rotated(self):
        key, certificate = self.dir / "key.pem", self.dir / "certificate.pem"
        self.run_program("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes",
                         "-subj", "/CN=t", "-addext", "subjectAltName=IP:127.0.0.1",
                         "-keyout", key, "-out", certificate)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        port, requests = self.receive(tls=tls)
        token = self.write("token", "\ufefffirst\r\n")
        exporter = self.push_to(port, "--push-token-file", token, scheme="https")
        wait_until(lambda: "certificate" in exporter.said(), "a complaint")
        exporter.kill()
        self.assertEqual(requests, [])

        self.push_to(port, "--push-token-file", token, "--push-ca-file", certificate,
                     scheme="https")
        wait_until(lambda: requests, "a request")
        self.assertEqual(requests[0].headers["Authorization"], "Bearer first")
        self.write("token", "second")
        wait_until(lambda: requests[-1].headers["Authorization"] == "Bearer second", "the next")

    def test_bad_settings_are_refused_at_once(self):
        remote = "--remote-write", f"http://127.0.0.1:{free_port()}/"
        for flags, cause in [(["--remote-write", "127.0.0.1:1"], "needs a URL"),
                             (["--push-label", "a=b"], "needs --remote-write"),
                             ([*remote, "--push-label", "a"], "NAME=VALUE"),
                             ([*remote, "--push-label", "le=1"], "reserved"),
                             ([*remote, "--push-interval", "1h"], "1s to 4m"),
                             ([*remote, "--push-ca-file", "x"], "https://"),
                             ([*remote, "--push-token-file", "absent"], "absent"),
                             ([*remote, "--push-token-file", self.write("t", "a\nb: c")],
                              "one word")]:
            self.assert_refused(["serve", "--listen", "0", *flags], cause)

    def test_other_commands_do_not_pay_for_loading_libcurl(self):
        said = self.tare("--version", env={"LD_DEBUG": "libs"}).stderr
        self.assertIn("libmicrohttpd", said)
        self.assertNotIn("libcurl", said)


if __name__ == "__main__":
    unittest.main()
