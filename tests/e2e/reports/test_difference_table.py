"""tare report OLD NEW, against known figures and against benchstat's own answers."""
import re
import unittest

from harness import DATA, TareTest, needs_data
from records import one_side

BENCHSTAT = DATA / "results" / "go-bench" / "benchstat"
PREFIXES = {"n": 1e-9, "µ": 1e-6, "m": 1e-3, "k": 1e3, "Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "": 1}
MEDIAN = r"(?<= )([\d.]+) ?([nµmk]|[KMG]i|)(?:s|B|B/s)?(?= |$)(?: +± (\d+)%)?"


def figures(line):
    """A row's name, medians, spreads, change and p-value, in either program's layout."""
    name, rest = line.removeprefix("Benchmark").split(" ", 1)
    sides = re.findall(MEDIAN, " " + re.split(r"\(|only in", rest)[0])
    change = re.search(r"(?<= )(~|[-+]?\d+\.\d\d%)(?= |$)", rest)
    p_value = re.search(r"p=([\d.]+)", rest)
    return (name, [float(number) * PREFIXES[prefix] for number, prefix, _ in sides],
            [spread for _, _, spread in sides], change and change[1].lstrip("+"),
            p_value and p_value[1])


def rows(text):
    return [figures(line) for line in text.splitlines()
            if re.match(r"\S+ {2,}(-|[\d.]+)", line)]


class DifferenceTable(TareTest):
    def report(self, old, new):
        self.write("old", old), self.write("new", new)
        return self.tare("report", "old", "new").stdout

    def test_medians_spread_change_and_a_geomean_of_the_common_cells(self):
        text = self.report(
            one_side({"a": [1, 2, 3, 4, 5, 6], "b": [8] * 6, "few": [1], "gone": [9]}),
            one_side({"a": [7] * 6, "b": [8] * 7, "few": [4], "added": [9], "bad": ["no\ntable"]}))
        self.assertEqual([" ".join(line.split()) for line in text.splitlines()[:9]], [
            "wall_seconds old new change",
            "a 3.500 s ± 71% 7.000 s ± 0% +100.00% (p=0.002 n=6) worse",
            "b 8.000 s ± 0% 8.000 s ± 0% ~ (p=1.000 n=6+7)",
            "few 1.000 s 4.000 s ~ (p=1.000 n=1) +300.00%, too few samples to test",
            "gone 9.000 s - only in old",
            "added - 9.000 s only in new",
            "geomean 3.037 s 6.073 s +100.00% (of 3 in 5)",
            "",
            "Failed in new: bad, 1 time: no\\ntable"])
        self.assertIn("tare compare", text)

    def test_summaries_show_their_change_without_a_test(self):
        text = self.report("a time: [1 ns 2 ns 3 ns]", "a time: [2 ns 3 ns 4 ns]")
        self.assertRegex(text, r"2\.000 ns +3\.000 ns +\+50\.00% +\(summaries, not tested\)\n")

    def assert_matches(self, ours, expected, count):
        theirs = rows((BENCHSTAT / expected).read_text())
        self.assertEqual(len(theirs), count)
        self.assertEqual([row[0] for row in ours], [row[0] for row in theirs])
        for mine, other in zip(ours, theirs):
            with self.subTest(expected=expected, row=mine[0]):
                self.assertEqual(len(mine[1]), len(other[1]))
                for median, stated in zip(mine[1], other[1]):
                    self.assertLessEqual(abs(median - stated), stated * 0.001)
                self.assertEqual(mine[3:], other[3:])
                if mine[4]:
                    self.assertEqual(mine[2], other[2])

    def by_note(self, name):
        heading, before, after = re.split(r"note: \w+", (BENCHSTAT / f"{name}.txt").read_text())
        return rows(self.report(heading + before, heading + after))

    @needs_data
    def test_every_figure_of_the_crc_suite_is_benchstat_s(self):
        text = self.tare("report", BENCHSTAT / "crc-old.txt", BENCHSTAT / "crc-new.txt").stdout
        self.assert_matches(rows(text), "crcIgnore.stdout", 74)

    @needs_data
    def test_benchstat_s_csv(self):
        ours = rows(self.tare("report", BENCHSTAT / "old.txt", BENCHSTAT / "new.txt").stdout)
        stated = (BENCHSTAT / "csvOldNew.stdout").read_text().splitlines()[5:]
        self.assertEqual(len(ours), 3)
        for mine, line in zip(ours, stated):
            name, old, old_spread, new, new_spread, change, test = line.split(",")
            self.assertEqual((mine[0], mine[2], mine[3], mine[4] or ""),
                             (name, [old_spread[:-1], new_spread[:-1]], change, test[2:7]))
            for median, exact in zip(mine[1], (old, new)):
                self.assertAlmostEqual(median / float(exact), 1, 3)

    @needs_data
    def test_benchstat_s_ties_small_samples_and_exact_units(self):
        for name, count in (("issue19634", 1), ("smallSample", 1), ("units", 3)):
            self.assert_matches(self.by_note(name), f"{name}.stdout", count)

    @needs_data
    def test_benchstat_s_one_sided_rows_and_zeros(self):
        theirs = rows((BENCHSTAT / "issue19565.stdout").read_text())
        ours = self.by_note("issue19565")
        self.assertEqual(ours[:3], theirs[:3])
        # benchstat's means are each of other benchmarks; only their change is of the common ones.
        self.assertEqual(ours[3][3], theirs[3][3])
        ours = self.by_note("zero")
        theirs = rows((BENCHSTAT / "zero.stdout").read_text())
        self.assertEqual(len(ours), 13)
        for mine, other in zip(ours, theirs):
            self.assertEqual(mine[0], other[0])
            self.assertEqual(mine[3], other[3])
            self.assertAlmostEqual(mine[1][0], other[1][0], delta=other[1][0] * 0.001)


if __name__ == "__main__":
    unittest.main()
