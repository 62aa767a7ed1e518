"""Stages in the tool, on programs whose true cost is known."""
import hashlib
import os
import shutil
import unittest

from harness import EXAMPLES, SANITIZER, needs_program, strict_json
from stage_runs import KNOWN, MB, MeasuredTest

STAGED = KNOWN / "staged"
ALLOCATING = KNOWN / "allocating"


def figures(values, stage):
    prefix = f"stage.{stage}."
    return {name[len(prefix):]: value for name, value in values.items() if name.startswith(prefix)}


class StageTest(MeasuredTest):
    def assert_about(self, value, megabytes):
        """Beside what it touches, the program has its code and libc's in memory."""
        self.assert_between(value, (megabytes - 2) * MB, (megabytes + 8) * MB)

    def dump(self, *command, env=None, code=0):
        """Runs without the tool, and gives the stages that it left, by name."""
        self.run_program(*command, code=code, env={"TARE_KEEP": "1", **(env or {})})
        processes = self.tare_json("dump", "--format", "json")["processes"]
        return {stage["name"]: stage for each in processes for stage in each.get("stages", [])}


class Memory(StageTest):
    def test_each_stage_has_its_own_peak_and_the_run_keeps_the_greatest(self):
        values = self.measure("--", STAGED, "peaks")
        self.assert_about(values["stage.large.peak_rss_bytes"], 400)
        self.assert_about(values["stage.small.peak_rss_bytes"], 20)
        self.assert_about(values["peak_rss_bytes"], 400)
        self.assert_absent("stage.large.allocs", "--heap")

    def test_nested_stages_keep_the_outer_peak_and_repeats_add(self):
        values = self.measure("--heap", "--", STAGED, "nested")
        outer, inner = figures(values, "outer"), figures(values, "outer/inner")
        self.assert_about(outer["peak_rss_bytes"], 60)
        self.assert_about(inner["peak_rss_bytes"], 40)
        self.assert_between(outer["peak_heap_bytes"], 60 * MB, 60 * MB + 4096)
        self.assert_between(inner["peak_heap_bytes"], 40 * MB, 40 * MB + 4096)
        self.assertEqual((inner["runs"], inner["alloc_bytes"]), (2, 50 * MB))
        self.assertEqual((outer["runs"], outer["alloc_bytes"]), (1, 110 * MB))

    def test_without_the_reset_only_a_stage_that_raises_the_mark_has_a_peak(self):
        stages = self.dump(STAGED, "nested")
        self.assert_about(stages["outer"]["peak_rss_bytes"], 60)
        self.assertNotIn("peak_rss_bytes", stages["outer/inner"])

    def test_an_early_run_does_not_give_the_peak_for_a_later_one_that_the_mark_hid(self):
        self.assertNotIn("peak_rss_bytes", self.dump(STAGED, "hidden")["twice"])

    def test_a_program_whose_segment_the_tool_cannot_read_keeps_its_peak(self):
        for setting in ("TARE_OFF=1", "TARE_DIR=elsewhere", "TARE_DIR=/proc/none"):
            self.assert_about(self.measure(f"{setting} {STAGED} hidden")["peak_rss_bytes"], 60)

    def test_a_mapped_file_is_file_backed(self):
        with open(self.dir / "mapped", "wb") as file:
            file.truncate(200 * MB)
        in_memory = "tmpfs" in self.run_program("stat", "-f", "-c", "%T", ".").stdout
        backed = "rss_shmem_bytes" if in_memory else "rss_file_bytes"
        # The kernel may take a file's clean pages back at any time, so a run may fall short.
        for _ in range(10):
            stage = figures(self.measure("--", STAGED, "mapped"), "mapped")
            if stage[backed] >= 200 * MB:
                break
        self.assert_about(stage[backed], 200)
        self.assertLess(stage["rss_anon_bytes"], 2 * MB)

    def test_a_sampler_gives_marked_peaks_and_no_counts(self):
        values = self.measure("--", STAGED, "sampled")
        self.assert_between(values["stage.sampled.peak_heap_bytes"], 55 * MB, 56 * MB)
        self.assert_between(values["stage.sampled.held_heap_bytes"], 5 * MB, 6 * MB)
        self.assertLess(values["stage.later.peak_heap_bytes"], 6 * MB)
        self.assertEqual(self.outcome["notes"]["stage.sampled.sampled"], "true")
        self.assertNotIn("stage.sampled.allocs", values)


class Counts(StageTest):
    def assert_thousand(self, stage):
        wanted = {"allocs": 1000, "alloc_bytes": 1001000, "fsyncs": 7, "written_bytes": 700,
                  "read_bytes": 300, "peak_heap_bytes": 1016000, "held_heap_bytes": 400 * 1016,
                  "items": 500, "alloc_bytes_per_item": 2002}
        self.assert_between(stage.pop("peak_heap_bytes"), 1016000 * 0.999,
                            wanted.pop("peak_heap_bytes"))
        self.assertEqual({name: stage[name] for name in wanted}, wanted)
        self.assertAlmostEqual(stage["items_per_second"] * stage["wall_seconds"], 500)

    def test_counts_are_exact_and_leave_out_tares_own(self):
        values = self.measure("--heap", "--", STAGED, "thousand")
        self.assert_thousand(figures(values, "thousand"))
        self.assertEqual((values["allocs"], values["fsyncs"], values["written_bytes"]),
                         (1000, 8, 700))
        idle = figures(values, "thousand/idle")
        self.assertEqual([idle[name] for name in ("allocs", "fsyncs", "read_bytes")], [0, 0, 0])
        self.assertFalse({"items_per_second", "fsync_p50_seconds", "gc_collections"} & set(idle))

    def test_a_program_that_links_the_heap_library_needs_no_tool(self):
        self.assert_thousand(self.dump(KNOWN / "staged_linked", "thousand")["thousand"])

    def test_a_timed_flush_counts_once_with_the_heap_library_and_without(self):
        for flags in ([], ["--heap"]):
            stage = figures(self.measure(*flags, "--", STAGED, "pieces"), "pieces")
            self.assertEqual((stage["fsyncs"], stage["output_bytes"]), (2, 12345))
            self.assertEqual(self.outcome["notes"]["stage.pieces.notes"], 'two "flushes"\n')

    def test_the_cpp_guard_ends_on_every_way_out_and_new_is_counted(self):
        values = self.measure("--heap", "--", KNOWN / "guarded")
        stage = figures(values, "new")
        self.assertEqual((stage["allocs"], stage["alloc_bytes"], stage["items"]), (2, 1064, 5))
        self.assertEqual((values["stage.after.runs"], values["stage.after.output_bytes"]), (1, 9))
        self.assertEqual(self.outcome["notes"], {"stage.thrown.notes": "left by an exception"})

    def test_processes_with_one_stage_add_up(self):
        values = self.measure("--heap", f"{STAGED} thousand; {STAGED} thousand")
        self.assertEqual((values["stage.thousand.runs"], values["stage.thousand.fsyncs"]), (2, 14))

    def test_forks_among_threads_in_stages_neither_hang_nor_lose_counts(self):
        values = self.measure("--heap", "--timeout", "120s", "--", STAGED, "crowd")
        self.assertEqual(values["stage.child.allocs"], 40)
        # libc allocates once for each thread.
        self.assertEqual(values["allocs"], 40 + 3 + 100 * values["stage.worker.runs"])

    def test_a_fork_that_overlaps_the_first_stage_still_gives_the_child_a_fresh_start(self):
        for flags in ([], ["--heap"]):
            self.assertEqual(self.measure(*flags, "--", STAGED, "late")["stage.first.runs"], 1)

    def test_a_saved_snapshot_reads_back_the_same(self):
        self.dump(KNOWN / "staged_linked", "thousand", "pieces")
        saved = self.tare("dump", "--format", "json").stdout
        again = self.tare("dump", "--format", "json", self.write("saved.json", saved)).stdout
        self.assertEqual(strict_json(again), strict_json(saved))
        self.assertIn('tare_stage_runs_total{', self.tare("dump", "--format", "prometheus").stdout)

    def test_a_stage_figure_can_be_budgeted(self):
        verdict = self.tare_json("compare", "--json", "--heap", "--budget",
                                 "stage.thousand.allocs=0,exact", f"{STAGED} thousand",
                                 f"{STAGED} thousand thousand", code=1)
        self.assertEqual(verdict["rejections"][0]["metric"], "stage.thousand.allocs")

    def test_a_service_keeps_its_peak_and_counts_only_the_trial(self):
        os.mkfifo(self.dir / "requests")
        os.mkfifo(self.dir / "replies")
        self.write("gate.yaml", {
            "name": "served", "heap": True, "rounds": 1,
            "reference": {"label": "old"}, "candidate": {"label": "new"},
            "services": [{"name": "server", "start": f"{STAGED} serve", "ready": "rm ready"}],
            "cells": [{"id": "only", "run": "echo > requests; cat replies"}],
            "budgets": {"service.server.allocs": {"max_worse": 0, "exact": True}}})
        self.tare("gate", "gate.yaml", "--out", "out", "--output", "record.json")
        values = self.tare_json("convert", "record.json")["trials"][0]["outcome"]["values"]
        self.assert_about(values["service.server.peak_rss_bytes"], 80)
        self.assert_about(values["services.peak_rss_bytes"], 80)
        self.assertEqual(values["service.server.alloc_bytes"], MB)
        self.assertEqual(values["service.server.stage.request.runs"], 1)
        self.assertNotIn("service.server.stage.start.runs", values)


class Unfinished(StageTest):
    def test_a_crash_names_the_stage_that_it_left_open(self):
        done = self.tare("run", "--", STAGED, "crash", code=1)
        self.assertIn("stage doomed is unfinished: killed by signal 9", done.stderr)
        self.assertRegex(done.stdout, r"doomed\n +unfinished")

    def test_in_a_run_that_completes_it_has_no_figures(self):
        values = self.measure(f"{STAGED} crash; true")
        self.assertEqual(values["stage.done.items"], 1)
        self.assertEqual(self.outcome["notes"], {"stage.doomed.unfinished": "true"})
        self.assert_absent("stage.doomed.wall_seconds", "unfinished")

    def test_a_budget_on_it_does_not_pass(self):
        done = self.tare("compare", "--heap", "--budget", "stage.doomed.allocs=0,exact",
                         f"{STAGED} crash; true", f"{STAGED} crash; true", code=None)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("the stage was left unfinished", done.stdout + done.stderr)

    def test_the_segment_that_is_left_shows_it(self):
        self.assertEqual(self.dump(STAGED, "crash", code=-9)["doomed"]["unfinished"], 1)
        self.assertIn("unfinished", self.tare("dump").stdout)


class Pipeline(StageTest):
    def test_each_command_is_a_stage_and_the_run_is_their_sum(self):
        values = self.measure("--heap", "--stage", f"one={ALLOCATING} thousand",
                              "--stage", f"two={STAGED} nested",
                              "--stage", """three=echo '{"items": 4}'""")
        self.assertEqual((values["stage.one.allocs"], values["stage.one.fsyncs"]), (1000, 7))
        self.assertLess(values["stage.one.peak_rss_bytes"], 10 * MB)
        for scope in ("", "stage.two.", "stage.two/outer."):
            self.assert_about(values[f"{scope}peak_rss_bytes"], 60)
        for name in ("allocs", "wall_seconds", "cpu_seconds"):
            self.assertAlmostEqual(values[name], sum(values[f"stage.{stage}.{name}"]
                                                     for stage in ("one", "two", "three")))
        self.assertAlmostEqual(values["stage.three.items_per_second"],
                               4 / values["stage.three.wall_seconds"])

    def test_a_failed_stage_stops_the_rest(self):
        self.measure("--stage", "a=true", "--stage", "b=exit 3", "--stage", "c=touch c", code=1)
        self.assertIn("stage b: exit status 3", self.outcome["reason"])
        self.assertEqual(self.outcome["notes"], {"stage.b.unfinished": "true"})
        self.assertFalse((self.dir / "c").exists())

    def test_a_stage_may_make_the_next_ones_program_or_end_in_a_comment(self):
        values = self.measure("--stage", "make=cp /bin/true made", "--stage", "use=./made")
        self.assertIn("stage.use.wall_seconds", values)
        self.assertIn("stage.a.runs", self.measure("--stage", "a=true # nothing"))

    def test_bad_stages_are_refused(self):
        for arguments, phrase in ((["true"], "NAME='CMD'"), (["a.b=true"], "dot"),
                                  (["=true"], "1 to 255"), (["a/b=true"], "slash"),
                                  (["a= "], "no command"), (["a=true", "true"], "not both"),
                                  (["a=true", "--stage", "a=true"], "twice")):
            self.assert_refused(["run", "--stage", *arguments], phrase)


class Profile(StageTest):
    def test_each_stage_gets_its_own_stacks_from_a_run_that_is_not_measured(self):
        self.measure("--profile", "stacks", "--prepare", "echo >> runs", "--", STAGED, "burn")
        self.assertEqual((len(self.record["trials"]), (self.dir / "runs").read_text()), (1, "\n\n"))
        for stage, other in (("first", "second"), ("second", "first")):
            stacks = (self.dir / self.record["settings"][f"profile.{stage}"]).read_text()
            self.assertRegex(stacks, rf"(?m)^staged;(.*;)?burn_{stage} \d+$")
            self.assertNotIn(f"burn_{other}", stacks)

    def test_a_command_that_ends_at_once_still_leaves_its_file(self):
        self.measure("--profile", "stacks", "/bin/true", env={"PATH": str(self.dir)})
        self.assertRegex((self.dir / "stacks" / "run.folded").read_text(), r"(?m)^true\b.* \d+$")

    def test_an_unwritable_folder_is_refused_before_the_run(self):
        self.assert_refused(["run", "--profile", self.write("file", "") / "in", "touch ran"],
                            "--profile")
        self.assertFalse((self.dir / "ran").exists())


class Provenance(StageTest):
    def setUp(self):
        super().setUp()
        self.write("corpus.txt", "words " * 9000)
        self.write("empty.txt", "")
        self.corpus = {"name": "corpus.txt", "size_bytes": 54000,
                       "sha256": hashlib.sha256(b"words " * 9000).hexdigest()}

    def test_a_box_and_a_corpus_make_it_measured(self):
        flags = ["--box", "rack 4", "--corpus", "corpus.txt", "--profile-name", "9k",
                 "--require-measured", "true"]
        self.measure(*flags)
        self.assertEqual([self.record[key] for key in ("stamp", "profile", "corpus")],
                         ["measured", "9k", self.corpus])
        self.assertEqual(self.record["host"]["box"], "rack 4")
        self.assertIn("measured; box rack 4; profile 9k", self.tare("run", *flags).stdout)

    def test_anything_less_is_smoke_or_refused(self):
        for flags, phrase in (([], "--box"), (["--box", "b"], "--corpus"),
                              (["--corpus", "corpus.txt"], "--box"),
                              (["--box", "b", "--corpus", "empty.txt"], "is empty"),
                              (["--box", "b", "--corpus", "/dev/null"], "neither a file nor"),
                              (["--box", "b", "--corpus", "none.txt"], "No such file")):
            self.assertIn("\n  smoke: ", self.tare("run", *flags, "true").stdout)
            self.assert_refused(["run", "--require-measured", *flags, "touch ran"], phrase)
        self.assertFalse((self.dir / "ran").exists())

    def test_a_folder_has_the_digest_of_its_listing(self):
        listing = ""
        for name in ("B", "a/x", "b"):
            self.write(f"folder/{name}", name)
            listing += f"{hashlib.sha256(name.encode()).hexdigest()}  {name}\n"
        self.measure("--corpus", "folder/", "true")
        self.assertEqual(self.record["corpus"], {
            "name": "folder/", "size_bytes": 5,
            "sha256": hashlib.sha256(listing.encode()).hexdigest()})

    @needs_program("git")
    def test_a_programs_own_ledger_is_a_record(self):
        self.run_program("sh", "-ec", "git init -q; git add .; git -c user.name=a "
                         "-c user.email=a@b commit -qm a; echo more > empty.txt")
        shown = self.run_program(KNOWN / "staged_linked", "ledger",
                                 env={"BOX": "b", "CORPUS": "corpus.txt", "REQUIRE": "1"}).stdout
        self.assertRegex(shown, r"measured; box b; profile 1k; commit \w{12} \(dirty\)")
        self.assertRegex(shown, r"\n  allocs +1000 +0\n")
        record = self.tare_json("convert", "ledger.json")
        self.assertEqual((record["stamp"], record["corpus"]), ("measured", self.corpus))
        self.assertEqual(record["candidate"]["revision"] + "\n",
                         self.run_program("git", "rev-parse", "HEAD").stdout)
        self.assertEqual(record["host"]["logical_cpus"], os.cpu_count())
        self.assertEqual(record["trials"][0]["outcome"]["values"]["stage.thousand.fsyncs"], 7)

    @needs_program("git")
    def test_a_ledger_leaves_gits_index_alone(self):
        self.run_program("sh", "-ec", "git init -q; git add corpus.txt; git -c user.name=a "
                         "-c user.email=a@b commit -qm a; touch -d 2001-01-01 corpus.txt")
        index = self.write("marker", "").parent / ".git/index"
        before = index.read_bytes()
        self.assertRegex(self.run_program(STAGED, "ledger").stdout, r"; commit \w{12}\n")
        self.assertEqual(index.read_bytes(), before)

    @unittest.skipIf(os.geteuid() != 0 or SANITIZER, "it takes root, and no sanitizer")
    def test_a_privileged_program_does_not_run_the_git_on_its_path(self):
        git = self.write("git", "#!/bin/sh\n: > ran\n")
        git.chmod(0o755)
        ran, host = git.with_name("ran"), git.with_name("host")
        shutil.copy(KNOWN / "staged_linked", host)
        os.chown(host, -1, 1)
        self.run_program(host, "ledger", env={"PATH": str(git.parent)})
        ran.unlink()
        if os.statvfs(host).f_flag & os.ST_NOSUID:
            self.skipTest("this file system ignores the set-group-ID bit")
        host.chmod(0o2755)
        self.run_program(host, "ledger", env={"PATH": str(git.parent)})
        self.assertFalse(ran.exists())

    def test_writing_a_ledger_adds_only_the_streams_own_allocations(self):
        # One FILE, and a buffer each for it and for standard output.
        self.assertEqual(self.measure("--heap", "--", STAGED, "ledger")["allocs"], 1000 + 3)

    def test_a_programs_own_ledger_is_smoke_or_refused(self):
        done = self.run_program(STAGED, "ledger", env={"BOX": "b"})
        self.assertIn("smoke: no corpus", done.stdout)
        done = self.run_program(STAGED, "ledger", code=9,
                                env={"BOX": "b", "CORPUS": "empty.txt", "REQUIRE": "1"})
        self.assertIn("the corpus is empty", done.stderr)


class Examples(StageTest):
    def test_the_indexer_has_three_stages_in_its_table(self):
        shown = self.tare("run", "--", EXAMPLES / "indexer", "--files", "5").stdout
        self.assertRegex(shown, r"\n  stage +read +index +query\n")
        self.assertRegex(shown, r"\n  hot_samples +5 +1 +10\n")
        self.assertIn("index: the hot operation is commit_seconds", shown)


if __name__ == "__main__":
    unittest.main()
