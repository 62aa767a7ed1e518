"""The engine hub, the checkpoint recorder, and meters for a device's time and copies."""
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from time import perf_counter_ns
from typing import Any, ClassVar, Literal, NamedTuple, get_args

from ._backend import native
from ._instruments import _nanoseconds
from ._scopes import Timing

# Each is in the order of its enum in libtare.
TierName = Literal["device", "host", "disk"]
Operation = Literal["capture", "restore"]
Phase = Literal["prepare_claim", "encode_submit", "fence_recovery", "publication"]
CachePhase = Literal["maintenance", "replacement_drop", "eviction_drop", "index_publication",
                     "abandoned_recovery"]
Answer = Literal[None, "measured", "not_requested", "backend_unsupported",
                 "backend_measurement_failed", "duration_overflow"]


def _number(word: str | None, choices: object) -> int:
    words = get_args(choices)
    if word not in words:
        raise ValueError(f"{word!r} is not one of {words}")
    return words.index(word)


class _Probe:
    """A name gives the same probe each time. Dropping one loses nothing, and it can be pickled."""

    _type: ClassVar[str]

    def __init__(self, name: str) -> None:
        self.name = name
        self._handle = getattr(native, f"{self._type}_new")(name)

    def release(self) -> None:
        """Records nothing more. With the last of its name, its series go."""
        getattr(native, f"{self._type}_release")(self._handle)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name,)


class Operator:
    """One operator of a query, from Engine.operator. Released or dropped, it keeps its figures."""

    def __init__(self, handle: object) -> None:
        self._handle = handle

    def batch(self, rows_in: int = 0) -> "Batch":
        """Times a `with` block as one batch; set its `rows_out` there."""
        return Batch(self, rows_in)

    def record_batch(self, rows_in: int, rows_out: int, elapsed_ns: int) -> None:
        native.operator_record_batch(self._handle, rows_in, rows_out, elapsed_ns)

    def record_transfer(self, bytes_to_device: int = 0, bytes_from_device: int = 0) -> None:
        native.operator_record_transfer(self._handle, bytes_to_device, bytes_from_device)

    def set_memory(self, size_bytes: int) -> None:
        native.operator_set_memory(self._handle, size_bytes)

    def release(self) -> None:
        """Records nothing more, and its memory no longer counts."""
        native.operator_release(self._handle)

    def __enter__(self) -> "Operator":
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()


@dataclass
class Batch:
    operator: Operator
    rows_in: int = 0
    rows_out: int = 0

    def __enter__(self) -> "Batch":
        self._began_ns = perf_counter_ns()
        return self

    def __exit__(self, *exception: object) -> None:
        self.operator.record_batch(self.rows_in, self.rows_out, perf_counter_ns() - self._began_ns)


class PlanNode(NamedTuple):
    depth: int
    name: str
    backend: str = "cpu"
    detail: str | None = None
    runs_as: Operator | None = None


class Tier:
    """The bytes that an engine holds in one kind of memory, from Engine.tier."""

    def __init__(self, engine: "Engine", name: TierName) -> None:
        self._place = (engine._handle, _number(name, TierName))

    def set(self, size_bytes: int) -> None:
        native.engine_tier_set(*self._place, size_bytes)

    def add(self, size_bytes: int) -> None:
        native.engine_tier_add(*self._place, size_bytes)

    def sub(self, size_bytes: int) -> None:
        native.engine_tier_sub(*self._place, size_bytes)

    def set_capacity(self, size_bytes: int) -> None:
        """It is shown, not enforced."""
        native.engine_tier_set_capacity(*self._place, size_bytes)


class Engine(_Probe):
    """A query engine's operators, memory tiers, spills and plan."""

    _type = "engine"

    def operator(self, name: str, backend: str = "cpu") -> Operator:
        """Lists a new operator. The backend may be "cuda", "metal", "opencl" or your own word."""
        return Operator(native.operator_register(self._handle, name, backend))

    def clear_operators(self) -> None:
        native.engine_clear_operators(self._handle)

    def tier(self, name: TierName) -> Tier:
        return Tier(self, name)

    def record_demotion(self, size_bytes: int) -> None:
        """One spill to a slower tier. It leaves the tiers' bytes as they are."""
        native.engine_record_demotion(self._handle, size_bytes)

    def record_promotion(self, size_bytes: int) -> None:
        native.engine_record_promotion(self._handle, size_bytes)

    def set_plan(self, nodes: Iterable[PlanNode]) -> None:
        """Replaces the plan. Each parent comes before its children."""
        native.engine_set_plan(self._handle, tuple(
            (int(node.depth), *node[1:4], node.runs_as._handle if node.runs_as else None)
            for node in nodes))


class Receipt(NamedTuple):
    """How one operation on a device ended. The default says that timing was off."""

    timing: bool = False
    succeeded: bool = False
    answer: Answer = None
    elapsed_ns: int = 0

    @classmethod
    def measured(cls, seconds: float) -> "Receipt":
        """A success that took this long by the device's own clock. What is no duration, such as
        NaN, counts as a failed measurement."""
        try:
            return cls(True, True, "measured", _nanoseconds(seconds))
        except ValueError:
            return cls(True, True, "backend_measurement_failed")

    def _words(self) -> tuple[int, ...]:
        return self.timing, self.succeeded, _number(self.answer, Answer), self.elapsed_ns


class Checkpoint(_Probe):
    """What it costs to capture state from a device and to restore it."""

    _type = "checkpoint"

    def phase(self, operation: Operation, phase: Phase) -> Timing:
        """Times a block or a function as one sample of a host phase."""
        return Timing(partial(native.checkpoint_record_phase, self._handle,
                              _number(operation, Operation), _number(phase, Phase)))

    def cache(self, phase: CachePhase) -> Timing:
        return Timing(partial(native.checkpoint_record_cache, self._handle,
                              _number(phase, CachePhase)))

    def record_phase(self, operation: Operation, phase: Phase, elapsed_ns: int) -> None:
        self.phase(operation, phase)._record(elapsed_ns)

    def record_cache(self, phase: CachePhase, elapsed_ns: int) -> None:
        self.cache(phase)._record(elapsed_ns)

    def record_submitted(self, operation: Operation, size_bytes: int, commands: int) -> None:
        """A transfer whose copies the device accepted."""
        native.checkpoint_record_submitted(self._handle, _number(operation, Operation), size_bytes,
                                           commands)

    def record_indeterminate(self, operation: Operation, size_bytes: int, commands: int) -> None:
        """A transfer for which that is not known."""
        native.checkpoint_record_indeterminate(self._handle, _number(operation, Operation),
                                               size_bytes, commands)

    def record_receipt(self, operation: Operation, receipt: Receipt) -> None:
        """Call it once for each transfer, with its final receipt."""
        native.checkpoint_record_receipt(self._handle, _number(operation, Operation),
                                         *receipt._words())

    def reset(self) -> None:
        """Clears what snapshots show. Exported series go on."""
        native.checkpoint_reset(self._handle)


class DeviceTimer(_Probe):
    """A device's time for one kind of operation."""

    _type = "device_timer"

    def record(self, receipt: Receipt) -> None:
        native.device_timer_record(self._handle, *receipt._words())


class CopyMeter(_Probe):
    """Transfers to or from a device."""

    _type = "copy_meter"

    def record(self, size_bytes: int, commands: int = 1) -> None:
        native.copy_meter_record(self._handle, size_bytes, commands)
