"""Stages, with what Python's collector and heap did in them, and the program's own ledger."""
import contextlib
import gc
import os
import time
import tracemalloc
from contextvars import ContextVar
from pathlib import Path

from ._backend import native
from ._instruments import Timer
from ._scopes import Scope, refuse_second_use

_HELD_HEAP, _PEAK_HEAP = 2, 3  # of tare_heap_figure

_current: ContextVar["Stage | None"] = ContextVar("tare.stage", default=None)


class _Collector:
    """Running totals of the cycle collector's work, from the first stage on."""

    def __init__(self) -> None:
        self._totals = (0, 0, 0)
        self._began: tuple[int, int] | None = None

    def __call__(self, phase: str, details: dict[str, int]) -> None:
        wall_ns, cpu_ns = time.perf_counter_ns(), time.thread_time_ns()
        if phase == "stop" and self._began:
            count, paused_ns, spent_ns = self._totals
            self._totals = (count + 1, paused_ns + wall_ns - self._began[0],
                            spent_ns + cpu_ns - self._began[1])
        self._began = (wall_ns, cpu_ns) if phase == "start" else None

    def read(self) -> tuple[int, int, int]:
        """Collections, and their wall and CPU time in nanoseconds."""
        if self not in gc.callbacks:
            gc.callbacks.append(self)
        return self._totals


_collector = _Collector()


def current_stage() -> "Stage | None":
    """The innermost stage of this task or thread. A forked child starts with none."""
    stage = _current.get()
    return stage if stage and stage._pid == os.getpid() else None


def allow_peak_reset(allowed: bool = True) -> None:
    """Gives each stage its own peak RSS, by resetting the kernel's mark for the whole process."""
    native.stage_allow_peak_reset(bool(allowed))


class Stage(Scope):
    """What the whole process spends in a block or a function. It is nested in `parent`, or else
    in the current stage, which asyncio's tasks inherit. `watch` names its hot operation."""

    def __init__(self, name: str, *, items: int = 0, watch: Timer | None = None,
                 parent: "Stage | None" = None) -> None:
        self.name = name
        self._items = items
        self._watch = watch
        self._parent = parent
        self._becomes_current = True
        self._outer: Stage | None = None
        self._id = self._pid = 0
        self._is_open = False

    @property
    def items(self) -> int:
        """How many things the run handled, for its rates. It may be corrected after the end."""
        return self._items

    @items.setter
    def items(self, count: int) -> None:
        if self._pid and not self._is_open:
            native.stage_set_items(self._id, count)
        self._items = count

    def set_output(self, size_bytes: int) -> None:
        """Gives the size of what the run produced."""
        native.stage_set_output(self._id, size_bytes)

    def note(self, text: str) -> None:
        """Adds to the notes of the stage's name, unless they hold that text already."""
        native.stage_add_note(self._id, text)

    def __enter__(self) -> "Stage":
        if self._is_open:
            raise refuse_second_use(self)
        timer = self._watch._id() if self._watch else 0
        self._outer = current_stage()
        parent = self._parent or self._outer
        self._id = native.stage_begin_under(parent._id if parent else 0, self.name)
        self._pid, self._is_open = os.getpid(), True
        self._collected = _collector.read()
        self._old_peak_bytes = tracemalloc.get_traced_memory()[1]
        self._was_traced = tracemalloc.is_tracing()
        if timer:
            native.stage_watch(self._id, timer)
        if self._becomes_current:
            _current.set(self)
        return self

    def __exit__(self, *exception: object) -> None:
        was_open, self._is_open = self._is_open, False
        self._leave_context()
        if not was_open or self._pid != os.getpid():
            return
        try:
            native.stage_add_collector(self._id, *(
                now - then for now, then in zip(_collector.read(), self._collected)))
            self._give_heap()
            if exception and exception[0] not in (None, GeneratorExit):
                with contextlib.suppress(ValueError):  # the notes are full
                    self.note("left by an exception")
            native.stage_set_items(self._id, self._items)
        finally:
            native.stage_end(self._id, 0)

    def _leave_context(self) -> None:
        """A generator's stage may end before one that began inside it, so this is no stack."""
        inner = _current.get()
        if inner is self:
            _current.set(self._outer)
            return
        while inner and inner._outer is not self:
            inner = inner._outer
        if inner:
            inner._outer = self._outer

    def _give_heap(self) -> None:
        """tracemalloc's peak is the program's to reset, so a run has one only if it raised it."""
        if self._was_traced and tracemalloc.is_tracing():
            held_bytes, peak_bytes = tracemalloc.get_traced_memory()
            native.stage_set_heap(self._id, _HELD_HEAP, held_bytes)
            if peak_bytes > self._old_peak_bytes:
                native.stage_set_heap(self._id, _PEAK_HEAP, peak_bytes)

    def _another(self, for_generator: bool) -> "Stage":
        stage = Stage(self.name, items=self._items, watch=self._watch, parent=self._parent)
        # A generator shares its consumer's context, and the consumer's stages are not its own.
        stage._becomes_current = not for_generator
        return stage


class Ledger:
    """The process's stages with their provenance. Make it before the work, since it reads the
    corpus for its digest and then takes the start time. Without `commit`, git is asked."""

    def __init__(self, *, profile: str | None = None, box: str | None = None,
                 corpus: str | os.PathLike[str] | None = None, commit: str | None = None,
                 dirty: bool = False, require_measured: bool = False) -> None:
        if require_measured and native.__name__ == "tare._off":
            native.check()
        self._ledger = native.ledger_new(profile, box, os.fsencode(corpus or ""), commit, dirty,
                                         require_measured)

    def text(self) -> str:
        return native.ledger_text(self._ledger, False)

    def json(self) -> str:
        """A record, which `tare report`, `judge` and `convert` read."""
        return native.ledger_text(self._ledger, True)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the record to a file."""
        Path(path).write_text(self.json(), encoding="utf-8")
