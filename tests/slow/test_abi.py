"""Holds the libraries' ABI to that of every release."""
import platform
import unittest

from harness import SOURCE, TareTest, needs_program

# Newer releases of glibc have put the padding of these to use, which breaks no program.
SUPPRESSIONS = "[suppress_type]\nname_regexp = ^(_IO_FILE|posix_spawnattr_t)$\n"


@needs_program("abidiff")
@unittest.skipUnless(platform.machine() == "x86_64", "the baselines are of x86-64")
class Abi(TareTest):
    def abidiff(self, old, name):
        return self.run_program("abidiff", "--no-added-syms", "--suppressions",
                                self.write("suppressions", SUPPRESSIONS), old, name, code=None)

    def test_nothing_that_was_released_has_changed(self):
        self.run_program(SOURCE / "tests" / "compat" / "write-abi", self.dir)
        baselines = sorted(SOURCE.glob("tests/compat/baseline/*/*.abi"))
        self.assertGreaterEqual(len(baselines), 2)
        for baseline in baselines:
            done = self.abidiff(baseline, baseline.name)
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

        # The same check must see a lost function, a moved member and a renumbered constant.
        text = (self.dir / "libtare.abi").read_text()
        for old, new in (("tare_gauge_get", "tare_gauge_read"),
                         ("layout-offset-in-bits='128'", "layout-offset-in-bits='136'"),
                         ("name='TARE_TIER_DISK' value='2'", "name='TARE_TIER_DISK' value='7'")):
            self.assertIn(old, text)
            self.write("broken.abi", text.replace(old, new))
            self.assertTrue(self.abidiff("libtare.abi", "broken.abi").returncode & 4, old)


if __name__ == "__main__":
    unittest.main()
