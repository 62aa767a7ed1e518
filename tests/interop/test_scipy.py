"""The rule for two files that were measured apart, with SciPy as the oracle."""
import random
import unittest

import numpy
from scipy import stats

from harness import TareTest
from records import one_side


class Unpaired(TareTest):
    def test_p_values_match_scipy_on_seeded_cases_with_ties(self):
        generator = random.Random(1)
        sizes = [(generator.randint(2, 7), generator.randint(2, 7)) for _ in range(60)]
        sizes += [(generator.randint(26, 60), generator.randint(5, 60)) for _ in range(30)]
        old = {f"c{i}": [generator.randint(10, 16) for _ in range(size[0])]
               for i, size in enumerate(sizes)}
        new = {f"c{i}": [generator.randint(10, 18) for _ in range(size[1])]
               for i, size in enumerate(sizes)}
        cells = self.tare_json("judge", self.write("old.json", one_side(old)),
                               self.write("new.json", one_side(new)), "--budget", "wall=5%",
                               "--json", code=None)["cells"]
        for name, reference in old.items():
            if len(reference) > 25:
                expected = stats.mannwhitneyu(reference, new[name], method="asymptotic").pvalue
            else:
                ranks = stats.rankdata(reference + new[name])
                expected = stats.permutation_test(
                    (ranks[:len(reference)], ranks[len(reference):]),
                    lambda first, _, axis: first.sum(axis), vectorized=True,
                    n_resamples=numpy.inf).pvalue
            self.assertAlmostEqual(cells[name]["wall_seconds"]["p_value"], expected, 9, name)


if __name__ == "__main__":
    unittest.main()
