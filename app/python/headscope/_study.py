import os
import pathlib
from collections.abc import Mapping
from typing import Any

from ._errors import InputError
from ._inputs import Copies, Path, options_of
from ._results import Outcome
from ._runtime import engine, turn


class OpenStudy:
    """What a study is besides its analyses, whose methods are written from the engine's list."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._copies = Copies()
        self._notes_seen: set[str] = set()
        given = options_of(values, self._copies)
        with turn(self._notes_seen) as listener:
            self._held = engine.open(given, listener)
        self._sources = [os.fsdecode(given[flag][0]) for flag in ("--model", "--data") if flag in given]

    def save(self, path: Path, *, replace: bool = False) -> None:
        """Write every result so far to a .headscope file, which the window opens.

        A model or a test set that was given in memory is copied beside it.

        Args:
            path: The file. If it exists, the results are added to it.
            replace: Write over it instead.
        """
        path = pathlib.Path(path).expanduser()
        if path.suffix != ".headscope":
            raise InputError(f"A study's name ends in .headscope, and {path} does not.")
        with turn(self._notes_seen) as listener, self._copies.beside(path) as temporary_inputs:
            engine.save(self._held, os.fsencode(path), replace, os.fsencode(temporary_inputs), listener)

    def __repr__(self) -> str:
        return f"<headscope.Study of {' on '.join(self._sources)}>"

    def _run(self, command: str, values: Mapping[str, Any]) -> Outcome:
        given = options_of(values, self._copies)
        with turn(self._notes_seen) as listener:
            return Outcome(engine.run(command, given, self._held, listener), self._copies)


def run_alone(command: str, values: Mapping[str, Any]) -> Outcome:
    """For a command that opens no study."""
    given = options_of(values, copies := Copies())
    with turn(set()) as listener:
        return Outcome(engine.run(command, given, None, listener), copies)


def export_of(pruned: Outcome, values: Mapping[str, Any]) -> Outcome:
    # The mask without a name is the current one, which in a pruning's own study is its result.
    given = options_of({**values, "--mask": ""}, pruned.copies)
    with turn(set()) as listener:
        return Outcome(engine.run("export", given, pruned.answer.own, listener), pruned.copies)
