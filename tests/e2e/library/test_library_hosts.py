"""libtare as a guest: its segment's life, who may read it, and hosts of every habit."""
import fcntl
import os
import shutil
import stat
import unittest
from pathlib import Path

from harness import BUILD, PROGRAMS, TARE, strict_json, wait_until
from instrumented import KEEP, PROGRAM, InstrumentedTest, by_name
from namespaces import OWN_MOUNTS, OWN_PIDS, needs_namespaces

ALICE, BOB, TEAM = 61001, 61002, 61003

needs_root = unittest.skipUnless(os.geteuid() == 0, "only root can act as other users")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


class Lifetime(InstrumentedTest):
    def test_a_normal_exit_removes_the_segment_unless_it_is_to_be_kept(self):
        self.run_program(PROGRAM, "count")
        self.assertEqual(self.files(), [])
        self.run_program(PROGRAM, "count", env=KEEP)
        self.assertEqual(self.rows(), [(3, False)])

    def test_a_program_that_makes_no_instrument_makes_nothing(self):
        self.run_program(PROGRAM, env=KEEP)
        self.assertFalse(self.segments.exists())

    def test_tare_off_keeps_everything_private(self):
        done = self.run_program(PROGRAM, "count", "prometheus", env={"TARE_OFF": "1", **KEEP})
        self.assertIn("\nrows_total 3\n", done.stdout)
        self.assertFalse(self.segments.exists())

    def test_segments_stay_for_a_collector_that_is_there_or_restarting(self):
        marker = self.write("segments/collector.lock", "")
        self.run_program(PROGRAM, "count")
        self.assertEqual(len(self.files()), 1)
        os.utime(marker, (0, 0))
        with open(marker, "r+") as held:
            fcntl.lockf(held, fcntl.LOCK_EX)
            self.run_program(PROGRAM, "count")
        self.assertEqual(len(self.files()), 2)
        self.run_program(PROGRAM, "count")
        self.assertEqual(len(self.files()), 2)

    def test_crashes_leave_a_bounded_number_of_segments_and_spare_the_living_and_the_kept(self):
        kept = self.leave("count")
        self.start_waiting(PROGRAM, "count", "wait")
        self.run_program(PROGRAM, "crash-children")
        rows = self.rows()
        self.assertEqual(rows[:2], [(3, False), (3, True)])
        self.assertEqual(set(rows[2:]), {(3, False)})
        self.assertTrue(32 <= len(rows[2:]) <= 65, len(rows))
        self.assertTrue(kept.exists())


class Hosts(InstrumentedTest):
    def test_constructors_and_exit_handlers_may_record(self):
        ends = {"COUNT_BEFORE_MAIN": "1", "COUNT_AFTER_MAIN": "1"}
        self.run_program(PROGRAM, "at-exit", env=ends)
        self.run_program(PROGRAM, env={"COUNT_AFTER_MAIN": "1"})
        self.assertEqual(self.files(), [])
        self.assertEqual(self.rows(self.leave("at-exit", env=ends)), [(9, False)])

    def test_a_daemon_gets_a_segment_of_its_own(self):
        parent, pid = self.start_waiting(PROGRAM, "count", "daemonise", "count", "count", "wait")
        parent.wait()
        self.assertEqual(self.rows(), [(6, True)])
        self.assertEqual(self.rows(pid), [(6, True)])
        parent.stdin.close()
        wait_until(lambda: not self.files(), "the daemon to remove its segment")

    def test_a_daemon_keeps_the_folder_that_a_relative_name_meant_at_its_start(self):
        relative = {"TARE_DIR": f"../{self.dir.name}/{self.segments.name}"}
        _, pid = self.start_waiting(PROGRAM, "daemonise", "count", "wait", env=relative)
        self.assertEqual(self.rows(pid), [(3, True)])

    def test_a_worker_with_a_new_title_and_no_environment_keeps_its_name_and_settings(self):
        (process,) = self.processes(self.leave("worker", "count"))
        self.assertEqual(process["program"], "instrumented")

    def test_exec_ends_one_segment_and_passes_on_no_descriptor(self):
        _, pid = self.start_waiting(PROGRAM, "count", "exec", PROGRAM, "count", "count", "wait")
        self.assertEqual(self.rows(pid), [(3, False), (6, True)])
        held = [os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir()
                if int(link.name) > 2]
        (alive,) = [process["id"][:16] for process in self.processes(pid) if process["alive"]]
        self.assertEqual([Path(path).name for path in held], [f"{pid}-{alive}.tare"])
        self.assertIn(f'pid="{pid}"}} 9\n', self.tare("dump", "--format", "prometheus").stdout)

    def plugin_calls(self, linkage, *arguments):
        plugin = BUILD / "tests" / "lib" / f"libplugin_{linkage}.so"
        self.run_program(PROGRAMS / "plugin_host", plugin, *arguments, env=KEEP)
        return [by_name(process)["plugin_calls_total"]["value"] for process in self.processes()]

    def test_the_shared_library_survives_dlclose(self):
        self.assertEqual(self.plugin_calls("shared"), [6])

    def test_a_plugin_with_the_static_library_inside_can_be_unloaded(self):
        self.assertEqual(sum(self.plugin_calls("static")), 6)

    def test_two_copies_in_one_process_keep_apart(self):
        calls = self.plugin_calls("static", "own copy")
        self.assertEqual((calls[0], sum(calls[1:])), (100, 6))

    @unittest.skipUnless(os.path.exists("/usr/share/i18n/locales/de_DE"),
                         "locales is not installed")
    def test_a_german_locale_changes_no_byte_and_is_left_as_it_is(self):
        self.run_program("localedef", "-i", "de_DE", "-f", "ISO-8859-1", self.dir / "de_DE")
        steps = [PROGRAM, "locale", "everything", "prometheus", "json", "decimal"]
        plain = self.run_program(*steps, env={"LC_ALL": "C"})
        german = self.run_program(*steps, env={"LC_ALL": "de_DE", "LOCPATH": str(self.dir)})
        self.assertEqual((plain.stderr, german.stderr), ("0.5\n", "0,5\n"))
        own = ('"pid"', '"id"', '"started_unix_ns"', "request_age")
        self.assertEqual(*([line for line in done.stdout.split("\n")
                            if not any(key in line for key in own)] for done in (plain, german)))

    @needs_namespaces
    def test_two_processes_with_one_pid_keep_apart(self):
        for steps in (["count"], ["count", "count"]):
            _, pid = self.start_waiting("unshare", *OWN_PIDS, PROGRAM, *steps, "wait")
            self.assertEqual(pid, 1)
        self.assertEqual(self.rows(), [(3, True), (6, True)])
        self.assertEqual(len({process["pid_namespace"] for process in self.processes()}), 2)

    def on_own_tmpfs(self, options, script):
        self.segments.mkdir()
        return self.run_program("unshare", *OWN_MOUNTS, "sh", "-ec",
                                f'mount -t tmpfs -o {options} tmpfs "$TARE_DIR"; {script}',
                                PROGRAM, TARE, env=KEEP)

    @needs_namespaces
    def test_a_trial_takes_no_sums_from_an_incomplete_segment(self):
        done = self.on_own_tmpfs(
            "size=200k", 'mount --bind "$TARE_DIR" /dev/shm; "$1" run --runs 1 --json "$0 many"')
        self.assertIn("segment is incomplete", done.stdout)
        (trial,) = strict_json(done.stdout)["trials"]
        self.assertLess(len(trial["outcome"]["values"]), 30)

    @needs_namespaces
    def test_a_file_system_that_fills_up_costs_the_program_nothing(self):
        done = self.on_own_tmpfs("size=200k", '"$0" many prometheus > own; "$1" dump --json; '
                                 'cat /dev/zero > "$TARE_DIR/rest" || "$0" count prometheus > late')
        self.assertEqual((self.dir / "own").read_text().count("} 1\n"), 20000)
        self.assertIn("\nrows_total 3\n", (self.dir / "late").read_text())
        (process,) = strict_json(done.stdout)["processes"]
        self.assertIn("could not grow", process["incomplete"])
        self.assertEqual({series["value"] for series in process["series"]}, {1})

    @needs_namespaces
    def test_a_read_only_file_system_costs_the_program_nothing(self):
        self.assertIn("\nrows_total 3\n", self.on_own_tmpfs("ro", '"$0" count prometheus').stdout)


class Privacy(InstrumentedTest):
    def setUp(self):
        super().setUp()
        # Other users may not be able to reach the build folder.
        self.dir.chmod(0o1777)
        self.program = shutil.copy(PROGRAM, self.dir)
        self.tool = shutil.copy(TARE, self.dir)

    def as_user(self, user, *argv, groups=(), **options):
        return self.run_program(*argv, user=user, group=user, extra_groups=groups, **options)

    def test_the_folder_and_the_segment_are_private_whatever_the_umask(self):
        self.run_program(PROGRAM, "count", env=KEEP, umask=0)
        self.assertEqual((mode(self.segments), mode(self.files()[0])), (0o700, 0o600))

    @needs_root
    def test_another_user_can_not_read_a_segment(self):
        self.as_user(ALICE, self.program, "count", env=KEEP)
        self.assertIn("Permission denied", self.as_user(BOB, self.tool, "dump", code=2).stderr)
        self.assertIn("rows_total", self.as_user(ALICE, self.tool, "dump").stdout)

    @needs_root
    def test_a_group_may_read_when_it_is_named(self):
        shared = {**KEEP, "TARE_GROUP": str(TEAM)}
        self.as_user(ALICE, self.program, "count", groups=[TEAM], env=shared)
        self.assertEqual((mode(self.segments), mode(self.files()[0])), (0o2770, 0o640))
        done = self.as_user(BOB, self.tool, "dump", groups=[TEAM], env=shared)
        self.assertIn("rows_total", done.stdout)

    @needs_root
    def test_a_folder_that_another_user_made_is_neither_written_nor_read(self):
        self.segments.mkdir()
        self.segments.chmod(0o777)
        os.chown(self.segments, BOB, BOB)
        done = self.as_user(ALICE, self.program, "count", "prometheus", env=KEEP)
        self.assertIn("\nrows_total 3\n", done.stdout)
        self.assertEqual(self.files(), [])
        self.assertIn("not yours alone", self.as_user(ALICE, self.tool, "dump", code=2).stderr)

    @needs_root
    def test_a_named_folder_may_be_a_link_unless_another_user_made_that(self):
        self.segments.mkdir()
        (self.dir / "links").mkdir()
        link = self.dir / "links" / "segments"
        link.symlink_to(self.segments)
        os.lchown(link, BOB, BOB)
        for name in (str(link), f"{link}/"):
            self.run_program(PROGRAM, "count", env={**KEEP, "TARE_DIR": name})
        self.assertEqual(self.files(), [])
        os.lchown(link, 0, 0)
        self.run_program(PROGRAM, "count", env={**KEEP, "TARE_DIR": f"{link}/"})
        self.assertEqual(self.rows(), [(3, False)])

    @needs_root
    def test_a_segment_that_another_user_put_in_an_open_folder_is_skipped(self):
        self.segments.mkdir()
        self.segments.chmod(0o1777)
        self.as_user(BOB, self.program, "count", env=KEEP)
        self.files()[0].chmod(0o644)
        done = self.as_user(ALICE, self.tool, "dump")
        self.assertNotIn("rows_total", done.stdout)
        self.assertIn("another user's", done.stderr)

    @needs_namespaces
    def test_the_default_folder_is_used_unless_it_is_a_link_or_open_to_others(self):
        program, tool = '"$0" count', '"$1" dump'
        done = self.run_program("unshare", *OWN_MOUNTS, "sh", "-ec", f"""
            mount -t tmpfs tmpfs /dev/shm; unset TARE_DIR; mkdir -m 700 target
            ln -s "$PWD/target" /dev/shm/tare-0; {program}; ls target; {tool} || echo refused
            rm /dev/shm/tare-0; mkdir -m 777 /dev/shm/tare-0
            {program}; ls /dev/shm/tare-0; {tool} || echo refused
            rmdir /dev/shm/tare-0; {program}; {tool}""", self.program, self.tool, env=KEEP)
        self.assertRegex(done.stdout, r"^refused\nrefused\ninstrumented, pid \d+, exited\n")


if __name__ == "__main__":
    unittest.main()
