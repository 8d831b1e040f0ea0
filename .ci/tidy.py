"""Runs clang-tidy on one source at a time, whatever unit the build compiles it in.

Usage: tidy.py BUILD_FOLDER STAMP_FOLDER --all|CHANGED_FILE... The build must be up to date, for what moc writes.

With changed files, it checks those that are sources, and for each header one source that includes it. With --all, it
checks every source, and without precompiled headers, so that it finds a missing #include too. It passes over a source
that has passed on this machine with the same contents and includes.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SETTINGS = ROOT / ".clang-tidy"
# From version 22 on, checks skip system headers, which makes them three times as fast.
TIDY = "clang-tidy-22"
CLANG = "clang++-22"
GCC_HEADERS = subprocess.check_output(["g++", "-print-file-name=include"], text=True).strip()
# GCC's omp.h serves, less one attribute: Debian's package of Clang's would uninstall that of other Clang versions.
# Compiler warnings are GCC's job. Clang refuses a precompiled header of another optimisation level, so all get one.
CLANG_FLAGS = ["-w", "-O0", f"-idirafter{GCC_HEADERS}", "-D__malloc__(...)="]
PRECOMPILED = re.compile(r" -Winvalid-pch(?: -x c\+\+-header)? -include (\S+)")


@dataclass(frozen=True)
class Source:
    path: Path
    flags: str
    header_set: Path | None


@functools.cache
def includes_of(path: Path) -> list[Path]:
    named = (ROOT / name for name in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE))
    return [each for each in named if each.exists()]


@functools.cache
def reach_of(path: Path) -> frozenset[Path]:
    """The file, and the project's files that it includes at any depth."""
    return frozenset([path]).union(*map(reach_of, includes_of(path)))


def sources_of(build: Path) -> list[Source]:
    sources = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        flags = re.findall(r"^\S+ (.*) -o \S+ -c ", entry["command"])[0]
        precompiled = PRECOMPILED.search(flags)
        header_set = Path(precompiled[1]) if precompiled else None
        file = Path(entry["file"])
        for path in includes_of(file) if file.parent.name == "Unity" else [file]:
            sources.append(Source(path, PRECOMPILED.sub("", flags), header_set))
    return sources


def covering(changed: set[Path], sources: list[Source]) -> list[Source]:
    if SETTINGS in changed:
        return sources
    chosen = [source for source in sources if source.path in changed]
    for header in sorted(changed.difference(*(reach_of(source.path) for source in chosen))):
        chosen += [source for source in sources if header in reach_of(source.path)][:1]
    return list(dict.fromkeys(chosen))


def fingerprint(source: Source) -> str:
    """The same in any checkout of the same files."""
    settings = [TIDY, *CLANG_FLAGS, source.flags.replace(str(ROOT), ""), str(bool(source.header_set))]
    total = hashlib.sha256(" ".join(settings).encode())
    for path in [SETTINGS, *sorted(reach_of(source.path))]:
        total.update(path.read_bytes())
    return total.hexdigest()


def precompile(header_set: Source, output: Path) -> None:
    """Clang cannot read GCC's precompiled headers, so it gets its own."""
    flags = [*shlex.split(header_set.flags), *CLANG_FLAGS, "-fpch-instantiate-templates", "-x", "c++-header"]
    subprocess.run([CLANG, *flags, str(header_set.header_set), "-o", output], check=True)


def passes(source: Source, precompiled: Path | None, stamp: Path) -> bool:
    flags = [*shlex.split(source.flags), *CLANG_FLAGS, *(["-include-pch", str(precompiled)] if precompiled else [])]
    result = subprocess.run([TIDY, "--quiet", source.path, "--", *flags], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    build, stamps = (Path(argument).resolve() for argument in sys.argv[1:3])
    changed = {ROOT / name for name in sys.argv[3:] if name != "--all"}
    stamps.mkdir(parents=True, exist_ok=True)
    compiled = sources_of(build)
    written = [source for source in compiled if not source.path.is_relative_to(build)]
    if not written:
        sys.exit(f"{build} compiles none of the project's sources.")

    def has_passed(source: Source) -> bool:
        return any((stamps / fingerprint(each)).exists() for each in [source, replace(source, header_set=None)])

    chosen = covering(changed, written) if changed else [replace(source, header_set=None) for source in written]
    due = [source for source in chosen if not has_passed(source)]
    print(f"clang-tidy: {len(due)} of {len(written)} sources to check", flush=True)

    wanted = {source.header_set for source in due}
    header_sets = [each for each in compiled if each.path.name == "cmake_pch.hxx.cxx" and each.header_set in wanted]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outputs = {each.header_set: Path(scratch, f"{number}.pch") for number, each in enumerate(header_sets)}
        list(pool.map(precompile, header_sets, outputs.values()))
        results = list(
            pool.map(lambda each: passes(each, outputs.get(each.header_set), stamps / fingerprint(each)), due)
        )
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
