"""Writes and reads every STEP-th column of a raw 2-D array: the job that columns.h describes.

mpiexec -n 2 nct-run --stats python -m mpi4py mpi4py_columns.py field.raw 1024 2048 4
"""

import argparse
import sys

import numpy as np
from mpi4py import MPI

WORLD = MPI.COMM_WORLD


def size(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("a size must be positive")
    return int(text)


def now() -> float:
    """Collective, so that a difference of two is the time of the slowest rank."""
    WORLD.Barrier()
    return MPI.Wtime()


def view_columns(file: MPI.File, offset: int, columns: int, step: int) -> None:
    """Shows every step-th cell of each row. MPI repeats the row to the end of the file."""
    cells = MPI.DOUBLE.Create_vector(len(range(0, columns, step)), 1, step)
    row = cells.Create_resized(0, columns * MPI.DOUBLE.size).Commit()
    file.Set_view(offset, MPI.DOUBLE, row)
    row.Free()
    cells.Free()


def main(path: str, rows: int, columns: int, step: int) -> None:
    first, last = (rows * rank // WORLD.size * columns for rank in (WORLD.rank, WORLD.rank + 1))
    band = np.arange(first + 1, last + 1, dtype=np.float64).reshape(-1, columns)
    picked = np.ascontiguousarray(band[:, ::step])
    read_back = np.full_like(picked, np.nan)
    offset = first * band.itemsize

    file = MPI.File.Open(WORLD, path, MPI.MODE_CREATE | MPI.MODE_RDWR)
    file.Set_size(rows * columns * band.itemsize)
    file.Write_at(offset, -band)

    # Each time includes a view, as in HDF5 and PnetCDF, which set one for each call.
    start = now()
    view_columns(file, offset, columns, step)
    file.Write(picked)
    written = now()
    view_columns(file, offset, columns, step)
    file.Read(read_back)
    end = now()
    file.Close()

    if not np.array_equal(read_back, picked):
        sys.exit("the data read is not the data written")
    if WORLD.rank == 0:
        print(f"write {written - start:.6f} s\nread {end - written:.6f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path")
    for name in ("rows", "columns", "step"):
        parser.add_argument(name, type=size)
    main(**vars(parser.parse_args()))
