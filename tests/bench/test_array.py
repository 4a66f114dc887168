"""mpi-pattern-bench --array."""

import pytest

CHUNKED = "--setting chunked:distribution_name=chunked_dist,nct_chunk_size=500"


def slices(report):
    return [(row["slice"], row["bytes"]) for row in report["slices"] if row["setting"] == "chunked"]


@pytest.mark.parametrize(("ranks", "options"), [(1, "--cache cold"), (2, "--collective")])
def test_planes_and_a_subvolume_are_read_from_each_settings_own_file(
    bench, tmp_path, ranks, options
):
    report = bench.json(
        f"--array 8x15x22 --item 4 --write --read --slice planes --slice Subvolume --slice 1,2:,:3 "
        f"--setting plain: {CHUNKED} {options}",
        ranks,
    )
    assert slices(report) == [
        ("all", 10560),
        *[("3,:,:", 1320), (":,6,:", 704), (":,:,9", 480)],
        *[("2:4,5:8,7:12", 120), ("1,2:15,0:3", 156)],
    ]
    assert {row["verdict"] for row in report["slices"]} == {"ok"}
    assert all(row["served_by_nct"] == (row["setting"] == "chunked") for row in report["slices"])
    assert not list(tmp_path.iterdir())


def test_steps_give_a_series(bench):
    report = bench.json(f"--array 8,8 --steps 9 {CHUNKED},nct_hold_size=4K", 2)
    assert slices(report) == [(":,3,3", 72)]


def test_a_file_that_exists_is_left_alone(bench, tmp_path):
    (tmp_path / "data.0").write_text("mine")
    assert "FAILED" in bench.run("--array 8,8 --file data", status=1).stdout
    assert (tmp_path / "data.0").read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--slice planes --cell 8/8", "--slice needs --array"),
        ("--array 8,0", "--array"),
        ("--array 8,8 --slice 8,0", "--slice"),
        ("--array 8,8 --slice cube", "is not planes"),
    ],
)
def test_bad_arrays_are_named(bench, options, words):
    assert words in bench.refusal(options)
