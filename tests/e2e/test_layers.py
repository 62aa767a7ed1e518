"""Includes point one way."""
import re
import unittest

from harness import SOURCE

# A folder may include itself and the layers before its own, but no neighbour in its layer.
LAYERS = [
    "lib/support", "lib/segment", "lib/snapshot", "lib/instruments", "lib/probes",
    "preload cli/support", "cli/record cli/snapshot cli/launcher", "cli/judge", "cli/formats",
    "cli/runner cli/report cli/serve cli/top", "cli/history", "cli/commands", "cli cli/manual"]
LEVELS = {folder: level for level, layer in enumerate(LAYERS) for folder in layer.split()}


class Layers(unittest.TestCase):
    def test_no_folder_includes_one_above_or_beside_it(self):
        checked = 0
        for path in (path for root in ("lib", "preload", "cli")
                     for path in (SOURCE / root).rglob("*.[ch]")):
            own = str(path.parent.relative_to(SOURCE))
            for name in re.findall(r'#include "(\w+/.*?)"', path.read_text()):
                [header] = [root / name for root in (SOURCE / "lib", SOURCE / "cli")
                            if (root / name).exists()]
                other = str(header.parent.relative_to(SOURCE))
                self.assertTrue(other == own or LEVELS[other] < LEVELS[own], f"{path}: {name}")
                checked += 1
        self.assertGreater(checked, 100)


if __name__ == "__main__":
    unittest.main()
