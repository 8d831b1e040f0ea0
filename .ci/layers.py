"""Checks that includes point only down the layers and form no circle, and that no folder of sources is too full."""

import re
import sys
from collections import Counter, defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MOST_FILES = 60
# From the bottom up.
ENGINE = (
    "core jobs io jinja weights hub data text model task probe circuit export prune train study analyses report api"
)
ABOVE = (
    "widgets app/options app/cli app/python app/gui/state app/gui/controls app/gui/open app/gui/export app/gui/pages"
)
LAYERS = [f"engine/{name}" for name in ENGINE.split()] + ABOVE.split() + ["app/gui/shell", "app/gui"]


def layer_of(path: Path) -> str:
    return next(layer for layer in LAYERS if path.is_relative_to(layer))


def part_of(path: Path) -> Path:
    """What may not need anything that needs it: an analysis, a library of the engine, or a header with its source."""
    if path.parts[0] != "engine":
        return path.with_suffix("")
    return path.parent if path.parts[1] == "analyses" else Path(layer_of(path))


def fault_of(source: Path, header: Path) -> str | None:
    own, other = layer_of(source), layer_of(header)
    if LAYERS.index(other) > LAYERS.index(own):
        return "which is above it"
    if own == "widgets" and other not in ("widgets", "engine/core"):
        return "though a widget knows no analysis"
    if own == other == "app/gui/pages" and source.parent != header.parent:
        return "which is another page's"
    return None


def circle_in(graph: dict[Path, set[Path]]) -> list[str]:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return ["A circle of includes: " + " <- ".join(map(str, error.args[1]))]
    return []


def main() -> int:
    files = [
        path.relative_to(ROOT)
        for top in ("app", "engine", "widgets")
        for path in sorted((ROOT / top).rglob("*"))
        if path.is_file()
    ]
    counts = Counter(path.parent for path in files)
    faults = [f"{folder} holds {count} files" for folder, count in counts.items() if count > MOST_FILES]
    headers: dict[Path, set[Path]] = defaultdict(set)
    parts: dict[Path, set[Path]] = defaultdict(set)
    for source in (path for path in files if path.suffix in (".cpp", ".h")):
        for header in map(Path, re.findall(r'^#include "(.*)"', (ROOT / source).read_text(), re.MULTILINE)):
            if fault := fault_of(source, header):
                faults.append(f"{source} includes {header}, {fault}")
            headers[source].add(header)
            parts[part_of(source)] |= {part_of(header)} - {part_of(source)}
    faults += circle_in(headers) + circle_in(parts)
    print(*faults, sep="\n", end="\n" if faults else "")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
