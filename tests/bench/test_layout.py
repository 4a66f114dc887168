"""mpi-layout-bench."""

import pytest

CONTAINER = "--setting two:nct_datafile_dirs=.:.,striping_unit=1000"


@pytest.mark.parametrize("pattern", ["", "--data 100 --hole 33 --sync"])
def test_each_setting_has_its_own_file(layout_bench, pattern):
    arguments = f"--read --write --repeats 2 --setting plain: {CONTAINER} {pattern}"
    rows = layout_bench.json(arguments, ranks=2)["results"]
    assert [(row["direction"], row["setting"], row["served_by_nct"]) for row in rows] == [
        (direction, name, name == "two")
        for direction in ("read", "write")
        for name in ("plain", "two")
    ]
    assert all(row["bytes_per_second"] > 0 and row["ratio"] > 0 for row in rows)
    assert not list(layout_bench.directory.iterdir())


def test_an_input_is_repeated_over_the_ranks(layout_bench, tmp_path_factory):
    field = tmp_path_factory.mktemp("input") / "field"
    field.write_bytes(bytes(range(251)))
    options = f"--input {field} --size 1000 --read --write --file kept --setting plain:"
    rows = layout_bench.json(f"{options} --setting zstd:nct_codec=zstd --keep", ranks=2)["results"]
    assert [row["ratio"] > 0 for row in rows] == [True] * 4
    assert (layout_bench.directory / "kept.1").is_dir(), "the second setting made no container"
    assert "FAILED" in layout_bench.run(options, status=1).stdout
    assert (layout_bench.directory / "kept.0").read_bytes() == (field.read_bytes() * 8)[:2000]
    faulty = f"{options} --overwrite --setting bad:fault=drop-last-byte"
    assert layout_bench.json(faulty, status=1)["results"][-1]["verdict"] == "wrong"
    assert not list(layout_bench.directory.iterdir())


@pytest.mark.parametrize(("name", "words"), [("missing", "No such file"), ("/dev/null", "empty")])
def test_a_bad_input_is_named(layout_bench, name, words):
    assert words in layout_bench.refusal(f"--input {name}")


def test_a_kept_file_is_not_overwritten_unasked(layout_bench):
    layout_bench.run(f"--file kept --keep {CONTAINER}")
    assert (layout_bench.directory / "kept.0/nct-header").exists()
    assert "FAILED" in layout_bench.run(f"--file kept {CONTAINER}", status=1).stdout
    layout_bench.run(f"--file kept --overwrite {CONTAINER}")
    assert not list(layout_bench.directory.iterdir())


def test_a_failed_setting_gets_no_figure(layout_bench):
    arguments = "--setting plain: --setting bad:nct_datafile_dirs=missing"
    plain, bad = layout_bench.json(arguments, status=1)["results"]
    assert plain["ratio"] == 1
    assert (bad["bytes_per_second"], bad["ratio"]) == (None, None)


def test_the_pattern_benchmark_refers_containers_here(bench):
    assert "use mpi-layout-bench" in bench.refusal(f"--cell 8/8 {CONTAINER}")


@pytest.mark.parametrize("options", ["--read", "--write --data 9 --hole 5"])
def test_wrong_bytes_are_caught(layout_bench, options):
    arguments = f"--setting good: --setting bad:fault=drop-last-byte {options}"
    *_, bad = layout_bench.json(arguments, status=1)["results"]
    assert bad["verdict"] == "wrong"
