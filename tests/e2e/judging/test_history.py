"""tare history: storing records, and finding shifts and drift in them."""
import json
import os
import random
import resource
import shlex
import sqlite3
import unittest
from contextlib import closing

from harness import DATA, TARE, TareTest, needs_data, wait_until
from pages import AWKWARD_NAMES, parse_html
from records import one_side, pairs, record, steady

HOST = {"cpu_model": "Z80", "logical_cpus": 2, "memory_bytes": 8 << 30, "kernel": "6.1"}


def stamp(index, **candidate):
    return {"started_at": f"2026-01-01T00:{index // 60:02}:{index % 60:02}Z",
            "candidate": {"revision": f"r{index}", **candidate}}


def measured(index, value, branch=None, **keys):
    return one_side({"a": [value]}, **stamp(index, branch=branch), **keys)


def gated(index, ratio, baseline):
    return record(steady(1, ratio), reference={"revision": baseline}, **stamp(index))


class HistoryTest(TareTest):
    def setUp(self):
        super().setUp()
        self.database = self.dir / ".tare/history.db"

    def add(self, *records):
        for index, content in enumerate(records):
            self.write(f"records/{index % 3}/{index}.json", content)
        return self.ask("add", "records")

    def ask(self, *arguments):
        return self.tare_json("history", *arguments, "--json")

    def sql(self, statement):
        with closing(sqlite3.connect(self.database)) as connection:
            return connection.execute(statement).fetchall()


class Storing(HistoryTest):
    def test_a_record_comes_back_byte_for_byte_by_its_name_or_revision(self):
        text = json.dumps(measured(1, {"n": 2**64 - 1}, extra={"mine": [1.5]}), indent=7)
        self.tare("history", "add", "-", input=text)
        run, = self.ask("list")["runs"]
        for key in (run["run"], run["run"][:6], "r1"):
            self.assertEqual(self.tare("history", "show", "--record", key).stdout, text)

    def test_adding_a_record_twice_changes_nothing_whatever_its_layout(self):
        self.add(measured(1, 1))
        before = self.database.read_bytes()
        self.write("again.json", self.tare("convert", "records/0/0.json").stdout)
        self.assertEqual(self.ask("add", "records", "again.json"), {"added": 0, "known": 2})
        self.assertEqual(self.database.read_bytes(), before)

    def test_equal_results_of_two_revisions_are_two_runs(self):
        self.write("go.txt", "BenchmarkA 10 5 ns/op\n")
        for revision in ("one", "two", "two"):
            self.ask("add", "go.txt", "--revision", revision, "--branch", "b", "--machine", "m")
        self.assertEqual([(run["revision"], run["branch"], run["machine"])
                          for run in self.ask("list")["runs"]],
                         [("one", "b", "m"), ("two", "b", "m")])

    def test_a_revision_or_time_given_later_relabels_the_run(self):
        self.write("dated.json", measured(1, 1))
        self.write("undated.json", one_side({"a": [2]}))
        self.ask("add", "dated.json", "undated.json")
        self.ask("add", "dated.json", "--revision", "v1", "--time", "2020-01-01T00:00:00Z")
        self.ask("add", "undated.json", "--revision", "v2")
        self.assertEqual(self.ask("add", "dated.json"), {"added": 0, "known": 1})
        runs = self.ask("list")["runs"]
        self.assertEqual([run["revision"] for run in runs], ["v1", "v2"])
        self.assertEqual(runs[0]["time"], "2020-01-01T00:00:00Z")

    def test_a_table_of_several_machines_and_branches_keeps_them_apart(self):
        self.write("all.csv", "revision,host,branch,wall\nr,a,main,1\nr,b,main,9\nr,a,next,2\n")
        self.ask("add", "all.csv")
        self.assertEqual([(each["machine"], each["branch"], each["points"][0]["value"])
                          for each in self.ask("show")["series"]],
                         [("a", "main", 1), ("a", "next", 2), ("b", "main", 9)])

    def test_a_comparison_saved_as_csv_is_still_one_run_with_its_ratio(self):
        self.write("gated.json", gated(1, 2, "r0"))
        self.tare("history", "add", "-",
                  input=self.tare("convert", "gated.json", "--to", "csv").stdout)
        point, = self.ask("show")["series"][0]["points"]
        self.assertEqual((point["revision"], point["ratio"]), ("r1", 2))

    def test_a_comparison_whose_candidate_never_ran_gives_no_point(self):
        self.add(record(pairs([5], [None]), **stamp(1)))
        self.assertEqual(self.ask("show")["series"], [])

    def test_a_run_cut_short_does_not_turn_noise_into_drift(self):
        self.add(gated(1, 1, "r0"), record(pairs([1], [1.3]), **stamp(2)), gated(3, 1, "r2"))
        self.assertEqual(self.ask("changes")["drifts"], [])

    def test_a_record_with_no_trials_does_not_keep_a_folder_out(self):
        self.add(record([], **stamp(1)), measured(2, 1))
        self.assertEqual([run["trials"] for run in self.ask("list")["runs"]], [0, 1])

    def test_files_that_a_folder_leaves_out_are_pointed_out(self):
        self.write("records/a.json", measured(1, 1))
        self.write("records/go.txt", "BenchmarkA 10 5 ns/op\n")
        self.assertIn("go.txt", self.tare("history", "add", "records").stderr)

    def test_a_run_directory_is_listed_with_its_verdict(self):
        self.write("gate.yaml", {
            "name": "costs", "cells": [{"id": "a", "run": """echo "{\\"cost\\": $COST}" """}],
            "reference": {"env": {"COST": 1}}, "candidate": {"env": {"COST": 2}},
            "budgets": {"cost": {"max_worse": "5%", "better": "lower"}}})
        self.tare("gate", "gate.yaml", "--out", "runs/1", code=1)
        self.assertEqual(self.ask("add", "runs", "runs/1", "runs/1/record.json"),
                         {"added": 1, "known": 2})
        self.assertRegex(self.tare("history", "list").stdout, "costs +20 +fail")
        point, = self.ask("show", "cost")["series"][0]["points"]
        self.assertEqual((point["value"], point["ratio"]), (2, 2))

    def test_a_history_rebuilt_in_another_order_is_the_same(self):
        self.add(*(measured(i, 1 + (i >= 10)) for i in range(20)))
        files = sorted((self.dir / "records").glob("*/*"), reverse=True)
        self.ask("add", *files, "--db", "rebuilt.db")
        for action in ("list", "show", "changes"):
            self.assertEqual(self.ask(action), self.ask(action, "--db", "rebuilt.db"))

    def test_a_csv_that_has_grown_adds_only_its_new_rows(self):
        rows = [f"2026-01-0{day}T00:00:00Z,r{day},{day}\n" for day in range(1, 6)]
        self.write("a.csv", "time,revision,cost\n" + "".join(rows[1:4]))
        self.write("b.csv", "time,revision,cost\n" + "".join(reversed(rows)))
        self.ask("add", "a.csv")
        self.assertEqual(self.ask("add", "b.csv"), {"added": 2, "known": 3})
        self.assertEqual([point["value"] for point in self.ask("show")["series"][0]["points"]],
                         [1, 2, 3, 4, 5])
        self.write("r2.json", self.tare("history", "show", "--record", "r2").stdout)
        self.assertEqual(self.ask("add", "r2.json"), {"added": 0, "known": 1})
        self.assert_refused(["history", "add", "a.csv", "--revision", "x"], "holds 3 runs")

    def test_one_bad_file_adds_nothing(self):
        self.add(measured(0, 1))
        self.write("good.json", measured(1, 1))
        self.write("bad.json", '{"format": "tare-record",')
        self.assert_refused(["history", "add", "good.json", "bad.json"], "bad.json:1",
                            "nothing was added")
        self.assertEqual(len(self.ask("list")["runs"]), 1)

    def test_a_full_disk_is_an_error_that_leaves_the_history_whole(self):
        self.add(measured(0, 1))
        self.write("large.json", measured(1, 1, extra={"padding": "x" * 500000}))
        self.assert_refused(
            ["history", "add", "large.json"], "history.db",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000)))
        self.assertEqual(len(self.ask("list")["runs"]), 1)
        self.assertEqual(self.sql("PRAGMA integrity_check"), [("ok",)])

    def test_a_failed_trial_is_no_point(self):
        self.add(measured(0, 1), measured(1, "exit status 1"))
        self.assertEqual(len(self.ask("list")["runs"]), 2)
        self.assertEqual(len(self.ask("show")["series"][0]["points"]), 1)

    def test_a_newer_schema_or_another_file_is_refused_untouched(self):
        self.add(measured(0, 1))
        self.write("new.json", measured(1, 1))
        for spoil, phrase in ((lambda: self.sql("PRAGMA user_version = 2"), "upgrade tare"),
                              (lambda: self.sql("PRAGMA application_id = 7"), "not a tare history"),
                              (lambda: self.database.write_text("my notes\n"), "not a tare")):
            spoil()
            before = self.database.read_bytes()
            for action in (["add", "new.json"], ["list"], ["show"], ["changes"]):
                self.assert_refused(["history", *action], phrase)
            self.assertEqual(self.database.read_bytes(), before)
            self.assertEqual(os.listdir(self.database.parent), ["history.db"])

    def test_of_sixteen_at_once_the_one_killed_in_its_transaction_leaves_nothing(self):
        texts = [json.dumps(one_side({f"c{cell}": [i] * 3 for cell in range(50)}, **stamp(i)))
                 for i in range(16)]
        paths = [self.write(f"{i}.json", text) for i, text in enumerate(texts)]
        # It has stored its first record, uncommitted, once it opens the pipe for its second.
        os.mkfifo(self.dir / "pipe")
        victim = self.start(TARE, "history", "add", paths[0], "pipe")
        with open(self.dir / "pipe", "w"):
            wait_until((self.dir / ".tare/history.db-journal").exists, "the journal")
            others = [self.start(TARE, "history", "add", path) for path in paths[1:]]
            victim.kill()
            victim.wait()
        for process in others:
            self.assertEqual((process.communicate()[1], process.returncode), ("", 0))
        self.assertEqual(self.sql("PRAGMA integrity_check"), [("ok",)])
        self.assertEqual(self.sql("SELECT count(*) FROM points GROUP BY run"), [(50,)] * 15)
        self.assertEqual([self.tare("history", "show", "--record", run["run"]).stdout
                          for run in self.ask("list")["runs"]], texts[1:])

    def test_bad_usage_is_refused_and_makes_no_file(self):
        self.write("empty/notes.txt", "")
        self.write("one.json", measured(0, 1))
        self.assert_refused(["history"], "add, list, show or changes")
        self.assert_refused(["history", "remove"], "changes")
        self.assert_refused(["history", "list"], "no history at")
        self.assert_refused(["history", "add"], "needs a record")
        self.assert_refused(["history", "add", "empty"], "holds no .json file")
        self.assert_refused(["history", "add", "one.json", "--time", "noon"], "--time")
        self.assert_refused(["history", "add", "one.json", "--db", "empty"], "needs a file")
        self.assert_refused(["history", "list", "--cell", "a"], "does not apply")
        self.assertFalse(self.database.parent.exists())
        self.add(measured(10, 1), measured(11, 1))
        self.assert_refused(["history", "show", "wall_second"], 'did you mean "wall_seconds"')
        self.assert_refused(["history", "changes", "--branch", "x"], 'no branch "x"')
        self.assert_refused(["history", "changes", "--min-change", "2"], "--min-change")
        self.assert_refused(["history", "show", "--record", "r1"], "fits 2 runs")
        self.assert_refused(["history", "show", "--record", "r2"], "no run or revision")

    def test_names_stay_text(self):
        self.add(*(one_side({name: [{name: 1 + (i >= 6)}] for name in AWKWARD_NAMES},
                            host={"box": "<img>\x1b"}, **stamp(i, branch="'); DROP TABLE runs"))
                   for i in range(12)))
        self.assertEqual([change["cell"] for change in self.ask("changes")["changes"]],
                         AWKWARD_NAMES)
        page = parse_html(self.tare("history", "show", "--format", "html").stdout)
        self.assertEqual(page.all("script") + page.all("img"), [])
        for name in AWKWARD_NAMES:
            self.assertIn(name, page.texts("b"))
        for action in ("show", "changes"):
            text = self.tare("history", action, "--cell", "'; DROP TABLE").stdout
            self.assertIn("Machine: <img>\\x1b; branch: '); DROP TABLE runs\n", text)
            self.assertIn("  '; DROP TABLE  '; DROP TABLE  ", text)


class Shifts(HistoryTest):
    def test_a_shift_has_its_revision_size_and_direction_and_an_outlier_is_none(self):
        values = [1, 1.01, 0.99] * 5 + [1.2, 1.21, 1.19] * 5
        values[6] = 9
        self.add(*(measured(i, value) for i, value in enumerate(values)))
        change, = self.ask("changes")["changes"]
        self.assertEqual([change[key] for key in ("cell", "metric", "revision", "before", "after")],
                         ["a", "wall_seconds", "r15", 1, 1.2])
        self.assertRegex(self.tare("history", "changes", "wall").stdout,
                         r"r15 +2026-01-01 +1.00 s +1.20 s +\+20.0% +worse")
        self.assertEqual(self.ask("changes", "--min-change", "25%")["changes"], [])

    def test_only_a_shift_that_the_latest_run_brought_to_light_fails_a_job_that_asks(self):
        codes = []
        for night, value in enumerate([1] * 10 + [2] * 8 + [1] * 6):
            self.ask("add", self.write("night.json", measured(night, value)))
            done = self.tare("history", "changes", "--fail-on-new", "--json", code=None)
            codes.append(done.returncode)
            if done.returncode:
                self.assertEqual([change["new"] for change in self.ask("changes")["changes"]],
                                 [True])
        self.assertEqual(sorted(codes), [0] * 23 + [1])
        self.assertIn(codes.index(1), range(12, 15))
        for since, code in (("r9", 1), ("2026-01-01T00:00:09Z", 1), ("r16", 0), ("never", 2)):
            self.tare("history", "changes", "--fail-on-new", "--since", since, code=code)

    def test_markdown_leads_with_what_is_new_and_keeps_names_as_text(self):
        self.add(*(one_side({"<b>|`x": [1 + (i >= 6)]}, **stamp(i)) for i in range(12)))
        page = self.tare("history", "changes", "--format", "markdown", "--since", "r0").stdout
        self.assertRegex(page, r"\A### ❌ 1 new shift")
        self.assertRegex(page, r"\n\|.* r6 .*worse \| new \|\n")
        self.assertNotIn("<b>", page)
        self.assertIn("\n\n    tare bisect r5 r6 ", page)
        self.assert_refused(["history", "show", "--format", "markdown"], "does not apply")

    def test_the_bisect_command_gives_a_shell_the_words_that_were_recorded(self):
        command, hook = "echo \"it's\" $(true) `true` | cat", "true; true"
        made = self.tare_json("run", "--json", "--prepare", hook, command)
        records = [json.loads(json.dumps(made)) | stamp(i) for i in range(12)]
        for i, each in enumerate(records):
            each["trials"][0]["outcome"]["values"] = {"wall_seconds": 1 + 0.04 * (i >= 6)}
        records[5]["candidate"]["revision"] = "-$(old) one"
        self.add(*records)
        line = self.ask("changes")["changes"][0]["bisect"]
        self.assertEqual(shlex.split(line), ["tare", "bisect", "--prepare", hook, "--budget",
                                             "wall_seconds=2%", "--", "-$(old) one", "r6", command])
        self.assertIn(f"\n    {line}\n", self.tare("history", "changes").stdout)

    def test_the_sparkline_follows_the_values(self):
        self.add(*(measured(i, i) for i in range(8)))
        self.assertIn("▁▂▃▄▅▆▇█", self.tare("history", "show").stdout)
        self.assertRegex(self.tare("history", "changes").stdout, r"\A1 series too short")

    def test_machines_and_branches_are_never_mixed(self):
        others = [{"host": HOST | {"box": "big"}}, {"host": HOST | {"cpu_model": "6502"}},
                  {"host": HOST | {"logical_cpus": 8}}, {"host": HOST, "branch": "topic"}, {}]
        self.add(*(measured(10 * step + i, 1 + step, **keys)
                   for step, keys in enumerate([{"host": HOST}, *others]) for i in range(10)))
        self.assertEqual(self.ask("changes")["changes"], [])
        self.assertEqual([len(series["points"]) for series in self.ask("show")["series"]], [10] * 6)
        self.assertEqual(len(self.ask("list", "--machine", "big")["runs"]), 10)

    def test_a_host_stays_one_machine_when_its_passing_facts_change(self):
        self.add(measured(0, 1, host=HOST), measured(1, 1, host=HOST | {
            "memory_bytes": (8 << 30) - 8192, "disk_available_bytes": 5, "kernel": "6.2"}))
        self.assertEqual(len(self.ask("show")["series"]), 1)

    def test_merged_shards_keep_each_cell_on_its_own_machine(self):
        content = one_side({"a": [1], "b": [2]}, hosts=[{"box": "x"}, {"box": "y"}])
        for host, trial in enumerate(content["trials"]):
            trial["host"] = host
        self.add(content)
        self.assertEqual([(s["machine"], s["cell"]) for s in self.ask("show")["series"]],
                         [("x", "a"), ("y", "b")])

    def test_at_most_ten_of_200_flat_noisy_series_change(self):
        generator = random.Random(9)
        self.write("flat.csv", "revision,cell,wall_seconds\n" + "".join(
            f"r{i},c{cell},{generator.gauss(1, 0.05)}\n"
            for i in range(100) for cell in range(200)))
        self.assertEqual(self.ask("add", "flat.csv")["added"], 100)
        self.assertIn("in 200 series", self.tare("history", "changes").stdout)
        self.assertLessEqual(len({change["cell"] for change in self.ask("changes")["changes"]}), 10)

    @needs_data
    def test_tigerbeetle_has_its_two_known_shifts_and_not_its_outlier(self):
        self.assertEqual(self.ask("add", DATA / "history/tigerbeetle.csv")["added"], 365)
        changes = self.ask("changes", "load_accepted")["changes"]
        found = [change["revision"][:8] for change in changes]
        self.assertLessEqual({"e88458cb", "7a724369"}, set(found))
        self.assertNotIn("d451a3f1", found)
        large = self.ask("changes", "load_accepted", "--min-change", "10%")["changes"]
        self.assertEqual([change["revision"][:8] for change in large], ["e88458cb", "7a724369"])


class Drift(HistoryTest):
    def product(self):
        drift = self.ask("show")["series"][0]["drift"]
        return drift["runs"], round(drift["product"], 6)

    def test_ten_slips_that_each_passed_multiply_though_the_machine_wanders(self):
        generator = random.Random(2)
        records = []
        for i in range(10):
            speed = generator.uniform(0.5, 2)
            sides = ([speed * ratio * generator.gauss(1, 0.005) for _ in range(20)]
                     for ratio in (1, 1.02))
            records.append(record(pairs(*sides), reference={"revision": f"r{i - 1}"}, **stamp(i)))
            self.tare("judge", self.write("one.json", records[-1]), "--budget", "wall=5%")
        self.add(*records)
        drift, = self.ask("changes")["drifts"]
        self.assertEqual((drift["runs"], drift["direction"]), (10, "worse"))
        self.assertTrue(1.18 < drift["interval"][0] < 1.02**10 < drift["interval"][1] < 1.26, drift)
        for action in ("changes", "show"):
            self.assertRegex(self.tare("history", action).stdout, r"\+2[12]\.\d% \(\+")

    def test_runs_against_one_baseline_are_not_multiplied(self):
        self.add(gated(1, 1.1, "v1"), gated(2, 1.1, "v1"), gated(3, 1.2, "v1"))
        self.assertEqual(self.product(), (1, 1.2))

    def test_a_repeated_job_counts_once(self):
        self.add(gated(1, 1.1, "r0"), gated(2, 1.3, "r1"),
                 gated(2, 1.1, "r1") | {"started_at": "2026-02-01T00:00:00Z"})
        self.assertEqual(self.product(), (2, 1.21))

    def test_a_product_within_its_noise_is_no_drift(self):
        self.add(*(record(pairs([1] * 9, [0.8, 1.02, 1.2] * 3), **stamp(i)) for i in range(4)))
        self.assertEqual(self.product(), (4, round(1.02**4, 6)))
        self.assertEqual(self.ask("changes")["drifts"], [])

    def test_sides_that_ran_apart_have_no_ratio(self):
        self.add(record(steady(1, 2), "blocks"))
        self.assertNotIn("drift", self.ask("show")["series"][0])


if __name__ == "__main__":
    unittest.main()
