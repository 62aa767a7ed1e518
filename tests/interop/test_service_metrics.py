"""A gate reads the metrics of a real server that it runs as a service."""
import unittest

from harness import find_program, needs_program
from running import RunningTest, values


class ServiceMetrics(RunningTest):
    @needs_program("prometheus")
    def test_metrics_reads_a_real_prometheus_server(self):
        self.write("prometheus.yml", "")
        self.write("get", "import os, sys, urllib.request as web\n"
                          "url = f'http://127.0.0.1:{os.environ[\"TARE_PORT\"]}{sys.argv[1]}'\n"
                          "opener = web.build_opener(web.ProxyHandler({}))\n"
                          "sys.stdout.buffer.write(opener.open(url).read())\n")
        service = {"name": "s0",
                   "start": f"exec {find_program('prometheus')} --config.file prometheus.yml "
                            '--web.listen-address "127.0.0.1:$TARE_PORT" '
                            '--storage.tsdb.path "$TARE_TMP"',
                   "ready": "python3 get /-/ready", "ready_timeout": "2m",
                   "metrics": "python3 get /metrics"}
        _, record = self.gate({
            "services": [service], "max_time": "1ns", "gate_performance": False,
            "cells": [{"id": "c", "run": "python3 get /api/v1/labels; python3 get /api/v1/labels"}],
            "budgets": {"wall_seconds": {"max_worse": "5%"}}})
        measured = values(record)
        self.assertEqual(measured['service.s0.prometheus_http_requests_total'
                                  '{code="200",handler="/api/v1/labels"}'], 2)
        self.assertGreater(measured["service.s0.go_goroutines"], 1)


if __name__ == "__main__":
    unittest.main()
