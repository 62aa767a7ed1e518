"""tare judge on two files that were measured apart."""
import unittest

from harness import TareTest
from records import one_side


class Unpaired(TareTest):
    def judge(self, old, new, *flags, code, budget="wall=5%"):
        self.write("old.json", old if "trials" in old else one_side(old))
        self.write("new.json", new if "trials" in new else one_side(new))
        arguments = ("judge", "old.json", "new.json", "--budget", budget, *flags)
        self.text = self.tare(*arguments, code=code).stdout
        return self.tare_json(*arguments, "--json", code=code)

    def test_the_published_vector(self):
        verdict = self.judge({"a": [115, 114, 115, 115, 115]}, {"a": [78.8] * 5}, code=0)
        result = verdict["cells"]["a"]["wall_seconds"]
        self.assertEqual((round(result["worse_change"], 4), round(result["p_value"], 3)),
                         (-0.3148, 0.008))
        self.assertIn("tare compare", self.text)

    def test_the_budget_shifts_the_test(self):
        old = {"a": [100, 101, 102, 103, 104]}
        self.judge(old, {"a": [120, 121, 122, 123, 124]}, code=1)
        self.judge(old, {"a": [120, 121, 122, 123, 124]}, budget="wall=30%", code=0)
        self.judge(old, {"a": [105, 106, 107, 108, 109]}, code=3)

    def test_too_few_samples_show_the_change_and_never_pass(self):
        verdict = self.judge({"a": [1, 1]}, {"a": [2, 2]}, "--inconclusive", "pass", code=3)
        self.assertEqual(verdict["cells"]["a"]["wall_seconds"]["worse_change"], 1)
        self.assertIn("too few", verdict["warnings"][0])

    def test_a_summary_is_judged_only_as_exact(self):
        old, new = one_side({"a": [{"allocs": 4}]}), one_side({"a": [{"allocs": 5}]})
        new["trials"][0]["outcome"]["summary"] = {"count": 100, "bounds": [4.9, 5.1]}
        self.judge(old, new, budget="allocs=5%", code=3)
        self.judge(old, new, budget="allocs=5%,exact", code=1)

    def test_zero_to_zero_passes_and_zero_to_three_fails(self):
        zeros = {"a": [{"fsyncs": 0}] * 5}
        self.judge(zeros, zeros, budget="fsyncs=5%", code=0)
        self.judge(zeros, {"a": [{"fsyncs": 3}] * 5}, budget="fsyncs=5%", code=1)

    def test_cells_on_one_side_are_listed_and_none_in_common_never_passes(self):
        old, new = {"a": [1] * 6, "gone": [1] * 6}, {"a": [1] * 6, "added": [1] * 6}
        self.judge(old, new, code=1)
        verdict = self.judge(old, new, "--allow-missing", code=0)
        self.assertEqual((verdict["new"], verdict["lost"]),
                         ([{"cell": "added"}], [{"cell": "gone"}]))
        self.judge({"a": [1] * 6}, {"b": [1] * 6}, "--allow-missing", "--inconclusive", "pass",
                   code=3)

    def test_a_difference_between_the_hosts_is_named(self):
        def on(**host):
            return one_side({"a": [1] * 6}, host=host)
        verdict = self.judge(on(logical_cpus=2), on(logical_cpus=8), code=0)
        self.assertIn("logical_cpus 2 against 8", verdict["warnings"][0])
        verdict = self.judge(on(disk_available_bytes=1), on(disk_available_bytes=99), code=0)
        self.assertEqual(verdict["warnings"], [])

    def test_there_is_no_default_budget_and_units_must_agree(self):
        for name, unit in (("old.json", "seconds"), ("new.json", "bytes")):
            self.write(name, one_side({"a": [{"cost": 1}]}, metrics={"cost": {"unit": unit}}))
        self.assert_refused(["judge", "old.json", "old.json"], "no default budget")
        self.assert_refused(["judge", "old.json", "new.json", "--budget", "cost=5%,lower"],
                            "seconds", "bytes")
        self.assert_refused(["judge", "old.json"], "one side")


if __name__ == "__main__":
    unittest.main()
