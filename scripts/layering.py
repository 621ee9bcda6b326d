#!/usr/bin/env python3
"""Fails on an include that runs against the layering, which the cnocl_layer lines of CMakeLists.txt declare.

Also fails on a cycle of includes. A header and the source of the same name count as one part, so it is a cycle too if
a.cpp includes b.hpp while b.cpp includes a.hpp.
"""

import argparse
import graphlib
import itertools
import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OPENCL = "OpenCL::OpenCL"

# The folders on top, which are built into a program or the shared library and are no layer in CMakeLists.txt.
FRONTS: dict[str, set[str]] = {
    "cli": {"autotune/children", "backend/shares", "backend/measure", "opencl/probes"},
    "backend/api": {"backend/mining", "backend/shares", "backend/measure", "backend/include"},
    "backend/xmrig": {"backend/mining"},
    "backend/include": set(),
    "examples": {"backend/include"},
}

SUFFIXES = {".c", ".h", ".cpp", ".hpp"}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def declared_layers() -> dict[str, set[str]]:
    """Each layer's folder, with the folders and outside libraries directly below it."""
    lines = re.findall(r"^cnocl_layer\(([^)]*)\)", (ROOT / "CMakeLists.txt").read_text(), re.MULTILINE)
    layers = [line.split() for line in lines]
    folders = {f"cnocl_{name}": folder for name, folder, *_ in layers}
    return FRONTS | {folder: {folders.get(link, link) for link in links} for _, folder, *links in layers}


LAYERS = declared_layers()


def reach(layer: str) -> set[str]:
    return {layer}.union(*map(reach, LAYERS.get(layer, ())))


def layer_of(path: str) -> str | None:
    return next((folder for folder in [*LAYERS, "tests"] if path.startswith(folder + "/")), None)


def includes(path: str) -> Iterator[tuple[int, str]]:
    """Each include's line and header. A header beside the file is given by its path from the top of the tree."""
    for number, line in enumerate(Path(path).read_text().splitlines(), start=1):
        if match := INCLUDE.match(line):
            beside = posixpath.join(posixpath.dirname(path), match[1])
            yield number, posixpath.normpath(beside if match[1].startswith(".") or Path(beside).is_file() else match[1])


def layer_included(header: str) -> str | None:
    """None for a header of an outside library that any layer may use."""
    if header.startswith("CL/"):
        return OPENCL
    if header.startswith("cnocl/"):
        return "backend/include"
    return layer_of(header)


def faults(path: str) -> Iterator[str]:
    layer = layer_of(path)
    if layer == "tests":
        return
    if layer is None:
        yield f"{path}: belongs to no layer; declare its folder with cnocl_layer in CMakeLists.txt"
        return
    for number, header in includes(path):
        used = layer_included(header)
        if used and used not in reach(layer):
            yield f"{path}:{number}: {layer} may not include from {used}, which is not below it"


def part_of(path: str) -> str:
    """The name that a header shares with its source, or with its source for each platform."""
    return re.sub(r"(_posix|_windows)?\.\w+$", "", path)


def cycles(paths: list[str]) -> Iterator[str]:
    """The cycles among these files and their neighbours, which a change to one of them may have closed."""
    folders = {Path(path).parent for path in paths}
    files = sorted(str(file) for folder in folders for file in folder.iterdir() if file.suffix in SUFFIXES)
    uses: dict[str, dict[str, str]] = {}  # For each part, the parts that it includes and where.
    for file in files:
        for number, header in includes(file):
            if part_of(header) != part_of(file):
                uses.setdefault(part_of(file), {}).setdefault(part_of(header), f"{file}:{number} includes {header}")
    while True:
        try:
            graphlib.TopologicalSorter(uses).prepare()
            return
        except graphlib.CycleError as error:
            parts = error.args[1][::-1]
            yield "include cycle: " + ", ".join(uses[user][used] for user, used in itertools.pairwise(parts))
            del uses[parts[0]][parts[1]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", help="C and C++ files, by their paths from the top of the tree")
    paths = parser.parse_args().files
    found = [*(fault for path in paths for fault in faults(path)), *cycles(paths)]
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
