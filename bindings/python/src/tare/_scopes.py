"""What begins and ends: each such thing serves for `with`, `async with` and as a decorator."""
import functools
import inspect
from collections.abc import Callable
from time import perf_counter_ns
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Self = TypeVar("_Self", bound="Scope")


class Scope:
    """One use at a time. As a decorator it makes a new scope for each call, which lasts until a
    coroutine has finished or a generator is exhausted or closed."""

    __slots__ = ()

    def __enter__(self: _Self) -> _Self:
        raise NotImplementedError

    def __exit__(self, *exception: object) -> None:
        raise NotImplementedError

    def _another(self, for_generator: bool) -> "Scope":
        raise NotImplementedError

    async def __aenter__(self: _Self) -> _Self:
        return self.__enter__()

    async def __aexit__(self, *exception: object) -> None:
        self.__exit__(*exception)

    def __call__(self, function: _Function) -> _Function:
        if isinstance(function, (staticmethod, classmethod)):
            return cast(_Function, type(function)(self(function.__func__)))

        def plain(*arguments: Any, **named: Any) -> Any:
            with self._another(False):
                return function(*arguments, **named)

        async def coroutine(*arguments: Any, **named: Any) -> Any:
            with self._another(False):
                return await function(*arguments, **named)

        def generator(*arguments: Any, **named: Any) -> Any:
            with self._another(True):
                return (yield from function(*arguments, **named))

        async def async_generator(*arguments: Any, **named: Any) -> Any:
            with self._another(True):
                inner = function(*arguments, **named)
                step = inner.asend(None)
                while True:
                    try:
                        item = await step
                    except StopAsyncIteration:
                        return
                    try:
                        step = inner.asend((yield item))
                    except GeneratorExit:
                        await inner.aclose()
                        raise
                    except BaseException as error:
                        step = inner.athrow(error)

        wrapper: Any = plain
        for body in function, type(function).__call__:
            if inspect.iscoroutinefunction(body):
                wrapper = coroutine
            elif inspect.isasyncgenfunction(body):
                wrapper = async_generator
            elif inspect.isgeneratorfunction(body):
                wrapper = generator
        return cast(_Function, functools.wraps(function)(wrapper))


def refuse_second_use(scope: Scope) -> RuntimeError:
    return RuntimeError(f"this {type(scope).__name__} is open already; make one for each use")


class Timing(Scope):
    """Records the time of its block, however that is left. Then `elapsed_ns` holds it."""

    __slots__ = ("_record", "_began_ns", "elapsed_ns")

    def __init__(self, record: Callable[[int], None]) -> None:
        self._record = record
        self._began_ns = 0
        self.elapsed_ns: int | None = None

    def __enter__(self) -> "Timing":
        if self._began_ns:
            raise refuse_second_use(self)
        self._began_ns = perf_counter_ns()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._began_ns:
            self.elapsed_ns = perf_counter_ns() - self._began_ns
            self._began_ns = 0
            self._record(self.elapsed_ns)

    def _another(self, for_generator: bool) -> "Timing":
        return Timing(self._record)
