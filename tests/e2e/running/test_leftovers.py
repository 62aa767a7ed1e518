"""What an earlier build left behind may not stand in for a side's code."""
import shutil
import time
import unittest

from costed import COST, PRINTS, Case
from harness import needs_program
from running import report

MAKEFILE = "N ?= COST\nwork: work.o\nwork.o: work.c\n\tcc -g -DN=$(N) -c $(CURDIR)/work.c\n"
CMAKE = """project(w C)
set(N %d CACHE STRING "")
add_executable(work work.c)
target_compile_definitions(work PRIVATE N=${N})
"""


@needs_program("git")
@needs_program("cc")
@needs_program("make")
class Leftovers(Case):
    def setUp(self):
        super().setUp()
        self.write("repo/.gitignore", "*.o\nwork\nb\n")
        # A path among its strings makes the program differ from one folder to the next.
        self.write("repo/work.c",
                   '#include "cost.h"\nconst char *where = __FILE__ __TIME__;\n' + PRINTS % "N")
        self.write("repo/cost.h", "#define COST 10\n")
        self.write("repo/Makefile", MAKEFILE)
        self.write("repo/CMakeLists.txt", CMAKE % 10)
        self.commit(10)

    def compare(self, build="make", command="./work"):
        return ["compare", *COST, "--git", "HEAD", "--build", build, command]

    def build(self, command):
        self.run_program("sh", "-c", command, cwd=self.repo)
        time.sleep(0.02)  # past a tick of the clock that stamps files

    def test_a_makefile_that_lacks_a_dependency_is_refused_until_it_is_cleaned(self):
        self.build("make")
        self.write("repo/cost.h", "#define COST 20\n")
        before = self.state()
        self.assert_refused(self.compare(), "is stale", "--candidate-git", cwd=self.repo)
        self.assertEqual(self.state(), before)
        done = self.tare(*self.compare("make -B"), cwd=self.repo, code=1)
        self.assertNotIn("from nothing", done.stderr)

    def test_so_it_is_where_only_a_constant_was_edited(self):
        self.write("repo/work.c", '#include "cost.h"\nconst int costs[] = {1, COST};\nint i = 1;\n'
                   + PRINTS % "costs[i]")
        self.commit(10)
        self.build("make")
        self.write("repo/cost.h", "#define COST 20\n")
        self.assert_refused(self.compare(), "is stale", cwd=self.repo)

    def test_so_is_a_generated_header_that_cleaning_spares(self):
        self.git("mv", "cost.h", "cost.in")
        self.write("repo/.gitignore", "work\ncost.h\n")
        self.write("repo/work.c", '#include "cost.h"\n' + PRINTS % "COST")
        self.write("repo/Makefile", "work: cost.h\n\tcc work.c -o $@\ncost.h:\n\tcp cost.in $@\n")
        self.commit(10)
        self.build("make")
        self.write("repo/cost.in", "#define COST 20\n")
        self.assert_refused(self.compare("rm -f work; make"), "is stale", cwd=self.repo)

    def test_so_is_a_copy_of_a_script(self):
        self.write("repo/src/run.sh", report(cost=10))
        self.commit(10)
        self.build("cp -r src b")
        compare = self.compare("cp -r src b", "sh b/run.sh")
        self.assertEqual(self.tare_json(*compare, cwd=self.repo)["warnings"], [])
        self.write("repo/src/run.sh", report(cost=20))
        self.assert_refused(compare, "run.sh is stale", cwd=self.repo)

    def test_so_is_a_shared_folder_that_only_the_makefile_names(self):
        self.write("repo/Makefile", "OBJ_DIR ?= $(PLACE)/obj\nwork: $(OBJ_DIR)/work.o\n"
                   "\tcc $< -o $@\n$(OBJ_DIR)/%.o: %.c\n\tmkdir -p $(@D); cc -c $< -o $@\n")
        self.write("repo/work.c", PRINTS % 10)
        self.commit(10)
        self.write("repo/work.c", PRINTS % 20)
        self.assert_refused(self.compare(), "as the reference's made it", cwd=self.repo,
                            env={"PLACE": str(self.dir)})

    def test_so_is_a_build_that_was_made_with_other_flags(self):
        self.build("make 'N=5 -O2'")
        self.assert_refused(self.compare(), "is stale", cwd=self.repo)
        self.build("make -B N=5")
        self.assertIn("may be stale", self.tare_json(*self.compare(), cwd=self.repo)["warnings"][0])

    @needs_program("cmake")
    def test_so_is_a_value_in_cmakes_cache(self):
        build = "cmake -B b && cmake --build b"
        self.write("repo/work.c", PRINTS % "N")
        self.build(build)
        self.assertEqual(
            self.tare_json(*self.compare(build, "b/work"), cwd=self.repo)["warnings"], [])
        self.write("repo/CMakeLists.txt", CMAKE % 20)
        self.assert_refused(self.compare(build, "b/work"), "is stale", cwd=self.repo)

    def test_so_is_a_program_that_the_build_no_longer_makes(self):
        self.write("repo/build.sh", "make\necho built\n")
        self.commit(10)
        self.build("make")
        self.write("repo/work.c", "not C")
        self.assert_refused(self.compare("sh build.sh"), "work is stale", "no such file",
                            cwd=self.repo)

    def test_a_sound_build_is_checked_with_its_edited_added_and_deleted_sources(self):
        self.write("repo/Makefile", "work: $(patsubst %.c,%.o,$(wildcard *.c))\n")
        self.write("repo/work.c", "int part(void);\n" + PRINTS % "part()")
        self.write("repo/old.c", "int part(void) { return 10; }\n")
        self.commit(10)
        (self.repo / "old.c").unlink()
        self.write("repo/new.c", "int part(void) { return 4; }\n")
        self.write("repo/work.c", "int part(void);\n" + PRINTS % "2 * part()")
        self.build("make")
        done = self.tare(*self.compare(), cwd=self.repo)
        self.assertIn("from nothing", done.stderr)
        self.assertIn('"warnings": []', done.stdout)

    def test_strings_that_differ_by_folder_and_time_are_no_sign_of_staleness(self):
        self.build("make")
        self.assertEqual(self.tare_json(*self.compare(), cwd=self.repo)["warnings"], [])

    def test_nor_is_code_that_holds_the_length_of_its_folders_name(self):
        self.write("repo/work.c", '#include "cost.h"\n' + PRINTS % "N" +
                   "const char *where(int *n) { *n = sizeof __FILE__; return __FILE__; }\n")
        self.commit(10)
        self.build("make")
        self.assertEqual(self.tare_json(*self.compare(), cwd=self.repo)["warnings"], [])

    def test_the_fresh_build_writes_through_no_link_and_leaves_the_sides_own_copies(self):
        outside = self.write("outside/cost.h", "#define COST 10\n")
        (self.repo / "cost.h").unlink()
        (self.repo / "cost.h").symlink_to(outside)
        (self.repo / "vendor").symlink_to(outside.parent)
        self.commit(10)
        for name in ("cost.h", "vendor"):
            (self.repo / name).unlink()
        for name in ("cost.h", "vendor/cost.h", "vendor/new.h"):
            self.write(f"repo/{name}", "#define COST 7\n")
        self.build("make")
        verdict = self.tare_json(*self.compare(f"make; pwd > {self.dir}/last"), cwd=self.repo)
        self.assertEqual((verdict["warnings"], list(outside.parent.iterdir()), outside.read_text()),
                         ([], [outside], "#define COST 10\n"))
        self.assertEqual(self.lines("last"), [str(self.repo)])

    def test_a_build_that_fails_from_nothing_gets_a_warning(self):
        self.build("make")
        (self.repo / "cost.h").unlink()
        warning = self.tare_json(*self.compare(), cwd=self.repo)["warnings"][0]
        self.assertRegex(warning, "(?s)may be stale, and fails in a fresh checkout.*cost.h")

    def test_two_builds_in_one_folder_may_not_each_copy_what_the_first_made(self):
        def contract(build):
            return self.contract(*({"env": {"N": n}, "build": build} for n in (10, 20)),
                                 {"run": "repo/work-$TARE_SIDE"})
        for build in ("make -C repo && cp repo/work repo/work-$TARE_SIDE",
                      "make -C repo && cp repo/work repo/work-$TARE_SIDE",
                      "cd repo; make work.o; cc work.o -o work-$TARE_SIDE"):
            if "cd" in build:
                self.build("git clean -xf")
            self.assert_gate_refused(contract(build), "as it found it")
        self.gate(self.contract(*({"build": f"make -C repo && cp repo/work {name}", "run": run}
                                  for name, run in (("old", "./old"), ("new", "./new -x"))), {}))
        shutil.rmtree(self.dir / "out")
        self.gate(contract("make -B -C repo && cp repo/work repo/work-$TARE_SIDE"), code=1)

    def test_a_hook_may_not_find_its_work_done_by_the_other_sides(self):
        def compare(hook, make):
            return ["compare", *COST, hook, f"{make} N=10", hook, f"{make} N=20",
                    "./work", "./work"]
        for hook in ("--setup", "--prepare"):
            self.build("git clean -xf")
            self.assert_refused(compare(hook, "make"), "hooks differ", cwd=self.repo)
            warning = self.tare_json(*compare(hook, "make"), cwd=self.repo)["warnings"][0]
            self.assertIn("hooks differ", warning)
        self.tare(*compare("--prepare", "make -n"), "--setup", "make -B", cwd=self.repo)
        self.tare(*compare("--prepare", "make -B"), cwd=self.repo, code=1)

    def test_a_build_may_not_check_out_the_other_sides_revision(self):
        self.write("repo/cost.h", "#define COST 20\n")
        tip = self.commit(20)
        self.assert_refused(["compare", *COST, "--git", "HEAD~", "--build",
                             f"git checkout -q {tip} && make", "./work"],
                            "checked out a revision itself", cwd=self.repo)


if __name__ == "__main__":
    unittest.main()
