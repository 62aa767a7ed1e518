"""The program's name, which its workers must share for readers to add them up."""
import contextlib
import os
import sys
from pathlib import PurePath

from ._backend import native

# Holds "SCRIPT\nNAME". Only multiprocessing's workers read it, so other children keep their names.
_INHERITED = "_TARE_PYTHON_PROGRAM"


def check() -> None:
    """Raises tare.Error, with the reason, unless other processes can read all that this records."""
    native.check()


def set_program(name: str) -> None:
    """Names the program and its workers, unless TARE_PROGRAM does. Call it before the first
    instrument; after that it raises ValueError, unless the name stays the same."""
    global _program
    if name != _program:
        native.program_set(os.fsencode(name))
    _program = name
    os.environ[_INHERITED] = f"{_script()}\n{name}"


def _script() -> str:
    return sys.argv[0] if sys.argv else ""


def _find_name() -> str:
    """The script or module that was run, or "" if there is none. The command line can't tell:
    a spawned worker's is `python -c`, and a server may have written its title over it."""
    script = _script()
    if any(word.startswith(("from multiprocessing.", "import sys; from multiprocessing."))
           for word in sys.orig_argv):
        # A worker has its parent's argv. The fork server has none, and "-m" stands for any.
        parents, _, name = os.environ.get(_INHERITED, "").rpartition("\n")
        if name and (script in (parents, "-c") or parents == "-m"):
            return name
    if script == "-m":  # the module's package is still being imported
        word = sys.orig_argv[-len(sys.argv)]
        return word.partition("m")[2] if word.startswith("-") else word
    for main in "__mp_main__", "__main__":
        spec = getattr(sys.modules.get(main), "__spec__", None)
        if spec and spec.name != "__main__":
            return str(spec.name).removesuffix(".__main__")
    path = PurePath("" if script in ("-c", "-") else script)
    path = path.parent if path.name == "__main__.py" else path
    return path.stem if path.suffix in (".py", ".pyc", ".pyz") else path.name


_program = ""
with contextlib.suppress(ValueError):  # libtare then keeps the name that it found itself
    set_program(_find_name())
