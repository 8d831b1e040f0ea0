import json
from typing import TYPE_CHECKING, Any, NamedTuple

from ._errors import Error
from ._inputs import Copies

if TYPE_CHECKING:
    import pandas

    from ._engine import Answer


class Outcome(NamedTuple):
    answer: "Answer"
    # The files that it may still read.
    copies: Copies


class Result(dict[str, Any]):
    """A command's answer. It has the keys of the command's JSON, as items and as attributes, and draws itself."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(json.loads(outcome.answer.json()))
        self._outcome = outcome

    def to_pandas(self) -> "pandas.DataFrame":
        """The table that the command's CSV has."""
        import pandas

        if (table := json.loads(self._outcome.answer.table())) is None:
            raise Error(f"This result is no table. It has {', '.join(self)}.")
        return pandas.DataFrame(table[1:], columns=table[0])

    def __reduce__(self) -> tuple[Any, ...]:
        """Its figures alone, since the rest is the engine's."""
        return dict, (dict(self),)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self:
            raise AttributeError(f"This result has no {name}. It has {', '.join(self)}.")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        return self._outcome.answer.text().rstrip("\n")

    def _repr_html_(self) -> str | None:
        return self._outcome.answer.html() or None
