"""Chooses the extension, or its stand-in where the package was built without one."""
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING or not find_spec("tare._native"):
    from . import _off as native
else:
    from . import _native as native

__all__ = ["Error", "native"]

Error = native.Error
