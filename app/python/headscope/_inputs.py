"""Python's values as the engine's options. What is in memory becomes a file, so that it is read as any other is."""

import contextlib
import functools
import hashlib
import json
import os
import pathlib
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol, TypeAlias

from ._errors import Error, InputError


class Saveable(Protocol):
    def save_pretrained(self, save_directory: Any, /) -> Any: ...


Path: TypeAlias = str | os.PathLike[str]
Model: TypeAlias = Path | Saveable
Tokenizer: TypeAlias = Path | Saveable
Data: TypeAlias = Path | Iterable[Any]

# The engine takes "target" for a label or for a translation, as the model needs.
_TUPLE_COLUMNS = {1: ("text",), 2: ("text", "target"), 3: ("sentence1", "sentence2", "target")}


class Copies:
    """The files of what was given in memory. They are named by their contents, and go when this object does."""

    def __init__(self) -> None:
        self._paths: set[pathlib.Path] = set()

    @functools.cached_property
    def _folder(self) -> str:
        folder = os.path.abspath(tempfile.mkdtemp(prefix="headscope-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return folder

    def of_model(self, model: Any, tokenizer: Any) -> pathlib.Path:
        """Either may be None."""

        def write(folder: pathlib.Path) -> None:
            for part in (model, tokenizer):
                if part is not None:
                    part.save_pretrained(str(folder))

        return self._add(type(tokenizer if model is None else model).__name__, "", write)

    def of_data(self, data: Any) -> pathlib.Path:
        if hasattr(data, "to_parquet"):
            return self._add("data", ".parquet", lambda file: _write_table(data, file))
        return self._add("data", ".jsonl", lambda file: _write_rows(data, file))

    @contextlib.contextmanager
    def beside(self, study: pathlib.Path) -> Iterator[str]:
        """Copies them for a study that the block saves, and yields their own folder. A refused save leaves none."""
        if not self._paths:
            yield ""
            return
        try:
            staging = tempfile.TemporaryDirectory(prefix=".", dir=study.parent)
        except OSError as error:
            raise InputError(f"Cannot write in {study.parent}: {error.strerror}.") from error
        with staging as folder:
            missing = [path for path in self._paths if not (study.parent / path.name).exists()]
            for path in missing:
                (shutil.copytree if path.is_dir() else shutil.copyfile)(path, pathlib.Path(folder, path.name))
            try:
                yield self._folder
            except Error:
                missing.clear()
                raise
            finally:
                # After Ctrl-C too, which the save outlasts.
                for path in missing:
                    pathlib.Path(folder, path.name).rename(study.parent / path.name)

    def _add(self, stem: str, suffix: str, write: Callable[[pathlib.Path], None]) -> pathlib.Path:
        with tempfile.TemporaryDirectory(dir=self._folder) as staging:
            write(draft := pathlib.Path(staging, stem))
            digest = hashlib.sha256()
            for file in sorted(filter(pathlib.Path.is_file, pathlib.Path(staging).rglob("*"))):
                with file.open("rb") as contents:
                    digest.update(hashlib.file_digest(contents, "sha256").digest())
            path = pathlib.Path(self._folder, f"{stem}-{digest.hexdigest()[:12]}{suffix}")
            if not path.exists():
                draft.rename(path)
        self._paths.add(path)
        return path


class Examples(NamedTuple):
    """The value of an option that takes a test set."""

    data: Data | None


def flag(is_set: bool) -> str | None:
    return "true" if is_set else None


def yes_or_no(choice: str | bool | None) -> str | None:
    return ("yes" if choice else "no") if isinstance(choice, bool) else choice


def options_of(values: Mapping[str, Any], copies: Copies) -> dict[str, list[bytes]]:
    """`values` are by option, and None where the default is wanted."""
    values = dict(values)
    for option, value in values.items():
        if isinstance(value, Examples):
            values[option] = value.data if value.data is None or _is_path(value.data) else copies.of_data(value.data)
    values = {option: value for option, value in values.items() if value is not None}
    model, tokenizer = (
        None if _is_path(values.get(option)) else values.get(option) for option in ("--model", "--tokenizer")
    )
    for name, part in ("model", model), ("tokenizer", tokenizer):
        if part is not None and not hasattr(part, "save_pretrained"):
            raise InputError(f"`{name}` takes a folder, a Hub id or a Transformers {name}, not {type(part).__name__}.")
    if tokenizer is not None:
        del values["--tokenizer"]
    elif model is not None and (source := getattr(model, "name_or_path", None)):
        values.setdefault("--tokenizer", source)
    if model is not None or tokenizer is not None:
        values["--tokenizer" if model is None else "--model"] = copies.of_model(model, tokenizer)
    return {option: _words_of(option, value) for option, value in values.items()}


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _words_of(option: str, value: Any) -> list[bytes]:
    if isinstance(value, Mapping):
        raise InputError(f"{option} takes a text, a number or a list of them, not a {type(value).__name__}.")
    items = list(value) if isinstance(value, Iterable) and not _is_path(value) else [value]
    return [
        os.fspath(item).encode("utf-8", "surrogateescape") if _is_path(item) else str(item).encode() for item in items
    ] or [b""]


def _write_table(table: Any, file: pathlib.Path) -> None:
    try:
        # A DataFrame's index is no column.
        table.to_parquet(str(file), **({"index": False} if hasattr(table, "iloc") else {}))
    except (TypeError, ValueError) as error:
        raise InputError(f"The table cannot be read: {error}. Give each column one type.") from error


def _write_rows(data: Any, file: pathlib.Path) -> None:
    if not isinstance(data, Iterable):
        raise InputError(f"A test set is a path, a list, a DataFrame or a Dataset, not {type(data).__name__}.")
    if isinstance(data, Mapping):
        if any(hasattr(column, "to_parquet") for column in data.values()):
            raise InputError(
                f"The data set has the splits {', '.join(data)}. Choose one, as in data[{next(iter(data))!r}]."
            )
        if any(_is_path(column) for column in data.values()) or len({len(column) for column in data.values()}) > 1:
            raise InputError("The columns of a test set must be lists of one length.")
        data = [dict(zip(data, cells, strict=True)) for cells in zip(*data.values(), strict=True)]
    with file.open("w", encoding="ascii") as lines:
        for number, example in enumerate(data, 1):
            print(json.dumps(_row_of(example, number), default=_plain), file=lines)


def _row_of(example: Any, number: int) -> dict[str, Any]:
    if isinstance(example, Mapping):
        return dict(example)
    if hasattr(example, "_asdict"):
        return dict(example._asdict())
    cells = [example] if isinstance(example, str) else example
    if not isinstance(cells, list | tuple) or len(cells) not in _TUPLE_COLUMNS or not isinstance(cells[0], str):
        raise InputError(f"Example {number} should be a text, (text, label), (text, second text, label) or a dict.")
    return dict(zip(_TUPLE_COLUMNS[len(cells)], cells, strict=True))


def _plain(value: Any) -> Any:
    """NumPy's and PyTorch's numbers and arrays."""
    if not hasattr(value, "tolist"):
        raise InputError(f"A test set cannot hold a {type(value).__name__}.")
    return value.tolist()
