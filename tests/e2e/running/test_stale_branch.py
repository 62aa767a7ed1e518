"""The reference is the base that the change really has, however stale the local branches are."""
import unittest

from costed import COST, Case
from harness import needs_program
from running import report


@needs_program("git")
class StaleBranch(Case):
    def setUp(self):
        """The clone's main costs 20, origin's 10, and a branch from that 18."""
        super().setUp()
        self.commit(20)
        self.git("clone", self.repo, self.dir / "clone")
        self.fresh = self.commit(10)
        self.repo = self.dir / "clone"
        self.git("fetch")
        self.git("checkout", "-b", "topic", "origin/main")
        self.commit(18)
        self.command = report(cost="$(cat source)")

    def test_the_merge_base_is_that_with_the_remotes_branch_and_is_named(self):
        done = self.tare("compare", *COST[:2], "--git", "main", self.command, cwd=self.repo, code=1)
        self.assertEqual(self.row(done.stdout, "cost")[:2], ["10", "18"])
        self.assertIn(f'The reference is {self.fresh[:12]} "Cost 10"', done.stdout)

    def test_so_it_is_whatever_the_only_remote_is_called(self):
        self.git("remote", "rename", "origin", "home")
        self.git("branch", "--unset-upstream", "main")
        self.tare("compare", *COST[:2], "--git", "main", self.command, cwd=self.repo, code=1)

    def test_a_branch_that_was_pushed_to_main_is_not_its_own_base(self):
        self.git("update-ref", "refs/remotes/origin/main", "HEAD")
        done = self.tare("compare", *COST[:2], "--git", "main", self.command, cwd=self.repo)
        self.assertEqual(self.row(done.stdout, "cost")[:2], ["20", "18"])

    def test_a_contract_that_names_the_stale_branch_itself_is_refused(self):
        self.write("clone/gate.json", {"name": "t", **self.contract({}, {}, {"run": self.command})})
        gate = ["gate", "clone/gate.json", "--out", "out", "--reference-git"]
        self.assert_refused([*gate, "main"], "lacks commits of origin/main")
        self.assertIn('"Cost 10"', self.tare(*gate, "origin/main...", "--check").stdout)
        self.tare(*gate, "heads/main")

    def test_a_forks_stale_branch_is_no_reference(self):
        self.git("remote", "rename", "origin", "upstream")
        self.git("update-ref", "refs/remotes/origin/main", "main")
        self.git("checkout", "--detach")
        compare = ["compare", *COST[:2], self.command, "--git"]
        self.assertIn("lacks commits of upstream/main",
                      self.tare(*compare, "origin/main", cwd=self.repo, code=2).stderr)
        self.tare(*compare, "remotes/origin/main", cwd=self.repo)
        self.git("branch", "-D", "main")
        self.tare(*compare, "main", cwd=self.repo, code=1)
        self.git("update-ref", "refs/remotes/origin/main", "HEAD")
        self.commit(17)
        self.tare(*compare, "upstream/main", cwd=self.repo, code=1)

    def test_what_a_revision_leaves_out_of_the_change_is_pointed_out(self):
        def warning(*flags):
            return self.tare_json("compare", *COST, *flags, self.command,
                                  cwd=self.repo)["warnings"][0]
        self.assertIn("lacks 1 commit of origin/main",
                      warning("--git", "heads/main", "--candidate-git", "main"))
        self.assertIn("has 1 commit that the candidate lacks",
                      warning("--git", "topic", "--candidate-git", "topic~"))
        self.write(self.repo / "source", "90")
        self.assertIn("without your uncommitted edits, as to source",
                      warning("--git", "HEAD", "--candidate-git", "HEAD"))
        self.git("checkout", "source")
        self.git("branch", "-f", "main", "topic")
        self.assertIn("has 1 commit that origin/main lacks", warning("--git", "main"))

    def test_the_hash_of_the_stale_merge_base_gets_a_warning(self):
        verdict = self.tare_json("compare", *COST, "--git", self.git("merge-base", "main", "HEAD"),
                                 self.command, cwd=self.repo)
        self.assertIn("name main... for the right one", verdict["warnings"][0])

    def test_a_tag_that_hides_the_branch_is_refused(self):
        self.git("tag", "main", "main")
        compare = ["compare", *COST[:2], self.command, "--git"]
        for step in (["-f", "main", "origin/main"], ["-D", "main"]):
            self.git("branch", *step)
            self.assertIn("main is ambiguous",
                          self.tare(*compare, "main", cwd=self.repo, code=2).stderr)
        self.tare(*compare, "tags/main", cwd=self.repo)


if __name__ == "__main__":
    unittest.main()
