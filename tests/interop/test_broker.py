"""The NATS JetStream example, under its own contract with fewer records."""
import os
import signal
import unittest

from harness import EXAMPLES, SOURCE, TARE, find_program, needs_program, wait_until
from running import RunningTest, reasons, values

WORKLOAD = EXAMPLES / "broker"


@needs_program("nats-server")
@unittest.skipUnless(WORKLOAD.exists(), "libnats-dev is not installed")
class Broker(RunningTest):
    def write_contract(self, saturating, fixed, candidate_flags=""):
        text = (SOURCE / "examples/broker/gate.yaml").read_text()
        for old, new in (("../../build/examples/broker", WORKLOAD), ("50000", saturating),
                         ("2500", fixed), ("/usr/sbin/nats-server", find_program("nats-server"))):
            self.assertIn(old, text)
            text = text.replace(old, str(new))
        before, _, after = text.rpartition('FLAGS: ""')
        self.write("gate.yaml", f'{before}FLAGS: "{candidate_flags}"{after}')

    def test_the_broker_against_itself_does_not_fail(self):
        self.write_contract(500, 50)
        verdict = self.tare_json("gate", "gate.yaml", "--out", "out", "--json", "--rounds", 10,
                                 "--inconclusive", "pass", "--budget", "records_per_second=50%",
                                 "--budget", "services.peak_rss_bytes=25%")
        self.assertEqual(list(verdict["cells"]), ["saturate", "fixed-rate"])
        measured = values(self.load("out/record.json"), -1)
        self.assertEqual((measured["sent"], measured["consumed"]), (50, 50))
        self.assertTrue(0 < measured["latency_ms_p50"] <= measured["latency_ms_p95"]
                        <= measured["latency_ms_p99"])
        self.assertLessEqual(measured["records_per_second"], 5000 * 50 / 49)
        self.assertAlmostEqual(measured["mib_per_second"], measured["records_per_second"] / 1024,
                               places=2)
        self.assertGreater(measured["services.cpu_seconds"], 0)

    def test_a_broker_that_traces_every_message_fails_on_throughput_and_cpu(self):
        self.write_contract(2000, 50, "--trace")
        verdict = self.tare_json("gate", "gate.yaml", "--out", "out", "--json", "--shard", "1/2",
                                 code=1)
        self.assertEqual({(each["kind"], each["metric"]) for each in verdict["rejections"]}
                         - {("material_regression", "services.peak_rss_bytes")},
                         {("material_regression", "records_per_second"),
                          ("material_regression", "services.cpu_seconds")})

    def test_a_broker_that_is_killed_in_mid_trial_gives_a_failed_trial_that_says_so(self):
        self.write_contract(500, 250000)
        tare = self.start(TARE, "gate", "gate.yaml", "--out", "out", "--shard", "2/2",
                          "--warmup", 0)
        for finished in (0, 1):
            wait_until(lambda: len(list(self.dir.glob("out/trials/*/*/*/trial.json"))) == finished
                       and self.publishing(), "a workload in full flow")
            server, = (pid for pid, command in self.processes() if "nats-server" in command)
            os.kill(server, signal.SIGKILL)
        self.assertEqual(tare.wait(120), 1)
        failures = reasons(self.load("out/record.json"))
        self.assertEqual(len(failures), 2)
        for reason in failures:
            self.assertRegex(reason, r"(?s)^service broker died during the trial \(killed by "
                                     r"signal 9.*its log ends.*Server is ready")

    def publishing(self):
        """The workload runs, and the stream has a block of records on disk."""
        return (any("--rate 5000" in command for _, command in self.processes())
                and any(self.scratch.glob("*/tmp/jetstream/*/streams/RECORDS/msgs/*.blk")))


if __name__ == "__main__":
    unittest.main()
