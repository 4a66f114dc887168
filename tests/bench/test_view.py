"""What mpi-view-bench measures and reports."""

import statistics

import pytest

CALLS = ["tiny-blocks", "huge-blocks", "strided-buffer", "collective"]
MIB = 2**20


def test_both_measurements_run_and_verify(view_bench, tmp_path):
    report = view_bench.json("--read --write --repeats 3")
    assert [(row["view"], row["direction"]) for row in report["seek"]] == [
        (view, direction) for view in ("irregular", "vector") for direction in ("read", "write")
    ]
    assert [row["call"] for row in report["memory"]] == CALLS * 2
    assert {row["verdict"] for row in report["seek"] + report["memory"]} == {"ok"}
    for row in report["seek"]:
        small, large = (statistics.median(row[view]["samples"]) for view in ("small", "large"))
        assert (row["small"]["blocks"], row["large"]["blocks"]) == (10, 1000)
        assert row["ratio"] == pytest.approx(large / small)
    assert not list(tmp_path.iterdir())


def test_small_calls_are_verified(view_bench):
    report = view_bench.json(
        "--seek --read --write --setting bad:fault=drop-last-byte --setting good:", status=1
    )
    assert [row["verdict"] for row in report["seek"]] == ["wrong", "ok"] * 4
    assert "memory" not in report


def test_large_calls_are_verified(view_bench):
    report = view_bench.json(
        "--memory --read --write --setting bad:fault=drop-last-byte --setting good:", status=1
    )
    independent = [row for row in report["memory"] if row["call"] != "collective"]
    assert [row["verdict"] for row in independent] == ["wrong", "ok"] * 6


def test_memory_that_malloc_reuses_is_seen(view_bench):
    """The fault takes and frees 8 MiB in the open, and again in the call."""
    report = view_bench.json("--memory --setting hog:fault=hog --setting lean:")
    assert [(row["call"], row["setting"]) for row in report["memory"]] == [
        (call, setting) for call in CALLS for setting in ("hog", "lean")
    ]
    for row in report["memory"]:
        if row["setting"] == "lean":
            assert row["growth_bytes"] < 5 * MIB
        elif row["call"] != "collective":
            assert row["growth_bytes"] > 7 * MIB


def test_the_tables_show_a_failed_setting_beside_a_good_one(view_bench):
    table = view_bench.run("--setting bad:fault=refuse-open --setting good:", status=1).stdout
    assert table.count("FAILED") == table.count("no   ok") == 6


def test_nct_is_reported_as_serving(view_bench):
    report = view_bench.json("--read --write --hint nct_ds_method=adaptive")
    assert [row["served_by_nct"] for row in report["seek"] + report["memory"]] == [True] * 12


@pytest.mark.parametrize(
    ("arguments", "ranks", "cause"),
    [
        ("", 2, "1 rank"),
        ("--blocks 15", 1, "multiple of 10"),
        ("--huge-block 1G", 1, "more than 1000M"),
        ("stray", 1, "'stray'"),
    ],
)
def test_bad_input_is_named_once(view_bench, arguments, ranks, cause):
    assert cause in view_bench.refusal(arguments, ranks)
