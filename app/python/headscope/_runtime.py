"""Loads the engine, and lends it the process for one call at a time."""

import contextlib
import threading
from collections.abc import Iterator

from . import _libraries
from ._listener import Listener

_libraries.require_installed_releases()

import torch  # noqa: E402

_libraries.require_release("torch", torch.__version__)
if "pyarrow" in _libraries.NEEDED:
    import pyarrow.parquet  # type: ignore[import-untyped]  # noqa: E402

    _libraries.require_release("pyarrow", pyarrow.__version__)

from . import _engine as engine  # noqa: E402

__all__ = ["engine", "torch", "turn"]

_lock = threading.Lock()


@contextlib.contextmanager
def turn(notes_seen: set[str]) -> Iterator[Listener]:
    """Each call uses all cores, and has PyTorch's settings to itself."""
    with _lock, _exact_products(), contextlib.closing(Listener(notes_seen)) as listener:
        yield listener


@contextlib.contextmanager
def _exact_products() -> Iterator[None]:
    """TF32, which training scripts often switch on, would make the figures differ from the command line's."""
    backends = [torch.backends.cuda.matmul, torch.backends.mkldnn.matmul]  # type: ignore[attr-defined]
    precisions = [backend.fp32_precision for backend in backends]
    if set(precisions) <= {"none", "ieee"}:
        yield
        return
    general = "highest"
    # It has no answer once the backends have been set one by one.
    with contextlib.suppress(RuntimeError):
        general = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("highest")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(general)
        for backend, precision in zip(backends, precisions, strict=True):
            backend.fp32_precision = precision
