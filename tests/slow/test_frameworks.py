"""The --suite presets on real Google Benchmark, Go and criterion binaries.

Each suite has a benchmark that SLOWER=1 makes a hundred times slower, and the budget allows
ten times, so no noise decides a verdict.
"""
import os
import re
import unittest
from pathlib import Path

from harness import TareTest, needs_program

GOOGLE = r"""
#include <benchmark/benchmark.h>
#include <cstdio>
#include <cstdlib>
static void work(benchmark::State &state, int steps)
{
    puts("{ a benchmark may print");
    if (!steps)
        state.SkipWithError("no device");
    for (auto _ : state)
        for (int i = 0; i < steps; i++)
            benchmark::DoNotOptimize(i);
}
int main(int argc, char **argv)
{
    benchmark::RegisterBenchmark("copy<int[2]>/a+b {x}", work, 1000);
    benchmark::RegisterBenchmark("sum", work, getenv("SLOWER") ? 100000 : 1000);
    benchmark::RegisterBenchmark("sum/8", work, 1000);
    benchmark::RegisterBenchmark("device", work, getenv("DEVICE") ? 1000 : 0);
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
}
"""
GO = """package suite
import ("os"; "testing")
var sink int
func work(b *testing.B, steps int) {
    for n := 0; n < b.N; n++ { for i := 0; i < steps; i++ { sink += i } }
}
func TestNeverRuns(t *testing.T) { t.Fatal("tests are not benchmarks") }
func BenchmarkSum(b *testing.B) {
    if os.Getenv("SLOWER") != "" { work(b, 100000) } else { work(b, 1000) }
}
func BenchmarkDevice(b *testing.B) {
    if os.Getenv("DEVICE") == "" { b.Skip("no device") }
    work(b, 1000)
    b.ReportMetric(7, "p99-ns")
}
func BenchmarkSumSizes(b *testing.B) {
    b.Run("n=1", func(b *testing.B) { work(b, 1000) })
    b.Run("n=2", func(b *testing.B) { work(b, 2000) })
}
"""
CRITERION = """use criterion::{black_box, criterion_group, criterion_main, Criterion};
fn all(c: &mut Criterion) {
    let steps = if std::env::var("SLOWER").is_ok() { 100000 } else { 1000 };
    for (name, steps) in [("sum (a+b)", steps), ("sum (a+b) again: the long name", 1000)] {
        let mut group = c.benchmark_group("g");
        // Criterion 0.3 takes whole seconds from its flags, and less only from here.
        group.warm_up_time(std::time::Duration::from_millis(5));
        group.measurement_time(std::time::Duration::from_millis(20));
        group.bench_function(name, |b| b.iter(|| (0..steps).for_each(|i| { black_box(i); })));
    }
}
criterion_group!(benches, all);
criterion_main!(benches);
"""
REGISTRY = Path("/usr/share/cargo/registry")


class Frameworks(TareTest):
    def check(self, *case):
        self.check_with((), *case)
        verdict = self.check_with(("--lockstep", "--jobs", 2), *case)
        for cell in verdict["cells"].values():
            self.assertGreaterEqual(cell.get("wall_seconds", {"plain_pairs": 3})["plain_pairs"], 3)

    def check_with(self, flags, suite, binary, slower, others):
        verdict = self.tare_json("compare", "--suite", suite, "--budget", "wall=900%", "--json",
                                 *flags, binary, f"SLOWER=1 {binary}", code=1)
        self.assertEqual([each["cell"] for each in verdict["rejections"]], [slower])
        timed = {name for name, cell in verdict["cells"].items() if "wall_seconds" in cell}
        self.assertEqual(len(timed), 1 + len(others), timed)
        for other in others:
            self.assertTrue(any(name.startswith(other) for name in timed), timed)
        self.assertLess(verdict["cells"][slower]["wall_seconds"]["reference_median"], 1e-3)
        return verdict

    def compare(self, suite, reference, candidate, code=0):
        return self.tare("compare", "--suite", suite, "--budget", "wall=9000%", reference,
                         candidate, code=code).stdout

    def check_skips(self, suite, command):
        self.assertRegex(self.compare(suite, command, command), "evice ran on neither side")
        self.assertRegex(self.compare(suite, command, "DEVICE=1 " + command), "New.*evice")
        self.assertRegex(self.compare(suite, "DEVICE=1 " + command, command, code=1),
                         "evice, the candidate failed.*skipped")

    @unittest.skipUnless(Path("/usr/include/benchmark").is_dir(), "libbenchmark is not installed")
    def test_google_benchmark(self):
        self.run_program("c++", self.write("suite.cpp", GOOGLE), "-o", "suite", "-lbenchmark")
        self.check("google-benchmark", "./suite", "sum", ["copy<int[2]>/a+b {x}", "sum/8"])
        self.check_skips("google-benchmark", "./suite --benchmark_filter='device|8'")
        # As in a container, which can't write to tare's folder.
        self.write("apart", 'for word; do shift; case $word in --benchmark_out=*) exit 1;; esac; '
                            'set -- "$@" "$word"; done; ./suite "$@" | grep -v "may print"')
        self.assertIn("sum/8", self.compare("google-benchmark", *["sh apart"] * 2))

    @needs_program("go")
    def test_go(self):
        self.write("go.mod", "module example.test/suite\ngo 1.18\n")
        self.write("suite_test.go", GO)
        self.run_program("go", "test", "-c", "-o", "suite", "-vet=off",
                         env={"GOPROXY": "off", "GOFLAGS": "", "GOCACHE": str(self.dir / "cache"),
                              "GOPATH": str(self.dir / "go")})
        self.check("go", "./suite", "BenchmarkSum",
                   ["BenchmarkSumSizes/n=1", "BenchmarkSumSizes/n=2"])
        self.check_skips("go", "./suite -test.bench='Device|Sum$'")
        for flag in ("-test.bench='Sizes/n=2|Device'", '-test.bench "$F"', '"--test.bench=$F"'):
            command = f"export DEVICE=1 F='Sizes/n=(2|3)|Device'; ./suite {flag}"
            text = self.compare("go", command, command)
            self.assertEqual(set(re.findall(r"(?m)^Benchmark(\w+(?:/n=\d)?)", text)) - {"SumSizes"},
                             {"SumSizes/n=2", "Device"}, text)
            self.assertIn("p99_seconds", text)

    @unittest.skipUnless(any(REGISTRY.glob("criterion-0*")), "criterion is not installed")
    def test_criterion(self):
        self.write("Cargo.toml", '[package]\nname = "suite"\nversion = "0.1.0"\nedition = "2021"\n'
                                 '[dependencies]\ncriterion = "*"\n[profile.dev]\ndebug = false\n')
        self.write("src/main.rs", CRITERION)
        self.write("home/config.toml", '[source.crates-io]\nreplace-with = "packaged"\n'
                                       f'[source.packaged]\ndirectory = "{REGISTRY}"\n')
        # The packaged crates go with the packaged compiler.
        self.run_program("/usr/bin/cargo", "build", "--offline", "--quiet", timeout=550,
                         env={"CARGO_HOME": str(self.dir / "home"),
                              "PATH": "/usr/bin:" + os.environ["PATH"]})
        self.check("criterion", "target/debug/suite", "g/sum (a+b)",
                   ["g/sum (a+b) again: the long name"])
        self.assertFalse((self.dir / "target" / "criterion").exists())

        self.write("log", self.run_program("target/debug/suite", "--bench", "--noplot",
                                           "--nresamples", "1001").stdout)
        for source, trials in (("log", 1), ("target/criterion", 100)):
            cells = [each["cell"] for each in self.tare_json("convert", source)["trials"]]
            self.assertEqual(sorted(cells), ["g/sum (a+b)"] * trials +
                             ["g/sum (a+b) again: the long name"] * trials)


if __name__ == "__main__":
    unittest.main()
