"""Gating suites that print their own results. The figures here are printed, not timed."""
import shutil
import unittest

from harness import TareTest

# Usage: suite NANOSECONDS_OF_B [ALLOCS_OF_A]; with $TARE_CELL set to a benchmark, that one alone.
SUITE = """\
all() {
    echo "BenchmarkA-2 100 50 ns/op ${2:-1} allocs/op 9 MB/s"
    for outlier in 0 0 999; do echo "BenchmarkB-2 100 $(($1 + outlier)) ns/op"; done
}
echo "$TARE_CELL" >> ran
all "$@" | if [ "$TARE_CELL" = default ]; then cat; else grep "^$TARE_CELL-"; fi
"""
LIST = "printf 'BenchmarkA\\nBenchmarkB\\n'"


class Suites(TareTest):
    def setUp(self):
        super().setUp()
        self.write("suite", SUITE)

    def compare(self, reference, candidate, *flags, code):
        verdict = self.tare_json("compare", "--json", "--output", "r.json", *flags,
                                 f"sh suite {reference}", f"sh suite {candidate}", code=code)
        if "--shard" not in flags:
            self.assertEqual(self.tare_json("judge", "r.json", "--json", code=code), verdict)
        return verdict

    def rejected(self, verdict):
        return [(each["kind"], each["cell"], each.get("metric")) for each in verdict["rejections"]]

    def test_parsed_benchmarks_are_gated_on_their_median_time_and_allocations(self):
        self.compare("100", "100", "--parse", code=0)
        verdict = self.compare("100 1", "120 2", "--parse", code=1)
        [(_, first, allocs), (_, second, wall)] = self.rejected(verdict)
        self.assertRegex(f"{first} {allocs} {second} {wall}",
                         r"^default/\S*A\S* allocs default/\S*B\S* wall_seconds$")
        self.assertAlmostEqual(verdict["cells"][second][wall]["candidate_median"] * 1e9, 120)

    def test_output_without_results_is_a_failed_trial(self):
        verdict = self.tare_json("compare", "--parse", "--json", "echo a", "echo b", code=1)
        self.assertIn("no results", verdict["rejections"][0]["reason"])
        self.assert_refused(["compare", "--from", "excel", "true", "true"], "excel")
        self.assert_refused(["compare", "--suite", "catch2", "true", "true"], "google-benchmark")

    def test_listed_benchmarks_run_alone_in_adjacent_pairs(self):
        verdict = self.compare("100", "120", "--parse", "--cells-from", LIST, code=1)
        self.assertEqual(self.rejected(verdict),
                         [("material_regression", "BenchmarkB", "wall_seconds")])
        self.assertEqual((self.dir / "ran").read_text().split()[:4],
                         ["BenchmarkA", "BenchmarkA", "BenchmarkB", "BenchmarkB"])

    def test_a_decided_benchmark_stops_and_the_others_go_on(self):
        self.compare("100", "$((90 + TARE_ROUND % 2 * 30))", "--parse", "--cells-from", LIST,
                     "--max-rounds", 20, code=3)
        ran = (self.dir / "ran").read_text().split()
        self.assertEqual((ran.count("BenchmarkA"), ran.count("BenchmarkB")), (20, 40))

    def test_a_new_benchmark_is_listed_and_a_lost_one_rejected(self):
        def only_on(side):
            return f'echo BenchmarkA; [ "$TARE_SIDE" != {side} ] || echo BenchmarkB'
        verdict = self.compare("1", "1", "--parse", "--cells-from", only_on("candidate"), code=0)
        self.assertEqual(verdict["new"], [{"cell": "BenchmarkB"}])
        verdict = self.compare("1", "1", "--parse", "--cells-from", only_on("reference"), code=1)
        self.assertEqual(self.rejected(verdict), [("missing_metric", "BenchmarkB", "wall_seconds")])

    def test_a_listing_that_fails_or_is_empty_is_an_error(self):
        for listing, phrase in (("echo broken >&2; exit 4", "broken"), ("true", "no name")):
            self.assert_refused(["compare", "--cells-from", listing, "true", "true"], phrase)

    def test_listed_benchmarks_need_enough_rounds_for_all_their_tests(self):
        self.assert_refused(["compare", "--cells-from", "seq 100", "--rounds", 10, "true", "true"],
                            "100 tests need at least 14 rounds")

    def test_shards_merge_and_a_lost_one_is_missing_trials(self):
        for shard, code in ((1, 0), (2, 1)):
            self.compare("100", "120", "--parse", "--cells-from", LIST, "--shard", f"{shard}/2",
                         code=code)
            shutil.move(self.dir / "r.json", self.dir / f"{shard}.json")
        merged = self.tare("convert", "1.json", "2.json").stdout
        verdict = self.tare_json("judge", "-", "--json", input=merged, code=1)
        self.assertEqual(self.rejected(verdict),
                         [("material_regression", "BenchmarkB", "wall_seconds")])
        self.assertEqual(self.rejected(self.tare_json("judge", "1.json", "--json", code=1))[0],
                         ("missing_trial", "BenchmarkB", None))

    def test_a_contract_lists_and_parses_and_its_directory_is_judged_again(self):
        self.write("c.json", {
            "name": "suite", "reference": {"env": {"B": 100}}, "candidate": {"env": {"B": 120}},
            "cells": [{"id": "micro", "cells_from": LIST, "run": "sh suite $B", "parse": True},
                      {"id": "default", "run": "sh suite 100", "parse": "go"}]})
        verdict = self.tare_json("gate", "c.json", "--out", "run", "--json", "--no-where", code=1)
        self.assertEqual(self.rejected(verdict),
                         [("material_regression", "micro/BenchmarkB", "wall_seconds")])
        self.assertEqual(self.tare_json("judge", "run", "--json", code=1), verdict)

        # Resuming runs the lost round alone, and the record comes out with the same trials.
        def trials():
            return sorted((each["cell"], each["round"], each["side"])
                          for each in self.tare_json("convert", "run")["trials"])
        whole = trials()
        last = max(round_ for _, round_, _ in whole)
        shutil.rmtree(self.dir / "run" / "trials" / f"round-{last}")
        ran = self.dir / "ran"
        before = len(ran.read_text().split())
        resumed = self.tare_json("gate", "c.json", "--out", "run", "--json", "--resume",
                                 "--no-where", code=1)
        self.assertEqual(self.rejected(resumed), self.rejected(verdict))
        self.assertEqual(trials(), whole)
        self.assertIn(len(ran.read_text().split()) - before, range(1, before // 2))


if __name__ == "__main__":
    unittest.main()
