#!/usr/bin/env python3
"""Fails if a source file includes a header that its layer may not, or does not say what it is for.

Usage: scripts/check_layers.py [ROOT]. docs/architecture.md explains the layers.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

# From the bottom up. A folder may include its own headers and those of earlier rows, so no circle
# of includes can cross a folder.
LAYERS = [
    "include",
    "base",
    "base/thread",
    "base/io",
    "nct/shape nct/copy",
    "nct/plan",
    "nct/move",
    "nct",
    "store/codec",
    "store/placement",
    "store",
    "store/plain store/container",
    "store/array store/log store/hold",
    "store/stack",
    "hints",
    "adio/comm",
    "adio/datatype",
    "adio/memory",
    "adio/file",
    "adio/collective adio/nonblocking adio/report",
    "adio",
    "front",
    "ad_nct/openmpi",
    "ad_nct preload tools",
    "preload/posix tools/file",
]
HEIGHTS = {folder: height for height, row in enumerate(LAYERS) for folder in row.split()}
TOPS = {folder.split("/")[0] for folder in HEIGHTS}

FRONTS = ("front", "ad_nct", "preload")
STORE_INTERFACE = ("store/store.h", "store/group.h", "store/piece.h", "store/stack/stack.h")
STORE_NAMES = ("store/placement/", "store/codec/")


def find_fault(source: PurePosixPath, header: PurePosixPath) -> str | None:
    top, header_top = source.parts[0], header.parts[0]
    if header_top not in TOPS or source.parent == header.parent:
        return None
    if HEIGHTS.get(str(header.parent), len(LAYERS)) >= HEIGHTS[str(source.parent)]:
        return "which is not below it"
    if (
        top in FRONTS
        and source.parent.name != "posix"
        and header_top not in (*FRONTS, "base", "include")
    ):
        return None if str(header) == "adio/front.h" else "but a front uses only adio/front.h"
    if header_top == "store" != top and not str(header).startswith(STORE_INTERFACE + STORE_NAMES):
        return "which belongs to one kind of store"
    return None


def check_file(source: PurePosixPath, text: str) -> Iterator[str]:
    if str(source.parent) not in HEIGHTS:
        yield f"{source}: its folder has no place among the layers"
        return
    if not text.startswith("/*"):
        yield f"{source}: it does not open with a comment that says what it is for"
    for header in re.findall(r'^\s*#\s*include "([^"]+)"', text, re.MULTILINE):
        if ".." in header:
            yield f"{source}: it includes {header}, and not by its path from the root"
        elif fault := find_fault(source, PurePosixPath(header)):
            yield f"{source}: it includes {header}, {fault}"


def check_tree(root: Path) -> Iterator[str]:
    for path in sorted(path for top in TOPS for path in (root / top).rglob("*.[ch]")):
        source = PurePosixPath(path.relative_to(root))
        # nct-torture is an MPI program like any other, and uses none of NCT's code.
        if not source.is_relative_to("tools/torture"):
            yield from check_file(source, path.read_text())


if __name__ == "__main__":
    faults = list(check_tree(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent))
    sys.exit("\n".join(faults) if faults else 0)
