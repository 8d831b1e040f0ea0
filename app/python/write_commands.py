"""Writes the package's methods, with their docstrings and type stubs, from the engine's own list of commands.

Usage: write_commands.py FOLDER, which holds the compiled module.
"""

import importlib
import json
import keyword
import re
import sys
import textwrap
from pathlib import Path
from typing import Any, NamedTuple

METHOD_NAMES = {"eval": "evaluate"}
RESULT_TYPES = {"prune": "Pruned"}
SHELL_COMMANDS = {"completion", "man", "selftest"}
SHELL_OPTIONS = {"--json", "--study", "--threads"}
# What a study has settled for all of its calls. Its other options hold for those that read its test set.
MODEL_OPTIONS = {"--model", "--revision", "--tokenizer", "--base", "--device", "--cache"}
# A call may give these, whatever `open` was given.
CALL_OPTIONS = {"--off", "--beam", "--max-new-tokens"}
# What `export` takes where a pruning has settled the rest.
EXPORT_OPTIONS = {"--out", "--format", "--int8", "--keep-type", "--origin", "--metrics"}
OPENING = '''"""Written by write_commands.py."""

from collections.abc import Sequence
from typing import Literal

from ._inputs import Data, Examples, Model, Path, Tokenizer, expanded, flag, several, yes_or_no
from ._results import Result
from ._study import OpenStudy, export_of, run_alone

__all__ = {names}
'''


class Option(NamedTuple):
    name: str
    help: str
    kind: str
    placeholder: str
    choices: list[str]
    is_list: bool
    is_required: bool

    @property
    def keyword(self) -> str:
        return keyword_of(self.name)

    @property
    def holds_examples(self) -> bool:
        return self.kind == "input" and self.name.endswith(("data", "shots-from"))

    @property
    def annotation(self) -> str:
        if self.choices:
            return f"Literal{self.choices}" + (" | bool" if self.choices == ["yes", "no"] else "")
        if self.holds_examples:
            return "Data"
        kinds = {"flag": "bool", "count": "int", "number": "float", "input": "Path", "path": "Path"}
        one = kinds.get(self.kind, {"N": "int", "SHARE": "str | float"}.get(self.placeholder, "str"))
        one = "str | int" if self.name.endswith("-column") else one
        return f"{one} | Sequence[{one}]" if self.is_list else one

    @property
    def value(self) -> str:
        if self.choices == ["yes", "no"] or self.kind == "flag":
            return f"{'flag' if self.kind == 'flag' else 'yes_or_no'}({self.keyword})"
        value = (
            f"expanded({self.keyword})" if self.kind in ("input", "path") and not self.holds_examples else self.keyword
        )
        return f"Examples({value})" if self.holds_examples else f"several({value})" if self.is_list else value

    @property
    def parameter(self) -> str:
        default = "" if self.is_required else " = False" if self.kind == "flag" else " | None = None"
        return f"{self.keyword}: {self.annotation}{default}"


def keyword_of(flag: str) -> str:
    name = flag.removeprefix("--").replace("-", "_")
    return name + "_" if keyword.iskeyword(name) else name


def docstring(summary: str, options: list[Option]) -> str:
    def in_python(text: str) -> str:
        return re.sub(r"--[a-z][a-z0-9-]*", lambda flag: f"`{keyword_of(flag[0])}`", text)

    lines = [
        textwrap.fill(f"{option.keyword}: {in_python(option.help)}.", 100, subsequent_indent="    ")
        for option in options
    ]
    text = f"{summary}.\n\nArgs:\n{indented(lines)}"
    return '"""' + text.replace("\\", "\\\\").replace('"""', '\\"""') + '"""'


class Function(NamedTuple):
    name: str
    summary: str
    options: list[Option]
    # Parameters that are no required option, but come before the keywords.
    leading: dict[str, str]
    result: str
    # What it returns, given `options`.
    call: str

    def source(self, is_stub: bool) -> str:
        own = [option for option in self.options if option.keyword not in self.leading]
        keywords = [option.parameter for option in own if not option.is_required]
        parameters = [*self.leading.values(), *(option.parameter for option in own if option.is_required)]
        parameters += ["*", *keywords] if keywords else []
        values = [f"{option.name!r}: {option.value}" for option in self.options]
        body = [docstring(self.summary, self.options)]
        body += [] if is_stub else [f"options = {{\n{listed(values)}}}", f"return {self.call}"]
        return f"def {self.name}(\n{listed(parameters)}) -> {self.result}:\n" + indented(body)


def listed(items: list[str]) -> str:
    return indented([item + "," for item in items])


def indented(parts: list[str]) -> str:
    return textwrap.indent("\n".join(parts), "    ") + "\n"


def opening_function(options: list[Option]) -> Function:
    meanings = {
        "--model": "A checkpoint folder, a Hub id, a Transformers model, or a saved .headscope study",
        "--tokenizer": "A Transformers tokenizer, a folder or a Hub id (default: the model's)",
        "--data": "A file, a folder, a Hub data set as owner/name:split, a list, a DataFrame or a Dataset",
    }
    own = [one._replace(help=meanings.get(one.name, one.help)) for one in options if one.name != "--off"]
    leading = {"model": "model: Model", "tokenizer": "tokenizer: Tokenizer | None = None"}
    return Function("open", "Open a model, and a test set to measure it on", own, leading, "Study", "Study(options)")


def command_function(command: str, summary: str, options: list[Option], is_method: bool) -> Function:
    name, result = METHOD_NAMES.get(command, keyword_of(command)), RESULT_TYPES.get(command, "Result")
    leading, runner = ({"self": "self"}, "self._run") if is_method else ({}, "run_alone")
    return Function(name, summary, options, leading, result, f"{result}({runner}({command!r}, options))")


def export_method(options: list[Option]) -> Function:
    own = [option for option in options if option.name in EXPORT_OPTIONS]
    call = "Result(export_of(self._outcome, options))"
    return Function(
        "export", "Write the model as a checkpoint, with a model card", own, {"self": "self"}, "Result", call
    )


def is_settled(option: Option, opening: list[Option], reads_data: bool) -> bool:
    """An analysis may have an option of its own under a shared name, which its help tells apart."""
    is_shared = any((option.name, option.help) == (known.name, known.help) for known in opening)
    holds_here = (reads_data or option.name == "--precision") and option.name not in CALL_OPTIONS
    return option.name in MODEL_OPTIONS or (is_shared and holds_here)


def module_source(commands: dict[str, Any], is_stub: bool) -> str:
    flags = {command: [Option(**one) for one in entry["options"]] for command, entry in commands.items()}
    options = {command: [one for one in own if one.name not in SHELL_OPTIONS] for command, own in flags.items()}
    opening = options.pop("open")
    methods, functions = [], [opening_function(opening)]
    for command, own in options.items():
        names, summary = {option.name for option in flags[command]}, commands[command]["summary"]
        if command in SHELL_COMMANDS:
            continue
        if names & {"--model", "--study"}:
            free = [option for option in own if not is_settled(option, opening, "--data" in names)]
            methods.append(command_function(command, summary, free, is_method=True))
        else:
            functions.append(command_function(command, summary, own, is_method=False))

    def class_source(heading: str, summary: str, members: list[Function]) -> str:
        return f"class {heading}:\n" + indented([f'"""{summary}."""\n', *(one.source(is_stub) for one in members)])

    parts = [
        OPENING.format(names=["Pruned", "Study", *(function.name for function in functions)]),
        class_source("Pruned(Result)", "A pruned model, with its verdict", [export_method(options["export"])]),
        class_source("Study(OpenStudy)", "A model with its test set, and every result so far", methods),
        *(function.source(is_stub) for function in functions),
    ]
    return "\n\n".join(parts)


if __name__ == "__main__":
    # By itself, since the package would import PyTorch.
    sys.path.insert(0, sys.argv[1])
    description = json.loads(importlib.import_module("_engine").describe())
    for suffix in (".py", ".pyi"):
        Path(sys.argv[1], "_commands" + suffix).write_text(module_source(description, suffix == ".pyi"), "utf-8")
