import re
import sys

from .mpis import PREFIX, ROOT, execute


def test_benchmark_prints_a_row_for_each_client():
    places = ("--prefix", PREFIX, "--python", sys.executable)
    done = execute(ROOT / "benchmarks/clients", *places, "--repeats", 1, "--shape", "8x16/4")

    figures = r"(?: [\d.]+ \| [\d.]+ \| [\d.]+× \|){2}"
    rows = re.findall(rf"^\| (\w+) \| 8 × 16 \| 1 in 4 \|{figures}$", done.stdout, re.MULTILINE)
    assert rows == ["HDF5", "PnetCDF", "mpi4py"], done.stdout
