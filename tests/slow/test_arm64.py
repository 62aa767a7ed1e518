"""libtare's unit tests, built for arm64 and run under qemu-user."""
import unittest

from harness import SOURCE, TareTest, needs_program


@needs_program("qemu-aarch64")
@needs_program("aarch64-linux-gnu-gcc")
class Arm64(TareTest):
    def test_the_library_passes_its_tests(self):
        self.assertIn("Every test passed on arm64",
                      self.run_program(SOURCE / "tests" / "arm64" / "run", timeout=550).stdout)


if __name__ == "__main__":
    unittest.main()
