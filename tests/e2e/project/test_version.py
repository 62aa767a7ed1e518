"""Every place that states the release states the one of include/tare/base.h."""
import re
import unittest

from harness import BUILD, SOURCE, TareTest

HEADER = (SOURCE / "include/tare/base.h").read_text()
VERSION = re.findall(r'#define TARE_VERSION "(.*)"', HEADER)[0]
NUMBER = r"(\d+\.\d+\.\d+)"


def stated(pattern, *globs):
    return {(str(path.relative_to(SOURCE)), version)
            for glob in globs for path in SOURCE.glob(glob)
            for version in re.findall(pattern, path.read_text(), re.M)}


class Version(TareTest):
    def assert_all_agree(self, places):
        self.assertTrue(places)
        self.assertEqual([place for place in places if place[1] != VERSION], [])

    def test_the_headers_numbers(self):
        self.assertEqual(".".join(re.findall(r"#define TARE_VERSION_\w+ (\d+)", HEADER)), VERSION)

    def test_the_program_and_its_package(self):
        self.assertEqual(self.tare("--version").stdout, f"tare {VERSION}\n")
        self.assertIn(f"Version: {VERSION}\n", (BUILD / "tare.pc").read_text())

    def test_the_crates(self):
        """The packages for Go and Python read the header."""
        for manifest in ("bindings/rust/Cargo.toml", "bindings/rust/metrics/Cargo.toml"):
            self.assert_all_agree(stated(rf'^(?:tare = {{ )?version = "{NUMBER}"', manifest))

    def test_the_packages_images_and_tags_that_are_named(self):
        self.assert_all_agree(stated(rf"\btare[-_:]{NUMBER}", "README.md", "docs/*.md",
                                     "bindings/*/README.md", "packaging/**/*.y*ml"))
        self.assert_all_agree(stated(rf"\bv{NUMBER}", "docs/releasing.md"))


if __name__ == "__main__":
    unittest.main()
