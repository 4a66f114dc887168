"""h5py moves slices of columns in its default, independent mode. benchmarks/programs runs it.

Usage: slices.py write|create|read FILE
`write` writes four fields, of which each rank has a band of columns. `create` makes the table of
which `read` reads and checks 64 columns on each rank. Each prints the seconds from the open to the
close, and those inside MPI-IO if io_time.c is preloaded.
"""

import ctypes
import importlib
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy
from numpy.typing import NDArray

h5py = importlib.import_module("h5py")
MPI = importlib.import_module("mpi4py.MPI")
WORLD = MPI.COMM_WORLD

FIELDS, FIELD_SHAPE = 4, (640, 128)
TABLE_SHAPE, SLICE_WIDTH = (12288, 512), 64


def band(shape: tuple[int, int]) -> slice:
    return slice(shape[1] * WORLD.rank // WORLD.size, shape[1] * (WORLD.rank + 1) // WORLD.size)


def values(shape: tuple[int, int], columns: slice) -> NDArray[numpy.float64]:
    starts = numpy.arange(shape[0], dtype=numpy.float64)[:, None] * shape[1]
    return starts + numpy.arange(columns.start, columns.stop) + 1


def report(seconds: float) -> None:
    figures = [seconds]
    if inside := getattr(ctypes.CDLL(None), "io_time_seconds", None):
        inside.restype = ctypes.c_double
        figures.append(inside())
    slowest = [WORLD.allreduce(figure, MPI.MAX) for figure in figures]
    if WORLD.rank == 0:
        print("io", *(f"{figure:.6f}" for figure in slowest))


@contextmanager
def timed_file(path: str, mode: str) -> Iterator[Any]:
    WORLD.Barrier()
    start = time.perf_counter()
    with h5py.File(path, mode, driver="mpio", comm=WORLD) as file:
        yield file
    report(time.perf_counter() - start)


def write(path: str) -> None:
    columns = band(FIELD_SHAPE)
    fields = [values(FIELD_SHAPE, columns) + number / FIELDS for number in range(FIELDS)]
    with timed_file(path, "w") as file:
        for number, field in enumerate(fields):
            file.create_dataset(f"field{number}", FIELD_SHAPE, "f8")[:, columns] = field


def create(path: str) -> None:
    columns = band(TABLE_SHAPE)
    with timed_file(path, "w") as file:
        file.create_dataset("table", TABLE_SHAPE, "f8")[:, columns] = values(TABLE_SHAPE, columns)


def read(path: str) -> None:
    first = band(TABLE_SHAPE).start
    columns = slice(first, first + SLICE_WIDTH)
    # Its pages are touched beforehand, or their faults would count as MPI-IO's time.
    found = numpy.full((TABLE_SHAPE[0], SLICE_WIDTH), -1.0)
    with timed_file(path, "r") as file:
        file["table"].read_direct(found, numpy.s_[:, columns])
    if not numpy.array_equal(found, values(TABLE_SHAPE, columns)):
        sys.exit(f"slices.py: wrong values were read from {path}")


def main() -> None:
    actions = {"write": write, "create": create, "read": read}
    if len(sys.argv) != 3 or sys.argv[1] not in actions:
        sys.exit(__doc__)
    actions[sys.argv[1]](sys.argv[2])


if __name__ == "__main__":
    main()
