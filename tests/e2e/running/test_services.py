"""A gate's services: their lives, their figures, and the ways in which they fail a trial."""
import signal
import unittest

from harness import DATA, needs_data, wait_until
from running import FIGURES, MIB, STEPS, RunningTest, reasons, values

UP = '[ -e "$TARE_TMP/up" ]'
IDLE = 'echo $$ > pid; echo listening; : > "$TARE_TMP/up"; exec sleep 600'


def contract(services, run="true", **cell):
    """One pair, and no verdict on speed."""
    return {"services": [{"name": f"s{index}", **each} for index, each in enumerate(services)],
            "cells": [{"id": "c", "run": run, **cell}], "max_time": "1ns",
            "gate_performance": False, "budgets": {"wall_seconds": {"max_worse": "5%"}}}


def pod(name, ticks, start=7, kib=1024):
    return f"pod={name}\ncpu_ticks={ticks}\nprocess_start_ticks={start}\nrss_hwm_kib={kib}\n"


class Services(RunningTest):
    runs = 0

    def pair(self, *arguments, code=0, **cell):
        self.runs += 1
        return self.gate(contract(*arguments, **cell), out=f"out{self.runs}", code=code)[1]

    def failure(self, *arguments, **cell):
        return reasons(self.pair(*arguments, code=1, **cell))[0]

    def test_a_service_is_fresh_for_each_trial_and_stopped_with_its_children(self):
        start = 'mkdir "$TARE_TMP/data" || exit; setsid sleep 600 & echo $! > child; ' + IDLE
        self.pair([{"start": start, "ready": UP}], 'kill -0 "$(cat pid)" "$(cat child)"',
                  cleanup='! kill -0 "$(cat pid)" && ! kill -0 "$(cat child)"')
        self.assertEqual(self.lines("out1/trials/round-1/candidate/c/service-s0.log"),
                         ["listening"])

    def test_a_service_may_daemonize(self):
        self.pair([{"start": 'sleep 600 & echo $! > pid; : > "$TARE_TMP/up"', "ready": UP}],
                  'kill -0 "$(cat pid)"')

    def test_each_service_has_a_port_of_its_own(self):
        self.pair([{"start": "exec sleep 600"}] * 2,
                  'printf "%s\\n" $TARE_PORT $TARE_PORT_S0 $TARE_PORT_S1 > ports')
        self.assertEqual(len(set(self.lines("ports"))), 3)

    def test_a_service_with_no_ready_check_is_in_every_first_reading(self):
        self.gate({**contract([{"start": "exec sleep 600"}]), "max_time": "5m", "rounds": 20})
        for round_ in range(1, 21):
            for side in ("reference", "candidate"):
                lines = self.lines(f"out/trials/round-{round_}/{side}/c/resources-before.txt")
                self.assertEqual(lines[0], "pod=s0")

    def test_cpu_counts_during_the_workload_and_peaks_are_summed(self):
        def worker(name, megabytes):
            return {"start": f'cd "$TARE_TMP"; {STEPS} burn 300; mkfifo {name}; cat {name}; '
                             f"{STEPS} burn 100 touch {megabytes}; : > {name}; exec sleep 600",
                    "ready": f'[ -p "$TARE_TMP/{name}" ]'}
        measured = values(self.pair([worker("a", 20), worker("b", 40)],
                                    'cd "$TARE_TMP"; for p in a b; do : > $p; cat $p; done'))
        self.assertTrue(0.08 <= measured["service.s0.cpu_seconds"] < 0.3, measured)
        self.assertAlmostEqual(measured["service.s1.peak_rss_bytes"], 41 * MIB, delta=2 * MIB)
        for name in ("cpu_seconds", "peak_rss_bytes"):
            self.assertAlmostEqual(measured[f"services.{name}"],
                                   measured[f"service.s0.{name}"] + measured[f"service.s1.{name}"])
        self.assertLess(measured["peak_rss_bytes"], 10 * MIB)

    def test_context_switches_count_in_workers_that_have_ended(self):
        naps = "for i in $(seq 50); do sleep 0.001; done"
        measured = values(self.pair(
            [{"start": f'cd "$TARE_TMP"; mkfifo p; cat p; ({naps}); : > p; exec sleep 600',
              "ready": '[ -p "$TARE_TMP/p" ]'}], 'cd "$TARE_TMP"; : > p; cat p'))
        self.assertGreater(measured["service.s0.context_switches"], 50)

    def test_a_quantile_above_the_highest_bucket_is_absent_with_that_reason(self):
        self.write("scrape", '# TYPE s histogram\ns_bucket{le="1"} 6\ns_bucket{le="+Inf"} 10\n'
                             "s_sum 40\ns_count 10\n")
        record = self.pair([{"metrics": 'touch "$TARE_TMP/m"; cat "$TARE_TMP/m"'}],
                           'cp scrape "$TARE_TMP/m"')
        self.assertIn("service.s0.s.p50", values(record))
        self.assertNotIn("service.s0.s.p99", values(record))
        self.assertIn("highest bucket", record["metrics"]["service.s0.s.p99"]["absent"])

    def test_a_services_instruments_cover_the_workload_alone(self):
        measured = values(self.pair(
            [{"start": f'exec {FIGURES} serve "$TARE_TMP"', "ready": '[ -p "$TARE_TMP/ask" ]'}],
            'cd "$TARE_TMP"; for ms in 2 4; do echo $ms > ask; cat answer; done'))
        self.assertEqual([measured[f"service.s0.{name}"] for name in
                          ("rows_total", "queue_depth", "commit_seconds.sum")], [6, -2, 0.006])
        self.assertLess(measured["service.s0.commit_seconds.max"], 0.0041)
        self.assertNotIn("rows_total", measured)

    def test_a_service_that_dies_early_or_is_never_ready_fails_the_trial(self):
        self.assertEqual(
            self.failure([{"start": "echo port in use >&2; exit 7", "ready": "false"}],
                         "touch ran"),
            "service s0 died before it was ready (exit status 7); its log ends: port in use")
        self.assertRegex(
            self.failure([{"start": IDLE, "ready": UP + " && echo refused; exit 1",
                           "ready_timeout": "50ms"}], "touch ran"),
            r"^service s0 was not ready after 50.0 ms \(ready: exit status 1")
        self.assertRegex(
            self.failure([{"start": IDLE, "ready": "./no-such-probe", "ready_timeout": "1h"}]),
            "^service s0 can't be awaited .*no-such-probe")
        self.assertFalse((self.dir / "ran").exists())

    def test_a_death_in_mid_trial_is_the_reason_whatever_the_workload_does_next(self):
        for then in ("exit 0", "exit 1", "sleep 600"):
            self.assertEqual(
                self.failure([{"start": IDLE, "ready": UP}], f'kill -9 "$(cat pid)"; {then}'),
                "service s0 died during the trial (killed by signal 9 (Killed)); its log ends: "
                "listening")

    def test_a_restart_under_a_supervisor_fails_the_trial(self):
        loop = (f'while :; do {FIGURES} serve "$TARE_TMP" & echo $! > pid; wait; '
                'rm "$TARE_TMP"/a*; done')
        self.assertIn("service s0 restarted during the trial", self.failure(
            [{"start": loop, "ready": '[ -p "$TARE_TMP/ask" ] && [ -s pid ]'}],
            'old=$(cat pid); kill "$old"; '
            'until [ "$(cat pid)" != "$old" ] && [ -p "$TARE_TMP/ask" ]; do sleep 0.01; done',
            prepare="rm -f pid"))

    def test_ctrl_c_and_sigkill_both_stop_the_services(self):
        for number in (signal.SIGINT, signal.SIGKILL):
            self.write("running", "")
            tare = self.start_gate(contract([{"start": "setsid sleep 600 & " + IDLE, "ready": UP}],
                                            "echo > running; sleep 600"), "--resume")
            wait_until(lambda: self.lines("running"), "the workload")
            tare.send_signal(number)
            self.assertEqual(tare.wait(60), -number)
            if number == signal.SIGKILL:
                wait_until(lambda: not self.processes(), "the launchers to clean up")
            self.assertEqual(self.processes(), [])

    def outside(self, key, before, after, code=0):
        """A service that tare does not start, whose command prints one text and then another."""
        self.write("before", before)
        self.write("after", after)
        return self.pair([{key: "cat now"}], "cp after now", prepare="cp before now", code=code)

    def test_snapshots_bring_in_pods_that_tare_does_not_start(self):
        after = pod("a", 150) + pod("b", 225, kib=2048)
        measured = values(self.outside("snapshot", pod("a", 100) + pod("b", 200), after))
        self.assertEqual((measured["service.s0.cpu_seconds"], measured["services.peak_rss_bytes"]),
                         (0.75, 3 * MIB))
        self.assertEqual((self.dir / "out1/trials/round-1/reference/c/resources-after.txt")
                         .read_text().strip(), after.strip())

    def test_snapshots_that_cannot_be_compared_fail_the_trial(self):
        for after, phrase in ((pod("b", 100), "pods"), (pod("a", 100, start=8), "restarted"),
                              (pod("a", 99), "backwards"), ("", "no pod")):
            record = self.outside("snapshot", pod("a", 100), after, code=1)
            self.assertRegex(reasons(record)[0], f"^service s0: .*{phrase}")
        self.assertEqual(self.failure([{"snapshot": "echo forbidden >&2; exit 1"}]),
                         "service s0: snapshot: exit status 1: forbidden")

    def test_metrics_give_differences_of_counters_and_last_values_of_gauges(self):
        text = '# TYPE puts_total counter\nputs_total{{db="a"}} {}\n# TYPE depth gauge\ndepth {}\n'
        measured = values(self.outside("metrics", text.format(10, 5), text.format(17, 2)))
        self.assertEqual((measured['service.s0.puts_total{db="a"}'], measured["service.s0.depth"]),
                         (7, 2))
        self.assertNotIn("services.cpu_seconds", measured)
        self.assertRegex(reasons(self.outside("metrics", "depth 1\n", "<html>\n", code=1))[0],
                         "^service s0: metrics")

    @needs_data
    def test_metrics_reads_every_file_of_the_openmetrics_corpus(self):
        files = sorted(path for path in (DATA / "openmetrics").rglob("*") if path.is_file())
        self.assertEqual(len(files), 44)
        measured = values(self.pair([{"name": path.stem, "metrics": 'cat "$FILE"',
                                      "env": {"FILE": str(path)}} for path in files]))
        self.assertEqual([measured[f"service.{name}"] for name in
                          ("simple_gauge.a", "simple_counter.a_total", "simple_histogram.a.count")],
                         [1, 0, 0])


if __name__ == "__main__":
    unittest.main()
