"""The Rust crates: their own tests and lints, the examples, and installing into a fresh project.

All is built offline by Debian's cargo, which goes with Debian's packaged crates.
"""
import os
import re
import shlex
import tarfile
import unittest
from pathlib import Path

from checkout import make_repository
from dashboard import DashboardTest
from harness import BUILD, SANITIZER, SOURCE, TareTest
from manual import way_in
from serving import ServeTest

CRATE = SOURCE / "bindings" / "rust"
REGISTRY = Path("/usr/share/cargo/registry")
TARGET = BUILD / "tests" / "rust"
CONFIG = ('[source.crates-io]\nreplace-with = "packaged"\n'
          f'[source.packaged]\ndirectory = "{REGISTRY}"\n[profile.dev]\ndebug = false\n')
PROGRAM = """
#[global_allocator]
static HEAP: tare::CountingAllocator = tare::CountingAllocator(std::alloc::System);

/// libtare has an internal function of this name.
#[no_mangle]
pub extern "C" fn buffer_free() { std::process::abort() }

fn main() {
    let blocks = std::env::args().nth(1).unwrap().parse().unwrap();
    tare::Counter::new("rows_total", "Rows read.").add(3);
    let stage = tare::Stage::begin("load");
    (0..blocks).for_each(|_| drop(vec![1u8; 10]));
    stage.end(blocks);
    tare::Engine::new("sql").record_demotion(blocks);
    println!("{:?}", tare::check());
    std::io::stdin().read_line(&mut String::new()).unwrap();
}
"""


def needs_tool(name):
    return unittest.skipUnless(Path("/usr/bin", name).exists(), f"Debian's {name} is not installed")


def needs_crate(name):
    return unittest.skipUnless(any(REGISTRY.glob(name + "-[0-9]*")),
                               f"librust-{name}-dev is not installed")


@needs_tool("cargo")
@needs_crate("cc")
@needs_crate("tokio")
@unittest.skipIf(SANITIZER, "the crate builds its own libtare, with no sanitizer")
class CargoTest(TareTest):
    def cargo(self, *arguments, cwd=CRATE, target=TARGET):
        self.write("home/config.toml", CONFIG)
        return self.run_program("/usr/bin/cargo", *arguments, cwd=cwd, env={
            "CARGO_HOME": str(self.dir / "home"), "CARGO_TARGET_DIR": str(target),
            "PATH": "/usr/bin:" + os.environ["PATH"]}).stdout


class Crates(CargoTest):
    def test_its_tests_pass_and_its_examples_measure(self):
        self.assertIn("test mistakes_record_nothing_and_are_named ... ok", self.cargo("test"))
        examples = TARGET / "debug" / "examples"
        page = self.run_program(examples / "router").stdout
        self.assertRegex(page, r'(?m)^answers_total\{.*route="/health".*\} 60$')
        self.assertRegex(page, r'(?m)^open_requests\w*\{.*route="/generate".*\} 1$')
        self.assertRegex(self.run_program(examples / "query").stdout,
                         r"(?s)Filter: 262144 rows in, 131072 out.*4 spills of 1048576.*execute")
        self.assertRegex(self.run_program(examples / "checkpoint").stdout,
                         r"(?s)submit: .* samples: 10,.*evict: .* samples: 6,")

    def test_switched_off_it_builds_and_says_so(self):
        self.assertIn("check_says_so ... ok", self.cargo("test", "--features=off", "--test=off"))

    @needs_tool("cargo-clippy")
    def test_clippy(self):
        self.cargo("clippy", "--all-targets", "--", "-Dwarnings")

    @needs_tool("rustfmt")
    def test_format(self):
        files = [path for folder in (CRATE, SOURCE / "bench" / "rust")
                 for path in folder.rglob("*.rs") if "target" not in path.relative_to(folder).parts]
        self.run_program("/usr/bin/rustfmt", "--check", "--edition=2021", *files)

    @needs_crate("metrics")
    @needs_tool("cargo-clippy")
    def test_the_recorder(self):
        self.assertIn("the_macros_reach_tare ... ok", self.cargo("test", cwd=CRATE / "metrics"))
        self.cargo("clippy", "--all-targets", "--", "-Dwarnings", cwd=CRATE / "metrics")


class Installing(CargoTest, DashboardTest, ServeTest):
    def build_with(self, flag, place):
        self.assertRegex((CRATE / "README.md").read_text(), f"cargo add tare {flag} ")
        self.write("app/Cargo.toml", '[package]\nname = "app"\nversion = "0.1.0"\n')
        self.write("app/src/main.rs", "extern crate tare;\n" + PROGRAM)
        for command in (("add", "tare", flag, place), ("build",)):
            self.cargo(*command, cwd=self.dir / "app", target=self.dir / "target")
        return self.dir / "target" / "debug" / "app"

    def check_shows(self, app):
        process = self.start(app, 5)
        self.assertEqual(process.stdout.readline(), "Ok(())\n")
        self.assertEqual(self.serve().scrape()['rows_total{program="app"}'], 3)
        self.top(process.pid).expect("rows_total", "total 3 ")
        budgets = ("--budget", "stage.load.allocs=0,exact", "--budget", "rows_total=0,higher",
                   "--budget", "tare_engine_spilled_bytes_total*=0,exact")
        self.tare("compare", *budgets, f"{app} 5", f"{app} 05")
        verdict = self.tare_json("compare", "--json", "--no-where", *budgets,
                                 f"{app} 5", f"{app} 6", code=1)
        self.assertEqual({re.sub(r"\{.*", "", each["metric"]) for each in verdict["rejections"]},
                         {"stage.load.allocs", "tare_engine_spilled_bytes_total"})

    def test_from_a_package(self):
        self.cargo("package", "--allow-dirty", "--no-verify", target=self.dir / "made")
        [package] = self.dir.glob("made/package/*.crate")
        with tarfile.open(package) as archive:
            archive.extractall(self.dir)
        self.check_shows(self.build_with("--path", self.dir / package.stem))

    def test_from_a_git_url_by_the_front_pages_way_in(self):
        command, program = way_in("rust")
        repository = make_repository(self.dir / "repository")
        *start, flag, place = shlex.split(command.replace("$CHECKOUT", str(repository)))
        self.assertEqual(start, ["cargo", "add", "tare"])
        app = self.build_with(flag, place)
        self.check_shows(app)
        self.write("app/src/main.rs", program)
        self.cargo("build", cwd=self.dir / "app", target=self.dir / "target")
        self.assertRegex(self.tare("run", app).stdout, r"(?s)commit_seconds +1 .*rows_total +100")


if __name__ == "__main__":
    unittest.main()
