"""Finds the PyTorch and the pyarrow that a wheel is built on, and makes the wheel ask for those releases.

scikit-build-core calls the two hooks. CMake runs `libraries.py NAME` to learn a package's folder.
"""

import os
import subprocess
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple


class Library(NamedTuple):
    oldest: tuple[int, ...]
    # What is fetched where there is none. A release's binary interface holds while this many parts stay the same.
    usual: tuple[int, ...]


class Installed(NamedTuple):
    release: tuple[int, ...]
    folder: str


LIBRARIES = {"torch": Library((2, 11), (2, 16)), "pyarrow": Library((25,), (27,))}
PROBE = (
    "import importlib.metadata as m, importlib.util as u, sys;"
    "print(m.version(sys.argv[1]), u.find_spec(sys.argv[1]).submodule_search_locations[0], end='')"
)


def find(name: str) -> Installed | None:
    """pip hides the user's packages from a build by these variables, so the second try goes without them."""
    users = {key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "PYTHONNOUSERSITE")}
    for environment in (os.environ, users):
        probe = subprocess.run([sys.executable, "-c", PROBE, name], env=environment, capture_output=True, text=True)
        if probe.returncode == 0:
            version, folder = probe.stdout.split(" ", 1)
            return Installed(tuple(map(int, version.split(".")[: len(LIBRARIES[name].usual)])), folder)
    return None


def usable_release(name: str) -> tuple[int, ...] | None:
    """A PyTorch that is too old is refused, since replacing it is not the installer's choice to make."""
    found = find(name)
    if found and name == "torch" and found.release < LIBRARIES[name].oldest:
        sys.exit(f"Headscope needs PyTorch {spelt(LIBRARIES[name].oldest)} or later, not {spelt(found.release)}.")
    return found.release if found and found.release >= LIBRARIES[name].oldest else None


def spelt(release: tuple[int, ...]) -> str:
    return ".".join(map(str, release))


def requirement(name: str, release: tuple[int, ...] | None = None) -> str:
    return f"{name}=={spelt(release or LIBRARIES[name].usual)}.*"


def get_requires_for_dynamic_metadata(_: Mapping[str, Any]) -> list[str]:
    return [requirement(name) for name in LIBRARIES if not usable_release(name)]


def dynamic_metadata(_: Mapping[str, Any], __: Mapping[str, Any]) -> dict[str, list[str]]:
    # PyTorch warns at every start without NumPy.
    return {"dependencies": [*(requirement(name, usable_release(name)) for name in LIBRARIES), "numpy", "tqdm"]}


def dynamic_wheel(_: Mapping[str, Any]) -> dict[str, bool]:
    return {"dependencies": True}


if __name__ == "__main__":
    print(installed.folder if (installed := find(sys.argv[1])) else "")
