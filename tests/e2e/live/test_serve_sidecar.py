"""`tare serve` as a sidecar: another user, TARE_GROUP, and a PID namespace of its own."""
import os
import shutil
import subprocess
import unittest

from harness import SANITIZER, TARE
from serving import WORKER, ServeTest, series

APPLICATION, EXPORTER, GROUP = 61001, 61002, 61003
ROWS = series("rows_total")


def can_unshare():
    return shutil.which("unshare") and subprocess.run(
        ["unshare", "--pid", "--fork", "--mount-proc", "true"], capture_output=True).returncode == 0


def as_user(user):
    return ["setpriv", f"--reuid={user}", f"--regid={user}", f"--groups={GROUP}"]


@unittest.skipUnless(os.geteuid() == 0, "only root can act as other users")
class Sidecar(ServeTest):
    def setUp(self):
        super().setUp()
        self.dir.chmod(0o755)
        # The build may lie where other users can't reach.
        self.tare_copy = shutil.copy(TARE, self.dir)
        self.worker_copy = shutil.copy(WORKER, self.dir)
        # A memory-backed volume under an fsGroup, with the sticky bit of a fresh tmpfs.
        self.volume = self.dir / "volume"
        self.volume.mkdir()
        os.chown(self.volume, 0, GROUP)
        self.volume.chmod(0o3777)
        self.segments = self.volume / "segments"
        self.env["TARE_DIR"] = str(self.segments)
        self.env["TARE_GROUP"] = str(GROUP)

    def sidecar(self, *flags):
        return self.serve(*flags, command=[*as_user(EXPORTER), self.tare_copy], umask=0o077)

    def application(self, *orders, own_pids=False, **options):
        namespace = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"] * own_pids
        return self.worker(*orders, command=[*namespace, *as_user(APPLICATION), self.worker_copy],
                           umask=0o077, **options)

    def need_namespaces(self):
        if not can_unshare():
            self.skipTest("this system does not allow new namespaces")

    def test_containers_that_are_all_pid_1_are_merged_and_folded(self):
        self.need_namespaces()
        exporter = self.sidecar()
        first, second = (self.application(f"add rows_total a {rows}", "gauge depth sum 1",
                                          own_pids=True) for rows in (3, 4))
        self.assertEqual([path.name[:2] for path in self.segment_files()], ["1-", "1-"])
        found = exporter.scrape()
        self.assertEqual((found[ROWS], found[series("depth")]), (7, 2))
        self.assertEqual([name for name in found if name.startswith("process_")],
                         [series("process_start_time_seconds", None)])
        first.exit()
        found = exporter.scrape()
        self.assertEqual((found[ROWS], found[series("depth")]), (7, 1))
        self.assertEqual(len(self.segment_files()), 1)
        exporter.stop()
        second.do("add rows_total a 1").exit()
        self.assertEqual(self.sidecar().scrape()[ROWS], 8)
        self.assertEqual(self.segment_files(), [])

    def test_per_process_repeats_no_series_for_equal_pids(self):
        self.need_namespaces()
        for rows in 3, 4:
            self.application(f"add rows_total a {rows}", own_pids=True)
        found = self.sidecar("--per-process").scrape()
        self.assertEqual(found['rows_total{program="app",pid="1",key="a"}'], 7)

    def test_another_users_descriptors_are_absent_not_zero(self):
        self.application("add rows_total a 3")
        found = self.sidecar().scrape()
        self.assertIn(series("process_resident_memory_bytes", None), found)
        self.assertNotIn(series("process_open_fds", None), found)

    def test_a_process_without_the_group_stays_private(self):
        self.env["TARE_DIR"] = str(self.volume)
        self.application("add rows_total a 3", env={"TARE_GROUP": ""})
        exporter = self.sidecar()
        found = exporter.scrape()
        self.assertNotIn(ROWS, found)
        self.assertEqual(found["tare_serve_skipped_segments"], 1)
        self.assertIn("Permission denied", exporter.said())

    def test_a_segment_that_cannot_be_removed_still_counts_once(self):
        self.env["TARE_DIR"] = str(self.volume)
        exporter = self.sidecar()
        self.application("add rows_total a 3").exit()
        self.assertEqual([exporter.scrape()[ROWS] for _ in range(2)], [3, 3])
        self.assertIn("sticky bit", exporter.said())
        exporter.kill()
        self.assertEqual(self.sidecar().scrape()[ROWS], 3)

    @unittest.skipIf(SANITIZER, "a sanitized program needs more room than this")
    def test_a_full_folder_is_still_folded(self):
        self.need_namespaces()
        self.segments.mkdir()
        exporter = self.serve(command=[
            "unshare", "--mount", "sh", "-ec",
            'mount -t tmpfs -o size=1m,mode=0700 tmpfs "$TARE_DIR"; exec "$@"', "sh", TARE])
        folder = f"/proc/{exporter.process.pid}/root{self.segments}"
        worker = self.worker("add rows_total a 3", env={"TARE_DIR": folder})
        with open(f"{folder}/filler", "wb", buffering=0) as filler, self.assertRaises(OSError):
            while True:
                filler.write(bytes(4096))
        worker.kill()
        found = exporter.scrape()
        self.assertEqual((found[ROWS], found["tare_serve_save_failures_total"]), (3, 0))
        self.assertEqual([name for name in os.listdir(folder) if name.endswith(".tare")], [])


if __name__ == "__main__":
    unittest.main()
