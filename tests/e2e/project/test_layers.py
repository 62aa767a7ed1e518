"""Includes point one way."""
import graphlib
import re
import unittest

from harness import SOURCE

# A folder may include itself and the layers before its own, but no neighbour in its layer.
LAYERS = """
    lib/base
    lib/os
    lib/segment lib/provenance
    lib/snapshot
    lib/instruments
    lib/probes/common
    lib/probes/heap lib/probes/meter
    lib/probes/engine lib/probes/stage
    lib/probes/ledger lib/probes
    preload preload/sites cli/util
    cli/os
    cli/record cli/live cli/os/launcher cli/os/sampler
    cli/rules cli/process cli/profile
    cli/contract
    cli/judge cli/git cli/formats/core
    cli/formats/csv cli/formats/krabka cli/formats/prometheus cli/formats/tools
    cli/advice cli/rundir cli/formats/load
    cli/formats
    cli/values cli/report/model cli/serve/collect cli/serve/wire
    cli/top/screen cli/top/readings
    cli/runner/lane cli/runner/schedule
    cli/runner/prepare cli/runner/services
    cli/runner/trial
    cli/runner/counting cli/runner/audit
    cli/runner/profile
    cli/runner cli/report/text cli/report/html cli/serve/http cli/top/views
    cli/serve/push
    cli/bisect cli/history cli/serve cli/top
    cli/commands/options
    cli/commands
    cli cli/manual
"""
LEVELS = {folder: level for level, layer in enumerate(LAYERS.splitlines())
          for folder in layer.split()}

# Headers beyond ISO C and pthreads, the kernel's files, and what reads a clock or masks a signal.
SYSTEM = re.compile(r"""
    <(?:sys/\w+|linux/\w+|unistd|fcntl|dirent|spawn|sched|signal|semaphore|malloc|grp|pwd|poll)\.h>
  | "/(?:proc|sys|dev)\b
  | \b(?:clock_gettime|gettimeofday|time|nanosleep|pthread_create|pthread_sigmask|system|popen
        |fopen|getenv|secure_getenv|strerror_r)\(
""", re.VERBOSE)
# The program may use files and sockets anywhere, but not /proc and its kin, clocks, shared memory
# or the control of processes.
BEYOND_FILES = re.compile(r"""
    <(?:linux/\w+|sys/(?:mman|prctl|ptrace|syscall))\.h>
  | "/(?:proc|sys|dev/shm)\b
  | \b(?:clock_\w+|gettimeofday|time|u?sleep|nanosleep|sysconf|uname|getrusage|shm_open|v?fork
        |exec[lv]p?e?|posix_spawnp?|popen|system|wait(?:pid|id|4)?|kill|raise|signal(?:fd)?
        |sigaction|sigprocmask|pthread_sigmask|sched_\w+)\(
""", re.VERBOSE)


def includes():
    """Each source file with each of the project's private headers that it includes."""
    for root in ("lib", "preload", "cli"):
        for path in sorted((SOURCE / root).rglob("*.[ch]")):
            for name in re.findall(r'#include "(\w+/.*?)"', path.read_text()):
                [header] = [top / name for top in (SOURCE / "lib", SOURCE / "cli")
                            if (top / name).exists()]
                yield path.relative_to(SOURCE), header.relative_to(SOURCE)


class Layers(unittest.TestCase):
    def setUp(self):
        self.includes = list(includes())
        self.assertGreater(len(self.includes), 100)

    def test_no_folder_includes_one_above_or_beside_it(self):
        wrong = [f"{path}: {header}" for path, header in self.includes
                 if header.parent != path.parent
                 and LEVELS[str(header.parent)] >= LEVELS[str(path.parent)]]
        self.assertFalse(wrong, "\n" + "\n".join(wrong))

    def test_no_files_include_each_other_in_a_circle(self):
        """A .c file and its header count as one."""
        order = graphlib.TopologicalSorter()
        for path, header in self.includes:
            if path.with_suffix("") != header.with_suffix(""):
                order.add(str(path.with_suffix("")), str(header.with_suffix("")))
        order.prepare()

    def assert_one_seam(self, root, pattern):
        def reaches(folder):
            return [f"{path.relative_to(SOURCE)}: {found[0]}"
                    for path in sorted(folder.rglob("*.[ch]"))
                    for found in pattern.finditer(re.sub(r"(?s)/\*.*?\*/", "", path.read_text()))]
        inside = reaches(SOURCE / root / "os")
        self.assertGreater(len(inside), 20)
        self.assertEqual([use for use in reaches(SOURCE / root) if use not in inside], [])

    def test_the_library_reaches_the_system_only_through_its_os_folder(self):
        self.assert_one_seam("lib", SYSTEM)

    def test_the_program_reaches_the_system_only_through_its_os_folder(self):
        self.assert_one_seam("cli", BEYOND_FILES)


if __name__ == "__main__":
    unittest.main()
