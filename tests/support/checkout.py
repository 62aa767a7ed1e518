"""Copies of tare's files, committed or not, for tests that get it as a user does."""
import shutil
import subprocess
from pathlib import Path

from harness import SOURCE


def run(*argv):
    done = subprocess.run([str(word) for word in argv], capture_output=True, text=True, check=False)
    if done.returncode:
        raise AssertionError(f"{argv}\n{done.stdout}\n{done.stderr}")


def copy_source(folder):
    shutil.copytree(SOURCE, folder, symlinks=True, ignore=lambda parent, names: [
        name for name in names if name == "target"
        or Path(parent) == SOURCE and name.startswith((".", "build"))])
    return folder


def make_repository(folder):
    """A copy with one commit, on the branch main."""
    copy_source(folder)
    for command in ("init -b main", "add .", "commit -m All"):
        run("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.test",
            *command.split())
    return folder
