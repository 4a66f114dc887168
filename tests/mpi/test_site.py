"""A site's hints and plugins. Only rank 0 is ever given the variables."""

import subprocess
from pathlib import Path

import pytest

from .checked_file import OPT_IN, CheckedFile
from .job import Each, Job

pytestmark = pytest.mark.plain

ROOT = Path(__file__).resolve().parents[2]


def set_variable(file, name, value, rank=0):
    file.job.run("set_variable", [rank], name=name, value=value and str(value))


@pytest.fixture
def site(pair, tmp_path):
    def write(text, rank=0):
        path = tmp_path / "site.ini"
        path.write_text(text)
        set_variable(pair, "NCT_HINTS_FILE", path, rank)
        return path

    yield write
    if pair.job.running:
        pair.job.run("set_variable", name="NCT_HINTS_FILE", value=None)


@pytest.fixture
def fresh_pair(tmp_path):
    """Plugins stay loaded, so their tests do not share a job."""
    job = Job(2, tmp_path)
    yield CheckedFile(job, tmp_path)
    job.stop()


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    path = tmp_path_factory.mktemp("plugin") / "plugin.so"
    source = ROOT / "examples/plugin.c"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-I", ROOT / "include", source, "-o", path], check=True
    )
    return path


def on_each_rank(file, key):
    return [info.get(key) for info in file.values("get_info")]


def check_strided_io(file):
    file.set_view(file.interleaved_views())
    file.exercise()


def expect_refusal(file, hints, words):
    for message in file.job.expect_error("INFO_VALUE", "open", **file.open_arguments(hints)):
        assert words in message
    assert not file.path.exists()


@pytest.mark.parametrize("prefix", ["", "nct:", pytest.param("ufs:", marks=pytest.mark.romio)])
def test_a_matching_section_opts_a_new_file_in(pair, site, tmp_path, prefix):
    site(f"[{tmp_path}/d*]\nnct_ds_method = extent\n[*.nc]\nnct_ds_method = naive\n")
    with pair.open(None, prefix=prefix):
        assert on_each_rank(pair, "nct_ds_method") == ["extent"] * 2
        check_strided_io(pair)


@pytest.mark.parametrize(
    ("text", "rank"),
    [("[*.nc]\nnct_ds_method = naive", 0), ("cb_nodes = 1", 0), ("nct_ds_method = naive", 1)],
    ids=["another path", "no nct key", "not rank 0"],
)
def test_other_files_are_left_alone(pair, site, text, rank):
    site(text, rank)
    with pair.open(None, served=False):
        assert on_each_rank(pair, "nct_ds_method") == [None] * 2


def test_the_site_yields_to_the_program_and_the_user(pair, site):
    site("nct_max_hole = 1\nnct_buffer_size = 1000\nnct_io_nodes = 1\n")
    set_variable(pair, "NCT_HINTS", "nct_io_nodes=3")
    keys = ("nct_max_hole", "nct_buffer_size", "nct_io_nodes")
    with pair.open({"NCT_Buffer_Size": 2000, "nct_io_nodes": 2}):
        assert [pair.info()[key] for key in keys] == ["1", "2000", "3"]
        pair.set_info({"nct_max_hole": 5})
        pair.set_view(pair.interleaved_views())
        assert [pair.info()[key] for key in keys] == ["5", "2000", "3"]


def test_the_site_is_read_at_open_and_counts_after_a_late_opt_in(pair, site):
    path = site("ind_rd_buffer_size = 3000\nind_wr_buffer_size = 5000\n")
    with pair.open({"ind_wr_buffer_size": 2000}, served=False):
        path.unlink()
        pair.set_info(OPT_IN)
        pair.expect_served(True)
        assert on_each_rank(pair, "nct_buffer_size") == ["3000"] * 2  # the larger of the two


@pytest.mark.romio
@pytest.mark.parametrize(("hints", "expected"), [(None, "8192"), ({"cb_buffer_size": 99}, "99")])
def test_romio_keys_are_passed_on(pair, site, hints, expected):
    site("nct_ds_method = adaptive\ncb_buffer_size = 8192\n")
    with pair.open(hints):
        pair.set_view(pair.interleaved_views())
        assert on_each_rank(pair, "cb_buffer_size") == [expected] * 2


def test_a_key_on_one_rank_still_disagrees(pair, site):
    site("nct_max_hole = 1\n")
    for hints in ([{"nct_max_hole": 2}, {}], [{}, {"nct_max_hole": 2}]):
        for message in pair.job.expect_error(
            "NOT_SAME", "open", **pair.open_arguments(Each(hints))
        ):
            assert "nct_max_hole" in message


def test_errors_reach_every_rank_before_the_file_exists(pair, site):
    site("[data]\n\nnct_locking = maybe\n")
    expect_refusal(pair, None, 'site.ini:3: nct_locking cannot be "maybe"')
    site("\n[*.nc\n")
    expect_refusal(pair, None, "site.ini:2: expected [pattern]")
    site("").unlink()
    expect_refusal(pair, OPT_IN, "site.ini: No such file")


def test_a_site_selects_the_method_of_its_plugin(fresh_pair, plugin, tmp_path):
    (tmp_path / "site.ini").write_text("nct_ds_method = small_holes\n")
    set_variable(fresh_pair, "NCT_HINTS_FILE", tmp_path / "site.ini")
    set_variable(fresh_pair, "NCT_PLUGINS", plugin)
    for _ in range(2):  # a second registration would fail
        with fresh_pair.open(None):
            assert on_each_rank(fresh_pair, "nct_ds_method") == ["small_holes"] * 2
            check_strided_io(fresh_pair)


def test_only_the_variable_of_rank_0_loads_plugins(fresh_pair, plugin):
    hints = {"nct_ds_method": "small_holes"}
    set_variable(fresh_pair, "NCT_PLUGINS", plugin, rank=1)
    set_variable(fresh_pair, "NCT_HINTS", f"nct_plugins={plugin}")
    expect_refusal(fresh_pair, hints | {"nct_plugins": plugin}, 'cannot be "small_holes"')

    set_variable(fresh_pair, "NCT_PLUGINS", "/nct-none/plugin.so")
    expect_refusal(fresh_pair, OPT_IN, "NCT_PLUGINS: /nct-none/plugin.so: cannot open")
    set_variable(fresh_pair, "NCT_HINTS", None)
    with fresh_pair.open(None, served=False):
        pass

    set_variable(fresh_pair, "NCT_PLUGINS", plugin)
    with fresh_pair.open(hints):
        check_strided_io(fresh_pair)


def test_a_plugin_that_fails_on_one_rank_fails_on_all(fresh_pair, tmp_path):
    source = '#include <stdlib.h>\nint nct_plugin_init(void *f) { return !!getenv("BROKEN"); }'
    path = tmp_path / "picky.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", path], input=source, text=True, check=True
    )
    set_variable(fresh_pair, "NCT_PLUGINS", path)
    set_variable(fresh_pair, "BROKEN", "1", rank=1)
    for _ in range(2):
        expect_refusal(fresh_pair, OPT_IN, "picky.so: nct_plugin_init failed")
