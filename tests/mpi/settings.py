"""All that depends on the MPI and the front under test; README.md describes the variables."""

import os
import shlex
from pathlib import Path

_BUILD = Path(__file__).resolve().parents[2] / "build"
_DRIVERS = _BUILD / "release/drivers/mpich"

EXAMPLES = int(os.environ.get("NCT_TEST_EXAMPLES", "40"))
THINNING = int(os.environ.get("NCT_TEST_THINNING", "1"))
TIMEOUT_SECONDS = float(os.environ.get("NCT_TEST_TIMEOUT", "30"))
CHUNKED = os.environ.get("NCT_TEST_STORAGE") == "chunked"
COMPRESSED = os.environ.get("NCT_TEST_STORAGE") == "compressed"
CONTAINERS = CHUNKED or COMPRESSED or os.environ.get("NCT_TEST_STORAGE") == "container"
MOST_RANKS = 6 if CONTAINERS else 16  # for the time that it takes
FRONT = "preload" if "libnct-mpi" in os.environ.get("NCT_TEST_FRONT", "") else "device"


def driver_command(ranks, program="mpi-driver"):
    launcher = os.environ.get("NCT_TEST_MPIEXEC", shlex.quote(str(_BUILD / "mpich/bin/mpiexec")))
    front = os.environ.get("NCT_TEST_FRONT", "")
    driver = Path(os.environ.get("NCT_TEST_BIN", _DRIVERS)).resolve() / program
    return [*shlex.split(launcher), "-n", str(ranks), *shlex.split(front), str(driver)]


def driver_environment():
    """The caller's environment, without the hints that would opt every file in."""
    hint_sources = ("NCT_RUN", "NCT_HINTS", "NCT_HINTS_FILE", "ROMIO_HINTS", "MPICH_MPIIO_HINTS")
    kept = {name: value for name, value in os.environ.items() if name not in hint_sources}
    return kept | {
        "HWLOC_PLUGINS_PATH": "/nonexistent",  # they leak in MPI_Init, and slow it
        # Both would patch the driver's mmap out.
        "UCX_MEM_EVENTS": "no",
        "OMPI_MCA_memory": "^patcher",
    }
