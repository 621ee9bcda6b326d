#!/usr/bin/env python3
"""Fails on an include that runs against the layering, which the cnocl_layer lines of CMakeLists.txt declare."""

import argparse
import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OPENCL = "OpenCL::OpenCL"

# The folders on top, which are built into a program or the shared library and are no layer in CMakeLists.txt.
FRONTS: dict[str, set[str]] = {
    "cli": {"autotune", "opencl/probes"},
    "backend/api": {"backend/engine", "backend/include"},
    "backend/xmrig": {"backend/engine"},
    "backend/include": set(),
    "examples": {"backend/include"},
}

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


def layer_included(path: str, header: str) -> str | None:
    """None for a header of the same folder or of an outside library that any layer may use."""
    if header.startswith("CL/"):
        return OPENCL
    if header.startswith("cnocl/"):
        return "backend/include"
    if header.startswith("."):
        header = posixpath.join(posixpath.dirname(path), header)
    return layer_of(posixpath.normpath(header))


def faults(path: str) -> Iterator[str]:
    layer = layer_of(path)
    if layer == "tests":
        return
    if layer is None:
        yield f"{path}: belongs to no layer; declare its folder with cnocl_layer in CMakeLists.txt"
        return
    for number, line in enumerate(Path(path).read_text().splitlines(), start=1):
        match = INCLUDE.match(line)
        used = layer_included(path, match[1]) if match else None
        if used and used not in reach(layer):
            yield f"{path}:{number}: {layer} may not include from {used}, which is not below it"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", help="C and C++ files, by their paths from the top of the tree")
    found = [fault for path in parser.parse_args().files for fault in faults(path)]
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
