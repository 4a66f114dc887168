"""PETSc writes a vector of a 3-D DMDA through MPI-IO. benchmarks/programs runs it.

Usage: dmda.py write|check FILE MEBIBYTES [PETSC-OPTION]...
`write` prints the seconds from the viewer's open to its close. `check` needs no MPI.
"""

import importlib
import sys
import time

import numpy

HEADER = 8  # a class and a length, of 32 bits each


def write(path: str, edge: int) -> None:
    options = ["-viewer_binary_mpiio", "-viewer_binary_skip_info", *sys.argv[4:]]
    importlib.import_module("petsc4py").init(["dmda", *options])  # before PETSc itself is loaded
    petsc = importlib.import_module("petsc4py.PETSc")
    world = petsc.COMM_WORLD
    grid = petsc.DMDA().create([edge] * 3, proc_sizes=(world.size, 1, 1))
    vector = grid.createGlobalVec()
    x, y, z = (numpy.arange(*ends) for ends in grid.getRanges())
    vector.array[:] = ((z[:, None, None] * edge + y[:, None]) * edge + x).ravel() + 1

    world.barrier()
    start = time.perf_counter()
    viewer = petsc.Viewer().createBinary(path, "w")
    vector.view(viewer)
    viewer.destroy()
    world.barrier()
    if world.rank == 0:
        print(f"io {time.perf_counter() - start:.6f}")


def check(path: str, edge: int) -> None:
    values = numpy.fromfile(path, dtype=">f8", offset=HEADER)
    if not numpy.array_equal(values, numpy.arange(edge**3) + 1):
        sys.exit(f"dmda.py: {path} holds wrong values")


def main() -> None:
    actions = {"write": write, "check": check}
    if len(sys.argv) < 4 or sys.argv[1] not in actions or not sys.argv[3].isdecimal():
        sys.exit(__doc__)
    actions[sys.argv[1]](sys.argv[2], round((int(sys.argv[3]) * 2**20 / 8) ** (1 / 3)))


if __name__ == "__main__":
    main()
