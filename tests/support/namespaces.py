"""Running a program in namespaces of its own."""
import os
import shutil
import subprocess
import unittest


def can_unshare(*flags):
    return shutil.which("unshare") and not subprocess.run(
        ["unshare", *flags, "true"], capture_output=True, check=False).returncode


AS_ROOT = [] if os.geteuid() == 0 else ["--map-root-user"]
OWN_MOUNTS = [*AS_ROOT, "--mount"]
OWN_PIDS = [*AS_ROOT, "--pid", "--fork", "--kill-child", "--mount-proc"]
needs_namespaces = unittest.skipUnless(can_unshare(*OWN_PIDS), "namespaces are not allowed here")
