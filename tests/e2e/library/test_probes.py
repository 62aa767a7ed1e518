"""The engine hub and the checkpoint recorder, as `tare dump` shows them to another process."""
import json
import signal
import unittest

from harness import needs_program
from probing import (CAPTURE, CPU, CUDA, DEVICE, DISK, FAILED, HOST, MAX, MEASURED, METAL,
                     NOT_REQUESTED, NOTHING, OPENCL, OVERFLOW, RESTORE, STEPS, UNSUPPORTED,
                     ProbeTest)

PHASES = ["prepare_claim", "encode_submit", "fence_recovery", "publication"]
CACHE = ["maintenance", "replacement_drop", "eviction_drop", "index_publication",
         "abandoned_recovery"]
EVERYTHING = [
    "engine:db", f"register 0 {CUDA}:scan", "batch 0 100 40 2000000", "transfer 0 7 9",
    "memory 0 64", f"set {HOST} 5", f"capacity {HOST} 8", "demote 3", "promote 2",
    f"node 0 0 {CUDA}:scan a \"quoted\" \x1b[31mline", f"node 1 1 {CPU}:leaf", "plan",
    "recorder:kv", "phase 0 1 3000", "cache 2 5", "submitted 0 10 2", "indeterminate 1 4 1",
    f"receipt 0 1 1 {MEASURED} 4000", f"receipt 1 1 1 {OVERFLOW}",
    f"timer 1 1 {MEASURED} 6:gemm", "meter 8 2:weights"]


def durations(samples=0, total=0, longest=0):
    return {"samples": samples, "total_ns": total, "max_ns": longest}


def copies(*figures):
    keys = ["samples", "total_bytes", "max_bytes", "total_commands", "max_commands"]
    return dict(zip(keys, figures or [0] * 5))


def device(**changes):
    return {"measured": durations(), "not_requested": 0, "failed_or_unproven": 0,
            "not_reported": 0, "unavailable": 0, "last_unavailable_reason": None, **changes}


def of(name, operator="scan", backend="cpu"):
    return f'tare_operator_{name}{{backend="{backend}",engine="db",operator="{operator}"}}'


class Engine(ProbeTest):
    def engine(self, *steps):
        (engine,) = self.leave(STEPS, "engine:db", *steps)["engines"]
        return engine

    def test_an_operator_sums_its_batches_and_transfers(self):
        engine = self.engine(f"register 0 {CUDA}:scan", "batch 0 100 40 2000000",
                             "batch 0 100 60 4000000", "transfer 0 5 6", "transfer 0 10 20",
                             "memory 0 900", "memory 0 800")
        self.assertEqual(engine["operators"], [
            {"id": 0, "name": "scan", "backend": "cuda", "rows_in": 200, "rows_out": 100,
             "batches": 2, "elapsed_ns": 6000000, "bytes_h2d": 15, "bytes_d2h": 26,
             "memory_bytes": 800, "mean_batch_ms": 3.0}])
        expected = {"rows_in_total": 200, "rows_out_total": 100, "batches_total": 2,
                    "elapsed_seconds_total": 0.006, "h2d_bytes_total": 15, "d2h_bytes_total": 26,
                    "memory_bytes": 800, "peak_memory_bytes": 900}
        exported = self.exported()
        self.assertEqual({name: exported[of(name, backend="cuda")] for name in expected}, expected)

    def test_ids_rise_for_the_hubs_life_and_the_mean_of_no_batch_is_zero(self):
        engine = self.engine("register 0:gone", "clear",
                             *(f"register 1 {backend}:a" for backend in (CPU, CUDA, METAL, OPENCL)))
        self.assertEqual([(op["id"], op["backend"], op["mean_batch_ms"])
                          for op in engine["operators"]],
                         [(1, "cpu", 0), (2, "cuda", 0), (3, "metal", 0), (4, "opencl", 0)])

    def test_the_oldest_are_evicted_and_their_totals_stay(self):
        engine = self.engine("register 0:scan", "batch 0 10 0 0", "churn 5000:scan",
                             "batch 0 1 0 0", "memory 0 7")
        self.assertEqual([op["id"] for op in engine["operators"]], list(range(905, 5001)))
        exported = self.exported()
        self.assertEqual((exported[of("rows_in_total")], exported[of("batches_total")],
                          exported[of("memory_bytes")]), (10011, 5002, 7))

    def test_a_cleared_handle_still_counts_and_a_released_one_holds_no_memory(self):
        engine = self.engine("register 0:scan", "batch 0 1 1 1", "clear", "batch 0 1 1 1",
                             "release 0", "register 1:scan", "memory 1 9", "release 1")
        self.assertEqual([(op["id"], op["memory_bytes"]) for op in engine["operators"]], [(1, 9)])
        exported = self.exported()
        self.assertEqual((exported[of("batches_total")], exported[of("memory_bytes")]), (2, 0))

    def test_tiers_stop_at_zero_and_have_a_capacity_only_where_given(self):
        engine = self.engine(f"set {DEVICE} 10", f"add {DEVICE} 5", f"sub {DEVICE} 3",
                             f"add {HOST} 4", f"sub {HOST} 9", f"add {DISK} {MAX}",
                             f"add {DISK} 1", f"capacity {DEVICE} 100")
        self.assertEqual(engine["tiers"], {"device_bytes": 12, "host_bytes": 0, "disk_bytes": MAX})
        self.assertEqual(engine["tier_peaks"],
                         {"device_bytes": 15, "host_bytes": 4, "disk_bytes": MAX})
        self.assertEqual(engine["tier_capacities"], {"device_bytes": 100})
        self.assertEqual([name for name in self.exported() if "capacity" in name],
                         ['tare_engine_tier_capacity_bytes{engine="db",tier="device"}'])

    def test_spills_have_a_count_and_bytes(self):
        self.assertEqual(self.engine("demote 10", "demote 20", "promote 10")["spill"],
                         {"demotions": 2, "promotions": 1, "spilled_bytes": 30,
                          "reloaded_bytes": 10})

    def test_a_plan_is_replaced_whole(self):
        engine = self.engine("node 1:a", "node 1:b", "node 1:c", "plan", "churn 2:x",
                             f"register 0 {METAL}:join", f"node 0 0 {METAL}:join on a = b",
                             "node 1 1:scan", "plan")
        self.assertEqual(engine["plan"], [
            {"depth": 0, "name": "join", "backend": "metal", "detail": "on a = b",
             "operator_id": 2},
            {"depth": 1, "name": "scan", "backend": "cpu", "detail": ""}])

    def test_hubs_are_told_apart_by_name(self):
        engines = self.leave(STEPS, "engine:a", "churn 2:x", "engine:b", "churn 1:x", "engine:a",
                             "churn 1:x")["engines"]
        self.assertEqual([(hub["name"], [op["id"] for op in hub["operators"]]) for hub in engines],
                         [("a", [0, 1, 2]), ("b", [0])])

    def test_totals_saturate(self):
        (op,) = self.engine("register 0:scan", *[f"batch 0 {MAX} {MAX} {MAX}"] * 2)["operators"]
        self.assertEqual((op["rows_in"], op["elapsed_ns"], op["batches"]), (MAX, MAX, 2))
        self.assertEqual(self.exported()[of("rows_in_total")], MAX)


class Checkpoints(ProbeTest):
    def recorder(self, *steps):
        (recorder,) = self.leave(STEPS, "recorder:kv", *steps)["checkpoints"]
        return recorder

    def test_each_phase_and_meter_is_kept_apart(self):
        steps = [f"phase {operation} {phase} {ns * (10 * operation + phase + 1)}"
                 for operation in (CAPTURE, RESTORE) for phase in range(4) for ns in (2, 1)]
        steps += [f"cache {phase} {100 + phase}" for phase in range(5)]
        self.assertEqual(
            self.recorder(*steps, "submitted 0 10 3", "submitted 0 20 1", "indeterminate 1 7 2"),
            {"name": "kv",
             "capture": {**{name: durations(2, 3 * i, 2 * i) for i, name in enumerate(PHASES, 1)},
                         "submitted_copies": copies(2, 30, 20, 4, 3),
                         "indeterminate_copies": copies(), "device_execution": device()},
             "restore": {**{name: durations(2, 3 * i, 2 * i) for i, name in enumerate(PHASES, 11)},
                         "submitted_copies": copies(),
                         "indeterminate_copies": copies(1, 7, 7, 2, 2),
                         "device_execution": device()},
             "cache": {name: durations(1, i, i) for i, name in enumerate(CACHE, 100)}})

    def test_a_receipt_counts_under_the_first_row_that_fits(self):
        def unavailable(reason):
            return device(unavailable=1, last_unavailable_reason=reason)
        rows = {
            f"0 0 {MEASURED} 5": device(not_requested=1),
            f"0 1 {MEASURED} 5": device(not_requested=1),
            f"1 0 {MEASURED} 5": device(failed_or_unproven=1),
            f"1 0 {UNSUPPORTED}": device(failed_or_unproven=1),
            f"1 1 {MEASURED} 5": device(measured=durations(1, 5, 5)),
            f"1 1 {NOT_REQUESTED}": device(not_reported=1),
            f"1 1 {UNSUPPORTED}": unavailable("backend_unsupported"),
            f"1 1 {FAILED}": unavailable("backend_measurement_failed"),
            f"1 1 {OVERFLOW}": unavailable("duration_overflow"),
            f"1 1 {NOTHING}": unavailable("backend_measurement_failed")}
        process = self.leave(STEPS, *(step for row in rows for step in (
            f"recorder:{row}", f"receipt {RESTORE} {row}", f"timer {row}:{row}")))
        self.assertEqual({recorder["name"]: recorder["restore"]["device_execution"]
                          for recorder in process["checkpoints"]}, rows)
        self.assertEqual({timer.pop("name"): timer for timer in process["device_timers"]}, rows)

    def test_times_in_seconds_that_make_no_sense_are_a_failed_measurement(self):
        recorder = self.recorder("metal 0:1000.25 1000.5", "metal 1:2 1", "metal 1:nan 1",
                                 "metal 1:1 inf")
        self.assertEqual(recorder["capture"]["device_execution"],
                         device(measured=durations(1, 250000000, 250000000)))
        self.assertEqual(recorder["restore"]["device_execution"], device(
            unavailable=3, last_unavailable_reason="backend_measurement_failed"))

    def test_everything_saturates(self):
        capture = self.recorder(*[f"phase 0 0 {MAX}", f"submitted 0 {MAX} {MAX}",
                                  f"receipt 0 1 1 {MEASURED} {MAX}"] * 2)["capture"]
        self.assertEqual(capture["prepare_claim"], durations(2, MAX, MAX))
        self.assertEqual(capture["submitted_copies"], copies(2, MAX, MAX, MAX, MAX))
        self.assertEqual(capture["device_execution"]["measured"], durations(2, MAX, MAX))

    def test_reset_clears_the_snapshot_but_not_exports_or_an_open_phase(self):
        capture = self.recorder("submitted 0 10 1", f"receipt 0 1 1 {OVERFLOW}", "begin 0 2",
                                "sleep 20000", "reset", "end", "submitted 0 5 1")["capture"]
        self.assertEqual(capture["submitted_copies"], copies(1, 5, 5, 1, 1))
        self.assertEqual(capture["device_execution"], device())
        self.assertGreater(capture["fence_recovery"]["total_ns"], 19000000)
        self.assertEqual(self.exported()[
            'tare_checkpoint_submitted_bytes_total{checkpoint="kv",operation="capture"}'], 15)

    def test_no_view_adds_device_time_to_host_time_or_phases_together(self):
        self.recorder("phase 0 1 100000000", "phase 0 2 20000000",
                      f"receipt 0 1 1 {MEASURED} 3000000")
        seconds = {name.split("{")[0] + str(value) for name, value in self.exported().items()
                   if "seconds_total" in name and value}
        self.assertEqual(seconds, {"tare_checkpoint_host_seconds_total0.1",
                                   "tare_checkpoint_host_seconds_total0.02",
                                   "tare_checkpoint_device_seconds_total0.003"})
        for form in ("text", "json"):
            shown = self.tare("dump", "--format", form).stdout
            self.assertRegex(shown, r"\b(100 ms|100000000)\b")
            self.assertNotRegex(shown, r"\b(120|103|123|23|23\.0)( ms|000000)\b")

    def test_device_time_that_was_not_measured_is_not_exported_as_zero(self):
        self.recorder(f"receipt 0 1 1 {UNSUPPORTED}", f"timer 0 1 {MEASURED} 5:gemm")
        exported = self.exported()
        self.assertEqual([name for name in exported if "device" in name and "seconds" in name], [])
        self.assertEqual(exported['tare_checkpoint_device_receipts_total{checkpoint="kv",'
                                  'operation="capture",outcome="unavailable"}'], 1)

    def test_a_copy_meter_works_alone(self):
        process = self.leave(STEPS, "meter 10 1:weights", "meter 4 3:weights")
        self.assertEqual(process["copy_meters"], [{"name": "weights", **copies(2, 14, 10, 4, 3)}])
        self.assertEqual(self.exported()['tare_copy_meter_bytes_total{meter="weights"}'], 14)


class Both(ProbeTest):
    def check_whole(self, process):
        """Returns the totals, which must never fall."""
        engine, churned = process["engines"]
        ids = [op["id"] for op in churned["operators"]]
        self.assertEqual(ids, sorted(set(ids)))
        self.assertLessEqual(len(ids), 4096)
        for op in [engine["operators"][0], *churned["operators"]]:
            each = {"busy": (7, 5, 3), "brief": (2, 1, 3)}[op["name"]]
            self.assertEqual((op["rows_in"], op["rows_out"], op["elapsed_ns"]),
                             tuple(amount * op["batches"] for amount in each))
        plan = engine["plan"]
        self.assertEqual({node["name"] for node in plan}, {str(len(plan))})
        calls = [process["checkpoints"][0]["capture"][phase]["samples"] for phase in PHASES]
        self.assertEqual(calls, sorted(calls, reverse=True))
        self.assertLessEqual(calls[0] - calls[-1], 1)
        return [series["value"] for series in process["series"] if series["type"] == "counter"]

    def test_a_busy_or_killed_writer_is_never_seen_halfway(self):
        writer = self.start(STEPS, "engine:db", "recorder:kv", "busy")
        self.assertEqual(writer.stdout.readline(), "ready\n")
        totals = []
        while len(totals) < 12:
            (process,) = self.processes()
            if "incomplete" not in process:
                totals.append(self.check_whole(process))
        writer.send_signal(signal.SIGKILL)
        writer.wait()
        totals.append(self.check_whole(self.processes()[0]))
        for history in zip(*totals):
            self.assertEqual(list(history), sorted(history))

    def test_a_forked_child_counts_its_own_work_alone(self):
        self.run_program(STEPS, *EVERYTHING, "fork", "batch 0 1 1 1", "phase 0 1 1",
                         env={"TARE_KEEP": "1"})
        seen = sorted((process["engines"][0]["operators"][0]["rows_in"],
                       process["checkpoints"][0]["capture"]["encode_submit"]["total_ns"],
                       process["engines"][0]["spill"]["demotions"],
                       len(process["engines"][0]["plan"])) for process in self.processes())
        self.assertEqual(seen, [(1, 1, 0, 2), (100, 3000, 1, 2)])

    def test_a_saved_snapshot_reads_back_the_same(self):
        self.leave(STEPS, *EVERYTHING)
        (segment,) = self.segments.glob("*.tare")
        self.write("saved.json", self.tare("dump", "--format", "json").stdout)
        for form in ("json", "text", "prometheus"):
            self.assertEqual(self.tare("dump", "saved.json", "--format", form).stdout,
                             self.tare("dump", segment, "--format", form).stdout)

    def test_a_saved_snapshot_keeps_a_backend_of_the_programs_own(self):
        self.leave(STEPS, *EVERYTHING)
        text = json.dumps(self.tare_json("dump", "--format", "json"))
        self.write("own.json", text.replace('"backend": "cuda", "rows', '"backend": "tpu", "rows'))
        self.assertRegex(self.tare("dump", "own.json").stdout, r"\btpu\b")

    def test_a_saved_snapshot_with_impossible_values_is_refused(self):
        self.leave(STEPS, *EVERYTHING)
        saved = json.dumps(self.tare_json("dump", "--format", "json"))
        for old, new, phrase in [('"backend": "cuda", "rows', '"backend": "T U", "rows', "backend"),
                                 ('"name": "kv"', '"name": null', '"name"'),
                                 ('"depth": 1', '"depth": 99999999999', "depth"),
                                 ('"depth": 1', '"depth": 4096', "at most 4095"),
                                 ('"name": "kv"', '"name": ""', '"name" is empty'),
                                 ('"plan": [', '"plan": [7, ', "plan[0]"),
                                 ('"duration_overflow"', '"tired"', "last_unavailable_reason"),
                                 ('"total_ns": 3000', '"total_ns": -1', "total_ns")]:
            self.write("bad.json", saved.replace(old, new))
            self.assert_refused(["dump", "bad.json"], "bad.json", phrase)

    def test_a_saved_snapshot_that_lacks_a_figure_is_refused(self):
        process = self.leave(STEPS, *EVERYTHING)
        engine, recorder = process["engines"][0], process["checkpoints"][0]
        for holder, key in [
            (engine["operators"][0], "rows_out"), (engine["operators"][0], "id"), (engine, "spill"),
            (engine["tiers"], "disk_bytes"), (engine["plan"][1], "depth"), (recorder, "restore"),
            (recorder["cache"], "maintenance"), (recorder["capture"]["encode_submit"], "max_ns"),
            (process["device_timers"][0], "measured"), (process["copy_meters"][0], "total_bytes"),
        ]:
            kept = holder.pop(key)
            self.assert_refused(["dump", self.saved(process)], f'expected "{key}"')
            holder[key] = kept
        del engine["tier_peaks"], engine["tier_capacities"], engine["operators"][0]["mean_batch_ms"]
        self.assertRegex(self.tare("dump", self.saved(process)).stdout, r"host +5 B +5 B +-")

    def saved(self, process):
        return self.write("saved.json", json.dumps(
            {"format": "tare-snapshot", "format_version": 1, "processes": [process]}))

    def test_text_shows_every_part_and_no_control_character(self):
        self.leave(STEPS, *EVERYTHING)
        text = self.tare("dump").stdout
        for pattern in (r"scan +cuda +0 +100 +40 +1 +2\.00 ms +64 B +7 B +9 B", r"\\x1b\[31mline",
                        r"host +5 B +5 B +8 B", r"capture encode_submit +1 +3\.00 µs",
                        r"restore +0 +- +- +- +1 unavailable \(last: duration_overflow\)",
                        r"restore submitted +0 +0 B +- +0 +-\n", r"gemm +1 +6", r"weights +1 +8 B"):
            self.assertRegex(text, pattern)
        self.assertNotIn("\x1b", text)

    @needs_program("promtool")
    def test_promtool_accepts_the_series(self):
        self.leave(STEPS, *EVERYTHING)
        self.run_program("promtool", "check", "metrics",
                         input=self.tare("dump", "--format", "prometheus").stdout)


if __name__ == "__main__":
    unittest.main()
