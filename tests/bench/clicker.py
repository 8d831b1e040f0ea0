"""Drives headscope-clicker, which keeps a model open as the window does."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from workloads import Workload


class Clicker:
    """Every answer has `seconds`."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process

    def ask(self, **request: Any) -> Any:
        print(json.dumps(request, default=str), file=self.process.stdin, flush=True)
        if answer := self.process.stdout.readline():
            return json.loads(answer)
        raise RuntimeError("headscope-clicker has stopped")

    def open(self, workload: Workload) -> Any:
        """Forgets what was computed, and keeps weights that it has."""
        fields = ["model", "data", "references", "prefix", "limit", "max_new_tokens"]
        return self.ask(**{name: getattr(workload, name) for name in fields})

    def click(self, off: str) -> Any:
        """Has `outputs`, and each metric by its name."""
        return self.ask(off=off)

    def importance(self) -> Any:
        """Has `scores`, by head."""
        return self.ask()


@contextmanager
def clicker(build: Path, device: str, threads: int, precision: str, interactive: bool) -> Iterator[Clicker]:
    """At the window's pace, or else at the command line's."""
    settings = {"device": device, "threads": threads, "precision": precision, "interactive": interactive}
    command = [build / "headscope-clicker", json.dumps(settings)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Clicker(process)
