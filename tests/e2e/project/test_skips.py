"""A test that did not run is never shown as passed."""
import sys
import unittest

from harness import SOURCE, TareTest

PASSES = "    def test_a(self): pass\n"
SKIPS = "    def test_b(self): self.skipTest('no tool')\n"
FAILS = "    def test_c(self): self.fail()\n"


class Skips(TareTest):
    def run_file(self, body, code):
        """Gives the skips that were noted."""
        skips = self.write("skips", "")
        path = self.write("test_x.py", f"import unittest\nclass X(unittest.TestCase):\n{body}")
        self.run_program(sys.executable, "-B", SOURCE / "tests" / "support" / "run_file.py", path,
                         env={"TARE_TEST_SKIPS": str(skips)}, code=code)
        return skips.read_text()

    def test_a_file_that_skips_everything_is_skipped(self):
        self.run_file(SKIPS, code=77)
        self.run_file("    @classmethod\n    def setUpClass(cls): raise unittest.SkipTest('no')\n"
                      + PASSES, code=77)

    def test_a_file_that_skips_a_part_passes_and_names_that_part(self):
        self.assertEqual(self.run_file(PASSES + SKIPS, code=0),
                         "Skipped test_x.X.test_b: no tool\n")
        self.assertEqual(self.run_file(PASSES, code=0), "")

    def test_a_skip_hides_no_failure(self):
        self.run_file(SKIPS + FAILS, code=1)

    def test_a_file_with_no_test_fails(self):
        self.run_file("    pass\n", code=1)


if __name__ == "__main__":
    unittest.main()
