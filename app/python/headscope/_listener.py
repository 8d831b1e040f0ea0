import logging
import sys
import warnings
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from ._errors import FigureWarning

_log = logging.getLogger("headscope")


class Listener:
    """Turns what the engine says during a call into log records, warnings and a progress bar."""

    def __init__(self, notes_seen: set[str]) -> None:
        self._notes_seen = notes_seen
        self._stage = ("", 0)
        self._bar: Any = None

    def note(self, text: str) -> None:
        if text not in self._notes_seen:
            self._notes_seen.add(text)
            self.close()
            # Python shows no lower level unasked, and a note may say what was left out of a figure.
            _log.warning("note: %s", text)

    def warn(self, text: str) -> None:
        level, frame = 1, sys._getframe()
        while frame.f_back and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
            level, frame = level + 1, frame.f_back
        warnings.warn(text, FigureWarning, stacklevel=level)

    def show(self, activity: str, done: int, total: int) -> None:
        if (activity, total) != self._stage:
            self.close()
            self._stage = activity, total
            shape = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}" if total else "{desc} {elapsed}"
            if activity:
                self._bar = tqdm(desc=activity, total=total, leave=False, delay=0.5, miniters=0, bar_format=shape)
        if self._bar is not None:
            self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._stage, self._bar = ("", 0), None
