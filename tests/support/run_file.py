"""Runs one test file for CTest. Usage: run_file.py FILE [UNITTEST_ARGUMENT...]

It exits with 77, which CTest shows as skipped, if every test skipped, and fails if there is no
test. Each skip is added to the file $TARE_TEST_SKIPS, which CTest prints when it ends.
"""
import os
import sys
import unittest
from pathlib import Path


class Result(unittest.TextTestResult):
    passed = False

    def addSuccess(self, test):
        super().addSuccess(test)
        self.passed = True

    def addSubTest(self, test, subtest, error):
        super().addSubTest(test, subtest, error)
        self.passed |= error is None


def main(path, *arguments):
    sys.path.insert(0, str(Path(path).parent))
    result = unittest.main(Path(path).stem, argv=[path, *arguments], exit=False,
                           testRunner=unittest.TextTestRunner(verbosity=2, resultclass=Result)
                           ).result
    with open(os.environ.get("TARE_TEST_SKIPS", os.devnull), "a") as skips:
        skips.writelines(f"Skipped {test.id()}: {reason}\n" for test, reason in result.skipped)
    if not result.wasSuccessful():
        return 1
    return 0 if result.passed else 77 if result.skipped else f"{path} has no test"


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
