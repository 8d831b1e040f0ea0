"""Writes a test set that is in memory as a file that the engine reads."""

import json
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from ._errors import InputError

# The engine takes "target" for a label or for a translation, as the model needs.
_TUPLE_COLUMNS = {1: ("text",), 2: ("text", "target"), 3: ("sentence1", "sentence2", "target")}


def is_table(data: Any) -> bool:
    """A Dataset's transform applies only to rows that are read one by one."""
    is_transformed = not hasattr(data, "iloc") and getattr(data, "_format_type", None) == "custom"
    return hasattr(data, "to_parquet") and not is_transformed


def write_table(table: Any, file: Path) -> None:
    try:
        # A DataFrame's index is no column.
        table.to_parquet(str(file), **({"index": False} if hasattr(table, "iloc") else {}))
    except (TypeError, ValueError) as error:
        raise InputError(f"The table cannot be read: {error}. Give each column one type.") from error


def write_rows(data: Any, file: Path) -> None:
    if not isinstance(data, Iterable) and not hasattr(data, "__getitem__"):
        raise InputError(f"A test set is a path, a list, a DataFrame or a Dataset, not {type(data).__name__}.")
    with file.open("w", encoding="ascii") as lines:
        for number, example in enumerate(_rows_of_columns(data) if isinstance(data, Mapping) else data, 1):
            print(json.dumps(_row_of(example, number), default=_plain), file=lines)


def _rows_of_columns(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    values = list(columns.values())
    if any(hasattr(column, "to_parquet") for column in values):
        raise InputError(
            f"The data set has the splits {', '.join(columns)}. Choose one, as in data[{next(iter(columns))!r}]."
        )
    # DataFrame.to_dict() gives each column by its index.
    if all(isinstance(column, Mapping) and column.keys() == values[0].keys() for column in values):
        values = [[column[row] for row in values[0]] for column in values]
    are_lists = all(isinstance(column, Collection) and not isinstance(column, str | Mapping) for column in values)
    if not are_lists or len(set(map(len, values))) > 1:
        raise InputError("The columns of a test set must be lists of one length.")
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*values, strict=True)]


def _row_of(example: Any, number: int) -> dict[str, Any]:
    if isinstance(example, Mapping):
        return dict(example)
    if names := getattr(example, "_fields", None) or getattr(getattr(example, "dtype", None), "names", None):
        return dict(zip(names, example, strict=True))
    cells = list(example) if isinstance(example, Collection) and not isinstance(example, str | set) else [example]
    if cells and all(isinstance(cell, Mapping) for cell in cells):
        return {"messages": cells}
    if len(cells) not in _TUPLE_COLUMNS or not (isinstance(cells[0], str) or _is_missing(cells[0])):
        raise InputError(f"Example {number} should be a text, (text, label), (text, second text, label) or a dict.")
    return dict(zip(_TUPLE_COLUMNS[len(cells)], cells, strict=True))


def _is_missing(cell: Any) -> bool:
    return str(cell) in ("None", "nan", "<NA>", "NaT")


def _plain(cell: Any) -> Any:
    """NumPy's and PyTorch's numbers and arrays, pandas' missing values, and dates."""
    if hasattr(cell, "tolist"):
        return cell.tolist()
    if _is_missing(cell):
        return None
    if hasattr(cell, "isoformat"):
        return cell.isoformat()
    raise InputError(f"A test set cannot hold a {type(cell).__name__}.")
