"""The example workflows of packaging/ci: linted, and their commands run on a local repository."""
import os
import shutil
import unittest

import yaml
from harness import BUILD, SOURCE, TareTest, needs_program
from records import one_side

CI = SOURCE / "packaging/ci"
GITHUB = sorted(CI.glob("github/*.yml"))
GITLAB = sorted(CI.glob("gitlab/*.yml"))
CONTRACT = {"name": "costs", "cells": [{"id": "a", "run": "cat cost.json"}],
            "budgets": {"cost": {"max_worse": "5%", "better": "lower"}}}


class Linters(TareTest):
    @needs_program("actionlint")
    def test_actionlint_accepts_the_github_workflows(self):
        self.assertEqual(len(GITHUB), 4)
        self.run_program("actionlint", *GITHUB)

    @needs_program("check-jsonschema")
    def test_the_gitlab_jobs_fit_their_schema(self):
        self.assertEqual(len(GITLAB), 4)
        self.run_program("check-jsonschema", "--builtin-schema", "vendor.gitlab-ci", *GITLAB)


@needs_program("git")
class RepositoryTest(TareTest):
    def setUp(self):
        super().setUp()
        self.env = {key: value for key, value in self.env.items()
                    if not key.startswith(("GIT_", "CI_", "RECORDS_"))}
        self.env.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1",
                        PATH=f"{BUILD}:{self.env['PATH']}")
        self.git("", "init", "--bare", "-b", "main", "remote.git")
        self.git("", "init", "-b", "main", "work")
        self.write("work/gate.yaml", CONTRACT)
        shutil.copytree(CI, self.dir / "work/ci")
        self.first = self.commit(100)

    def git(self, folder, *arguments):
        return self.run_program("git", "-c", "user.name=Test", "-c", "user.email=test@example.com",
                                *arguments, cwd=self.dir / folder).stdout.strip()

    def commit(self, cost):
        self.write("work/cost.json", {"cost": cost})
        self.git("work", "add", "-A")
        self.git("work", "commit", "-m", f"Cost {cost}")
        self.git("work", "push", "../remote.git", "main")
        return self.git("work", "rev-parse", "HEAD")

    def clone(self, name, *flags):
        shutil.rmtree(self.dir / name, ignore_errors=True)
        self.git("", "clone", *flags, (self.dir / "remote.git").as_uri(), name)
        return self.dir / name


class RecordsBranch(RepositoryTest):
    # Holds each first push until the other job is about to push too, so that one must lose.
    HOOK = """#!/bin/sh
echo push >> pushes
while [ "$(wc -l < pushes)" -lt 2 ]; do sleep 0.01; done
"""

    def test_two_jobs_at_once_lose_nothing(self):
        self.write("remote.git/hooks/pre-receive", self.HOOK).chmod(0o755)
        for first in (0, 2):  # Before the branch exists, and after.
            pushes = self.write("remote.git/pushes", "")
            jobs = [self.start("ci/records-branch", "save",
                               self.write(f"{i}.json", one_side({"a": [i]})),
                               cwd=self.clone(f"job{i}", "--depth", "1"))
                    for i in (first, first + 1)]
            for job in jobs:
                self.assertEqual((job.communicate()[1], job.returncode), ("", 0))
            self.assertEqual(pushes.read_text(), "push\n" * 3)
        job = self.dir / "job0"
        again = self.run_program("ci/records-branch", "save", "../3.json", cwd=job)
        self.assertIn("already", again.stdout)
        self.run_program("./records-branch", "fetch", "../../records", cwd=job / "ci")
        self.assertEqual(self.tare_json("history", "add", "records", "--json")["added"], 4)
        self.assertEqual(self.git("job0", "status", "--porcelain", "--branch"),
                         "## main...origin/main")

    def test_a_file_that_is_no_record_or_a_refused_push_is_an_error(self):
        job = self.clone("job")
        self.run_program("ci/records-branch", "save", self.write("bad.json", "{"), cwd=job, code=2)
        self.write("remote.git/hooks/pre-receive", "#!/bin/sh\necho read only\nexit 1").chmod(0o755)
        done = self.run_program("ci/records-branch", "save",
                                self.write("a.json", one_side({"a": [1]})), cwd=job, code=1)
        self.assertRegex(done.stderr, "(?s)read only.*was not saved")
        self.assertEqual(self.git("remote.git", "branch"), "* main")


class Install(RepositoryTest):
    def test_it_takes_a_tag_a_branch_or_a_commit(self):
        self.write("work/scripts/packages", "#!/bin/sh\n").chmod(0o755)
        self.write("work/CMakeLists.txt", "cmake_minimum_required(VERSION 3.16)\n"
                   "project(stand_in NONE)\ninstall(FILES cost.json DESTINATION .)\n")
        commit = self.commit(1)
        self.commit(2)
        self.git("work", "tag", "-am", "Release", "v2")
        self.git("work", "push", "../remote.git", "v2")
        self.commit(3)
        for cost, ref in enumerate((commit, "v2", "main"), 1):
            self.run_program(CI / "install-tare", self.dir / ref, env={
                "TARE_REF": ref, "TARE_REPOSITORY": (self.dir / "remote.git").as_uri()})
            self.assertEqual((self.dir / ref / "cost.json").read_text(), f'{{"cost": {cost}}}')


@needs_program("jq")
class Comment(TareTest):
    # Answers the listing from comments.json, and notes what is sent.
    GH = """#!/bin/sh
if [ "$2" = --paginate ]; then exec jq -r "$5" comments.json; fi
{ echo "$4 $5"; cat; } > sent
"""

    def test_only_our_own_is_replaced(self):
        self.write("bin/gh", self.GH).chmod(0o755)
        self.write("report.md", "## Pass\n")
        bot = {"login": "github-actions[bot]"}
        others = [{"id": 2, "user": bot, "body": "Coverage, beside <!-- tare -->"},
                  {"id": 3, "user": {"login": "someone"}, "body": "<!-- tare -->\nA copy"}]
        for ours, request in (([], "POST repos/o/r/issues/7/comments"),
                              ([{"id": 1, "user": bot, "body": "<!-- tare -->\n## Fail"}],
                               "PATCH repos/o/r/issues/comments/1")):
            self.write("comments.json", ours + others)
            self.run_program(CI / "comment", 7, "report.md", "<!-- tare -->", env={
                "PATH": f"{self.dir}/bin:{self.env['PATH']}", "GITHUB_REPOSITORY": "o/r"})
            self.assertEqual((self.dir / "sent").read_text(),
                             request + "\n<!-- tare -->\n## Pass\n")


class Jobs(RepositoryTest):
    def run_job(self, path, before):
        """Runs all but the steps that install or call the forge, in a fresh clone."""
        workflow = yaml.safe_load(path.read_text())
        job, = workflow.get("jobs", workflow).values()
        scripts = ([step["run"] for step in job["steps"] if "run" in step] if "steps" in job
                   else ["\n".join(job["script"]), *job["after_script"]])
        env = {"BEFORE": before, "CI_COMMIT_BEFORE_SHA": before, "CI_DEFAULT_BRANCH": "main",
               "CI_MERGE_REQUEST_DIFF_BASE_SHA": before}
        folder = self.clone("job")
        first, *later = [script for script in scripts
                         if not script.startswith(("ci/install-tare", "ci/comment"))]
        code = self.run_program("bash", "-ec", first, cwd=folder, env=env, code=None).returncode
        for script in later:
            self.run_program("bash", "-ec", script, cwd=folder, env=env)
        return code, folder / "results"

    def test_every_workflow_fails_on_a_regression_and_still_reports_it(self):
        self.git("work", "tag", "v1")
        self.git("work", "push", "../remote.git", "v1")
        self.commit(120)
        paths = [path for path in GITHUB + GITLAB if path.stem != "shards"]
        self.assertEqual(len(paths), 6)
        for path in paths:
            with self.subTest(path):
                code, results = self.run_job(path, self.first)
                self.assertEqual(code, 1)
                self.assertIn("cost rose by 20", (results / "report.html").read_text())

    def test_a_change_cannot_loosen_the_gate_that_judges_it(self):
        self.write("work/gate.yaml", {**CONTRACT, "accept": ["cost"]})
        self.commit(120)
        for name in ("github/pull-request", "gitlab/merge-request", "github/history",
                     "gitlab/history"):
            code, results = self.run_job(CI / f"{name}.yml", self.first)
            self.assertEqual(code, 1, name)
            self.assertIn("edits its gate", (results / "report.md").read_text())

    def run_shards(self, forge, before, indices):
        """Gives the exit code of the job that merges and judges."""
        workflow = yaml.safe_load((CI / forge / "shards.yml").read_text())
        measure, judge = (
            [job["steps"][2 if "strategy" in job else 3]["run"]
             for job in workflow["jobs"].values()] if "jobs" in workflow else
            ["\n".join(job["script"])
             for job in workflow.values() if "script" in job])
        last = self.clone("last")
        for index in map(str, indices):
            env = {"SHARD": index, "SHARDS": "4", "CI_NODE_INDEX": index, "CI_NODE_TOTAL": "4",
                   "CI_MERGE_REQUEST_DIFF_BASE_SHA": before}
            self.run_program("bash", "-ec", measure, cwd=self.clone("job"), env=env)
            shutil.copytree(self.dir / "job/shards", last / "shards", dirs_exist_ok=True)
        return self.run_program("bash", "-ec", judge, cwd=last, code=None,
                                env={"GITHUB_STEP_SUMMARY": str(self.dir / "summary")}).returncode

    def test_the_matrix_merges_its_shards_and_fails_on_a_regression_or_a_lost_one(self):
        cells = [{"id": name, "run": "echo '{\"cost\": 1}'"} for name in "bcde"]
        self.write("work/gate.yaml", {**CONTRACT, "cells": cells + CONTRACT["cells"]})
        before = self.commit(101)
        same = self.commit(102)
        for forge in ("github", "gitlab"):
            self.assertEqual(self.run_shards(forge, before, (1, 2, 3, 4)), 0)
            self.assertEqual(self.run_shards(forge, before, (1, 2, 4)), 1)
        self.commit(150)
        for forge in ("github", "gitlab"):
            self.assertEqual(self.run_shards(forge, same, (1, 2, 3, 4)), 1)
        self.assertIn("cost rose by 47", (self.dir / "summary").read_text())

    def test_the_history_outlives_its_runners_and_shows_slips_that_passed(self):
        before = self.commit(104)
        self.assertEqual(self.run_job(CI / "github/history.yml", "0" * 40)[0], 0)
        self.commit(108)
        code, results = self.run_job(CI / "gitlab/history.yml", before)
        self.assertEqual(code, 0)
        self.assertIn("+8.0% worse", (results / "history.html").read_text())


if __name__ == "__main__":
    unittest.main()
