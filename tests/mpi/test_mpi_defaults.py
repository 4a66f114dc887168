"""The hints that a site gives to the MPI itself: the file in ROMIO_HINTS, and MPICH_MPIIO_HINTS."""

import pytest

from .checked_file import ALWAYS_SIEVE, CheckedFile
from .job import Job

pytestmark = pytest.mark.plain


@pytest.fixture
def pair_under(tmp_path):
    """Makes a file of two fresh ranks, since ROMIO reads its hints file once per process."""
    jobs = []

    def make(romio="", cray=""):
        (tmp_path / "romio-hints").write_bytes(romio.encode())
        environment = {"ROMIO_HINTS": str(tmp_path / "romio-hints"), "MPICH_MPIIO_HINTS": cray}
        jobs.append(Job(2, tmp_path, environment))
        return CheckedFile(jobs[-1], tmp_path)

    yield make
    for job in jobs:
        job.stop()


def rewrites_holes(pair, hints):
    pair.fill(3000)
    with pair.open(hints):
        pair.set_view(pair.interleaved_views())
        pair.watch()
        pair.transfer("write", pair.bytes(400))
        return pair.counters().bytes_written > 400


@pytest.mark.parametrize(
    "defaults",
    [
        {"romio": "# The site's.\r\ncb_nodes 1\r\n\r\nromio_ds_write\tdisable\r\n"},
        {"romio": "romio_ds_write disable\nromio_ds_write enable"},
        {"cray": "*.h5:romio_ds_write=enable,*/dat?:cb_config_list=#*:1#:romio_ds_write=disable"},
        {"romio": "romio_ds_write enable", "cray": "*:romio_ds_write=disable"},
    ],
    ids=["file", "the first line wins", "variable", "the variable beats the file"],
)
def test_a_site_forbids_sieving_unless_the_program_asks(pair_under, defaults):
    pair = pair_under(**defaults)
    assert not rewrites_holes(pair, ALWAYS_SIEVE)
    assert rewrites_holes(pair, ALWAYS_SIEVE | {"romio_ds_write": "enable"})


def test_a_pattern_for_other_files_does_not_count(pair_under):
    assert rewrites_holes(pair_under(cray="*.h5:romio_ds_write=disable"), ALWAYS_SIEVE)


def test_the_file_opts_in_and_yields_to_the_program(pair_under):
    pair = pair_under("nct_ds_method simple\nnct_buffer_size 2K\n")
    for hints, method in [(None, "simple"), ({"nct_ds_method": "naive"}, "naive")]:
        with pair.open(hints):
            pair.set_view(pair.interleaved_views())
            pair.exercise()
            assert pair.info()["nct_ds_method"] == method
            assert pair.info()["nct_buffer_size"] == "2048"
