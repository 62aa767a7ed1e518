"""Stands in for the extension on a system that libtare doesn't support, and records nothing.
Type checkers also take the extension's types from here."""
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

_Self = TypeVar("_Self", bound="Series")


class Error(RuntimeError):
    """A segment or a file is out of reach."""


class Series:
    _values: tuple[str, ...] | None = None
    _recipe: tuple[str, str, dict[str, Any]]

    def _open(self, *arguments: Any) -> None:
        self._recipe = arguments[-1]

    def labels(self: _Self, /, *values: object, **named: object) -> _Self:
        """The series for these values of the labels, given in order or by name."""
        return self

    def _remove(self, values: tuple[bytes, ...]) -> bool:
        return False

    def _each(self) -> list[tuple[str, ...]]:
        return []

    def _get(self) -> Any:
        return 0

    def _id(self) -> int:
        return 0

    def _begin(self) -> bytes:
        return b""

    def _end(self, request: bytes) -> None: ...
    def _add(self, amount: float = 1, /) -> None: ...
    def _sub(self, amount: float = 1, /) -> None: ...
    def _put(self, value: float, /) -> None: ...
    def _weighted(self, value: int, weight: int) -> None: ...
    def _replace(self, numbers: tuple[int, ...], are_counts: bool) -> None: ...


def check() -> NoReturn:
    raise Error("tare is switched off and records nothing: this package was built without "
                "libtare, which needs 64-bit Linux and CPython with its GIL")


def snapshot_text(snapshot: object, form: int) -> str:
    empty = '{"format": "tare-snapshot", "format_version": 1, "processes": []}\n'
    return (empty, "", "# EOF\n")[form]


def ledger_text(ledger: object, as_json: bool) -> str:
    return '{"error": "tare is switched off"}\n' if as_json else "tare is switched off\n"


def __getattr__(name: str) -> Callable[..., Any]:
    if name.startswith("_"):
        raise AttributeError(name)
    return lambda *arguments: 0
