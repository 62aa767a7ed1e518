"""Counters, gauges, histograms, timers and in-flight trackers, with or without labels."""
import math
from collections.abc import Iterable
from typing import Any, ClassVar, Literal

from ._backend import native
from ._scopes import Scope, Timing, refuse_second_use

_MERGES = ("sum", "max", "min")


class Instrument(native.Series):
    """One series or, with `labels`, a family whose `.labels(...)` gives its series. Making it
    again gives the same one, dropping it loses nothing, and it can be pickled for a worker."""

    __slots__ = ()
    _kind: ClassVar[int]  # a tare_kind

    def __init__(self, name: str, help: str = "", labels: Iterable[str] = (), *,
                 bounds: Iterable[float] = (), max_series: int = 100_000,
                 merge: Literal["sum", "max", "min"] = "sum", exact_name: bool = False) -> None:
        if merge not in _MERGES:
            raise ValueError(f"{name}: merge is {merge!r}, and must be one of {_MERGES}")
        labels = (labels,) if isinstance(labels, str) else tuple(labels)
        bounds = tuple(bounds)
        recipe = (name, help, {"labels": labels, "bounds": bounds, "max_series": max_series,
                               "merge": merge, "exact_name": exact_name})
        finite = bounds[:-1] if bounds[-1:] == (math.inf,) else bounds
        self._open(self._kind, name, help, labels, tuple(map(self._convert_bound, finite)),
                   max_series, _MERGES.index(merge), exact_name, recipe)

    @staticmethod
    def _convert_bound(bound: float) -> float:
        return int(bound) if isinstance(bound, float) and bound.is_integer() else bound

    def remove(self, *values: object) -> bool:
        """Takes the series with these label values out of the output. False if there was none."""
        texts = (value if isinstance(value, str) else str(value) for value in values)
        return self._remove(tuple(text.replace("\0", "\ufffd").encode(errors="backslashreplace")
                                  for text in texts))

    def label_values(self) -> list[tuple[str, ...]]:
        """The label values of each of the family's series, in no particular order."""
        return self._each()

    def __repr__(self) -> str:
        values = f".labels{self._values!r}" if self._values else ""
        return f"{type(self).__name__}({self._recipe[0]!r}){values}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _remake, (type(self), *self._recipe, self._values)


def _remake(kind: type[Instrument], name: str, help: str, options: dict[str, Any],
            values: tuple[str, ...] | None) -> Instrument:
    family = kind.__new__(kind)
    Instrument.__init__(family, name, help, **options)
    return family.labels(*values) if values else family


class Counter(Instrument):
    """A whole total that only rises. `mirror(total)` follows one that is kept elsewhere."""

    __slots__ = ()
    _kind = 1
    add = native.Series._add
    mirror = native.Series._put

    @property
    def value(self) -> int:
        """This process's total."""
        return int(self._get())


class FloatCounter(Instrument):
    """A counter that takes fractions."""

    __slots__ = ()
    _kind = 2
    add = native.Series._add
    mirror = native.Series._put

    @property
    def value(self) -> float:
        """This process's total."""
        return float(self._get())


class Gauge(Instrument):
    """A float that goes up and down."""

    __slots__ = ()
    _kind = 5
    add = native.Series._add
    sub = native.Series._sub
    set = native.Series._put

    @property
    def value(self) -> float:
        """This process's value."""
        return float(self._get())


class IntGauge(Gauge):
    """A gauge that is exact over the signed 64-bit integers."""

    __slots__ = ()
    _kind = 3

    @property
    def value(self) -> int:
        """This process's value."""
        return int(self._get())


class Histogram(Instrument):
    """The distribution of finite floats, with quantiles within 1%."""

    __slots__ = ()
    _kind = 10
    record = native.Series._put


class IntHistogram(Instrument):
    """A histogram of whole numbers from 0, whose sum is exact."""

    __slots__ = ()
    _kind = 6
    record = native.Series._put

    def record_weighted(self, value: int, weight: int) -> None:
        """As `weight` records of the value."""
        self._weighted(value, weight)


def _nanoseconds(seconds: float) -> int:
    if not 0 <= seconds < 2**64 / 1e9:
        raise ValueError(f"{seconds!r} is not a duration in seconds")
    return round(seconds * 1e9)


class Timer(Instrument):
    """A histogram of durations. Its bounds are in seconds."""

    __slots__ = ()
    _kind = 7
    record_ns = native.Series._put

    @staticmethod
    def _convert_bound(bound: float) -> float:
        return _nanoseconds(bound)

    def record(self, seconds: float, weight: int = 1) -> None:
        if weight == 1:
            self._put(_nanoseconds(seconds))
        else:
            self._weighted(_nanoseconds(seconds), weight)

    def time(self) -> Timing:
        """Times a block or a function."""
        self._id()  # so that missing labels are refused before the work
        return Timing(self._put)


class GaugeHistogram(Instrument):
    """The distribution of things that exist now. It needs `bounds`."""

    __slots__ = ()
    _kind = 8

    def observe(self, values: Iterable[int]) -> None:
        """Replaces the whole distribution with that of these values."""
        self._replace(tuple(values), False)

    def set(self, counts: Iterable[int]) -> None:
        """Replaces it with a count for each bucket, which is one more than the bounds."""
        self._replace(tuple(counts), True)


class InFlight(Instrument):
    """The ages of open requests, which show even if the process hangs. Bounds are whole seconds."""

    __slots__ = ()
    _kind = 9

    def track(self) -> "Request":
        """Keeps a request open for a block or a function."""
        self._id()
        return Request(self)

    def begin(self) -> "Request":
        """Opens a request until its `end()`, which may come from another thread."""
        return Request(self).__enter__()


class Request(Scope):
    __slots__ = ("_tracker", "_begun")

    def __init__(self, tracker: InFlight) -> None:
        self._tracker = tracker
        self._begun = b""

    def __enter__(self) -> "Request":
        if self._begun:
            raise refuse_second_use(self)
        self._begun = self._tracker._begin()
        return self

    def __exit__(self, *exception: object) -> None:
        self.end()

    def end(self) -> None:
        """Ending a request again does nothing."""
        begun, self._begun = self._begun, b""
        if begun:
            self._tracker._end(begun)

    def _another(self, for_generator: bool) -> "Request":
        return Request(self._tracker)


def info(name: str, help: str = "", /, **labels: object) -> None:
    """A series such as build_info{version="2.1"}, which is 1 however many workers there are."""
    gauge = IntGauge(name, help, labels, merge="max")
    (gauge.labels(**labels) if labels else gauge).set(1)
