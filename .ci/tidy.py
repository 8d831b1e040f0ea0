"""Runs clang-tidy on each source that has changed, or includes something that has, since it last passed here.

Usage: tidy.py BUILD_FOLDER STAMP_FOLDER. The build must be up to date: Ninja supplies the includes.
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
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# From version 22 on, checks skip system headers, which makes them three times as fast.
TIDY = "clang-tidy-22"
CLANG = "clang++-22"
GCC_HEADERS = subprocess.check_output(["g++", "-print-file-name=include"], text=True).strip()
# GCC's omp.h serves, less one attribute: Debian's package of Clang's would uninstall that of other Clang versions.
# Compiler warnings are GCC's job.
CLANG_FLAGS = ["-w", f"-idirafter{GCC_HEADERS}", "-D__malloc__(...)="]
PRECOMPILED = re.compile(r" -Winvalid-pch(?: -x c\+\+-header)? -include (\S+)")


@dataclass(frozen=True)
class Source:
    path: Path
    object: str
    flags: str
    header_set: Path | None


def sources_of(build: Path) -> list[Source]:
    sources = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        flags, output = re.findall(r"^\S+ (.*) -o (\S+) -c ", entry["command"])[0]
        header_set = PRECOMPILED.search(flags)
        path = Path(header_set[1]) if header_set else None
        sources.append(Source(Path(entry["file"]), output, PRECOMPILED.sub("", flags), path))
    return sources


def includes_by_object(build: Path) -> dict[str, list[Path]]:
    listing = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    blocks = (block.splitlines() for block in listing.strip().split("\n\n"))
    return {lines[0].split(": #deps")[0]: [build / line.strip() for line in lines[1:]] for lines in blocks}


@functools.cache
def digest_of(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def fingerprint(source: Source, includes: list[Path]) -> str:
    """The same in any checkout of the same files."""
    inputs = [ROOT / ".clang-tidy", *includes, *filter(None, [source.header_set])]
    total = hashlib.sha256(" ".join([TIDY, *CLANG_FLAGS, source.flags.replace(str(ROOT), "")]).encode())
    for digest in sorted({digest_of(path) for path in inputs if path.suffix not in (".moc", ".gch")}):
        total.update(digest)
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
    build, stamps = (Path(argument).resolve() for argument in sys.argv[1:])
    stamps.mkdir(parents=True, exist_ok=True)
    includes = includes_by_object(build)
    sources = sources_of(build)
    written = (source for source in sources if not source.path.is_relative_to(build))
    stamp_of = {source: stamps / fingerprint(source, includes[source.object]) for source in written}
    due = [source for source, stamp in stamp_of.items() if not stamp.exists()]
    print(f"clang-tidy: {len(due)} of {len(stamp_of)} sources to check", flush=True)

    wanted = {source.header_set for source in due}
    header_sets = [source for source in sources if source.object.endswith(".gch") and source.header_set in wanted]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outputs = {each.header_set: Path(scratch, f"{number}.pch") for number, each in enumerate(header_sets)}
        list(pool.map(precompile, header_sets, outputs.values()))
        results = list(pool.map(lambda source: passes(source, outputs.get(source.header_set), stamp_of[source]), due))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
