"""Reading processes on overlayfs, and across PID and time namespaces."""
import json
import time
import unittest
from pathlib import Path

from harness import TARE
from namespaces import AS_ROOT, OWN_MOUNTS, OWN_PIDS, can_unshare, needs_namespaces
from serving import WORKER, ServeTest, series

ROWS = series("rows_total")


def child_of(process):
    return int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())


@needs_namespaces
class Containers(ServeTest):
    def dumped(self, *arguments, before=()):
        output = self.run_program(*before, TARE, "dump", "--json", *arguments).stdout
        return json.loads(output)["processes"]

    def overlay(self):
        """Mounts one on `merged`, and gives the pid of the process that holds the mount."""
        for name in "lower", "upper", "work", "merged":
            (self.dir / name).mkdir()
        script = (f"cd {self.dir}; mount -t tmpfs none upper; mkdir upper/u upper/w; "
                  "mount -t overlay -o lowerdir=lower,upperdir=upper/u,workdir=upper/w none merged;"
                  "echo $?; exec cat")
        holder = self.start("unshare", *OWN_MOUNTS, "sh", "-c", script)
        if holder.stdout.readline() != "0\n":
            self.skipTest("an overlay can't be mounted here")
        return holder.pid

    def test_on_overlayfs_a_daemon_that_closed_its_descriptors_lives(self):
        holder = self.overlay()
        self.env["TARE_DIR"] = f"/proc/{holder}/root{self.dir}/merged/segments"
        exporter = self.serve()
        # From a user namespace of its own, a process could not follow that path.
        as_root = ("nsenter", "--user", "--preserve-credentials", "-t", holder) if AS_ROOT else ()
        contained = (*as_root, "unshare", "--pid", "--fork", "--kill-child")
        for count, before in enumerate([(), contained], 1):
            daemon = self.worker("add rows_total a 1", "close-all", command=(*before, WORKER))
            self.assertEqual(exporter.scrape()[series("tare_serve_processes", None)], count)
            daemon.do("add rows_total a 1")
            self.assertEqual(exporter.scrape()[ROWS], 2 * count)
        self.worker("add rows_total a 1", "close-all").kill()
        self.assertEqual([process["alive"] for process in self.dumped()], [True, True, False])

    def test_dump_takes_the_pid_that_the_host_sees(self):
        contained = ("unshare", *OWN_PIDS)
        own_folder = ("sh", "-c", f'mount -t tmpfs none {self.segments} && exec "$@"', "-")
        self.segments.mkdir(exist_ok=True)
        for rows, before in enumerate([contained, contained, contained + own_folder], 1):
            worker = self.worker(f"add rows_total a {rows}", command=(*before, WORKER))
            [found] = self.dumped(child_of(worker))
            self.assertEqual((found["pid"], found["alive"], found["series"][0]["value"]),
                             (1, True, rows))
        self.assertEqual(len(self.dumped(1)), 2)

    @unittest.skipUnless(can_unshare(*AS_ROOT, "--time", "--fork"), "no time namespaces here")
    def test_ages_are_right_whichever_clock_is_ahead(self):
        ahead = ("unshare", *AS_ROOT, "--time", "--monotonic", "100000", "--fork", "--kill-child")
        self.worker("begin waits")
        self.worker("begin waits", command=(*ahead, WORKER))
        time.sleep(1)
        for reader in (), ahead:
            self.assertEqual([found["series"][0]["counts"] for found in self.dumped(before=reader)],
                             [[0, 1, 0]] * 2)


if __name__ == "__main__":
    unittest.main()
