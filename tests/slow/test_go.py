"""The Go package: its own tests, its README's installs, and its programs under the tool."""
import re
import unittest
from pathlib import Path

from checkout import make_repository
from dashboard import DashboardTest
from harness import BUILD, SANITIZER, SOURCE, TareTest, needs_program, strict_json
from manual import way_in
from serving import ServeTest

PACKAGE = SOURCE / "bindings" / "go"
README = (PACKAGE / "README.md").read_text()
FROM_GIT, FROM_PACKAGE, FROM_CHECKOUT = re.findall(r"```sh\n(.*?)```", README, re.S)
[PROGRAM] = re.findall(r"```go\n(.*?)```", README, re.S)
DEBIAN = Path("/usr/share/gocode")

# The README's program, which then allocates as many blocks as it is told, or waits.
SUBJECT = PROGRAM.replace('"log"', '"log"\n"os"\n"strconv"').rstrip("}\n") + """
    if len(os.Args) == 1 {
        os.Stdout.WriteString("ready\\n")
        os.Stdin.Read(make([]byte, 1))
        return
    }
    for n, _ := strconv.Atoi(os.Args[1]); n > 0; n-- {
        block = make([]byte, 1<<16)
    }
}

var block []byte
"""

THROUGH_C = """package main

// #include <stdlib.h>
// #include <tare/tare.h>
import "C"
import "fmt"

func main() {
    var held C.uint64_t
    fmt.Println(C.tare_heap_held(&held), C.GoString(C.tare_last_error()))
    fmt.Println(C.tare_heap_sampler_start(0) != nil)
    stage := C.tare_stage_begin(C.CString("load"))
    C.malloc(1 << 20)
    C.tare_stage_end(stage, 1)
    fmt.Print(C.GoString(C.tare_snapshot_text(C.tare_snapshot_take(), C.TARE_FORMAT_JSON, nil)))
}
"""


@needs_program("go")
class GoTest(TareTest):
    def setUp(self):
        super().setUp()
        # Go's cache does not see libtare's sources, but it does see the flags.
        newest = max(path.stat().st_mtime_ns for folder in ("lib", "include")
                     for path in (SOURCE / folder).rglob("*.[ch]"))
        # Git may reach nothing but files, and Go nothing but git.
        config = self.write("gitconfig", '[protocol]\nallow=never\n[protocol "file"]\nallow=always')
        self.env.update(CC="gcc", CGO_ENABLED="1", CGO_CFLAGS=f"-O0 -DSOURCES_CHANGED={newest}",
                        GOPROXY="off", GOFLAGS="-modcacherw -buildvcs=false",
                        GOMODCACHE=str(self.dir / "modules"), GIT_CONFIG_GLOBAL=str(config))


class OwnTests(GoTest):
    def go(self, *arguments, **env):
        return self.run_program("go", *arguments, cwd=PACKAGE, env=env).stdout

    @unittest.skipUnless((DEBIAN / "src/github.com/prometheus/client_golang").is_dir(),
                         "Debian's client_golang is not installed")
    def test_they_pass_with_vet_and_the_race_detector(self):
        # Debian's Go libraries are a GOPATH. A lasting one lets Go's cache serve the next run.
        link = BUILD / "tests/gopath/src/tare.example/tare.git"
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(SOURCE)
        packages = [f"tare.example/tare.git/bindings/go{name}"
                    for name in ("", "/prombridge", "/internal/native", "/examples/crawler")]
        env = {"GO111MODULE": "off", "GOPATH": f"{link.parents[2]}:{DEBIAN}"}
        self.go("vet", "-race", *packages, **env)
        passed = self.go("test", "-race", "-count=1", *packages, **env)
        self.assertEqual(len(re.findall(r"^ok\s+\S+\s+[\d.]+s$", passed, re.M)), 2, passed)
        self.assertEqual(self.run_program("gofmt", "-l", PACKAGE, SOURCE / "bench/go").stdout, "")

    def test_without_cgo_it_is_off(self):
        self.assertIn("--- PASS", self.go("test", "-v", "-count=1", ".", CGO_ENABLED="0"))

    def test_other_systems_get_the_same_files_even_with_cgo(self):
        for system, processor in (("darwin", "arm64"), ("windows", "amd64"), ("linux", "386")):
            files = self.go("list", "-f", "{{.GoFiles}} {{.CgoFiles}} {{.CFiles}}",
                            "./internal/native", GOOS=system, GOARCH=processor)
            self.assertEqual(files, "[off.go types.go] [] []\n")


class Installs(GoTest, ServeTest, DashboardTest):
    def install(self, command, **env):
        self.project = self.write("project/main.go", SUBJECT).parent
        self.run_program("sh", "-ec", f"go mod init app\n{command}go build -o ../app",
                         cwd=self.project, env=env)
        stages = self.tare("run", "--runs", "1", "--warmup", "0", "./app 100").stdout
        self.assertIn("load", stages)

    def test_from_git_and_then_in_top_serve_and_a_budget(self):
        self.install(FROM_GIT, REPOSITORY=make_repository(self.dir / "repository").as_uri())

        budget = ("compare", "--rounds", "10", "--budget", "stage.load.alloc_bytes=10%")
        self.tare(*budget, "./app 100", "./app 101")
        self.assertIn("alloc_bytes", self.tare(*budget, "./app 100", "./app 200", code=1).stdout)
        self.assertEqual(self.start("./app").stdout.readline(), "ready\n")
        served = self.serve().scrape()
        self.assertEqual(served['rows_total{program="app"}'], 3)
        self.assertEqual(served['hits_total{program="app",route="/search"}'], 1)
        self.top().expect(r"\bapp\b", r"rows_total")

    def test_from_a_package_and_vendored(self):
        self.run_program(PACKAGE / "pack", "proxy")
        self.install(FROM_PACKAGE + "go mod vendor\n", FOLDER=str(self.dir / "proxy"))

    def test_the_front_pages_way_in(self):
        command, program = way_in("go")
        self.write("main.go", program)
        self.run_program("sh", "-ec", f"go mod init app\n{command}go build",
                         env={"CHECKOUT": str(SOURCE)})
        self.assertRegex(self.tare("run", "./app").stdout,
                         r"(?s)commit_seconds +1 .*rows_total +100")

    def test_from_a_checkout_and_the_crawler(self):
        self.install(FROM_CHECKOUT, CHECKOUT=str(SOURCE))
        self.run_program("go", "build", "-o", "../crawler",
                         "tare.example/tare.git/bindings/go/examples/crawler", cwd=self.project)
        self.assertIn("fetch", self.run_program("./crawler", "ledger.json").stdout)
        self.assertIn("index", self.tare("report", "ledger.json").stdout)
        ledger = (self.dir / "ledger.json").read_text()
        # The 2,000 pages, of more than 3,000 bytes each, are all held.
        held = re.search(r'"stage\.crawl/fetch\.held_heap_bytes": ?([\d.e+]+)', ledger)
        self.assertGreater(float(held[1]), 6e6)


@unittest.skipIf(SANITIZER, "Go can't load a sanitized library")
class TheCAllocator(GoTest):
    def test_it_gives_a_go_program_no_figure(self):
        self.write("main.go", THROUGH_C)
        self.run_program("go", "build", "main.go", env={
            "CGO_CPPFLAGS": f"-I{SOURCE}/include",
            "CGO_LDFLAGS": f"-L{BUILD} -Wl,-rpath,{BUILD} -ltare"})
        for env in ({}, {"LD_PRELOAD": str(BUILD / "libtare-heap.so")}):
            with self.subTest(env):
                done = self.run_program("./main", env=env)
                self.assertEqual(done.stderr, "")
                held, sampler, snapshot = done.stdout.split("\n", 2)
                self.assertRegex(held, "^false .*not in a Go program")
                self.assertEqual(sampler, "false")
                [stage] = strict_json(snapshot)["processes"][0]["stages"]
                self.assertEqual(stage["runs"], 1)
                for figure in ("allocs", "alloc_bytes", "peak_heap_bytes", "held_heap_bytes"):
                    self.assertIsNone(stage.get(figure), figure)


if __name__ == "__main__":
    unittest.main()
