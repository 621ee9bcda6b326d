#!/usr/bin/env python3
"""Runs clang-tidy on all cores, skipping sources that passed before with the same text, headers, flags and checks.

Parsing the library headers takes most of the time, so the sources that the build joins are checked together too.
"""

import argparse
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

ROOT = Path(__file__).resolve().parent.parent
STAMPS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cnocl-tools" / "tidy-stamps"
CONFIG = ROOT / ".clang-tidy"
TIDY = "clang-tidy-14"
UNKNOWN_TO_CLANG = {"-fno-keep-inline-dllexport", "-Wno-subobject-linkage"}


@dataclass(frozen=True)
class Unit:
    """Sources that are compiled together, and their command up to the names of its output and input."""

    sources: list[Path]
    build: Path
    command: list[str]


def sources_in(file: Path) -> list[Path]:
    """The sources that one of CMake's unity files includes, or else the file itself."""
    if file.parent.name != "Unity":
        return [file]
    return [Path(name).resolve() for name in re.findall(r'^#include "(.+)"$', file.read_text(), re.MULTILINE)]


def units_of(builds: list[Path], wanted: set[Path]) -> list[Unit]:
    """Each wanted source once, as the first of the build folders that has it compiles it. The largest come first."""
    units = []
    left = set(wanted)
    for build in builds:
        for entry in json.loads((build / "compile_commands.json").read_text()):
            sources = [source for source in sources_in(Path(entry["file"]).resolve()) if source in left]
            if sources:
                words = shlex.split(entry["command"])
                units.append(Unit(sources, build, words[: words.index("-o")]))
                left -= set(sources)
    return sorted(units, key=lambda unit: -len(unit.sources))


def join(sources: list[Path]) -> tuple[str, list[str]]:
    """The sources' text in a row, and the place ("file:line") that each line came from.

    The text is copied and not included, since some checks and compiler warnings pass over included files.
    """
    lines, places = [], []
    included: set[str] = set()
    for source in sources:
        by_earlier_sources = set(included)
        for number, line in enumerate(source.read_text().splitlines(), start=1):
            lines.append(f"{line}  // NOLINT(readability-duplicate-include)" if line in by_earlier_sources else line)
            places.append(f"{source}:{number}")
            by_earlier_sources.discard(line)
            if line.startswith("#include"):
                included.add(line)
    return "\n".join(lines) + "\n", places


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def tidy_version() -> str:
    return subprocess.check_output([TIDY, "--version"], text=True)


@functools.cache
def flags_to_act_as(compiler: str) -> list[str]:
    """The compiler's target and C++ library. Left to itself, clang does not find MinGW's."""
    report = subprocess.run([compiler, "-v", "-E", "-xc++", os.devnull], capture_output=True, text=True, check=True)
    targets = re.findall(r"^Target: (.+)$", report.stderr, re.MULTILINE)
    folders = re.findall(r"^ (/\S*/c\+\+\S*)$", report.stderr, re.MULTILINE)
    return [f"--target={targets[0]}", *(f"-isystem{folder}" for folder in folders)]


def stamp_of(unit: Unit, joined: Path) -> Path:
    """A name for all that the result depends on, the same in every checkout."""
    rule = subprocess.check_output([*unit.command, "-M", str(joined)], cwd=unit.build, text=True)
    inputs = [unit.build / name for name in shlex.split(rule.replace("\\\n", " "))[1:]]
    flags = [word.replace(str(ROOT), "") for word in unit.command]
    facts = [tidy_version(), *flags, *map(digest, [CONFIG, *inputs])]
    return STAMPS / hashlib.sha256("\n".join(facts).encode()).hexdigest()


def findings(unit: Unit, joined: Path) -> str:
    """What clang-tidy says against the file, or nothing if it is clean."""
    try:
        stamp = stamp_of(unit, joined)
    except subprocess.CalledProcessError:
        return f"{', '.join(map(str, unit.sources))}: the compiler cannot find a header"
    if stamp.exists():
        return ""
    compiler, *flags = (word for word in unit.command if word not in UNKNOWN_TO_CLANG)
    command = [TIDY, "--quiet", f"--config-file={CONFIG}", str(joined), "--", *flags_to_act_as(compiler), *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        return result.stdout or result.stderr or f"{TIDY} ended with status {result.returncode}"
    stamp.touch()
    return ""


def passes(unit: Unit) -> bool:
    text, places = join(unit.sources)
    with tempfile.TemporaryDirectory() as folder:
        joined = Path(folder) / f"joined{unit.sources[0].suffix}"
        joined.write_text(text)
        report = findings(unit, joined)
    if report:
        print(re.sub(rf"{re.escape(str(joined))}:(\d+)", lambda line: places[int(line[1]) - 1], report), flush=True)
    return not report


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, action="append", required=True, help="a configured build folder")
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()

    wanted = {source.resolve() for source in arguments.sources}
    units = units_of([build.resolve() for build in arguments.build], wanted)
    unbuilt = wanted.difference(*(unit.sources for unit in units))
    for source in sorted(unbuilt):
        print(f"{source}: no target builds this file, so it cannot be checked")
    STAMPS.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = sum(pool.map(passes, units))
    print(f"clang-tidy: {len(wanted) - len(unbuilt)} files in {len(units)} groups, of which {clean} are clean")
    return 0 if clean == len(units) and not unbuilt else 1


if __name__ == "__main__":
    sys.exit(main())
