"""The Go package compiles libtare through a stub for each source."""
import re
import unittest

from harness import SOURCE


class GoStubs(unittest.TestCase):
    def test_every_source_has_one(self):
        included = [re.search(r'#include "(.*)"', stub.read_text())[1]
                    for stub in SOURCE.glob("bindings/go/internal/native/*.c")]
        sources = [str(path.relative_to(SOURCE)) for path in SOURCE.glob("lib/**/*.c")]
        self.assertCountEqual(included, sources, "run bindings/go/internal/native/stubs")


if __name__ == "__main__":
    unittest.main()
