"""Python's values as the engine's options. What is in memory becomes a file, so that it is read as any other is."""

import contextlib
import functools
import hashlib
import os
import pathlib
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol, TypeAlias

from ._errors import Error, InputError
from ._examples import is_table, write_rows, write_table
from ._models import self_contained


class Saveable(Protocol):
    def save_pretrained(self, save_directory: Any, /) -> Any: ...


Path: TypeAlias = str | os.PathLike[str]
Model: TypeAlias = Path | Saveable
Tokenizer: TypeAlias = Path | Saveable
Data: TypeAlias = Path | Iterable[Any]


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
        if is_table(data):
            return self._add("data", ".parquet", lambda file: write_table(data, file))
        return self._add("data", ".jsonl", lambda file: write_rows(data, file))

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


class Several(NamedTuple):
    """The value of an option that takes a list."""

    items: Any


def several(items: Any) -> Several | None:
    return None if items is None else Several(items)


def expanded(paths: Any) -> Any:
    """As a shell has it for the command line."""
    if isinstance(paths, list | tuple):
        return [expanded(path) for path in paths]
    return os.path.expanduser(paths) if _is_path(paths) else paths


def flag(is_set: bool) -> str | None:
    return "true" if is_set else None


def yes_or_no(choice: str | bool | None) -> str | None:
    return choice if choice is None or isinstance(choice, str) else "yes" if choice else "no"


def options_of(values: Mapping[str, Any], copies: Copies) -> dict[str, list[bytes]]:
    """`values` are by option, and None where the default is wanted."""
    values = dict(values)
    for option, value in values.items():
        if isinstance(value, Examples):
            is_in_memory = value.data is not None and not _is_path(value.data)
            values[option] = copies.of_data(value.data) if is_in_memory else expanded(value.data)
    values = {option: value for option, value in values.items() if value is not None}
    model, tokenizer = (
        None if _is_path(values.get(option)) else values.get(option) for option in ("--model", "--tokenizer")
    )
    model = self_contained(model) if hasattr(model, "named_modules") else model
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
    items = value.items if isinstance(value, Several) else value
    items = items.tolist() if hasattr(items, "tolist") else items
    is_list = isinstance(value, Several) and isinstance(items, Iterable) and not isinstance(items, str | Mapping)
    words = []
    for item in items if is_list else [items]:
        plain = item.tolist() if hasattr(item, "tolist") else item
        if not isinstance(plain, str | os.PathLike | int | float):
            amount = "texts or numbers" if isinstance(value, Several) else "one text or number"
            raise InputError(f"{option} takes {amount}, not a {type(plain).__name__}.")
        words.append(
            str(os.fspath(plain) if isinstance(plain, os.PathLike) else plain).encode("utf-8", "surrogateescape")
        )
    return words or [b""]
