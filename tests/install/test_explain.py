"""nct-hints --explain."""

import re

import pytest
from installed import nct_hints

METHODS = ["adaptive", "naive", "romio", "simple", "extent", "scanfile"]


def plans(*arguments):
    """{direction: {method: (requests, file bytes, seconds)}}"""
    result = nct_hints("--explain", *arguments)
    assert result.returncode == 0, result.stderr
    tables = {
        table.split()[0]: {
            name: (int(requests), int(moved), float(seconds))
            for name, requests, moved, seconds in re.findall(
                r"(?m)^  (\w+) +(\d+) +(\d+) +([\d.]+) ", table
            )
        }
        for table in result.stdout.split("\n\n")[1:]
    }
    assert list(tables) == ["read", "write"], result.stdout
    return tables


def test_each_method_shows_its_requests_and_bytes():
    read, write = plans("100/900", "--size", "10kB", "nct_buffer_size=5000").values()
    assert list(read) == list(write) == METHODS
    assert read["naive"][:2] == write["naive"][:2] == (10, 1000)
    assert read["romio"][:2] == (2, 5000 + 4100)
    assert write["romio"][:2] == (4, 4 * 4100)


@pytest.mark.parametrize("medium", ["cache", "disk", "network"])
@pytest.mark.parametrize("pattern", ["8/8", "4K/100000", "1M/10M", "0-8,8-8,8-8,8-8,1M"])
def test_adaptive_is_predicted_to_be_about_the_cheapest(pattern, medium):
    for table in plans(pattern, "--on", medium, "romio_ds_write=enable").values():
        assert table["adaptive"][2] <= 1.5 * min(table["naive"][2], table["romio"][2])


def test_by_default_adaptive_writes_only_the_data():
    table = plans("8/8", "--on", "network")["write"]
    assert table["adaptive"][1] == table["naive"][1] < table["romio"][1]


def test_the_medium_and_the_hints_change_the_plan():
    def sieves(*arguments):
        table = plans("100/60000", *arguments)["read"]
        return table["adaptive"][1] > table["naive"][1]

    assert not sieves()
    assert sieves("--on", " Network ")
    assert sieves("nct_latency_fs=1 ms")
    assert not sieves("--on", "network", "romio_ds_read=disable")


def test_both_forms_of_a_pattern_as_people_type_them():
    counts = [plans(text)["read"]["naive"][:2] for text in ("1024/3072", " 1k / 3 KiB", "0-1K, 3K")]
    assert counts == [(16384, 16 << 20)] * 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["8"], "a pattern is DATA/HOLE"),
        (["0/8"], '"0" is not the size of a block'),
        (["8/8/8"], '"8/8" is not the size of a hole'),
        (["0-8,4,0-8"], "a pattern is DATA/HOLE"),
        (["1/4000000T"], "past 2^62"),
        (["8/8", "--on", "tape"], "cache, disk or network"),
        (["8/8", "--size", "15"], "at least the pattern's 16 bytes"),
        (["8/8", "nct_bufsize=1"], "did you mean nct_buffer_size"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    result = nct_hints("--explain", *arguments)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr
