"""The installed package, within one process. tests/slow/test_python.py installs it and runs this,
and has the tests that need workers or the tool."""
import asyncio
import contextlib
import gc
import inspect
import json
import math
import os
import pickle
import sys
import tempfile
import threading
import tracemalloc
import unittest
from pathlib import Path

import tare


def find(name, **labels):
    return tare.snapshot().find(name, **labels)


def section(key, name):
    return next((part for part in tare.snapshot().data.get(key, []) if part["name"] == name), None)


class Instruments(unittest.TestCase):
    def test_each_kind_holds_what_it_was_given(self):
        rows = tare.Counter("rows_total", "Rows read.")
        rows.add(2**63)
        rows.add()
        tare.FloatCounter("joules_total").add(0.25)
        tare.Counter("mirrored_total").mirror(7)
        for gauge, start in (tare.Gauge("load"), 0.5), (tare.IntGauge("balance"), -2**62):
            gauge.set(start)
            gauge.add(3)
            gauge.sub()
            self.assertEqual(gauge.value, start + 2)
        self.assertEqual(rows.value, 2**63 + 1)
        self.assertEqual([find(name)["value"] for name in
                          ("rows_total", "joules_total", "mirrored_total", "load", "balance")],
                         [2**63 + 1, 0.25, 7, 2.5, 2 - 2**62])

    def test_distributions_keep_their_bounds(self):
        tare.Histogram("ratio", bounds=[0.25, 1, math.inf]).record(0.75)
        tare.IntHistogram("size", bounds=[1e3]).record_weighted(10, 3)
        timer = tare.Timer("wait_seconds", bounds=[0.005, 0.1, math.inf])
        timer.record(0.1)
        timer.record(0.001, weight=2)
        timer.record_ns(5)
        queues = tare.GaugeHistogram("queues", bounds=[1, 5])
        queues.observe(iter([0, 4, 4, 9]))
        self.assertEqual(find("queues")["counts"], [1, 2, 1])
        queues.set([3, 0, 1])
        self.assertEqual(find("queues")["counts"], [3, 0, 1])
        self.assertEqual(find("wait_seconds")["total_ns"], 102_000_005)
        for line in ('ratio_bucket{le="0.25"} 0', "ratio_sum 0.75", "size_sum 30",
                     'wait_seconds_bucket{le="0.005"} 3', 'wait_seconds_bucket{le="0.1"} 4'):
            self.assertIn(line, tare.snapshot().prometheus().splitlines())

    def test_labels_go_in_order_or_by_name_and_may_be_any_value(self):
        hits = tare.Counter("hits_total", "", ["route", "status"])
        hits.labels("/", 200).add()
        hits.labels(status="200", route="/").add()
        hits.labels("/", status=200).add()
        self.assertEqual(find("hits_total", route="/", status=200)["value"], 3)
        for odd in "a\0b", os.fsdecode(b"\xff"), 'é"\n':
            hits.labels(odd, None).add()
            self.assertEqual(len(hits.label_values()), 2)
            self.assertTrue(hits.remove(odd, None))
        self.assertFalse(hits.remove("/", 404))
        self.assertEqual(hits.label_values(), [("/", "200")])

    def test_options_reach_the_library(self):
        capped = tare.Counter("capped", "", "key", max_series=1, exact_name=True)
        for key in "abc":
            capped.labels(key).add()
        tare.info("build_info", version="2.1")
        self.assertIn('\ncapped{key="__overflow__"} 2\n', tare.snapshot().prometheus())
        self.assertEqual(find("build_info", version="2.1")["merge"], "max")

    def test_misuse_is_refused_with_its_cause(self):
        plain, family = tare.Counter("plain_total"), tare.Counter("family_total", "", ["a", "b"])
        for error, phrase, call in (
                (ValueError, "log-level", lambda: tare.Counter("log-level")),
                (ValueError, "plain_total", lambda: tare.Gauge("plain_total")),
                (ValueError, "null", lambda: tare.Counter("a\0b")),
                (ValueError, "too many", lambda: tare.Counter("c", "", map(str, range(99)))),
                (ValueError, "too many", lambda: tare.Histogram("h", bounds=range(999))),
                (ValueError, "-1", lambda: plain.add(-1)),
                (ValueError, "2..64", lambda: plain.add(2**64)),
                (TypeError, "FloatCounter", lambda: plain.add(0.5)),
                (TypeError, "str", lambda: plain.add("1")),
                (ValueError, "fall", lambda: tare.FloatCounter("f_total").add(-0.5)),
                (ValueError, "no labels", lambda: plain.labels("x")),
                (ValueError, "'a', 'b'", family.add),
                (ValueError, "'a', 'b'", lambda: family.labels("x")),
                (ValueError, "'a', 'b'", lambda: family.labels("x", a="y")),
                (ValueError, "'a', 'b'", lambda: family.remove("x")),
                (ValueError, "route", tare.Timer("t_seconds", "", ["route"]).time),
                (ValueError, "duration", lambda: tare.Timer("u_seconds").record(math.nan)),
                (ValueError, "bucket", lambda: tare.GaugeHistogram("g", bounds=[1]).set([1])),
                (ValueError, "dot", tare.Stage("a.b").__enter__),
                (ValueError, "'disk'", lambda: tare.Engine("misused").tier("tape")),
                (ValueError, "first instrument", lambda: tare.set_program("late")),
                (tare.Error, "absent", lambda: tare.Snapshot.of_segment("absent"))):
            with self.subTest(phrase), self.assertRaisesRegex(error, phrase):
                call()
        self.assertEqual((plain.value, family.label_values()), (0, []))

    def test_threads_lose_nothing(self):
        shared = tare.Counter("shared_total")
        threads = [threading.Thread(target=lambda: [shared.add() for _ in range(20000)])
                   for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertEqual(shared.value, 80000)

    def test_a_pickled_series_is_the_same_one(self):
        series = tare.Timer("sent_seconds", "", ["to"], bounds=[0.5]).labels("a")
        pickle.loads(pickle.dumps(series)).record(1)
        self.assertEqual(find("sent_seconds", to="a")["samples"], 1)

    def test_lookups_leak_nothing(self):
        family = tare.Counter("looked_total", "", ["a", "b"])
        before = sys.getallocatedblocks()
        for _ in range(5000):
            family.labels(1000, b="\udcff").add(1000)
            with contextlib.suppress(ValueError):
                family.labels(1000, c=1)
        self.assertLess(sys.getallocatedblocks() - before, 500)

    def test_snapshots_of_this_process_agree(self):
        tare.check()
        tare.Counter("seen_total").add(4)
        for snapshot in tare.Snapshot.of_process(os.getpid()), tare.Snapshot.of_program():
            self.assertEqual(snapshot.find("seen_total")["value"], 4)
            self.assertTrue(snapshot.openmetrics().endswith("# EOF\n"))
        self.assertIsNone(find("unseen_total"))


class Scopes(unittest.IsolatedAsyncioTestCase):
    async def test_a_decorated_coroutine_is_open_until_it_ends_or_is_cancelled(self):
        timer, tracker = tare.Timer("serve_seconds"), tare.InFlight("serve_age_seconds")

        @timer.time()
        @tracker.track()
        async def serve(seconds):
            await asyncio.sleep(seconds)
            return seconds

        self.assertTrue(inspect.iscoroutinefunction(serve))
        stuck = [asyncio.create_task(serve(999)) for _ in range(3)]
        self.assertEqual(await serve(0.02), 0.02)
        self.assertEqual(sum(find("serve_age_seconds")["counts"]), 3)
        self.assertGreater(find("serve_seconds")["total_ns"], 15e6)
        for task in stuck:
            task.cancel()
        await asyncio.wait(stuck)
        self.assertEqual(sum(find("serve_age_seconds")["counts"]), 0)
        self.assertEqual(find("serve_seconds")["samples"], 4)

    async def test_a_decorated_generator_is_open_while_it_streams(self):
        tracker = tare.InFlight("stream_age_seconds")

        @tracker.track()
        async def tokens():
            try:
                yield (yield 1)
            except KeyError:
                yield "caught"

        @tracker.track()
        def rows():
            yield 1

        stream, table = tokens(), rows()
        self.assertEqual([await anext(stream), next(table), await stream.asend(2),
                          await stream.athrow(KeyError())], [1, 1, 2, "caught"])
        self.assertEqual(sum(find("stream_age_seconds")["counts"]), 2)
        await stream.aclose()
        self.assertEqual((list(table), [token async for token in tokens()]), ([], [1, None]))
        self.assertEqual(sum(find("stream_age_seconds")["counts"]), 0)

    async def test_tasks_nest_their_stages_apart(self):
        async def work(name):
            async with tare.Stage(name):
                await asyncio.sleep(0)
                with tare.Stage("parse"):
                    await asyncio.sleep(0)

        with tare.Stage("crawl"):
            await asyncio.gather(work("a"), work("b"), work("a"))
        self.assertEqual({stage["name"]: stage["runs"] for stage in tare.snapshot().data["stages"]
                          if stage["name"].startswith("crawl")},
                         {"crawl": 1, "crawl/a": 2, "crawl/a/parse": 2, "crawl/b": 1,
                          "crawl/b/parse": 1})

    def test_one_scope_is_not_open_twice(self):
        for scope in tare.Timer("once").time(), tare.InFlight("only").track(), tare.Stage("once"):
            with scope, self.assertRaisesRegex(RuntimeError, "open already"), scope:
                pass


class Stages(unittest.TestCase):
    def test_a_stage_has_its_items_collections_and_traced_heap(self):
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        timer = tare.Timer("hot_seconds")
        with self.assertRaises(KeyError), tare.Stage("load", watch=timer) as stage:
            bytes(4_000_000)
            gc.collect()
            timer.record(1)
            stage.items += 5
            stage.set_output(9)
            raise KeyError
        found = section("stages", "load")
        self.assertEqual([found[key] for key in ("items", "output_bytes", "hot_samples", "notes")],
                         [5, 9, 1, "left by an exception"])
        self.assertTrue(0 < found["gc_pause_seconds"] < found["wall_seconds"])
        self.assertTrue(found["held_heap_bytes"] < 4e6 <= found["peak_heap_bytes"])
        stage.items = 6
        with tare.Stage("small"):
            pass
        self.assertEqual(section("stages", "load")["items"], 6)
        self.assertNotIn("peak_heap_bytes", section("stages", "small"))

    def test_stages_may_end_out_of_order(self):
        def produce():
            with tare.Stage("produce"):
                yield

        producer = produce()
        next(producer)
        with tare.Stage("consume"):
            producer.close()
        self.assertIsNone(tare.current_stage())

    def test_a_ledger_has_stages_and_provenance(self):
        with self.assertRaises((ValueError, tare.Error)):
            tare.Ledger(require_measured=True)
        ledger = tare.Ledger(box="rack-4", corpus=Path(__file__), commit="abc",
                             require_measured=True)
        tare.Stage("index", items=2)(lambda: None)()
        with tempfile.NamedTemporaryFile() as file:
            ledger.save(file.name)
            self.assertIn("stage.index.items", json.dumps(json.load(file)))
        self.assertIn("rack-4", ledger.text())


class Probes(unittest.TestCase):
    def test_an_engine_outlasts_its_objects_until_it_is_released(self):
        engine = tare.Engine("sql")
        with engine.operator("scan", "rocm") as scan:
            with scan.batch(10) as batch:
                batch.rows_out = 4
            scan.record_transfer(7, 8)
            engine.set_plan([tare.PlanNode(0, "sort"), tare.PlanNode(1, "scan", runs_as=scan)])
        scan.record_batch(1, 1, 1)
        engine.tier("host").add(9)
        engine.tier("host").sub(2)
        engine.record_demotion(5)
        found = section("engines", "sql")
        self.assertEqual([found["operators"][0][key] for key in
                          ("backend", "rows_in", "rows_out", "bytes_d2h")], ["rocm", 10, 4, 8])
        self.assertEqual((found["tiers"]["host_bytes"], found["spill"]["spilled_bytes"],
                          found["plan"][1]["operator_id"]), (7, 5, 0))
        tare.Engine("dropped")
        engine.release()
        engine.release()
        engine.record_promotion(1)
        self.assertIsNone(section("engines", "sql"))
        self.assertIsNotNone(section("engines", "dropped"))

    def test_a_checkpoint_keeps_phases_copies_and_receipts_apart(self):
        recorder = tare.Checkpoint("kv")
        with recorder.phase("restore", "publication") as timing:
            recorder.record_cache("eviction_drop", 6)
        recorder.record_submitted("capture", 64, 2)
        for receipt in tare.Receipt.measured(0.5), tare.Receipt.measured(-1), tare.Receipt():
            recorder.record_receipt("capture", receipt)
        found = section("checkpoints", "kv")
        device = found["capture"]["device_execution"]
        self.assertEqual(found["restore"]["publication"]["total_ns"], timing.elapsed_ns)
        self.assertEqual(found["cache"]["eviction_drop"]["total_ns"], 6)
        self.assertEqual(found["capture"]["submitted_copies"]["total_bytes"], 64)
        self.assertEqual((device["measured"]["total_ns"], device["not_requested"],
                          device["last_unavailable_reason"]),
                         (5e8, 1, "backend_measurement_failed"))

    def test_device_meters_record(self):
        tare.DeviceTimer("kernel").record(tare.Receipt.measured(0.25))
        tare.CopyMeter("upload").record(32, 3)
        self.assertEqual(section("device_timers", "kernel")["measured"]["total_ns"], 25e7)
        self.assertEqual(section("copy_meters", "upload")["total_commands"], 3)


if __name__ == "__main__":
    unittest.main()
