"""Prints the Python package's public names, and a line for each way to call one.

A new optional parameter only adds lines. Usage: python.py PACKAGE_FOLDER
"""
import inspect
import re
import sys
import typing

PROTOCOLS = {"__enter__", "__exit__", "__aenter__", "__aexit__", "__call__", "__iter__",
             "__getitem__", "__len__", "__reduce__"}


def choices(annotation):
    if typing.get_origin(annotation) is typing.Literal:
        return typing.get_args(annotation)
    return [choice for part in typing.get_args(annotation) for choice in choices(part)]


def ways_to_call(name, function):
    parameters = [each for each in inspect.signature(function).parameters.values()
                  if each.name != "self"]
    for position, each in enumerate(parameters):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"{name} takes any {each.kind.description} arguments"
            continue
        word = f"argument {position + 1}" if each.kind is each.POSITIONAL_ONLY else each.name
        yield f"{name} takes {word}"
        if each.kind is each.POSITIONAL_OR_KEYWORD:
            yield f"{name} takes {word} as argument {position + 1}"
        if each.default is not each.empty:
            yield f"{name} defaults {word} to {each.default!r}"
        yield from (f"{name} allows {word} to be {choice!r}" for choice in choices(each.annotation))
    named = [each for each in parameters
             if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    for count in range(sum(each.default is each.empty for each in named), len(named) + 1):
        yield f"{name} can be called with {count}"


def members(name, kind):
    """What Python's own classes give it differs by version, and is left out."""
    for base in kind.__mro__:
        if not base.__module__.startswith("tare"):
            continue
        if not base.__name__.startswith("_") and not base.__module__.endswith("_off"):
            yield f"{name} is a {base.__name__}"
        if "__init__" in vars(base) or "_fields" in vars(base) or "__new__" in vars(base):
            yield from ways_to_call(name, kind)
        for member in [*vars(base), *vars(base).get("__annotations__", ()),
                       *re.findall(r"\bself\.(\w+)(?::.*)? = ", inspect.getsource(base))]:
            if not member.startswith("_") or member in PROTOCOLS:
                yield f"{name}.{member}"
                if callable(value := getattr(kind, member, None)):
                    yield from ways_to_call(f"{name}.{member}", value)


def names(package):
    for name in package.__all__:
        value = getattr(package, name)
        yield name
        yield from members(name, value) if inspect.isclass(value) else ways_to_call(name, value)


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    sys.path.insert(0, sys.argv[1] + "/src")
    print(*sorted(set(names(__import__("tare")))), sep="\n")
