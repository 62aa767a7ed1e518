"""Snapshots of this process or of others, as text or as data."""
import json
import os
from functools import cached_property
from typing import Any

from ._backend import native


class Snapshot:
    """A copy of all that was measured. Its dictionaries have the keys of `tare dump --json`."""

    def __init__(self, taken: object) -> None:
        self._taken = taken

    @classmethod
    def of_program(cls, name: str = "") -> "Snapshot":
        """The sum of a program's processes that have a segment; by default, of this program's."""
        return cls(native.snapshot_read("a", os.fsencode(name), 0))

    @classmethod
    def of_process(cls, pid: int) -> "Snapshot":
        return cls(native.snapshot_read("p", b"", pid))

    @classmethod
    def of_segment(cls, path: str | os.PathLike[str]) -> "Snapshot":
        return cls(native.snapshot_read("f", os.fsencode(path), 0))

    def json(self) -> str:
        return native.snapshot_text(self._taken, 0)

    def prometheus(self) -> str:
        """For the content type `text/plain; version=0.0.4`."""
        return native.snapshot_text(self._taken, 1)

    def openmetrics(self) -> str:
        """For the content type `application/openmetrics-text; version=1.0.0`."""
        return native.snapshot_text(self._taken, 2)

    @cached_property
    def data(self) -> dict[str, Any]:
        """The process: its `program` and `series`, and any `stages`, `engines`, `checkpoints`."""
        processes = json.loads(self.json())["processes"]
        return dict(processes[0]) if processes else {"series": []}

    def find(self, name: str, /, **labels: object) -> dict[str, Any] | None:
        """The series of that name with exactly those labels, if there is one."""
        wanted = {key: value if isinstance(value, str) else str(value)
                  for key, value in labels.items()}
        return next((series for series in self.data["series"]
                     if series["name"] == name and series["labels"] == wanted), None)


def snapshot() -> Snapshot:
    """Copies everything that this process has measured."""
    return Snapshot(native.snapshot_read("s", b"", 0))
