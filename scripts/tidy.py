#!/usr/bin/env python3
"""Runs clang-tidy on all cores, skipping sources that passed before with the same text, headers, flags and checks."""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
STAMPS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cnocl-tools" / "tidy-stamps"
TIDY = "clang-tidy-14"
UNKNOWN_TO_CLANG = {"-fno-keep-inline-dllexport"}


@dataclass(frozen=True)
class Unit:
    """A source and the command that compiles it, up to the names of its output and input."""

    source: Path
    build: Path
    command: list[str]


def units_of(builds: list[Path]) -> dict[Path, Unit]:
    """Each source as the first of the build folders that has it compiles it."""
    units: dict[Path, Unit] = {}
    for build in builds:
        for entry in json.loads((build / "compile_commands.json").read_text()):
            source = Path(entry["file"]).resolve()
            if source.suffix == ".rc":
                continue  # Windows' resource compiler is no C++ compiler.
            words = shlex.split(entry["command"])
            units.setdefault(source, Unit(source, build, words[: words.index("-o")]))
    return units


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


def stamp_of(unit: Unit) -> Path:
    """A name for all that the verdict depends on, the same in every checkout."""
    rule = subprocess.check_output([*unit.command, "-M", str(unit.source)], cwd=unit.build, text=True)
    inputs = [unit.build / name for name in shlex.split(rule.replace("\\\n", " "))[1:]]
    configs = [config for folder in unit.source.parents if (config := folder / ".clang-tidy").exists()]
    flags = [word.replace(str(ROOT), "") for word in unit.command]
    facts = [tidy_version(), *flags, *map(digest, configs + inputs)]
    return STAMPS / hashlib.sha256("\n".join(facts).encode()).hexdigest()


def passes(unit: Unit) -> bool:
    try:
        stamp = stamp_of(unit)
    except subprocess.CalledProcessError:
        return False  # The compiler has said which header it cannot find.
    if stamp.exists():
        return True
    compiler, *flags = (word for word in unit.command if word not in UNKNOWN_TO_CLANG)
    command = [TIDY, "--quiet", str(unit.source), "--", *flags_to_act_as(compiler), *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, action="append", required=True, help="a configured build folder")
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()

    units = units_of([build.resolve() for build in arguments.build])
    sources = [source.resolve() for source in arguments.sources]
    unbuilt = [source for source in sources if source not in units]
    for source in unbuilt:
        print(f"{source}: no target builds this file, so it cannot be checked")
    STAMPS.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(passes, (units[source] for source in sources if source in units)))
    print(f"clang-tidy: {sum(verdicts)} of {len(sources)} files are clean")
    return 0 if sum(verdicts) == len(sources) else 1


if __name__ == "__main__":
    sys.exit(main())
