"""The compiled code runs on the libraries of the user's own PyTorch and pyarrow, whose binary interfaces change."""

import importlib.metadata

from . import _built

# Each with the release that it was built on, and how many parts of that must agree.
NEEDED = {"torch": (_built.TORCH, 2)} | ({"pyarrow": (_built.PYARROW, 1)} if _built.PYARROW else {})


def require_release(package: str, found: str | None) -> None:
    built, parts = NEEDED[package]
    wanted = built.split(".")[:parts]
    if found is None or found.split(".")[:parts] != wanted:
        raise ImportError(
            f"This Headscope was built for {package} {'.'.join(wanted)}, and here there is {found or 'none'}. "
            f"Run: pip install '{package}=={'.'.join(wanted)}.*'. Or keep yours, and install Headscope from its "
            "source, which builds it for that."
        )


def require_installed_releases() -> None:
    """Imports neither."""
    for package in NEEDED:
        found = next(iter(importlib.metadata.distributions(name=package)), None)
        require_release(package, found.version if found else None)
