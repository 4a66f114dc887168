"""mpi-app-bench moves what its patterns describe, and catches an MPI that does not."""

import pytest


def by_name(report, direction):
    return {each["pattern"]: each for each in report["patterns"] if each["direction"] == direction}


@pytest.mark.parametrize("ranks", [1, 2])
def test_every_pattern_is_verified(app_bench, tmp_path, ranks):
    report = app_bench.json("--read --write --most-calls 2", ranks)
    reads, writes = by_name(report, "read"), by_name(report, "write")
    assert list(reads) == list(writes) and len(writes) == 15
    assert {each["results"][0]["verdict"] for each in report["patterns"]} == {"ok"}
    assert [name for name, each in writes.items() if not each["fills_range"]] == ["fields"]
    # No byte has two writers, and only tiles have two readers.
    assert [name for name, each in writes.items() if each["bytes"] != each["range"]] == ["fields"]
    overlapping = [name for name in reads if reads[name]["bytes"] > writes[name]["bytes"]]
    assert overlapping == ["tile-io"] * (ranks > 1)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("ranks", "patterns"), [(3, "bt-io"), (4, "bt-io,block-cyclic")])
def test_oblong_and_square_grids_share_out_every_byte_once(app_bench, ranks, patterns):
    """Few patterns, since MPICH crawls with more ranks than cores."""
    for each in app_bench.json(f"--write --pattern {patterns}", ranks)["patterns"]:
        assert each["fills_range"] and each["bytes"] == each["range"]


def test_small_calls_and_pieces_keep_to_their_limits(app_bench):
    found = by_name(
        app_bench.json("--write --pattern independent,fields --most-pieces 50"), "write"
    )
    assert list(found) == ["fields", "rows", "records", "io500-hard"]
    assert (found["records"]["calls"], found["records"]["bytes"]) == (4, 4 * 80)
    assert 40 < found["fields"]["pieces"] <= 50
    assert found["fields"]["bytes"] == 24 * found["fields"]["pieces"]


@pytest.mark.parametrize(
    ("fault", "options", "verdict", "problem"),
    [
        ("drop-last-byte", "--read --pattern time-series", "wrong", "offset 1199 was read as 0x00"),
        ("drop-last-byte", "--write --pattern records", "wrong", "data at file offset 79 "),
        ("drop-second-call", "--write --pattern bt-io", "wrong", "data at file offset 8640 "),
        ("spoil-byte-25", "--write --pattern fields", "wrong", "a hole at file offset 25 "),
        ("spoil-byte-25", "--write --pattern e3sm", "wrong", "data at file offset 25 "),
        ("spoil-buffer", "--read --pattern flash-io", "wrong", "byte 0 of the buffer"),
        ("append", "--write --pattern large-piece", "wrong", "65537 bytes long"),
        ("miscount", "--read --pattern rows", "wrong", "counts 383 bytes of 384"),
        ("error", "--write --pattern s3d", "failed", "a transfer failed"),
        ("refuse-open", "--read --pattern s3d", "failed", "MPI_File_open"),
    ],
)
def test_a_fault_is_caught(app_bench, fault, options, verdict, problem):
    report = app_bench.json(f"--setting bad:fault={fault} --setting good: {options}", status=1)
    bad, good = report["patterns"][0]["results"]
    assert (bad["verdict"], bad["bytes_per_second"], good["verdict"]) == (verdict, None, "ok")
    assert problem in bad["problem"]


def test_a_fault_on_another_rank_shows_in_the_table(app_bench):
    options = "--pattern s3d,bt-io --setting a: --setting b: --setting bad:fault=spoil-buffer"
    table = app_bench.run(f"{options} --cache cold", ranks=2, status=1).stdout
    rows = [line.split() for line in table.splitlines() if line.startswith("read ")]
    assert [row[-1] for row in rows] == ["ok", "ok", "WRONG"] * 2
    assert "read: b is" in table and "read: bad is" not in table


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--pattern s3d,s4d", "there is no pattern 's4d'"),
        ("--size 3G", "more than 2000M"),
        ("--most-calls 0", "--most-calls: '0' is not a whole number"),
        ("--cache tepid", "neither 'warm' nor 'cold'"),
        ("--hint nct_codec=zstd", "only a plain file"),
    ],
)
def test_bad_options_are_named(app_bench, options, message):
    assert message in app_bench.refusal(options)


def test_a_file_of_other_data_is_left_alone(app_bench, tmp_path):
    (tmp_path / "thesis").write_text("precious")
    assert "not this benchmark's data" in app_bench.refusal("--write --file thesis")
    assert (tmp_path / "thesis").read_text() == "precious"
