"""Runs clang-tidy on each source that has changed, or includes something that has, since it last passed here.

Usage: tidy.py BUILD_FOLDER STAMP_FOLDER. The build must be up to date: Ninja supplies the includes.
"""

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
GCC_HEADERS = subprocess.check_output(["g++", "-print-file-name=include"], text=True).strip()
# GCC's omp.h serves, less one attribute: Debian's package of Clang's would uninstall that of other Clang versions.
COMPILER_FLAGS = ["-Wno-unknown-warning-option", f"-idirafter{GCC_HEADERS}", "-D__malloc__(...)="]
TIDY = ["clang-tidy-16", "--quiet", *(f"--extra-arg={flag}" for flag in COMPILER_FLAGS)]


def includes_by_object(build: Path) -> dict[str, list[Path]]:
    listing = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    blocks = (block.splitlines() for block in listing.strip().split("\n\n"))
    return {lines[0].split(": #deps")[0]: [build / line.strip() for line in lines[1:]] for lines in blocks}


@functools.cache
def digest_of(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def fingerprint(command: str, inputs: list[Path]) -> str:
    """The same in any checkout of the same files."""
    total = hashlib.sha256((" ".join(TIDY) + command.replace(str(ROOT), "")).encode())
    for digest in sorted(digest_of(path) for path in [ROOT / ".clang-tidy", *inputs] if path.suffix != ".moc"):
        total.update(digest)
    return total.hexdigest()


def passes(build: Path, source: str, stamp: Path) -> bool:
    result = subprocess.run([*TIDY, "-p", build, source], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    build, stamps = (Path(argument).resolve() for argument in sys.argv[1:])
    stamps.mkdir(parents=True, exist_ok=True)
    includes = includes_by_object(build)
    due: dict[str, Path] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if Path(entry["file"]).is_relative_to(build):
            continue
        stamp = stamps / fingerprint(entry["command"], includes[re.findall(r" -o (\S+)", entry["command"])[0]])
        if not stamp.exists():
            due[entry["file"]] = stamp
    print(f"clang-tidy: {len(due)} sources to check", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(functools.partial(passes, build), due, due.values()))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
