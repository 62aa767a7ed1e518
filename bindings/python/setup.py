"""Builds the package, with libtare compiled into its extension where the system is supported."""
import re
import shutil
import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, setup  # type: ignore
from setuptools.command.build_ext import build_ext  # type: ignore
from setuptools.command.sdist import sdist  # type: ignore

HERE = Path(__file__).resolve().parent
# A source package carries libtare with it; in a checkout it is two folders up.
LIBTARE = HERE / "libtare" if (HERE / "libtare").is_dir() else HERE.parent.parent
if not (LIBTARE / "include/tare/base.h").is_file():
    sys.exit(f"libtare's sources are not in {LIBTARE}; install from a whole checkout of tare")

SUPPORTED = (sys.platform == "linux" and sysconfig.get_platform().startswith("linux")
             and sys.maxsize > 2**32 and sys.implementation.name == "cpython"
             and not sysconfig.get_config_var("Py_GIL_DISABLED"))


class BuildWithLibtare(build_ext):  # type: ignore
    """Adds libtare's sources late, since a manifest may not name files outside the package."""

    def build_extension(self, extension: Extension) -> None:
        extension.sources += sorted(map(str, LIBTARE.glob("lib/**/*.c")))
        extension.depends += map(str, [*LIBTARE.glob("lib/**/*.h"), *HERE.glob("native/*.h"),
                                       *LIBTARE.glob("include/tare/*.h")])
        super().build_extension(extension)


class SourcesWithLibtare(sdist):  # type: ignore
    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        super().make_release_tree(base_dir, files)
        for folder in "include", "lib":
            shutil.copytree(LIBTARE / folder, Path(base_dir, "libtare", folder))
        shutil.copy(LIBTARE / "LICENSE", Path(base_dir, "libtare"))


setup(
    name="tare",
    version=re.findall(r'TARE_VERSION "(.*)"', (LIBTARE / "include/tare/base.h").read_text())[0],
    description="Counters, timers, stages and probes that tare reads from outside the process",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    python_requires=">=3.10",
    package_dir={"": "src"},
    packages=["tare"],
    package_data={"tare": ["py.typed"]},
    zip_safe=False,
    ext_modules=[Extension(
        "tare._native", sorted(f"native/{path.name}" for path in HERE.glob("native/*.c")),
        include_dirs=[str(LIBTARE / "include"), str(LIBTARE / "lib")],
        define_macros=[("_GNU_SOURCE", "1"), ("TARE_API", "")],
        extra_compile_args=["-std=gnu11", "-O2", "-g0", "-fvisibility=hidden", "-pthread"],
        extra_link_args=["-pthread"], libraries=["m"], py_limited_api=True,
    )] if SUPPORTED else [],
    cmdclass={"build_ext": BuildWithLibtare, "sdist": SourcesWithLibtare},
)
