"""Past each limit of docs/formats.md the refusal is quick and clear; so is running out of memory.
slow/test_large_inputs.py has the limits that take large files."""
import hashlib
import json
import os
import unittest

from harness import SANITIZER
from limited import MIB, LimitTest, capped, contract, counter, snapshot
from records import one_side, record, steady, trial

CHECK = "gate --check"


def nested(depth):
    return "[" * depth + "]" * depth


def bound(terms, trials):
    text = json.dumps(terms)
    return record(trials, "alternating",
                  contract={"text": text, "sha256": hashlib.sha256(text.encode()).hexdigest()})


class Limits(LimitTest):
    def test_a_file_that_is_too_large_is_not_read(self):
        path = self.write("input", "")
        os.truncate(path, 1024 * MIB + 1)
        for command in ("convert", "judge", "report", "history add"):
            self.assert_past_limit(command, None, "1.00 GiB")
        os.truncate(path, 16 * MIB + 1)
        self.assert_past_limit(CHECK, None, "16.0 MiB")

    def test_an_endless_contract_is_cut_off(self):
        self.assert_refused(["gate", "--check", "/dev/zero"], "limit", **capped(5, 256))

    def test_nesting(self):
        deep = nested(2000000)
        self.assert_past_limit("convert", '{"trials": [{"extra": %s}]}' % deep, "limit of 64")
        self.assert_past_limit("dump", '{"processes": %s}' % deep, "limit of 64")
        self.assert_past_limit(CHECK, "name: " + deep, "limit of 64")
        self.assert_past_limit(CHECK, "- " * 1000000, "limit of 64")
        self.write("input", one_side({"a": [1]}, extra={"a": json.loads(nested(61))}))
        self.tare("convert", "input")

    def test_yaml_aliases_anchors_and_directives(self):
        levels = "".join(f"    a{i + 1}: &a{i + 1} {{<<: [{f'*a{i},' * 9}]}}\n" for i in range(12))
        merges = "reference:\n  <<:\n    a0: &a0 {label: x}\n" + levels + "  env: *a12\n"
        self.assert_past_limit(CHECK, merges, "aliases expand")
        self.assert_past_limit(
            CHECK, "name: &long " + "x" * MIB + "\naccept: [" + "*long," * 9000 + "]", "alias")
        anchors = "".join(f"- &a{i} 1\n" for i in range(100000))
        self.assert_past_limit(CHECK, anchors, "1000 anchors")
        directives = "".join(f"%TAG !a{i}! x\n" for i in range(100000)) + "---\nname: n"
        for encoding in ("utf-8", "utf-16"):
            self.assert_past_limit(CHECK, directives.encode(encoding), "1000 directives")
        self.assert_past_limit(CHECK, "[" + "1," * 1000000 + "]", "1000000 values")

    def test_the_length_of_a_name(self):
        self.write("input", one_side({"a" * 4096: [{"b" * 4096: 1}]}))
        self.tare("convert", "input")
        for name in ("a" * 4097, "a" * MIB):
            for content in (one_side({name: [1]}), one_side({"a": [{name: 1}]}),
                            f"Benchmark{name.upper()} 1 1 ns/op\n", f"name,time (ms)\n{name},1\n",
                            {"results": [{"command": name, "mean": 1, "times": [1]}]}):
                self.assert_past_limit("convert", content, "4096 bytes")
            self.assert_past_limit(CHECK, contract(cells=[{"id": name}]), "4096 bytes")

    def test_a_line_of_a_log_has_no_limit(self):
        self.write("input", '{"' + '"' * 12 * MIB + "\nBenchmarkA 1 5 ns/op\n")
        [read] = self.tare_json("convert", "input")["trials"]
        self.assertEqual(read["outcome"]["values"], {"wall_seconds": 5e-9})

    def test_cells(self):
        lines = [f"BenchmarkA{i} 1 1 ns/op\n" for i in range(100001)]
        self.assert_past_limit("convert", "".join(lines), "100000 cells")
        self.assert_past_limit("convert", one_side({"a": [1]}, listed={
            cell: ["b"] * 50001 for cell in "ab"}), "100000 cells")
        for flags in (["--param", "n=1..1000000000000"], ["--param=n=1..999", "--param=m=1..999"]):
            self.assert_refused(["run", *flags, "true {n} {m}"], "limit", **capped(5, 256))

    def test_the_lists_of_a_contract(self):
        budgets = {f"m{i}_seconds": "5%" for i in range(10001)}
        self.assert_past_limit(CHECK, contract(budgets=budgets), "budgets", "10000 items")
        cells = [{"id": f"a{i}", "run": "true"} for i in range(101)]
        del budgets["m0_seconds"]
        self.assert_past_limit(CHECK, contract(cells=cells, budgets=budgets), "cells times")

    def test_rounds(self):
        def in_round(number, cells):
            return record([trial(f"c{cell}", number, side, order, 1) for cell in range(cells)
                           for order, side in enumerate(("reference", "candidate"))])
        self.assert_past_limit("judge", in_round(10**7 + 1, 1), "10000000")
        self.assert_past_limit("judge", in_round(10**6, 1000), "10000000", mebibytes=512)
        self.assert_past_limit(CHECK, contract(rounds=10**7 + 1), "10000000")

    def test_trials_times_metrics(self):
        self.assert_past_limit("report", one_side({"a": [{f"m{i}": 1} for i in range(32000)]}),
                               "trials times")

    def test_a_small_record_that_owes_many_trials_gets_a_small_verdict(self):
        cells = [{"id": f"a{i}", "run": "true"} for i in range(5000)]
        self.write("input", bound(contract(rule="spread", rounds=10**7, cells=cells),
                                  steady(1, 1, 1, "a0")))
        verdict = self.tare_json("judge", "input", "--json", code=1, **capped(5, 256))
        self.assertEqual(len({rejection["cell"] for rejection in verdict["rejections"]}), 5000)
        self.assertLess(len(verdict["rejections"]), 20000)


@unittest.skipIf(SANITIZER, "memory can't be capped under a sanitizer")
class OutOfMemory(LimitTest):
    def assert_right_or_refused(self, command, content):
        """As the cap rises, tare says that memory ran out until it gives the whole output."""
        arguments = [*command.split(), self.write("input", content)]
        expected = self.tare(*arguments)
        least = next(size for size in range(2, 100)
                     if self.tare("--version", code=None, **capped(5, size)).returncode == 0)
        for size in range(least, 200):
            done = self.tare(*arguments, code=None, **capped(5, size))
            if done.returncode == 0:
                break
            self.assertEqual((done.returncode, done.stdout), (2, ""), f"{size} MiB: {done.stderr}")
            self.assertRegex(done.stderr, "tare: .*(out of|allocate) memory")
        self.assertGreater(size, least)
        self.assertTrue(done.stdout == expected.stdout, f"{size} MiB gave other output")

    def test_a_long_string_is_never_cut_short(self):
        self.assert_right_or_refused("convert", one_side({"a": [1]}, extra={"a": "x" * 3 * MIB}))

    def test_many_keys(self):
        values = {f"m{i}": i for i in range(15000)}
        self.assert_right_or_refused("convert", one_side({"a": [values]}))

    def test_another_tools_samples(self):
        self.assert_right_or_refused("report --format html", {
            "results": [{"command": "a", "mean": 1, "times": [1.5] * 30000}]})
        self.assert_right_or_refused("convert --to go", "name,time (ms)\n" + "a,1\n" * 30000)

    def test_a_snapshot(self):
        self.assert_right_or_refused("dump --format prometheus",
                                     snapshot([counter("a_total", b=str(i)) for i in range(5000)]))

    def test_a_contract(self):
        self.assert_right_or_refused(
            CHECK, contract(cells=[{"id": f"a{i}", "run": "true"} for i in range(5000)]))


class Streaming(LimitTest):
    def test_csv_that_is_far_larger_than_its_input_is_printed_in_little_memory(self):
        self.write("input", "".join(f"BenchmarkA 1 5 unit{index}\n" for index in range(12000)))
        with open(self.dir / "out.csv", "w") as out:
            self.tare("convert", "input", "--to", "csv", stdout=out, **capped(60, 128))
        self.assertGreater((self.dir / "out.csv").stat().st_size, 12000 * 12000)


if __name__ == "__main__":
    unittest.main()
