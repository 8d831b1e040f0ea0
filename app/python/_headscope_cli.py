"""Starts headscope-cli on the libraries of this environment's PyTorch and pyarrow."""

import ctypes
import importlib
import importlib.util
import os
import signal
import sys
from pathlib import Path


def folder_of(package: str) -> Path:
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        raise ImportError(f"{package} is not installed.")
    # Its submodules can then be imported without running the package, which takes seconds for PyTorch.
    sys.modules.setdefault(package, importlib.util.module_from_spec(spec))
    return Path(spec.origin).parent


def has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def prepend(variable: str, *items: object) -> None:
    os.environ[variable] = ":".join(filter(None, [*map(str, items), os.environ.get(variable)]))


def main() -> None:
    try:
        program = folder_of("headscope") / "bin/headscope-cli"
        importlib.import_module("headscope._libraries").require_installed_releases()
        libtorch = folder_of("torch") / "lib"
        prepend("LD_LIBRARY_PATH", libtorch, folder_of("pyarrow"))
    except ImportError as error:
        sys.exit(f"error: {error}")
    if (libtorch / "libtorch_cuda.so").exists() and has_nvidia_driver():
        prepend("LD_PRELOAD", "libtorch_cuda.so")
    # Python ignores it, and a program that is piped into another should not.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(program, [program.name, *sys.argv[1:]])
