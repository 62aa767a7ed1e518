"""Part of libtare's interface, through ctypes. The rest is declared in the same way.

A handle is a struct of one 64-bit word, which x86-64 and arm64 pass as that word.
"""
import contextlib
import ctypes
import gc
import time
from collections.abc import Iterator
from ctypes import POINTER, c_bool, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

KIND_COUNTER = 1
FORMAT_PROMETHEUS = 1

library = ctypes.CDLL("libtare.so.1")


class FamilyOptions(ctypes.Structure):
    _fields_ = [("labels", POINTER(c_char_p)), ("label_count", c_size_t),
                ("bounds", POINTER(c_uint64)), ("bound_count", c_size_t),
                ("max_series", c_size_t), ("merge", c_int), ("reserved", c_uint64 * 4)]


class Timing(ctypes.Structure):
    _fields_ = [("timer", c_uint64), ("began", c_uint64)]


def declare(name: str, result: Any, *arguments: Any) -> Any:
    function = getattr(library, f"tare_{name}")
    function.restype = result
    function.argtypes = arguments
    return function


last_error = declare("last_error", c_char_p)
family_new = declare("family_new", c_void_p, c_int, c_char_p, c_char_p, POINTER(FamilyOptions))
counter_with = declare("counter_with", c_uint64, c_void_p, POINTER(c_char_p), c_size_t)
counter_add = declare("counter_add", None, c_uint64, c_uint64)
histogram_new = declare("histogram_new", c_uint64, c_char_p, c_char_p)
histogram_record = declare("histogram_record", None, c_uint64, c_uint64)
timer_new = declare("timer_new", c_uint64, c_char_p, c_char_p)
timer_begin = declare("timer_begin", Timing, c_uint64)
timer_end = declare("timer_end", c_uint64, POINTER(Timing))
stage_begin = declare("stage_begin", c_uint64, c_char_p)
stage_end = declare("stage_end", c_bool, c_uint64, c_uint64)
stage_add_collector = declare("stage_add_collector", c_bool, c_uint64, c_uint64, c_uint64, c_uint64)
snapshot_take = declare("snapshot_take", c_void_p)
snapshot_text = declare("snapshot_text", c_char_p, c_void_p, c_int, POINTER(c_size_t))
snapshot_free = declare("snapshot_free", None, c_void_p)


def checked(result: Any) -> Any:
    if not result:
        raise ValueError(last_error().decode(errors="replace"))
    return result


def c_strings(texts: tuple[str, ...]) -> Any:
    return (c_char_p * len(texts))(*(text.encode(errors="surrogateescape") for text in texts))


class Counter:
    def __init__(self, name: str, help_text: str, *labels: str) -> None:
        options = FamilyOptions(c_strings(labels), len(labels))
        self.family = checked(family_new(KIND_COUNTER, name.encode(), help_text.encode(), options))

    def add(self, amount: int, *values: str) -> None:
        counter_add(checked(counter_with(self.family, c_strings(values), len(values))), amount)


class Histogram:
    def __init__(self, name: str, help_text: str) -> None:
        self.handle = checked(histogram_new(name.encode(), help_text.encode()))

    def record(self, value: int) -> None:
        histogram_record(self.handle, value)


class Timer:
    def __init__(self, name: str, help_text: str) -> None:
        self.handle = checked(timer_new(name.encode(), help_text.encode()))

    @contextlib.contextmanager
    def scope(self) -> Iterator[None]:
        timing = timer_begin(self.handle)
        try:
            yield
        finally:
            timer_end(timing)


class Stage:
    """A stage for a `with` block, which also reports what Python's cycle collector did in it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.items = 0
        self.handle = 0
        self.collections = self.pause_ns = self.cpu_ns = 0

    def time_collection(self, phase: str, _details: dict[str, int]) -> None:
        sign = -1 if phase == "start" else 1
        self.pause_ns += sign * time.monotonic_ns()
        self.cpu_ns += sign * time.thread_time_ns()
        self.collections += phase == "stop"

    def __enter__(self) -> "Stage":
        self.handle = checked(stage_begin(self.name.encode()))
        gc.callbacks.append(self.time_collection)
        return self

    def __exit__(self, *_exception: object) -> None:
        gc.callbacks.remove(self.time_collection)
        stage_add_collector(self.handle, self.collections, self.pause_ns, self.cpu_ns)
        stage_end(self.handle, self.items)


def prometheus_text() -> str:
    snapshot = checked(snapshot_take())
    try:
        text: bytes | None = snapshot_text(snapshot, FORMAT_PROMETHEUS, None)
        checked(text is not None)
        return (text or b"").decode()
    finally:
        snapshot_free(snapshot)
