"""Set-ups in which both sides would run one program, and sound ones that look like them."""
import os
import sys
import unittest

from costed import COST, PRINTS, Case
from harness import needs_program
from running import report

BUILD = "cc work.c -o work"
LINK = "cc -shared -fPIC part.c -o libpart.so && cc user.c -o user -L. -lpart"


@needs_program("git")
@needs_program("cc")
class Revisions(Case):
    def setUp(self):
        super().setUp()
        self.script("repo/wrapper", 'exec "$@"')
        self.script("repo/hides", f"{self.dir}/out.bin")
        self.write("repo/user.c", "int part(void);\n" + PRINTS % "part()")
        self.write("repo/input", "")
        self.write("repo/bench.py", "import module")
        for cost in (10, 20):
            self.write("repo/work.c", PRINTS % cost)
            self.write("repo/part.c", f"int part(void) {{ return {cost}; }}\n")
            self.write("repo/part.sh", report(cost=cost))
            self.write("repo/lib/module.py", f"print('{{\"cost\": {cost}}}')")
            self.commit(cost)

    def compare(self, build, command, revision="HEAD~"):
        return ["compare", *COST, "--git", revision, *(["--build", build] if build else []),
                command]

    def test_one_program_for_both_sides_is_refused_however_it_is_reached(self):
        out, work = self.dir / "out.bin", self.repo / "work"
        self.run_program("cc", self.repo / "work.c", "-o", self.write("bin/work", ""))
        self.script("bin/tool", report(cost=1))
        path = {"PATH": f"{self.dir}/bin:{os.environ['PATH']}"}
        for build, command, phrase in (
                (BUILD, work, "the candidate's"),
                (BUILD, f"./wrapper {work} input", "the candidate's"),
                (f"cc work.c -o {out}", f"sh -c {out}", "overwrote"),
                (f"cc work.c -o {out}", "./hides", "overwrote"),
                (f"rm {out}; cc -static work.c -o {out}", f"env -i {out}", "overwrote"),
                (f"test -e {out}2 || cc work.c -o {out}2", f"{out}2", "no code of their own"),
                (BUILD, "./wrapper work", "not the work that each built"),
                (BUILD, "tool", "nothing of their own"),
                (LINK, f"env LD_LIBRARY_PATH={self.repo} ./user", "libpart.so, which is the cand"),
                (None, f"env PYTHONPATH={self.repo}/lib python3 bench.py", "module.py, which is"),
                (None, f"sh {self.repo}/part.sh", "part.sh, which is the candidate's")):
            with self.subTest(command):
                self.assert_refused(self.compare(build, command), "both sides run", phrase,
                                    cwd=self.repo, env=path)

    def test_the_reference_may_not_be_made_from_the_candidates_files(self):
        self.assert_refused(self.compare(f"cc -g {self.repo}/work.c -o work", "./work"),
                            "is made from", "work.c", cwd=self.repo)
        self.assert_refused([*self.compare(BUILD, "$TARE_TMP/work"), "--prepare",
                             f"cp {self.repo}/work $TARE_TMP"], "is made from", cwd=self.repo)
        self.write("repo/user.c", "int part(void); /* changed */\n" + PRINTS % "part()")
        self.tare(*self.compare(f"cc {self.repo}/user.c part.c -o user", "./user"), cwd=self.repo,
                  code=1)

    def test_the_reference_may_not_be_built_in_the_candidates_checkout(self):
        self.script("repo/make", BUILD)
        self.commit(20)
        build = f"(cd {self.repo} && ./make); cp {self.repo}/work copy"
        self.assert_refused(self.compare(build, "./copy", "HEAD~2"), "built in the candidate's",
                            cwd=self.repo)

    def commit_versions(self, name, text):
        for cost in (10, 20):
            self.write(f"repo/{name}", text % cost)
            self.write("repo/work.c", PRINTS % cost)
            self.commit(cost)

    @needs_program("make")
    def test_nor_may_its_build_be_pointed_at_the_candidates_folders(self):
        self.write("repo/Makefile", "SRC ?= .\nwork: $(SRC)/work.c\n\tcc -g $< -o $@\n")
        self.write("repo/sized.c", "#include <cost.h>\n" + PRINTS % "COST")
        self.commit_versions("include/cost.h", "#define COST %d\n")
        for build, env, name in (
                (f"make SRC={self.repo}", {}, "work.c"),
                ("make", {"SRC": str(self.repo)}, "work.c"),
                (f'here=$PWD; cd {self.repo}; cc -g work.c -o "$here/work"', {}, "work.c"),
                (f"cc -I{self.repo}/include sized.c -o work", {}, "include/cost.h")):
            with self.subTest(build):
                self.assert_refused(self.compare(build, "./work"),
                                    f"reference is made from {self.repo}/{name}", cwd=self.repo,
                                    env=env)
        self.git("checkout", "HEAD~")
        self.assert_refused([*self.compare(f"make SRC={self.repo}", "./work", "HEAD"),
                             "--candidate-git", "@{-1}"], "candidate is made from", cwd=self.repo)

    @needs_program("make")
    def test_nor_may_an_included_makefile_or_a_search_path_lead_there(self):
        self.write("repo/Makefile", "include paths.mk\nwork:\n\tcc -g $(SRC)/work.c -o $@\n")
        self.commit_versions("paths.mk", f"SRC = {self.repo}\n# %d\n")
        self.assert_refused(self.compare("make", "./work"), "reference is made from", cwd=self.repo)
        build = "cc -g -c part.c && ar rcs libpart.a part.o && cc user.c -lpart -o user"
        self.run_program("sh", "-c", build.replace("-l", "-L. -l"), cwd=self.repo)
        self.assert_refused(self.compare(build, "./user", "HEAD~3"), "is made from", "libpart.a",
                            cwd=self.repo, env={"LIBRARY_PATH": str(self.repo)})

    def test_a_candidate_that_never_runs_its_program_is_refused(self):
        self.git("mv", "input", "moved")
        command = f"find . -name input | xargs -r ./work >&2; {report(cost=1)}"
        self.assert_refused(self.compare(BUILD, command), "never runs its", cwd=self.repo)

    def test_a_result_from_the_cache_of_go_test_is_refused(self):
        self.assert_refused(self.compare(None, r"printf 'ok  \tm\t(cached)\n'"), "-count=1",
                            cwd=self.repo)

    def test_a_workload_that_the_change_edits_is_pointed_out(self):
        self.commit_versions("input", "%d rows")
        verdict = self.tare_json(*self.compare(BUILD, "cat input >&2; ./work"), cwd=self.repo,
                                 code=1)
        self.assertIn("edits input, and each side reads its own", verdict["warnings"][0])

    @needs_program("cmake")
    def test_nor_may_cmake_be(self):
        self.commit_versions("CMakeLists.txt", "project(w%d C)\nadd_executable(work work.c)\n")
        self.assert_refused(self.compare(f"cmake -S {self.repo} -B b && cmake --build b", "b/work"),
                            "reference is made from", cwd=self.repo)

    def test_a_build_may_take_its_recipe_and_data_from_the_candidates_checkout(self):
        self.commit_versions("build.sh", BUILD + " # %d\n")
        verdict = self.tare_json(*self.compare(f"sh {self.repo}/build.sh {self.repo}", "./work"),
                                 cwd=self.repo, code=1)
        self.assertEqual(verdict["warnings"], [])

    def test_a_build_that_fails_under_the_watch_is_tried_again_and_keeps_its_first_error(self):
        self.tare(*self.compare(f"ls {self.repo}; {BUILD}; test -e once || ! touch once || "
                                "test $TARE_SIDE = candidate", "./work"), cwd=self.repo, code=1)
        self.assert_refused(self.compare(f"mkdir b && cc {self.repo}/work.c missing.c", "./work"),
                            "reference's build failed", "missing.c", cwd=self.repo)

    def test_a_changed_source_that_may_be_a_shared_benchmark_gets_a_warning(self):
        verdict = self.tare_json(*self.compare(f"cc user.c {self.repo}/part.c -o user", "./user"),
                                 cwd=self.repo)
        self.assertIn(f"made from {self.repo}/part.c", verdict["warnings"][0])

    def test_a_shared_benchmark_may_be_linked_with_each_sides_committed_object(self):
        for cost in (10, 20):
            self.write("repo/user.c", f"int part(void); /* {cost} */\n" + PRINTS % "part()")
            self.write("repo/part.c", f"int part(void) {{ return {cost}; }}\n")
            self.run_program("cc", "-c", "part.c", cwd=self.repo)
            self.commit(cost)
        self.tare(*self.compare(f"cc {self.repo}/user.c part.o -o user", "./user"), cwd=self.repo,
                  code=1)

    def test_a_side_that_runs_what_only_the_other_builds_gets_a_warning(self):
        self.run_program("cc", self.write("work.c", PRINTS % 10), "-o", self.repo / "work")
        self.write("repo/gate.json", {"name": "t", **self.contract(
            {"git": "HEAD~", "build": BUILD}, {}, {"run": "./work"})})
        verdict = self.tare_json("gate", "repo/gate.json", "--out", "out", "--json")
        self.assertIn("the candidate has no `build`", verdict["warnings"][0])

    def test_a_product_that_is_copied_in_from_a_shared_folder_is_refused(self):
        folder = self.dir / "shared"
        for build in ("mkdir -p {0}; test -e {0}/a || cc work.c -o {0}/a; cp {0}/a work",
                      "mkdir -p {0}; test -e {0}/w.o || cc -c work.c -o {0}/w.o\n"
                      "cc -g {0}/w.o part.c -o work",
                      "mkdir -p {0}; test -e {0}/l.a || (cc -c part.c; ar rcs {0}/l.a part.o)\n"
                      "cc -g user.c {0}/l.a -o work"):
            with self.subTest(build):
                self.assert_refused(self.compare(build.format(folder), "./work"),
                                    "as the reference's made it", cwd=self.repo)
                self.tare(*self.compare(build.format(folder / "$TARE_SIDE"), "./work"),
                          cwd=self.repo, code=1)
        hook = f"mkdir -p {folder}; test -e {folder}/c || cc work.c -o {folder}/c; cp {folder}/c c"
        self.assert_refused([*self.compare(None, "./c"), "--setup", hook],
                            "as the reference's made it", cwd=self.repo)
        # Each build writes it anew, and no edit is in this program.
        fixed = self.write("fixed.c", "int part(void) { return 1; }")
        build = f"mkdir -p {folder}; cc user.c {fixed} -o {folder}/b; cp {folder}/b b"
        self.assertEqual(self.tare_json(*self.compare(build, "./b"), cwd=self.repo)["warnings"], [])
        self.run_program("sh", "-c", BUILD, cwd=self.repo)
        self.assert_refused(self.compare(f"cd {self.repo} && cp work $OLDPWD/copy", "./copy"),
                            "candidate's checkout", cwd=self.repo)

    def test_in_lockstep_one_prepare_may_not_put_both_programs_in_one_place(self):
        place = self.dir / "staged"
        self.assert_refused([*self.compare(BUILD, place), "--lockstep", "--prepare",
                             f"cp work {place}"], "the later `prepare`", cwd=self.repo)

    def test_a_program_that_a_hook_takes_from_a_shared_file_is_refused(self):
        packed = self.dir / "packed.tar"
        compare = self.compare(f"{BUILD}; tar cf {packed} work", "in/work")
        self.assert_refused([*compare, "--setup", f"mkdir -p in; tar xf {packed} -C in"],
                            "overwrote", cwd=self.repo)

    def test_a_command_that_compiles_the_candidates_source_is_refused(self):
        command = 'cd %s && cc work.c -o "$TARE_TMP/w" && "$TARE_TMP/w"'
        self.assert_refused(self.compare(None, command % self.repo), "work.c", cwd=self.repo)
        self.tare(*self.compare(None, command % "."), cwd=self.repo, code=1)

    def test_an_edited_input_that_both_sides_read_is_pointed_out(self):
        command = f"./wrapper cat {self.repo}/source >&2; {report(cost=1)}"
        verdict = self.tare_json(*self.compare(None, command), cwd=self.repo)
        self.assertIn("source, which is the candidate's", verdict["warnings"][0])

    def test_an_installed_module_may_not_stand_in_for_the_sides_own(self):
        command = f"env PYTHONPATH={self.dir}/site python3 bench.py"
        self.write("site/module.py", (self.repo / "lib/module.py").read_text())
        self.assert_refused(self.compare(None, command), "not their own lib/module.py",
                            cwd=self.repo)
        verdict = self.tare_json(*self.compare(None, command.replace("=", "=lib:")), cwd=self.repo,
                                 code=1)
        self.assertEqual(verdict["warnings"], [])
        self.write("site/module.py", "print('{\"cost\": 5}')")
        verdict = self.tare_json(*self.compare(None, command), cwd=self.repo)
        self.assertIn("not their own lib/module.py", verdict["warnings"][0])

    def test_each_sides_own_files_are_shown_and_judged(self):
        done = self.tare(*self.compare(LINK, "env LD_LIBRARY_PATH=. ./user"), cwd=self.repo, code=1)
        for side in ("reference", "candidate"):
            self.assertRegex(done.stderr, rf"The {side} runs \./user \(\w{{8}}\), \./libpart\.so")

    def test_one_harness_may_drive_both_sides(self):
        self.script("repo/wrapper", 'exec "$@" # changed')
        self.tare(*self.compare(BUILD, f"{self.repo}/wrapper ./work"), cwd=self.repo, code=1)

    def test_a_system_tool_may_be_the_client_of_each_sides_service(self):
        self.write("repo/gate.json", {"name": "t", **self.contract(
            {"git": "HEAD~", "build": BUILD}, {"build": BUILD}, {"run": 'cat "$TARE_TMP/said"'},
            services=[{"name": "s", "start": './work > "$TARE_TMP/said"; exec sleep 600',
                       "ready": 'test -s "$TARE_TMP/said"'}])})
        verdict = self.tare_json("gate", "repo/gate.json", "--out", "out", "--json", code=1)
        self.assertEqual((verdict["cells"]["c0"]["cost"]["reference_median"], verdict["warnings"]),
                         (10, []))

    def test_builds_that_come_out_identical_pass_and_say_so(self):
        for build in (BUILD, f"{BUILD} -g"):
            done = self.tare("compare", *COST[:2], "--git", "HEAD", "--build", build, "./work",
                             cwd=self.repo)
            self.assertIn("came out identical", done.stdout)

    def test_a_cell_that_the_change_adds_is_new(self):
        self.write("repo/gate.json", {"name": "t", **self.contract(
            {"git": "HEAD", "build": BUILD}, {"build": BUILD}, {"run": "./work"})})
        self.commit(20)
        self.script("repo/added", report(cost=1))
        self.write("repo/gate.json", {"name": "t", **self.contract(
            {"git": "HEAD", "build": BUILD}, {"build": BUILD}, {"run": "./work"},
            {"run": "./added"}, {"setup": "./added", "run": "./added"},
            {"cells_from": "./added >&2 && echo A", "run": "./added"})})
        verdict = self.tare_json("gate", "repo/gate.json", "--out", "out", "--json")
        self.assertEqual({new["cell"][:2] for new in verdict["new"]}, {"c1", "c2", "c3"})

    def test_the_refusal_can_be_made_a_warning(self):
        verdict = self.tare_json(*self.compare(BUILD, self.repo / "work"), "--allow-same",
                                 cwd=self.repo)
        self.assertIn("both sides run", verdict["warnings"][0])


@needs_program("git")
class OneFolder(Case):
    def setUp(self):
        super().setUp()
        self.script("fast", report(cost=10))
        self.script("slow", report(cost=20))
        self.script("hides", "./prog")

    def test_the_last_setup_may_not_win(self):
        setups = ["--setup", "cp fast prog", "--setup", "cp slow prog"]
        for commands in (["./prog"] * 2, ["./hides"] * 2, ["./prog a", "./prog b"]):
            self.assert_refused(["compare", *COST, *setups, *commands], "last setup wins", "/prog")
        self.assert_refused(["run", "--param", "v=fast,slow", "--setup", "cp {v} prog", "./prog"],
                            "last setup wins")
        self.assert_refused(["run", "--param", "n=1,2", "--setup", "seq {n} > data",
                             "head -{n} data"], "would read", "/data")

    def test_a_setup_may_not_turn_anothers_link(self):
        for command, links in (("./prog", "ln -sf {} prog"),
                               ("now/prog", "install -D {0} {0}.d/prog; ln -sfn {0}.d now")):
            self.assert_refused(["compare", *COST, "--setup", links.format("fast"), "--setup",
                                 links.format("slow"), command, command], "last setup wins")

    def test_in_lockstep_the_later_prepare_may_not_win(self):
        def compare(put, place, *flags):
            return ["compare", *COST, *flags, "--prepare", f"{put} fast {place}", "--prepare",
                    f"{put} slow {place}", place, place]
        for put in ("cp", "ln -sf"):
            self.assert_refused(compare(put, "./prog", "--lockstep"), "later `prepare`")
            self.tare(*compare(put, "./prog"), code=1)
        self.tare(*compare("cp", "$TARE_TMP/prog", "--lockstep"), code=1)

    def test_setups_that_leave_each_side_its_own_are_sound(self):
        self.tare("compare", *COST, "--setup", "cp fast prog", "--setup", "cp slow prog",
                  "--prepare", "cp fast prog", "--prepare", "cp slow prog", "./prog", "./prog",
                  code=1)
        self.tare("compare", *COST, "--setup", "date +%N > data", "./fast < data", "./slow < data",
                  code=1)
        self.tare("compare", *COST, "--setup", "echo a > log", "--setup", "echo b > log",
                  "tee -a log; ./fast", "tee -a log; ./slow", code=1)

    @needs_program("cc")
    def test_two_builds_may_not_share_their_product_unless_it_is_the_same(self):
        self.write("work.c", PRINTS % "N")
        for build, phrase in (("cc -DN=$N work.c -o work", "second build overwrote the first"),
                              ("test -e work || cc -DN=$N work.c -o work", "builds differ")):
            self.assert_gate_refused(self.contract(
                *({"env": {"N": n}, "build": build} for n in (10, 20)), {"run": "./work"}), phrase)
        _, record = self.gate(self.contract(
            *({"env": {"MODE": n}, "build": "cc -DN=1 work.c -o work"} for n in (1, 2)),
            {"run": "./work"}))
        self.assertIn("identical", record["settings"]["remark.c0"])
        self.write("r.json", record)
        page = self.tare("report", "r.json", "--format", "markdown").stdout
        self.assertRegex(page, r"\| remark \| .*identical")

    def test_a_refusal_in_a_later_cell_leaves_no_trial_to_judge(self):
        self.assert_gate_refused(self.contract(
            {"env": {"V": "fast"}}, {"env": {"V": "slow"}}, {"run": "./$V"},
            {"setup": "cp $V prog", "run": "./prog"}), "the reference of c1")

    def test_a_cell_may_not_hide_all_that_tells_the_sides_apart(self):
        for sides, cell, name in (
                (({"run": "./fast"}, {"run": "./slow"}), {"run": "./fast"}, "`run`"),
                (({"env": {"V": "fast"}}, {"env": {"V": "slow"}}),
                 {"run": "./$V", "env": {"V": "fast"}}, "only in V")):
            for flags in ([], ["--check"]):
                self.assert_gate_refused(self.contract(*sides, cell), name, "never used",
                                         flags=flags)
        self.script("chooses", '[ "$TARE_SIDE" = reference ] && exec ./fast; ./slow')
        self.gate(self.contract({"run": "./fast"}, {"run": "./slow"}, {"run": "./chooses"}), code=1)

    def test_nor_may_it_hide_one_sides_run_behind_other_differences(self):
        sides = {"run": "./fast", "env": {"V": 1}}, {"run": "./slow", "env": {"V": 2}}
        for flags in ([], ["--check"]):
            self.assert_gate_refused(self.contract(*sides, {"run": "./fast x"}),
                                     'hides their own "./fast" and "./slow"', flags=flags)
        self.script("third", report(cost=1))
        verdict, _ = self.gate(self.contract(*sides, {}, {"run": "./fast x"}, {"run": "./third"}),
                               code=1)
        self.assertEqual([text[:18] for text in verdict["warnings"]], ["c1: both sides run"])

    def test_a_search_path_that_changes_nothing_is_refused(self):
        self.script("old/tool", report(cost=10))
        self.script("new/tool", report(cost=20))

        def sides(*folders):
            return [{"env": {"PATH": f"{self.dir}/{folder}:{self.dir}/old:/usr/bin:/bin"}}
                    for folder in folders]
        self.assert_gate_refused(self.contract(*sides("old", "nwe"), {"run": "tool"}), "in PATH")
        self.gate(self.contract(*sides("old", "new"), {"run": "tool"}), code=1)

    @needs_program("cc")
    def test_a_copied_build_may_not_load_the_originals_library(self):
        self.write("new/user.c", "int part(void);\n" + PRINTS % "part()")
        for cost in (10, 20):
            self.write("new/part.c", f"int part(void) {{ return {cost}; }}\n")
            build = f"{LINK} -Wl,-rpath,$PWD; test -e ../old || cp -a . ../old"
            self.run_program("sh", "-c", build, cwd=self.dir / "new")
        for form in ("{}/user", "cd {} && ./user"):
            self.assert_refused(["compare", *COST, form.format("old"), form.format("new")],
                                "neither runs", "old/libpart.so")
        self.tare("compare", *COST, "env LD_LIBRARY_PATH=old old/user", "new/user", code=1)

    def test_two_launchers_may_not_both_start_the_current_folders_program(self):
        for name, cost in (("old", 10), ("new", 20)):
            self.script(f"{name}/prog", report(cost=cost))
            self.script(f"{name}/run", "exec ./prog")
            self.write(f"{name}/module.py", f"print('{{\"cost\": {cost}}}')")
        for commands in (("./run", "../new/run"), ("sh run", "sh ../new/run"),
                         [f"PYTHONPATH=../{name} python3 -m module" for name in ("old", "new")]):
            self.assert_refused(["compare", *COST, *commands], "neither runs", cwd=self.dir / "old")
        self.tare("compare", *COST, "cd old && ./run", "cd new && ./run", code=1)

    def test_two_virtual_environments_may_share_their_interpreter(self):
        for name, cost in (("old", 10), ("new", 20)):
            self.run_program(sys.executable, "-m", "venv", "--without-pip", name)
            site, = self.dir.glob(f"{name}/lib/*/site-packages")
            self.write(site / "module.py", f"print('{{\"cost\": {cost}}}')")
        self.tare("compare", *COST, "old/bin/python -m module", "new/bin/python -m module", code=1)

    def test_two_paths_to_one_file(self):
        self.script("old/tool", report(cost=10))
        (self.dir / "new").symlink_to("old")
        self.assert_refused(["compare", *COST, "old/tool", "new/tool"], "are one file")
        (self.dir / "other").symlink_to("fast")
        self.assertIn("are one file", self.tare_json("compare", *COST, "./fast",
                                                     "./other")["warnings"][0])

    def test_a_command_may_be_compared_with_itself_and_runs_no_more_often(self):
        done = self.tare("compare", *COST[:2], "--rounds", 10, *["echo >> runs; ./fast"] * 2)
        self.assertIn("compared with itself", done.stdout)
        self.assertEqual(len(self.lines("runs")), 20)

    def test_check_shows_what_each_side_will_run(self):
        self.write("gate.json", {"name": "t", **self.contract(
            {"env": {"V": "./fast"}}, {"env": {"V": "./slow"}}, {"run": '"$V" --quick'})})
        shown = self.tare("gate", "gate.json", "--check").stdout
        self.assertIn("the sides differ in command, variables", shown)
        self.assertRegex(shown, r"reference runs .*\./fast \(\w{8}\)\n.*candidate runs .*\./slow")
        self.write("gate.json", self.contract(
            {"build": ":", "run": "./fast"}, {"build": ":", "run": "./slow -q"}, {}))
        self.assertIn("runs ./fast\n  the candidate runs ./slow -q, which names ./slow\n",
                      self.tare("gate", "gate.json", "--check").stdout)


if __name__ == "__main__":
    unittest.main()
