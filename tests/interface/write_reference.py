"""Writes docs/cli.md from the program's help and from runs on the fixtures. With --check, fails if it is out of date.

Usage: write_reference.py HEADSCOPE_CLI [--check]
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

HERE = Path(__file__).resolve().parent
PAGE = HERE.parent.parent / "docs/cli.md"
CONTRASTS = [
    {"prompt": "The old bridge will be", "right": " closed", "wrong": " open"},
    {"prompt": "She opened the", "right": " window", "wrong": " room"},
]
SWAPPED = [
    {"prompt": "She gave my book to her at", "corrupted": "She gave her book to my at", "right": "a", "wrong": "the"},
    {"prompt": "It is cold but not wet in", "corrupted": "It is wet but not cold in", "right": "the", "wrong": "a"},
]
PLACEHOLDERS = {r"(enc|dec|cross)\.\d+\.\d+": "HEAD", "enc|dec|cross": "KIND", r"[+-]?\d+": "N"}
ESTIMATES = ", ".join(f"`{key}` {{`METRIC`}}" for key in ("metrics", "baseline", "delta", "interval", "p_value"))
# An option of so many commands is described once.
SHARED_BY = 6
# The width at which the help wraps.
FIRST_COLUMN = 28
OPENING = """# Command line

<!-- tests/interface/write_reference.py writes this page. -->

`headscope-cli` (in a checkout, `build/headscope-cli`) runs the window's engine without Qt. `--version` names the
release, and `COMMAND --help` shows what is below. [Analyses](analyses.md#what-all-commands-share) explains head names,
output and exit statuses.

JSON keys and CSV columns are those of sample runs; some come only with the option that asks for them. `{…}` is an
object and `[…]` a list. Any command may add `warnings`. `eval` adds `windows` if long texts are split, and
`suggested_labels` if another order of labels fits better. `selftest` has `device`, `failures` and `checks`.

ESTIMATES stands for `metrics`, `baseline`, `delta`, `interval` and `p_value`, each keyed by metric. With no head off,
only the first is there. Scores by `KIND` (`enc`, `dec`, `cross`) are lists by layer and head.
"""


def output_of(program, *words):
    folder = HERE.parent / "fixtures"
    return subprocess.run([program, *words], cwd=folder, check=True, capture_output=True, text=True).stdout


def entries_of(help_text, heading):
    """The (left, right) columns under a heading of the help."""
    section = help_text.split(f"{heading}:\n")[1].split("\n\n")[0]
    rows = [row for row in re.split(r"(?m)^  (?=\S)", section) if row]
    pairs = [row.split("\n", 1) if "\n" in row.rstrip() else (row[:FIRST_COLUMN], row[FIRST_COLUMN:]) for row in rows]
    return [(left.strip(), right.strip()) for left, right in pairs]


def merge(shape, value, metrics):
    """Adds the keys in `value` to `shape`, a tree of keys in which "[]" stands for a list's items."""
    for item in value if isinstance(value, list) else []:
        if isinstance(item, dict):
            merge(shape.setdefault("[]", {}), item, metrics)
    for key, item in value.items() if isinstance(value, dict) else []:
        name = "METRIC" if set(value) <= metrics else key
        for pattern, placeholder in PLACEHOLDERS.items():
            name = re.sub(f"^({pattern})$", placeholder, name)
        merge(shape.setdefault(name, {}), item, metrics)


def spelt(shape):
    def inside(tree):
        return "" if not tree else f" [{spelt(tree['[]'])}]" if "[]" in tree else f" {{{spelt(tree)}}}"

    return ", ".join(f"`{key}`{inside(tree)}" for key, tree in shape.items())


def outputs_of(program, metrics):
    """By command, and by what --score names: the JSON's keys, and the headers of CSV files."""
    released = [run["command"] for run in json.loads((HERE / "released.json").read_text())["runs"]]
    outputs = defaultdict(lambda: defaultdict(lambda: ({}, [])))
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        table = Path(folder) / "table.csv"
        (Path(folder) / "contrasts.json").write_text(json.dumps(CONTRASTS))
        (Path(folder) / "swapped.json").write_text(json.dumps(SWAPPED))
        for line in released + (HERE / "unreleased.txt").read_text().splitlines():
            words = shlex.split(line.replace("$DIR", folder))
            score = f" with `--score {words[words.index('--score') + 1]}`" if "--score" in words else ""
            shape, headers = outputs[words[0]][score]
            merge(shape, json.loads(output_of(program, *words, "--json")), metrics)
            if str(table) in words and (header := table.read_text().splitlines()[0]) not in headers:
                headers.append(header)
    return outputs


def table_of(options):
    rows = [(f"`{usage}`".replace(" REQUIRED`", "` (required)"), meaning) for usage, meaning in options]
    rows = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    return "\n".join(["| Option | Meaning |", "|---|---|", *rows]) + "\n"


def page_of(program):
    commands = dict(entries_of(output_of(program, "--help"), "Subcommands"))
    helps = {name: output_of(program, name, "--help") for name in commands}
    options = {name: entries_of(text, "Options")[1:] for name, text in helps.items()}
    needs_data = {name for name, own in options.items() if any(usage == "--data PATH REQUIRED" for usage, _ in own)}
    options = {
        name: [(usage.replace("--data PATH REQUIRED", "--data PATH"), meaning) for usage, meaning in own]
        for name, own in options.items()
    }
    counts = Counter(option for own in options.values() for option in own)
    shared = [option for option, count in counts.items() if count >= SHARED_BY]
    metrics = set(re.search(r", of: (.*)", helps["eval"])[1].split(", "))
    outputs = outputs_of(program, metrics)

    parts = [OPENING, "## Shared options\n", table_of(shared)]
    for name, summary in commands.items():
        example = re.sub(r"(?m)^  ", "", helps[name].split("Example:\n")[1].rstrip(), count=1)
        parts += [f"## {name}\n", f"{summary}.\n", f"```sh\n{example}\n```\n"]
        if own := [option for option in options[name] if option not in shared]:
            parts.append(table_of(own))
        taken = [f"`{option[0].split()[0]}`" for option in shared if option in options[name]]
        others = [f"`{option[0].split()[0]}`" for option in shared if option not in options[name]]
        listed = ", ".join(taken) if len(taken) <= len(others) else "all but " + ", ".join(others) if others else "all"
        parts.append(f"Shared options: {listed}.{' It needs `--data`.' if name in needs_data else ''}\n")
        for score, (shape, headers) in outputs[name].items():
            parts.append(f"JSON{score}: {spelt(shape).replace(ESTIMATES, 'ESTIMATES')}.\n")
            parts += [
                f"CSV{score}: " + ", ".join(f"`{column}`" for column in header.split(",")) + ".\n" for header in headers
            ]
    return "\n".join(parts)


if __name__ == "__main__":
    page = page_of(Path(sys.argv[1]).resolve())
    if "--check" not in sys.argv:
        PAGE.write_text(page)
    elif PAGE.read_text() != page:
        sys.exit(f"docs/cli.md is out of date. Run: python3 {sys.argv[0]} {sys.argv[1]}")
