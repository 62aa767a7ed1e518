"""What pip calls to build the package. setuptools builds it and this packs the wheel, since before
70.1 setuptools can't do that without the `wheel` package, which a new environment lacks."""
import base64
import hashlib
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

from setuptools.build_meta import build_sdist  # type: ignore

__all__ = ["build_sdist", "build_wheel"]


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: object = None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        built = Path(scratch, "built")
        subprocess.run([sys.executable, "setup.py", "egg_info", "--egg-base", scratch, "build",
                        "--build-base", scratch, "--build-lib", built], check=True)
        files = {path.relative_to(built).as_posix(): path.read_bytes()
                 for path in sorted(built.rglob("*")) if path.is_file()}
        metadata = Path(scratch, "tare.egg-info", "PKG-INFO").read_text(encoding="utf-8")

    release = "tare-" + metadata.split("\nVersion: ")[1].split()[0]
    is_pure = not any(name.endswith(".so") for name in files)
    tag = "py3-none-any" if is_pure else "cp310-abi3-" + sysconfig.get_platform().replace("-", "_")
    info = f"{release}.dist-info"
    files[f"{info}/METADATA"] = metadata.encode()
    files[f"{info}/WHEEL"] = ("Wheel-Version: 1.0\nGenerator: tare\n"
                              f"Root-Is-Purelib: {str(is_pure).lower()}\nTag: {tag}\n").encode()
    record = "".join(map(record_line, files, files.values())) + f"{info}/RECORD,,\n"
    files[f"{info}/RECORD"] = record.encode()

    path = Path(wheel_directory, f"{release}-{tag}.whl")
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
    return path.name
