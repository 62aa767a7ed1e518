"""A resumed run gives no old verdict for new sources, data or variables."""
import time
import unittest

from costed import COST, PRINTS, Case
from harness import needs_program
from running import report


@needs_program("git")
class Resuming(Case):
    def check_edits(self, folder, edits):
        self.script(f"{folder}/bench", ". ./library.sh; cat built")
        self.write(f"{folder}/library.sh", "")
        self.write(f"{folder}/source", '{"cost": 1}')
        self.write(f"{folder}/gate.json", {"name": "t", **self.contract(
            {"run": report(cost=1)}, {"build": "cp source built", "run": "./bench | tee -a log"},
            {})})
        if folder == "repo":
            self.write("repo/notes", "")
            self.commit('{"cost": 1}')
        gate = ["gate", f"{folder}/gate.json", "--out", f"{folder}/out", "--resume"]
        self.tare(*gate)
        self.write(f"{folder}/job.log", "a log is no source")
        self.tare(*gate)
        for name in edits:
            with self.subTest(name):
                path = self.dir / folder / name
                before = path.read_text() if path.exists() else None
                path.write_text('{"cost": 9}')
                self.assert_refused(gate, f"{name} has changed")
                path.unlink() if before is None else path.write_text(before)
        self.tare(*gate)
        (self.dir / folder / "out/sources.txt").unlink()  # as in a directory of release 1.0
        time.sleep(0.02)
        self.write(f"{folder}/source", '{"cost": 9}')
        self.assert_refused(gate, "has changed since its trials")

    def test_an_edit_in_a_checkout_is_not_given_the_old_verdict(self):
        self.check_edits("repo", ["source", "notes", "library.sh", "added.c"])

    def test_nor_is_an_edit_to_a_file_that_only_the_build_or_the_program_names(self):
        self.write("repo/.gitignore", "built\n*.mk\n.cargo\n")
        self.write("repo/bench.py", f"print(open('{self.dir}/' + 'settings').read())")
        side = {"build": "true", "run": "python3 bench.py"}
        self.write("repo/gate.json", self.contract({"git": "HEAD", **side}, side, {}))
        self.commit(1)
        gate = ["gate", "repo/gate.json", "--out", "out", "--resume"]
        names = ["repo/local.mk", "settings"]
        for name in names:
            self.write(name, {"cost": 1})
        self.tare(*gate)
        for name in names:
            time.sleep(0.02)  # past a tick of the clock that stamps files
            self.write(name, {"cost": 9})
            self.assert_refused(gate, f"{name} has changed")
            self.write(name, {"cost": 1})
            self.tare(*gate)
        time.sleep(0.02)
        self.tare("gate", "repo/gate.json", "--out", "repo/other")
        self.tare(*gate)
        time.sleep(0.02)
        for name in ("new.toml", "added.mk", ".cargo/config.toml"):
            path = self.write(f"repo/{name}", "")
            self.assert_refused(gate, f"{name} has changed")
            path.unlink()
        (self.repo / "local.mk").unlink()
        self.assert_refused(gate, "local.mk has changed")

    @needs_program("make")
    def test_nor_is_an_edit_to_a_dependency_beside_the_checkout(self):
        self.script("library", report(cost=1))
        self.write("repo/Makefile", "built: ../library\n\tcp $(MODE) $< $@\n")
        self.write("repo/gate.json", self.contract(
            {"run": report(cost=1)}, {"build": "make", "run": "./built"}, {}))
        self.commit(1)
        gate = ["gate", "repo/gate.json", "--out", "out", "--resume"]
        self.tare(*gate)
        self.tare(*gate)
        self.assert_refused(gate, "$MODE has changed", env={"MODE": "-p"})
        self.script("library", report(cost=9))
        self.assert_refused(gate, "library has changed")

    @needs_program("cc")
    @needs_program("cmake")
    def test_a_cmake_build_in_which_nothing_changed_is_resumed(self):
        self.write("repo/CMakeLists.txt", "project(w C)\nadd_executable(work work.c)\n")
        self.write("repo/work.c", PRINTS % 1)
        side = {"build": "cmake -B b && cmake --build b", "run": "b/work"}
        self.write("repo/gate.json", self.contract({"run": report(cost=1)}, side, {}))
        self.commit(1)
        for resume in (["compare", *COST, "--output", "../run.json", "--git", "HEAD", "--build",
                        *side.values()], ["gate", "gate.json", "--out", "../out"]):
            self.git("clean", "-xdf")
            for _ in range(2):
                self.tare(*resume, "--resume", cwd=self.repo)

    def test_nor_is_an_edit_in_a_named_folder_or_beside_a_program_or_to_what_a_setup_takes(self):
        self.script("beside/bench", '. "${0%/*}/part.sh"')
        self.write("packed", "")
        for number, (name, command) in enumerate((
                ("beside/part.sh", "../beside/bench"), ("other/run", "cd ../other && ./run"),
                ("packed", report(cost=1)))):
            self.write("repo/gate.json", self.contract(
                {"run": report(cost=1)}, {"run": command}, {"setup": "cat ../packed"}))
            for resume in (["gate", "gate.json", "--out", f"../out{number}"],
                           ["compare", *COST, "--output", f"../run{number}.json", "--setup",
                            "cat ../packed", report(cost=1), command]):
                with self.subTest(name, command=resume[0]):
                    self.script(name, report(cost=1))
                    for _ in range(2):
                        self.tare(*resume, "--resume", cwd=self.repo)
                    time.sleep(0.02)  # past a tick of the clock that stamps files
                    self.script(name, report(cost=9))
                    self.assert_refused([*resume, "--resume"], f"{name} has changed", cwd=self.repo)

    def test_nor_is_a_new_script_or_an_edit_in_a_folder_that_a_setup_builds(self):
        self.write("beside/part.c", "")
        side = {"run": report(cost=1)}
        self.write("repo/gate.json", self.contract(side, side, {"setup": "ls ../beside"}))
        self.commit(1)
        gate = ["gate", "repo/gate.json", "--out", "out", "--resume"]
        self.tare(*gate)
        time.sleep(0.02)  # past a tick of the clock that stamps files
        for name in ("repo/plugins/new.py", "repo/config.json", "beside/part.c"):
            path = self.write(name, "changed")
            self.assert_refused(gate, f"{name} has changed")
            path.unlink()

    def test_nor_is_a_shard_from_before_the_edit_merged_with_one_from_after(self):
        side = {"run": report(cost="$(cat source)")}
        self.write("repo/gate.json", self.contract({"git": "HEAD", **side}, side, {}, {}))
        self.commit(1)
        for number in (1, 2):
            self.write("repo/source", str(number))
            self.tare("gate", "repo/gate.json", "--out", f"s{number}", "--shard", f"{number}/2",
                      code=number - 1)
        self.assert_refused(["convert", "s1", "s2"], "is as committed in one and edited in another")

    def test_nor_is_a_comparison_continued(self):
        self.write("library.sh", report(cost=1))
        self.script("bench", ". ./library.sh")
        compare = ["compare", *COST, "--output", "run.json", "--resume", report(cost=1), "./bench"]
        self.tare(*compare)
        self.tare(*compare)
        self.write("library.sh", report(cost=9))
        self.assert_refused(compare, "a source here has changed")

    def test_nor_is_one_whose_data_or_outside_variable_has_changed(self):
        self.script("bench", 'echo $$ > "$2"; cat "$1"')
        command = "./bench $CONFIG log"
        self.write("gate.json", self.contract({"run": report(cost=1)}, {"run": command}, {}))
        for resume in (["gate", "gate.json", "--out", "out"],
                       ["compare", *COST, "--output", "run.json", report(cost=1), command]):
            with self.subTest(resume[0]):
                resume.append("--resume")
                self.env["CONFIG"] = "config"
                for name in ("config", "other", "log"):
                    self.write(name, {"cost": 1})
                self.tare(*resume)
                self.write("config", {"cost": 1})
                self.tare(*resume)
                time.sleep(0.02)  # past a tick of the clock that stamps files
                self.write("config", {"cost": 9})
                self.assert_refused(resume, "config has changed")
                self.write("config", {"cost": 1})
                self.env["CONFIG"] = "other"
                self.assert_refused(resume, "$CONFIG" if resume[0] == "gate" else "a variable")

    def test_nor_is_one_whose_search_path_holds_other_code(self):
        for name in ("old", "new"):
            self.script(f"{name}/tool", report(cost=1))
        sides = [{"run": "env tool", "env": {"PATH": f"{self.dir / name}:/usr/bin:/bin"}}
                 for name in ("old", "new")]
        self.write("job/gate.json", self.contract(*sides, {}))
        gate = ["gate", "job/gate.json", "--out", "out", "--resume"]
        self.tare(*gate)
        self.tare(*gate)
        self.script("new/tool", report(cost=9))
        self.assert_refused(gate, "new/tool has changed")

    def test_nor_is_one_outside_git(self):
        self.check_edits("plain", ["source", "library.sh", "added.c"])


if __name__ == "__main__":
    unittest.main()
