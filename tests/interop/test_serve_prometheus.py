"""A real Prometheus scrapes `tare serve` and writes on to VictoriaMetrics; and the files in
packaging/ that go with them. Every server listens on 127.0.0.1 and names only the others."""
import json
import re
import shutil
import subprocess
import unittest

import yaml

from harness import EXAMPLES, SOURCE, TARE, TareTest, free_port, needs_program, wait_until
from serving import ServeTest, ask, query

PACKAGING = SOURCE / "packaging"
RULES = PACKAGING / "prometheus"
JOBS = "tare", "tare-text"

MORE_CONFIGURATION = """
  - job_name: tare-text
    params: {format: [prometheus]}
    static_configs:
      - targets: ["127.0.0.1:19464"]
remote_write:
  - url: http://127.0.0.1:%d/api/v1/write
    queue_config: {batch_send_deadline: 200ms}
"""


@needs_program("prometheus")
class RealServers(ServeTest):
    def start_prometheus(self, exporter, more=""):
        """With the shipped configuration and rules, aimed at this test's exporter."""
        text = (RULES / "prometheus.yml").read_text() + more
        text = text.replace("127.0.0.1:19464", f"127.0.0.1:{exporter.port}")
        self.assertEqual(set(re.findall(r"targets: (.*)", text)),
                         {f'["127.0.0.1:{exporter.port}"]'})
        shutil.copy(RULES / "alerts.yml", self.dir)
        return self.prometheus(text.replace("15s", "1s")).port

    @needs_program("victoria-metrics")
    def test_both_formats_give_the_known_counts_in_both_stores(self):
        exporter = self.serve()
        self.worker("add rows_total a 40", "time commit_seconds 3000000 90",
                    'add rows_total é"\\ 7', "gauge depth sum -5")
        self.run_worker("add rows_total a 2", "time commit_seconds 700000000 10", "die")
        store = free_port()
        self.start_server("victoria-metrics", f"-httpListenAddr=127.0.0.1:{store}",
                          f"-storageDataPath={self.dir / 'store'}", "-graphiteListenAddr=",
                          "-influxListenAddr=", "-opentsdbListenAddr=", "-opentsdbHTTPListenAddr=",
                          "-search.latencyOffset=1s", "-search.disableCache")
        prometheus = self.start_prometheus(exporter, MORE_CONFIGURATION % store)

        for job, port in [(job, port) for port in (prometheus, store) for job in JOBS]:
            def value(expression):
                selected = expression.replace("JOB", f'job="{job}",program="app"')
                found, = wait_until(lambda: query(port, selected), selected)
                return found
            with self.subTest(job=job, store=port == store):
                self.assertEqual(value('rows_total{JOB,key="a"}'), 42)
                self.assertEqual(value('rows_total{JOB,key="é\\"\\\\"}'), 7)
                self.assertEqual(value("depth{JOB}"), -5)
                self.assertEqual(value("commit_seconds_count{JOB}"), 100)
                self.assertAlmostEqual(value("commit_seconds_sum{JOB}"), 7.27)
                for fraction, power in (0.5, 22), (0.99, 30):
                    buckets = "commit_seconds_bucket{JOB}"
                    ns = 1e9 * value(f"histogram_quantile({fraction}, {buckets})")
                    self.assertTrue(2 ** (power - 1) < ns <= 2 ** power, (fraction, ns))

        # Only OpenMetrics names a counter's family without its _total.
        for job, family in zip(JOBS, ("rows", "rows_total")):
            described = ask(prometheus, "targets/metadata", match_target=f'{{job="{job}"}}')
            self.assertIn(family, [item["metric"] for item in described])
            self.assertEqual(query(prometheus, f'min_over_time(up{{job="{job}"}}[1h])'), [1])

    def test_the_kubernetes_job_finds_the_sidecar_of_the_example_once(self):
        """The pod's targets are given as Kubernetes discovery would give them."""
        exporter = self.serve()
        self.worker("add rows_total a 40")
        manifest = (PACKAGING / "kubernetes" / "sidecar.yaml").read_text()
        pod = yaml.safe_load(manifest)["spec"]["template"]
        [sidecar] = pod["spec"]["initContainers"]
        [port_name] = [port["name"] for port in sidecar["ports"]]
        monitor = yaml.safe_load((PACKAGING / "kubernetes" / "pod-monitor.yaml").read_text())
        self.assertLessEqual(monitor["spec"]["selector"]["matchLabels"].items(),
                             pod["metadata"]["labels"].items())
        self.assertEqual(monitor["spec"]["podMetricsEndpoints"], [{"port": port_name}])

        [job] = yaml.safe_load((RULES / "kubernetes.yml").read_text())["scrape_configs"]
        self.assertEqual(job.pop("kubernetes_sd_configs"), [{"role": "pod"}])
        job["static_configs"] = [
            {"targets": [f"127.0.0.1:{exporter.port}"], "labels": {
                "__meta_kubernetes_namespace": "shop", "__meta_kubernetes_pod_name": name,
                "__meta_kubernetes_pod_phase": "Running",
                "__meta_kubernetes_pod_container_init": init,
                "__meta_kubernetes_pod_container_port_name": its_port}}
            for name, init, its_port in [("app-1", "true", port_name), ("other", "false", "http")]]
        port = self.prometheus(json.dumps({"global": {"scrape_interval": "1s"},
                                           "scrape_configs": [job]})).port
        wait_until(lambda: query(port, 'rows_total{namespace="shop",pod="app-1"}') == [40],
                   "a scrape")
        self.assertEqual(len(ask(port, "targets")["activeTargets"]), 1)

    def test_every_query_of_the_dashboard_and_every_name_in_the_rules_has_data(self):
        exporter = self.serve()
        self.start(EXAMPLES / "pipeline", "--loop", "--cpu", stdout=subprocess.DEVNULL)
        worker = self.worker("begin waits", "time commit_seconds 5000 1")
        port = self.start_prometheus(exporter)
        dashboard = json.loads((PACKAGING / "grafana" / "tare.json").read_text())
        values = {"__rate_interval": "1m"}

        def filled(expression):
            return re.sub(r"\$(\w+)", lambda found: values[found[1]], expression)

        for variable in dashboard["templating"]["list"]:
            if variable["type"] == "query":
                selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)",
                                               filled(variable["query"])).groups()
                choices = wait_until(
                    lambda: ask(port, f"label/{label}/values", **{"match[]": selector}), selector)
                values[variable["name"]] = variable.get("allValue", choices[0])
        expressions = [filled(target["expr"]) for panel in dashboard["panels"]
                       for target in panel.get("targets", [])]
        self.assertGreater(len(expressions), 20)
        names = set(re.findall(r"\btare_\w+", (RULES / "alerts.yml").read_text()))
        for expression in expressions + sorted(names):
            found = wait_until(lambda: worker.do("device kernel") and query(port, expression),
                               expression)
            self.assertTrue(all(value >= 0 for value in found), (expression, found))


class ShippedFiles(TareTest):
    @needs_program("promtool")
    def test_promtool_passes_the_configuration_and_the_rules_unit_tests(self):
        self.run_program("promtool", "check", "config", RULES / "prometheus.yml")
        self.run_program("promtool", "test", "rules", RULES / "alerts.test.yml")
        for alert in re.findall(r"- alert: (\w+)", (RULES / "alerts.yml").read_text()):
            self.assertIn(f"- alertname: {alert}\n", (RULES / "alerts.test.yml").read_text())

    @needs_program("systemd-analyze")
    def test_systemd_finds_no_fault_in_the_unit(self):
        unit = (PACKAGING / "systemd" / "tare-serve.service").read_text()
        path = self.write("tare-serve.service", unit.replace("=tare serve", f"={TARE} serve"))
        done = self.run_program("systemd-analyze", "verify", "--man=no", path)
        self.assertNotIn("tare-serve", done.stderr)


if __name__ == "__main__":
    unittest.main()
