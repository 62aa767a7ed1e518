"""tare as a stranger gets it: a moved prefix, with the source and the build gone.
test_tutorial.py has the .deb and FetchContent."""
import shutil
import tempfile
import unittest
from pathlib import Path

from checkout import copy_source, run
from harness import TareTest, find_program, needs_program

PROGRAM = """
#include <stdlib.h>
#include <tare/tare.h>
/* An internal name of libtare's, which a static link must not trip over. */
int buffer_free;
int main(int argc, char **argv)
{
    tare_timer_record(tare_timer_new("step_seconds", "One step"), 1000 * atoi(argv[1]));
    return 0;
}
"""
PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(app C)
find_package(tare 1 REQUIRED)
add_executable(app app.c)
target_link_libraries(app PRIVATE tare::tare)
add_executable(app_static app.c)
target_link_libraries(app_static PRIVATE tare::static)
"""
INLINE_PROGRAM = """#include <stdio.h>
#include <tare/tare.h>

#define RECORD() (tare_counter_add(tare_counter_new("calls_total", ""), 1), \\
                  tare_histogram_record(tare_histogram_new("sizes", ""), 7), \\
                  tare_timer_record(tare_timer_new("took_seconds", ""), 7))

#ifdef __x86_64__
__attribute__((target("arch=core2"), noinline))
#endif
static void tuned(void) { RECORD(); }

int main(void)
{
    for (int i = 0; i < 100; i++, tuned())
        RECORD();
    return !tare_snapshot_write(tare_snapshot_take(), TARE_FORMAT_PROMETHEUS, stdout);
}
"""


class Installed(TareTest):
    @classmethod
    def setUpClass(cls):
        cls.root = Path(tempfile.mkdtemp(prefix="tare-install-"))
        cls.addClassCleanup(shutil.rmtree, cls.root)
        source, build = copy_source(cls.root / "source"), cls.root / "build"
        run("cmake", "-S", source, "-B", build, "-G", "Ninja", "-DTARE_BUILD_EXAMPLES=OFF")
        run("cmake", "--build", build)
        run("cmake", "--install", build, "--prefix", cls.root / "first place")
        shutil.rmtree(build)
        shutil.rmtree(source)
        cls.prefix = (cls.root / "first place").rename(cls.root / "moved")

    def compare(self, program):
        verdict = self.run_program(
            self.prefix / "bin" / "tare", "compare", "--heap", "--budget", "step_seconds.sum=5%",
            "--all-metrics", f"{program} 100", f"{program} 200", code=1).stdout
        self.assertIn("step_seconds.sum rose by 100%", verdict)
        self.assertRegex(verdict, r"\nallocs +\d")

    def test_a_moved_prefix_serves_pkg_config(self):
        [folder] = self.prefix.glob("lib*/**/pkgconfig")
        flags = self.run_program("pkg-config", "--cflags", "--libs", "tare",
                                 env={"PKG_CONFIG_LIBDIR": str(folder)}).stdout.split()
        self.run_program("cc", self.write("app.c", PROGRAM), *flags, "-o", "app")
        self.compare("./app")

    def test_a_moved_prefix_serves_find_package(self):
        self.write("app.c", PROGRAM)
        self.write("CMakeLists.txt", PROJECT)
        self.run_program("cmake", "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.run_program("cmake", "--build", "out")
        self.compare("out/app")
        self.compare("out/app_static")

    def test_the_libraries_have_sonames_and_export_versioned_api_alone(self):
        for name in ("libtare", "libtare-heap"):
            [library] = self.prefix.glob(f"lib*/**/{name}.so")
            self.assertIn(f"[{name}.so.1]", self.run_program("readelf", "-d", library).stdout)
            symbols = self.run_program("nm", "-D", "--defined-only", "-j", library).stdout.split()
            own = [symbol for symbol in symbols if symbol.startswith("tare_")]
            self.assertTrue(own and all("@@TARE_1" in symbol for symbol in own), own)
            if name == "libtare":
                self.assertEqual([each for each in symbols if each[:5].lower() != "tare_"], [])
        [archive] = self.prefix.glob("lib*/**/libtare.a")
        symbols = self.run_program("nm", "-g", "--defined-only", "-j", archive).stdout.split()
        self.assertEqual([each for each in symbols if not each.startswith("tare")], [])

    def test_each_header_compiles_alone_as_strict_c_and_cpp(self):
        headers = sorted(self.prefix.glob("include/tare/*"))
        self.assertIn("tare.h", [header.name for header in headers])
        for header in headers:
            if header.stem in ("cuda", "opencl"):
                continue
            for language, standard in (("c", "c11"), ("c++", "c++11"))[header.suffix == ".hpp":]:
                self.run_program("cc", "-x", language, f"-std={standard}", "-Wall", "-Wextra",
                                 "-Wconversion", "-Wpedantic", "-Werror", "-fsyntax-only",
                                 "-I", self.prefix / "include", "-",
                                 input=f"#include <tare/{header.name}>\n")

    def test_the_inline_calls_build_and_count_under_a_users_flags(self):
        [archive] = self.prefix.glob("lib*/**/libtare.a")
        source = self.write("inline.c", INLINE_PROGRAM)
        for compiler in filter(None, map(find_program, ("gcc", "clang"))):
            for flags in ("-O0", "-Os", "-O2 -finstrument-functions", "-O2 -DTARE_NO_INLINE"):
                self.run_program(compiler, *flags.split(), "-Wall", "-Wextra", "-Wcast-align",
                                 "-Wdeclaration-after-statement", "-Werror", source, archive,
                                 "-I", self.prefix / "include", "-pthread", "-lm", "-o", "inline")
                lines = self.run_program("./inline").stdout.splitlines()
                for line in ("calls_total 200", "sizes_sum 1400", "took_seconds_count 200"):
                    self.assertIn(line, lines, (compiler, flags))

    @needs_program("man")
    def test_the_man_pages_format_without_warnings(self):
        pages = sorted(self.prefix.glob("share/man/man*/*"))
        self.assertGreaterEqual(len(pages), 12)
        texts = {}
        for page in pages:
            done = self.run_program("man", "--warnings", "-l", page,
                                    env={"LC_ALL": "C.UTF-8", "MANWIDTH": "100"})
            self.assertEqual(done.stderr, "", page)
            texts[page.name] = done.stdout
        self.assertIn("--max-rounds N", texts["tare-compare.1"])

    def test_bash_completes(self):
        script = (f"source {self.prefix}/share/bash-completion/completions/tare; "
                  'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _tare; echo "${COMPREPLY[@]}"')
        for line, expected in (("com", "compare"), ("compare --bud", "--budget"),
                               ("history ch", "changes"), ("dump --format o", "openmetrics")):
            offered = self.run_program("bash", "-c", script, "-", "tare", *line.split()).stdout
            self.assertIn(expected, offered.split())

    @needs_program("fish")
    def test_fish_completes(self):
        for line, expected in (("com", "compare"), ("compare --bud", "--budget"),
                               ("history ch", "changes"), ("dump --format o", "openmetrics")):
            offered = self.run_program(
                "fish", "--no-config", "-c",
                f"source {self.prefix}/share/fish/vendor_completions.d/tare.fish; "
                f"complete -C 'tare {line}'", env={"HOME": str(self.dir)}).stdout
            self.assertIn(expected, offered.split())

    @needs_program("zsh")
    def test_zsh_completes(self):
        self.write(".zshrc", f"fpath+={self.prefix}/share/zsh/site-functions\n"
                             "autoload compinit; compinit -u\ntare() { print GOT:$* }\n")
        typing = ("zmodload zsh/zpty; zpty shell zsh -i; "
                  "zpty -w shell $'tare comp\\t--inconc\\tp\\t'; "
                  "zpty -r shell line '*GOT:compare*\n'; print -r -- $line")
        done = self.run_program("zsh", "-fc", typing, timeout=60,
                                env={"ZDOTDIR": str(self.dir), "HOME": str(self.dir),
                                     "TERM": "vt100"})
        self.assertIn("GOT:compare --inconclusive=pass", done.stdout)


if __name__ == "__main__":
    unittest.main()
