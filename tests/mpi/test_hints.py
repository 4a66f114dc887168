"""How hints are spelled, ranked, agreed and refused."""

import pytest

from .checked_file import OPT_IN, CheckedFile, as_info
from .job import Each, Job

SPELLINGS = [
    ("nct_ds_method", ["scanfile", "ScanFile", "  SCANFILE "]),
    ("nct_locking", ["always", "Always"]),
    ("nct_buffer_size", ["2097152", "2M", "2 MiB", " 2m ", "2048K"]),
    ("nct_max_hole", ["3000", "3kB", "3 kb", "0.003MB"]),
    ("nct_bandwidth", ["1500000000", "1.5 GB/s", "1500MB/s"]),
    ("nct_node_bandwidth", ["123731968", "118MiB/s", "118M"]),
    ("nct_latency_fs", ["0.00008", "80us", "0.08 ms", "80000NS"]),
]

BAD_VALUES = [
    ("nct_ds_method", "fastest"),
    ("nct_locking", "sometimes"),
    ("nct_buffer_size", "0"),
    ("nct_buffer_size", "-4096"),
    ("nct_buffer_size", "4 parsecs"),
    ("nct_buffer_size", "99999999999999999999G"),
    ("nct_max_hole", "80us"),
    ("nct_bandwidth", "nan"),
    ("nct_latency_fs", "-1ms"),
    ("nct_latency_network", "4MiB"),
    ("nct_io_nodes", "many"),
    # Stock ROMIO loops for ever on these.
    ("ind_rd_buffer_size", "0"),
    ("ind_wr_buffer_size", "0"),
]

# The key, and its value on each rank; None leaves it out, which makes stock ROMIO hang.
DISAGREEMENTS = [
    ("nct_ds_method", "naive", "extent"),
    ("nct_buffer_size", "1000", "3000"),
    ("nct_max_hole", "777", None),
    ("nct_max_hole", None, "777"),
    ("striping_unit", "1000", "3000"),
    ("ind_rd_buffer_size", None, "777"),
    pytest.param("cb_buffer_size", "1000", "3000", marks=pytest.mark.romio),
    pytest.param("cb_nodes", None, "1", marks=pytest.mark.romio),
    pytest.param("romio_cb_write", "enable", None, marks=pytest.mark.romio),
    pytest.param("romio_no_indep_rw", "true", "false", marks=pytest.mark.romio),
]


def expect_refusal_everywhere(pair, error_class, hints, words):
    """Open, set_view and set_info all refuse the hints, name the cause, and change nothing."""
    job = pair.job
    messages = job.expect_error(error_class, "open", **pair.open_arguments(hints))
    assert not pair.path.exists()
    with pair.open({"nct_ds_method": "simple"}):
        pair.set_view(pair.interleaved_views())
        pair.seek(9)
        before = pair.values("get_info")
        other_view = pair.view_arguments(pair.strided_view(3, 3), hints)
        messages += job.expect_error(error_class, "set_view", **other_view)
        messages += job.expect_error(error_class, "set_info", hints=as_info(hints))
        assert pair.values("get_info") == before
        pair.check_positions()
        pair.exercise()
    for message in messages:
        assert all(word in message for word in words), message


def value_in_force(file, hints, key):
    with file.open(hints):
        return file.info().get(key)


@pytest.mark.parametrize(("key", "spellings"), SPELLINGS, ids=[key for key, _ in SPELLINGS])
def test_spellings_of_one_value_mean_the_same_and_agree(pair, key, spellings):
    plain, *others = spellings
    expected = value_in_force(pair, {key: plain}, key)
    assert expected not in (None, value_in_force(pair, OPT_IN, key))
    for other in others:
        assert value_in_force(pair, Each([{key: other}, {key: plain}]), key) == expected


@pytest.mark.parametrize(
    ("hints", "size"), [(OPT_IN, "4194304"), ({"nct_buffer_size": "1.5K"}, "1536")]
)
def test_sizes_come_back_as_decimal_bytes(file, hints, size):
    assert value_in_force(file, hints, "nct_buffer_size") == size


@pytest.mark.parametrize(
    "hints", [OPT_IN, {key: spellings[1] for key, spellings in SPELLINGS}], ids=["default", "tuned"]
)
def test_the_output_of_get_info_can_be_fed_back(pair, hints):
    with pair.open(hints):
        reported = pair.values("get_info")
    with pair.open(Each(reported)):
        assert pair.values("get_info") == reported
        pair.set_info(Each(reported))
        assert pair.values("get_info") == reported
    assert "nct:" not in pair.job.take_stderr()


@pytest.mark.parametrize(("key", "value"), BAD_VALUES)
def test_a_bad_value_is_refused(pair, key, value):
    expect_refusal_everywhere(pair, "INFO_VALUE", OPT_IN | {key: value}, [key, value])


@pytest.mark.parametrize("rank", [0, 1])
def test_a_bad_value_on_one_rank_is_refused_by_all(pair, rank):
    hints = Each({"nct_ds_method": "fastest" if r == rank else "naive"} for r in pair.job.ranks)
    expect_refusal_everywhere(pair, "INFO_VALUE", hints, ["nct_ds_method", "fastest", "adaptive"])


def test_a_bad_value_in_the_environment_is_refused(pair):
    pair.job.run("set_variable", [0], name="NCT_HINTS", value="nct_buffer_size=lots")
    for message in pair.job.expect_error("INFO_VALUE", "open", **pair.open_arguments(None)):
        assert "nct_buffer_size" in message
        assert "lots" in message
    assert not pair.path.exists()


@pytest.mark.parametrize(("key", "first", "second"), DISAGREEMENTS)
def test_ranks_must_agree(pair, key, first, second):
    hints = Each(OPT_IN | ({key: value} if value else {}) for value in (first, second))
    expect_refusal_everywhere(pair, "NOT_SAME", hints, [key, *filter(None, (first, second))])


@pytest.mark.parametrize("hints", [[OPT_IN, None], [None, OPT_IN]], ids=["first", "last"])
def test_one_rank_cannot_opt_in_alone(pair, hints):
    expect_refusal_everywhere(pair, "NOT_SAME", Each(hints), ["nct_ds_method", "adaptive"])


def test_a_rank_in_the_middle_that_disagrees_is_heard_by_all(trio):
    hints = Each({"nct_ds_method": method} for method in ("naive", "extent", "naive"))
    for message in trio.job.expect_error("NOT_SAME", "open", **trio.open_arguments(hints)):
        assert "naive" in message
        assert "extent" in message


def method_and_buffer(file):
    return {(info["nct_ds_method"], info["nct_buffer_size"]) for info in file.values("get_info")}


def test_later_hints_replace_only_the_keys_they_name(file):
    with file.open({"nct_ds_method": "naive", "nct_buffer_size": 100}):
        file.set_view(file.strided_view(), {"nct_ds_method": "romio"})
        assert method_and_buffer(file) == {("romio", "100")}
        file.exercise()
        file.set_info({"nct_buffer_size": 5000})
        file.set_view(file.strided_view())
        assert method_and_buffer(file) == {("romio", "5000")}
        file.transfer("write", file.bytes(4000))


def test_the_environment_overrules_the_program_at_every_call(pair):
    def set_environment(text):
        pair.job.run("set_variable", [0], name="NCT_HINTS", value=text)

    set_environment("nct_ds_method=extent")
    with pair.open({"nct_ds_method": "naive", "nct_buffer_size": 100}):
        assert method_and_buffer(pair) == {("extent", "100")}
        set_environment("nct_ds_method=simple  nct_buffer_size=1K")
        pair.set_view(pair.strided_view(), {"nct_ds_method": "naive"})
        assert method_and_buffer(pair) == {("simple", "1024")}
        set_environment("nct_ds_method=scanfile")
        pair.set_info({"nct_ds_method": "naive", "nct_buffer_size": 200})
        assert method_and_buffer(pair) == {("scanfile", "200")}


@pytest.mark.romio
def test_the_environment_carries_romio_hints_too(pair):
    text = "nct_ds_method=adaptive romio_cb_write=disable"
    pair.job.run("set_variable", [0], name="NCT_HINTS", value=text)
    with pair.open(pair.with_stats({"romio_cb_write": "enable"})):
        assert [info["romio_cb_write"] for info in pair.values("get_info")] == ["disable"] * 2
        pair.set_view(pair.interleaved_views(8, 0))
        pair.transfer("write_all", pair.bytes(96))
    assert pair.stats()["two_phase_calls"] == 0


def test_an_unknown_key_is_ignored_with_one_warning_that_names_the_nearest(pair):
    with pair.open(OPT_IN | {"nct_bufer_size": 100}):
        pair.set_view(pair.interleaved_views())
        assert method_and_buffer(pair) == {("adaptive", "4194304")}
        assert "nct_bufer_size" not in pair.info()
    (warning,) = [line for line in pair.job.take_stderr().splitlines() if line.startswith("nct:")]
    assert "nct_bufer_size" in warning
    assert "nct_buffer_size" in warning


def test_the_warning_is_not_repeated_and_other_keys_get_none(pair):
    for _ in range(2):
        with pair.open(OPT_IN | {"nct_lockin": "off", "start_iodevice": 0, "my_own_key": 1}):
            pass
    (warning,) = [line for line in pair.job.take_stderr().splitlines() if line.startswith("nct:")]
    assert "nct_lockin;" in warning


MISSPELT = {
    "codec": "nct_codec",
    "nct-locking": "nct_locking",
    "romio_cb_wirte": "romio_cb_write",
    "nct_striping_unit": "striping_unit",
    "romio_no_indep_wr": "romio_no_indep_rw",
}


@pytest.mark.parametrize("source", ["info", "variable", "variable that opts nothing in"])
def test_a_misspelt_key_gets_one_warning_that_names_the_nearest(tmp_path, source):
    opts_in = source != "variable that opts nothing in"
    wrong = {key: "x" for key in MISSPELT if opts_in or not key.startswith("nct_")}
    hints = wrong | {"nc_var_align_size": "1", "romio_cb_pfr": "disable"}
    text = "" if source == "info" else " ".join(f"{key}={value}" for key, value in hints.items())
    pair = CheckedFile(Job(2, tmp_path, {"NCT_HINTS": text}), tmp_path)
    try:
        for _ in range(2):
            pair.job.run("open", **pair.open_arguments(hints if source == "info" else None))
            pair.job.run("close")
    finally:
        pair.job.stop()
    assert pair.job.take_stderr().splitlines() == [
        f"nct: ignoring the unknown hint {key}; did you mean {MISSPELT[key]}?" for key in wrong
    ]


def test_under_nct_run_a_refused_hint_is_told_once(tmp_path):
    pair = CheckedFile(Job(2, tmp_path, {"NCT_RUN": "1"}), tmp_path)
    try:
        for _ in range(2):
            arguments = pair.open_arguments({"nct_buffer_size": "plenty"})
            pair.job.expect_error("INFO_VALUE", "open", **arguments)
    finally:
        pair.job.stop()
    (line,) = pair.job.take_stderr().splitlines()
    assert line.startswith(f'nct: {pair.path}: nct_buffer_size cannot be "plenty"')
