"""Records keep what they are given, alone and merged."""
import json
import unittest

from harness import TareTest
from records import one_side, record, steady


class Records(TareTest):
    def test_integers_stay_exact_and_extra_is_kept(self):
        values = {"a": 2**64 - 1, "b": -2**63, "c": 2**53 + 1, "d": 0.1}
        extra = {"nested": [1, 2.5, None, {"é": 'a"\n'}]}
        given = record(steady(values, values, 1), extra=extra, seed=2**64 - 1)
        given["trials"][0]["extra"] = extra
        text = self.tare("convert", self.write("r.json", given)).stdout
        kept = self.tare_json("convert", "-", input=text)
        self.assertEqual({key: kept[key] for key in given}, given)
        self.assertEqual(self.tare("convert", "-", input=text).stdout, text)

    def test_layout_and_brackets_in_strings_do_not_change_a_record(self):
        awkward = {"trials": ['],"trials":[{', "it's \\", {"}": ","}]}
        given = record(steady(1, 2, 2, cell='a"]},{'), extra=awkward, hosts=[{}, {"box": "b"}])
        for trial in given["trials"]:
            trial.update(extra=awkward, host=1)
        trials_first = {"trials": given["trials"], **given}
        for text in (json.dumps(given, indent="\t", sort_keys=True),
                     json.dumps(trials_first, separators=(",", ":"))):
            kept = self.tare_json("convert", "-", input=text)
            self.assertEqual({key: kept[key] for key in given}, given)

    def test_a_fault_among_the_trials_is_refused_with_its_place(self):
        text = json.dumps(record(steady(1, 2, 2))).replace('{"cell"', '\n{"cell"')
        for old, new, place in (("}}}]}", "}}},]}", "input:5:"), ("}}}]}", "}}}}}", "input:5:"),
                                ('}}}, \n', '}}} \n', "input:3:"),
                                ('"order": 4', '"order": 4, "order": 5', "input:4:"),
                                ('"order": 4', '"ordre": 4', "trials[2]"),
                                ("}}}]}", '}}}], "trials": []}', '"trials" is repeated')):
            with self.subTest(new):
                self.assert_refused(["judge", "-"], place, input=text.replace(old, new))

    def test_names_with_accents_read_back_the_same(self):
        given = record(steady(1, 2, 1, "café 日本"))
        written = self.tare("convert", "-", input=json.dumps(given)).stdout
        self.assertIn("café 日本", written)
        self.assertEqual(self.tare_json("convert", "-", input=written)["trials"], given["trials"])

    def test_a_whole_number_may_have_a_point(self):
        given = record(steady(1, 2, 1), format_version=1.0)
        given["trials"][0]["round"] = 1.0
        self.assertEqual(self.tare_json("convert", self.write("r.json", given))["trials"],
                         given["trials"])
        given["trials"][0]["round"] = 1.5
        self.assert_refused(["convert", self.write("r.json", given)], "whole number")

    def shard(self, cell, cpus, digest="1", revision="abc"):
        return self.write(f"{cell}-{cpus}.json", record(
            steady(1, 2, cell=cell), host={"logical_cpus": cpus}, contract={"sha256": digest},
            candidate={"revision": revision}))

    def test_merged_shards_keep_each_ones_host(self):
        merged = self.tare_json("convert", self.shard("a", 2), self.shard("b", 8))
        self.assertEqual({(trial["cell"], merged["hosts"][trial["host"]]["logical_cpus"])
                          for trial in merged["trials"]}, {("a", 2), ("b", 8)})
        self.assertEqual(len({trial["order"] for trial in merged["trials"]}), 48)

    def test_what_is_not_one_run_is_not_merged(self):
        first = self.shard("a", 2)
        self.assert_refused(["convert", first, self.shard("a", 4)], 'cell "a" is in two inputs')
        self.assert_refused(["convert", first, self.shard("b", 2, digest="2")], "SHA-256")
        self.assert_refused(["convert", first, self.shard("b", 2, revision="def")], "revision")

    def test_one_sided_records_pool_their_samples(self):
        merged = self.tare_json("convert", self.write("a.json", one_side({"x": [1, 2]})),
                                self.write("b.json", one_side({"x": [3], "y": [4]})))
        self.assertEqual([(trial["cell"], trial["round"]) for trial in merged["trials"]],
                         [("x", 1), ("x", 2), ("x", 3), ("y", 1)])


if __name__ == "__main__":
    unittest.main()
