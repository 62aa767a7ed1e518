"""krabka's contract, record and run directory, and every way for them to be wrong."""
import copy
import hashlib
import json
import shutil
import unittest

from harness import DATA, TareTest, needs_data

BUDGET = {"materiality_percent": 5.0, "spread_multiplier": 3.0, "max_spread_percent": 10.0}
CONTRACT = {
    "format_version": 1, "name": "small", "rounds": 3, "kafka_image": "kafka:1",
    "cluster": {"brokers": 3, "replication_factor": 3, "min_insync_replicas": 2},
    "cells": [{"id": "one", "record_bytes": 100, "payload": "random", "compression": "none",
               "partitions": 1, "records": 1000, "rate": None, "idle_seconds": 0,
               "timeout_seconds": 60, "budgeted": ["records_per_second", "peak_rss_mib"]}],
    "budgets": {"records_per_second": dict(BUDGET), "peak_rss_mib": dict(BUDGET)},
    "modes": {"before_after": {"gate_performance": True},
              "pinned_kafka": {"gate_performance": False}}}
WORKLOAD = {"sent": 1000, "consumed": 1000, "duplicates": 0, "errors": 0, "seconds": 2.0,
            "records_per_second": 500.0, "mib_per_second": 0.05, "latency_ms_p50": 1.0,
            "latency_ms_p95": 2.0, "latency_ms_p99": 3.0}
HOST = ("cpu_model=Test CPU\nlogical_cpus=2\nmemory_bytes=1000\ndisk_available_bytes=2000\n"
        "kernel=6.1\nclock_ticks_per_second=100\n")
TRIAL = "run/trials/round-2/candidate/one/"


def pod(name, ticks, start=7, kib=1024):
    return f"pod={name}\ncpu_ticks={ticks}\nprocess_start_ticks={start}\nrss_hwm_kib={kib}\nx=y\n"


class Published(TareTest):
    @needs_data
    def test_the_published_record_gives_the_published_verdict(self):
        folder = DATA / "krabka"
        published = json.loads((folder / "verdict.json").read_text())
        verdict = self.tare_json("judge", folder / "performance-record.json", "--contract",
                                 folder / "contract.json", "--json", code=1)
        self.assertEqual(sum(len(cell) for cell in verdict["cells"].values()), 54)
        for key, value in published.items():
            self.assertEqual(verdict[key], value, key)

    @needs_data
    def test_the_published_record_converts_there_and_back(self):
        path = DATA / "krabka" / "performance-record.json"
        own = self.tare("convert", path).stdout
        self.assertEqual(self.tare_json("convert", "-", "--to", "krabka", input=own),
                         json.loads(path.read_text()))


class RunDirectory(TareTest):
    def make_run(self, contract=CONTRACT, mode="before_after", candidate=None):
        shutil.rmtree(self.dir / "run", ignore_errors=True)
        text = contract if isinstance(contract, str) else json.dumps(contract)
        name = "contract.yaml" if isinstance(contract, str) else "contract.json"
        digest = hashlib.sha256(text.encode()).hexdigest()
        self.write("run/" + name, text)
        self.write("run/contract.sha256", f"{digest}  {name}\n")
        subjects = "".join(f"{side}_{key} = {side[0]}-{key}\n"
                           for side in ("reference", "candidate")
                           for key in ("label", "revision", "image", "image_digest"))
        self.write("run/provenance.env",
                   f"# provenance\n\nmode={mode}\ncontract_sha256={digest}\n{subjects}"
                   "client_image=client\nclient_image_digest=sha256:c\n"
                   "started_at=2026-01-02T03:04:05Z\nacks=a=b\n")
        self.write("run/host.env", HOST)
        for index, side in enumerate("reference candidate candidate reference reference "
                                     "candidate".split()):
            folder = f"run/trials/round-{index // 2 + 1}/{side}/one/"
            self.write(folder + "order", f"{index + 1}\n")
            self.write(folder + "workload.json",
                       {**WORKLOAD, **(candidate or {} if side == "candidate" else {})})
            self.write(folder + "workload.log", "starting\n  broker refused  \n\n")
            self.write(folder + "resources-before.txt", pod("a", 100) + pod("b", 50))
            self.write(folder + "resources-after.txt", pod("b", 100, kib=2048) + pod("a", 200))

    def edit(self, name, old, new):
        text = (self.dir / name).read_text()
        self.assertIn(old, text)
        self.write(name, text.replace(old, new))

    def rejections(self):
        return self.tare_json("judge", "run", "--json", code=1)["rejections"]

    def test_a_directory_is_assembled_in_order_with_its_resources(self):
        self.make_run()
        record = self.tare_json("convert", "run", "--to", "krabka")
        self.assertEqual([trial["order"] for trial in record["trials"]], [1, 2, 3, 4, 5, 6])
        self.assertEqual(record["trials"][0]["outcome"], {
            "status": "completed", **WORKLOAD, "cpu_seconds": 1.5, "peak_rss_bytes": 3 << 20})
        self.assertEqual(record["settings"], {"acks": "a=b"})
        self.assertEqual(record["candidate"]["image_digest"], "c-image_digest")
        self.write("record.json", record)
        verdict = self.tare_json("judge", "record.json", "--contract", "run/contract.json",
                                 "--json")
        self.assertEqual(verdict, self.tare_json("judge", "run", "--json"))
        self.assertEqual(verdict["cells"]["one"]["cpu_micros_per_record"]["reference_median"], 1500)
        self.assert_refused(["judge", "record.json"], "--contract")

    def test_the_mode_decides_whether_performance_is_gated(self):
        self.make_run(candidate={"records_per_second": 250})
        self.assertEqual(self.rejections()[0]["kind"], "material_regression")
        self.make_run(mode="pinned_kafka", candidate={"records_per_second": 250})
        self.assertFalse(self.tare_json("judge", "run", "--json")["gate_performance"])
        for wrong in ({"sent": 999}, {"consumed": 1001}, {"duplicates": 1}, {"errors": 1}):
            self.make_run(mode="pinned_kafka", candidate=wrong)
            self.assertEqual([each["kind"] for each in self.rejections()],
                             ["correctness_failure"] * 3)

    def test_each_failed_trial_gets_its_most_specific_reason(self):
        after = "resources-after.txt"
        for name, content, phrase in (
                ("workload.json", None, "its log ends: broker refused"),
                ("workload.json", "{", "not a result"),
                ("workload.json", {"sent": 1}, '"consumed" is missing'),
                ("resources-before.txt", None, "resources-before.txt is missing"),
                (after, None, "resources-after.txt is missing"),
                (after, pod("a", 200), "set of pods changed: b is gone"),
                (after, pod("a", 200) + pod("b", 60) + pod("c", 1), "c is new"),
                (after, pod("a", 5, start=8) + pod("b", 60), "a restarted"),
                (after, pod("a", 99) + pod("b", 60), "went backwards"),
                (after, "\n", "names no pod"),
                (after, "cpu_ticks=1\n", ":1: the key \"cpu_ticks\" comes before the first pod"),
                (after, pod("a", 200) * 2, ':6: the pod "a" is named twice'),
                (after, "pod=a\ncpu_ticks=1\n", "has no process_start_ticks"),
                (after, pod("a", "many"), ':2: cpu_ticks: "many" is not a whole number')):
            self.make_run()
            (self.dir / TRIAL / name).unlink()
            if content is not None:
                self.write(TRIAL + name, content)
            [rejection] = self.rejections()
            self.assertIn(phrase, rejection.pop("reason"))
            self.assertEqual(rejection, {"kind": "correctness_failure", "cell": "one", "round": 2,
                                         "side": "candidate"})

    def test_sums_over_pods_saturate(self):
        self.make_run()
        most = 2**64 - 1
        self.write(TRIAL + "resources-after.txt", pod("a", most, kib=most) + pod("b", most))
        values = self.tare_json("convert", "run")["trials"][2]["outcome"]["values"]
        self.assertEqual((values["peak_rss_bytes"], values["cpu_seconds"]), (most, most / 100))

    def test_an_absent_folder_is_a_missing_trial(self):
        self.make_run()
        shutil.rmtree(self.dir / TRIAL)
        self.assertEqual(self.rejections(), [
            {"kind": "missing_trial", "cell": "one", "round": 2, "side": "candidate"}])

    def test_a_broken_directory_is_an_error_that_names_the_file(self):
        for name, old, new, phrase in (
                ("provenance.env", "acks=a=b", "acks", "expected key=value"),
                ("provenance.env", "acks=a=b", "mode=x", '"mode" is repeated'),
                ("provenance.env", "client_image=client", "client_image=",
                 '"client_image" is missing or empty'),
                ("provenance.env", "candidate_revision", "other", '"candidate_revision" is miss'),
                ("provenance.env", "before_after", "other", "before_after or pinned_kafka"),
                ("provenance.env", "2026-01-02T", "Friday ", "RFC 3339"),
                ("provenance.env", "contract_sha256=", "contract_sha256=0", "SHA-256"),
                ("host.env", "kernel=6.1\n", "", '"kernel" is missing'),
                ("host.env", "second=100", "second=0", "above 0"),
                ("host.env", "cpus=2", "cpus=two", "not a whole number"),
                ("contract.json", '"rounds": 3', '"rounds": 4', "changed after the run began"),
                ("trials/round-2/candidate/one/order", "3", "third", "not a whole number")):
            self.make_run()
            self.edit("run/" + name, old, new)
            self.assert_refused(["judge", "run"], name, phrase)

    def test_an_order_may_not_repeat_anywhere_in_the_run(self):
        contract = copy.deepcopy(CONTRACT)
        contract["cells"].append({**contract["cells"][0], "id": "two"})
        self.make_run(contract)
        shutil.copytree(self.dir / TRIAL, self.dir / TRIAL / ".." / "two")
        self.assert_refused(["judge", "run"], "order 3 is repeated")

    def test_an_invalid_contract_is_refused(self):
        for path, value, phrase in (
                (("rounds",), 2, '"rounds" must be at least 3'),
                (("format_version",), 2, "newer"), (("surprise",), 1, 'unknown key "surprise"'),
                (("cells",), [], "at least one cell"),
                (("cells",), CONTRACT["cells"] * 2, '"one" is repeated'),
                (("budgets",), {}, "has no budget"),
                (("budgets", "peak_rss_mib", "spread_multiplier"), -1, "not be negative"),
                (("budgets", "peak_rss_mib", "max_spread_percent"), float("inf"), "finite"),
                (("modes",), {"before_after": {"gate_performance": True}}, '"pinned_kafka" is'),
                (("cluster", "min_insync_replicas"), 0, "0 < min_insync_replicas"),
                (("cluster", "min_insync_replicas"), 4, "0 < min_insync_replicas"),
                (("cluster", "brokers"), 2, "<= brokers"),
                (("cells", 0, "id"), "One", "only a-z"),
                (("cells", 0, "record_bytes"), 15, "at least 16"),
                *((("cells", 0, key), 0, f'"{key}" must be at least 1')
                  for key in ("partitions", "records", "timeout_seconds", "rate"))):
            contract = place = copy.deepcopy(CONTRACT)
            for step in path[:-1]:
                place = place[step]
            place[path[-1]] = value
            self.make_run(contract)
            self.assert_refused(["judge", "run"], "contract.json", phrase)

    def test_under_tares_contract_snapshots_mode_and_images_are_optional(self):
        self.make_run("name: own\nrule: spread\nrounds: 3\ncells: [{id: one}]\n"
                      "budgets: {records_per_second: 5%}\n")
        self.edit("run/provenance.env", "mode=before_after\n", "")
        self.edit("run/provenance.env", "client_image=client\n", "")
        for snapshot in self.dir.glob("run/trials/*/*/*/resources-*"):
            snapshot.unlink()
        self.tare("judge", "run")
        self.assert_refused(["convert", "run", "--to", "krabka"],
                            "mode, client_image, cpu_seconds, peak_rss_bytes")


if __name__ == "__main__":
    unittest.main()
