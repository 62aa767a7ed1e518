"""Serves a folder with the `tare` on PATH, and prints what each route answers, as JSON.

Usage: read_served.py FOLDER
"""
import gzip
import http.client
import json
import os
import re
import subprocess
import sys

OPENMETRICS = "application/openmetrics-text"
PROTOBUF = ("application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;"
            "encoding=delimited")
REQUESTS = [("GET", "/metrics", {}), ("GET", "/metrics", {"Accept": OPENMETRICS}),
            ("GET", "/metrics", {"Accept": PROTOBUF}), ("HEAD", "/metrics", {}),
            *(("HEAD", f"/metrics?format={name}", {})
              for name in ("prometheus", "openmetrics", "protobuf")),
            ("GET", "/snapshot.json", {"Accept-Encoding": "gzip"}), ("GET", "/healthz", {})]


def samples(text):
    """Each type and value by its name. A bound counts by its value, however it is spelt."""
    text = re.sub(r'\ble="(.*?)"', lambda found: f'le="{float(found[1])}"', text)
    text = re.sub(r"(?m)^(tare_serve_scrape_duration_seconds) .*", r"\1 varies", text)
    return dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("# HELP"))


def snapshot(text):
    """With its series by name, so that one more moves none."""
    found = json.loads(text)
    for process in found["processes"]:
        process["series"] = {f"{each['name']} {each['labels']}": each for each in process["series"]}
    return found


def answer(port, method, path, headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    found = {"status": response.status, "type": response.getheader("Content-Type")}
    body = response.read()
    connection.close()
    if response.status == 200 and body and "protobuf" not in found["type"]:
        text = (gzip.decompress(body) if "Accept-Encoding" in headers else body).decode()
        found["body"] = {"/metrics": samples, "/snapshot.json": snapshot}.get(path, str)(text)
    return found


def read(folder):
    with subprocess.Popen(["tare", "serve", "--listen", "127.0.0.1:0"], text=True,
                          stderr=subprocess.PIPE, env={**os.environ, "TARE_DIR": folder}) as server:
        try:
            said = server.stderr.readline()
            port = re.search(r":(\d+)/metrics$", said) or sys.exit(said)
            answers = {" ".join([method, path, *headers.values()]):
                       answer(int(port[1]), method, path, headers)
                       for method, path, headers in REQUESTS}
            # Release 1.0 has no protobuf, and what it answers instead is no promise.
            return {request: found for request, found in answers.items()
                    if ("protobuf" in request) == ("protobuf" in found["type"])}
        finally:
            server.terminate()
            sys.stderr.write(server.stderr.read())


if __name__ == "__main__":
    print(json.dumps(read(os.path.abspath(sys.argv[1])), indent=1))
