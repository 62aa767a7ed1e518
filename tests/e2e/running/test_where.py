"""After a Fail, tare names the function in a program with no instruments."""
import re
import shutil

from harness import SOURCE, TARE, WORKLOADS, needs_program, strict_json
from running import RunningTest, report

DENY = WORKLOADS / "deny"
SOURCE_FILE = SOURCE / "tests" / "workloads" / "phases.c"


def functions(verdict):
    return [lead for lead in verdict["leads"] if lead["kind"] == "function"]


class WhereTest(RunningTest):
    def build(self, name, *flags):
        self.run_program("cc", "-O2", "-fomit-frame-pointer", "-pthread", *flags, "-o", name,
                         SOURCE_FILE)

    def setUp(self):
        super().setUp()
        shutil.copy(WORKLOADS / "phases", self.dir / "phases")

    def compare(self, *arguments, deny="perf_event"):
        """Profiles whatever a busy machine makes of the verdict."""
        done = self.run_program(*([DENY, deny] if deny else []), TARE, "compare", "--json",
                                "--where", "--rounds", 7, "--output", "record.json", *arguments,
                                code=None)
        self.assertIn(done.returncode, (0, 1, 3), done.stderr)
        return strict_json(done.stdout)

    def first(self, reference, candidate, *flags, **options):
        verdict = self.compare(*flags, f"./phases {reference}", f"./phases {candidate}", **options)
        self.assertTrue(functions(verdict), verdict)
        return functions(verdict)[0]


class Sampling(WhereTest):
    def test_an_inlined_function_is_named_with_its_line_and_callers(self):
        line = SOURCE_FILE.read_text().split("void inlined(")[0].count("\n") + 1
        for deny in ("perf_event", None):
            lead = self.first("steady=8 inlined=2", "steady=8 inlined=22", deny=deny)
            self.assertEqual([lead[key] for key in ("cell", "name", "line", "waiting", "callers")],
                             ["default", "inlined", line, False, ["outer", "take_step", "main"]])
            self.assertTrue(lead["file"].endswith("phases.c"))
            self.assertAlmostEqual(lead["change_seconds"], 0.02, delta=0.01)
            if deny:
                self.assertEqual(self.load("record.json")["profiles"][0]["method"], "ptrace")

    def test_time_in_libc_is_laid_to_its_caller_in_a_static_program_too(self):
        self.assertEqual(self.first("", "copying=20")["name"], "copying")
        self.build("phases", "-g", "-static")
        lead = self.first("", "copying=20")
        self.assertEqual(lead["name"], "copying")
        self.assertIn("memset", lead["within"])

    def test_a_thread_or_child_is_named_and_not_those_that_wait_for_it(self):
        for step in ("thread", "child"):
            verdict = self.compare(f"./phases bystanders=4 {step}=5; true",
                                   f"./phases bystanders=4 {step}=30; true")
            self.assertEqual(functions(verdict)[0]["name"], "working")
            self.assertNotIn("idling", [lead["name"] for lead in functions(verdict)])

    def test_a_wait_is_marked_and_is_not_cut_short(self):
        for step, call in (("napping", "usleep"), ("polling", "epoll_wait")):
            lead = self.first(f"steady=5 {step}=1", f"steady=5 {step}=25")
            self.assertEqual((lead["name"], lead["waiting"], lead["callers"]),
                             (step, True, ["take_step", "main"]))
            self.assertIn(call, lead["within"])

    def test_a_lock_is_named_though_no_more_work_is_done(self):
        lead = self.first("steady=30", "lock=30")
        self.assertEqual((lead["name"], lead["waiting"]), ("locking", True))

    def test_a_stripped_function_has_its_module_and_offset(self):
        self.build("phases")
        start = re.search(r"(?m)^0*(\w+) t steady\b", self.run_program("nm", "phases").stdout)[1]
        self.run_program("strip", "phases")
        self.assertEqual(self.first("steady=1", "steady=20")["name"], f"phases+0x{start}")

    def test_a_shared_library_is_the_users_own_code(self):
        self.build("libphases.so", "-g", "-shared", "-fPIC")
        self.run_program("cc", "-o", "phases", "-L.", "-lphases", "-Wl,-rpath,$ORIGIN")
        self.assertEqual(self.first("", "inlined=20")["name"], "inlined")

    def test_lockstep_profiles_both_sides_at_once(self):
        self.assertEqual(self.first("steady=9", "steady=9 inlined=20", "--lockstep")["name"],
                         "inlined")

    def test_a_service_is_named_and_not_its_client(self):
        fifo = '"$TARE_TMP/fifo"'
        service = {"name": "worker", "ready": f"test -p {fifo}",
                   "start": f"mkfifo {fifo}; read x < {fifo}; ./phases inlined=$N; "
                            f"echo > {fifo}; sleep 100"}
        verdict, _ = self.gate({"reference": {"env": {"N": 1}}, "candidate": {"env": {"N": 30}},
                                "rounds": 7, "services": [service],
                                "cells": [{"id": "a", "run": f"echo > {fifo}; read x < {fifo}"}],
                                "budgets": {"wall": {"max_worse": "5%"}}}, "--where", code=None)
        self.assertEqual((functions(verdict)[0]["cell"], functions(verdict)[0]["name"]),
                         ("a", "inlined"))
        self.assertEqual(self.tare_json("judge", "out", "--json", code=None)["leads"],
                         verdict["leads"])

    @needs_program("valgrind")
    def test_a_fail_on_instructions_has_exact_counts(self):
        verdict = self.compare("--budget", "instructions=1%", "./phases count=1000",
                               "./phases count=3000")
        lead = functions(verdict)[0]
        self.assertEqual((lead["name"], lead["callers"][0]), ("inlined", "outer"))
        if self.load("record.json")["profiles"][0]["method"] == "valgrind":
            self.assertIsNone(lead["change_seconds"])
            self.assertEqual(lead["change_instructions"] % 2000, 0)

    def test_run_ranks_the_functions_of_one_side(self):
        shown = self.tare("run", "--where", "--output", "record.json",
                          "./phases steady=300 napping=100").stdout
        self.assertRegex(shown, r"Where the time goes.*\n.*\n  steady +phases.c:\d+ +\d+ ms\n")
        self.assertIn("napping (waiting)", shown)
        self.assertIn(shown[shown.index("Where the time"):],
                      self.tare("report", "record.json").stdout)


class WhenItRuns(WhereTest):
    """The verdicts here come from a printed figure, so that the machine can't sway them."""

    SIDES = [f"echo >> runs; ./phases inlined={time}; {report(step_seconds=time)}"
             for time in (1, 20)]

    def run_sides(self, *flags, sides=SIDES, metric="step_seconds", code=1, before=()):
        """The verdict, and how many trials ran beyond the record's."""
        (self.dir / "runs").unlink(missing_ok=True)
        done = self.run_program(*before, TARE, "compare", "--json", "--output", "record.json",
                                "--budget", f"{metric}=5%", *flags, *sides, code=code)
        return (strict_json(done.stdout),
                len(self.lines("runs")) - len(self.load("record.json")["trials"]))

    def test_a_fail_on_time_is_profiled_and_the_record_gives_the_same_leads(self):
        verdict, extra = self.run_sides()
        record = self.load("record.json")
        self.assertEqual((functions(verdict)[0]["name"], record["format_version"], extra),
                         ("inlined", 1, 2 * record["profiles"][0]["runs"]))
        self.assertEqual(self.tare_json("judge", "record.json", "--json", code=1), verdict)
        self.assertEqual(self.tare_json("convert", "record.json"), record)
        self.assertRegex(self.tare("convert", "record.json", "--to", "folded").stdout,
                         r"(?m)^candidate;phases;.*main;take_step;outer;inlined \d+$")

    def test_fixed_rounds_a_flag_a_pass_or_another_metric_leave_it_out(self):
        counted = [f"echo >> runs; {report(file_bytes=size)}" for size in (1, 2)]
        for verdict, extra in (self.run_sides("--rounds", 7), self.run_sides("--no-where"),
                               self.run_sides(sides=self.SIDES[:1] * 2, code=0),
                               self.run_sides(sides=counted, metric="file_bytes")):
            self.assertEqual((functions(verdict), extra), ([], 0))
        self.assertNotIn("profiles", self.load("record.json"))
        self.assert_refused(["convert", "record.json", "--to", "folded"], "--where")
        self.assert_refused(["run", "--where", "--no-where", "true"], "not both")

    def test_without_ptrace_one_line_says_why_and_the_verdict_stands(self):
        self.env["LSAN_OPTIONS"] = "detect_leaks=0"  # it needs ptrace too
        verdict, _ = self.run_sides(before=(DENY, "ptrace"))
        [warning] = [text for text in verdict["warnings"] if "profile" in text]
        self.assertRegex(warning, r"^no profile was taken: ptrace was refused[^\n]*$")

    def test_a_trial_that_fails_only_when_profiled_changes_no_verdict(self):
        command = f"test $TARE_ROUND != 0 && {report(step_seconds=1)}"
        verdict = self.tare_json("compare", "--json", "--where", "--budget", "step_seconds=5%",
                                 command, command)
        self.assertIn("no profile was taken: a trial failed under the profiler: exit status 1",
                      verdict["warnings"])
