"""nct-file find and summarize, against numpy."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from installed import HERE, PREFIX, run
from mpi.chunked import ChunkedContainer

NCT_FILE = PREFIX / "bin/nct-file"
TYPES = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
TYPES += ["float32", "float64"]


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def store(values, *hints):
    values.tofile("plain")
    shape, dtype = ",".join(map(str, values.shape)), values.dtype
    array = f"chunked={shape}", f"chunked_item={dtype.itemsize}", "nct_chunk_size=1K"
    kind = f"nct_item_type={dtype.name}{'_be' * (dtype.byteorder == '>')}"
    run(NCT_FILE, "import", "plain", "box", "distribution_name=chunked_dist", *array, kind, *hints)


def find(condition):
    """What it has found, by place, and the count of chunks that it has read."""
    done = run(NCT_FILE, "find", "--where", condition, "box")
    found = re.findall(r"^array0\[(.*)\] (.*)$", done.stdout, re.MULTILINE)
    assert len(found) == len(done.stdout.splitlines())
    places = {tuple(map(int, place.split(","))): value for place, value in found}
    return places, int(re.search(r"reading (\d+)", done.stderr)[1])


def assert_finds(condition, values, matches):
    found, read = find(condition)
    assert found.keys() == set(map(tuple, np.argwhere(matches).tolist())), condition
    assert all(values.dtype.type(value) == values[place] for place, value in found.items())
    return read


def refusal(*arguments):
    done = run(NCT_FILE, *arguments, check=False)
    assert done.returncode and not done.stdout
    return done.stderr


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("name", TYPES)
def test_each_type_is_read_to_its_limits(name, order):
    dtype = np.dtype(name).newbyteorder(order)
    limits = (np.finfo if "float" in name else np.iinfo)(dtype)
    values = np.random.default_rng(1).integers(1, 100, (70, 90)).astype(dtype)
    values[3, 4], values[69, 89] = limits.min, limits.max
    store(values)
    assert assert_finds(f">= {limits.max}", values, values == limits.max) == 1
    assert assert_finds("< 1", values, values < 1) == 1
    assert_finds("== 42", values, values == 42)
    if "int" in name:
        assert_finds(f"> {limits.max - 1}", values, values == limits.max)
        assert_finds(f"= {limits.max - 1}", values, values == limits.max - 1)


def test_nans_match_nothing_and_hide_nothing():
    values = np.full((64, 64), np.nan, "f4")
    values[5, 5], values[40, 41], values[63, 0] = 0.1, np.inf, -np.inf
    store(values)
    assert assert_finds(">= -inf", values, ~np.isnan(values)) == 3
    assert find("== 0.1") == ({(5, 5): "0.1"}, 1)
    assert find("> 1e300") == ({(40, 41): "inf"}, 1)


def test_a_query_that_a_hundredth_matches_reads_no_more():
    values = np.zeros((160, 1000), "f8")
    values[:16, :96:5] = 7
    store(values, "nct_chunk_shape=16,16")
    assert assert_finds("> 5", values, values > 5) == 6  # of 630
    assert (
        f"minimum 0, maximum 7, mean {values.mean():.15g}\n" in run(NCT_FILE, "info", "box").stdout
    )


def test_matches_in_more_chunks_than_are_read_at_once_are_each_found_once():
    values = np.zeros((330, 1000), "f8")
    values[::8, 3::8] = np.arange(1, 42 * 125 + 1).reshape(42, 125)
    store(values, "nct_chunk_shape=8,8")
    assert assert_finds("> 0", values, values > 0) == 42 * 125


def test_conditions_as_people_type_them():
    values = np.arange(4000, dtype="i4").reshape(40, 100)
    store(values)
    for text in (">10 and <13", " array0 >= 11 AND array0 <= 1.25e1 ", "array0>10.5&&<0xd\r\n"):
        assert_finds(text, values, (values > 10) & (values < 13))
    for text in (
        "",
        "7",
        "> ",
        "> x",
        "> 1,000",
        "!= 3",
        "> nan",
        "> 1 or < 0",
        "1 < x < 3",
        "> 1 and",
    ):
        assert "a condition is" in refusal("find", "--where", text, "box"), text
    assert 'no array "T"' in refusal("find", "--where", "T > 1", "box")
    assert "needs --where" in refusal("find", "box")


@pytest.mark.parametrize("harm", ["lost", "cut", "garbled"])
def test_summaries_that_are_harmed_are_unknown_until_they_are_made_again(harm):
    values = np.arange(40000, dtype="i4").reshape(200, 200)
    store(values)
    table = Path("box/nct-array-summary")
    if harm == "lost":
        table.unlink()
        assert "--force" in refusal("summarize", "box")
    elif harm == "cut":
        os.truncate(table, 100)
    else:
        table.write_bytes(bytes(b ^ (i % 32 == 9) for i, b in enumerate(table.read_bytes())))
    assert assert_finds("> 39998", values, values > 39998) > 100
    run(NCT_FILE, "summarize", "--force", "box")
    assert assert_finds("> 39998", values, values > 39998) == 1


def test_verify_sees_values_that_have_changed_on_the_disk():
    store(np.ones((50, 50), "i4"))
    with ChunkedContainer.load(Path("box")).data_files[0].open("r+b") as file:
        file.write(b"\7")
    assert "other values than were written" in refusal("verify", "box")


def test_it_needs_a_type_that_fits():
    np.ones(100).tofile("plain")
    hints = "distribution_name=chunked_dist", "chunked=10,10", "chunked_item=8"
    assert "has 8 bytes" in refusal("import", "plain", "box", *hints, "nct_item_type=Float32")
    run(NCT_FILE, "import", "plain", "box", *hints)
    assert "nct_item_type" in refusal("find", "--where", "> 0", "box")


def test_a_chunked_container_of_version_2_opens_whole():
    """Never regenerate it. It has a netCDF file with a fixed variable and two of a record."""
    shutil.copytree(HERE / "chunked-2/box", "box")
    expected = (HERE / "chunked-2/plain.nc").read_bytes()
    run(NCT_FILE, "export", "box", "plain")
    assert Path("plain").read_bytes() == ChunkedContainer.load(Path("box")).read() == expected
    done = run(NCT_FILE, "find", "--where", "height > 598", "box")
    assert done.stdout == "height[19,29] 599\n" and "reading 1 of" in done.stderr
