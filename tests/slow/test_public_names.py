"""Holds the packages for Rust, Go and Python to the public names of every release."""
import shutil
import unittest
from pathlib import Path

from harness import SOURCE, TareTest, needs_program

COMPAT = SOURCE / "tests" / "compat"


class PublicNames(TareTest):
    def names(self, language, source):
        return set(self.run_program(COMPAT / "write-names", language, source).stdout.splitlines())

    def check(self, language, breaks):
        """Each break is a file, a text, its replacement, and part of a line that is then lost."""
        released = {line for path in COMPAT.glob(f"baseline/*/names/{language}.txt")
                    for line in path.read_text().splitlines()}
        self.assertEqual(sorted(released - self.names(language, SOURCE)), [])

        package = shutil.copytree(SOURCE / "bindings" / language, self.dir / "bindings" / language,
                                  symlinks=True, ignore=shutil.ignore_patterns("target", "build"))
        for name, old, new, _ in breaks:
            text = (package / name).read_text()
            self.assertIn(old, text)
            self.write(package / name, text.replace(old, new))
        lost = "\n".join(released - self.names(language, self.dir))
        for *_, line in breaks:
            self.assertIn(line, lost)

    @needs_program("rustdoc")
    def test_rust(self):
        self.check("rust", [
            ("src/instruments.rs", "pub fn sub(", "fn sub(", "tare::DoubleGauge: pub fn sub("),
            ("src/lib.rs", "reserve(size_bytes: usize) -> R", "reserve(size_bytes: u32) -> R",
             "tare::reserve: pub fn reserve(usize)"),
            ("src/lib.rs", "pub use heap::CountingAllocator;", "", "tare::CountingAllocator"),
            ("src/ledger.rs", "unsafe impl Send for Ledger {}", "", "impl Send for Ledger"),
            ("metrics/src/lib.rs", "pub fn buckets", "fn buckets", "tare_metrics: pub fn buckets")])

    @needs_program("go")
    @unittest.skipUnless(Path("/usr/share/gocode/src/github.com/prometheus/client_golang").is_dir(),
                         "Debian's client_golang is not installed")
    def test_go(self):
        self.check("go", [
            ("options.go", "func MergeMin(", "func mergeMin(", "tare.MergeMin func()"),
            ("tare.go", "func Version()", "func Version(bool)", "tare.Version func() string"),
            ("tare.go", "(p *probe) Err(", "(p *probe) Fault(", "(*tare.Engine).Err func() error")])

    def test_python(self):
        self.check("python", [
            ("src/tare/__init__.py", '"set_program",', "", "set_program"),
            ("src/tare/_instruments.py", "def label_values(", "def each(", "Counter.label_values"),
            ("src/tare/_instruments.py", "seconds: float, weight: int = 1", "seconds, weight",
             "Timer.record can be called with 1"),
            ("src/tare/_probes.py", '"device", "host", "disk"', '"device", "host"', "'disk'")])


if __name__ == "__main__":
    unittest.main()
