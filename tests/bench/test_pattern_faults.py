"""mpi-pattern-bench catches an MPI that misbehaves, and blames only the setting that did."""

import pytest

RUN = "--pattern 9-50,41 --setting bad:fault={} --setting good: --repeats 2"


@pytest.mark.parametrize(
    ("fault", "options", "verdict", "problem"),
    [
        ("drop-second-call", "--read", "wrong", "was read as 0x00"),
        ("drop-second-call", "--write", "wrong", "data at file offset 8109 "),
        ("drop-last-byte", "--read", "wrong", "file offset 8058 was read"),
        ("drop-last-byte", "--write", "wrong", "data at file offset 8058 "),
        ("drop-last-byte", "--write --min-time 5ms", "wrong", "data at file offset 8058 "),
        ("spoil-hole", "--write", "wrong", "a hole at file offset 0 holds 0x21"),
        ("spoil-hole", "--write --target new --hint romio_ds_write=disable", "wrong", "not 0x00"),
        ("spoil-hole", "--write --lean", "wrong", "a hole at file offset 0 holds 0x21"),
        ("append", "--write", "wrong", "65537 bytes long, not 65536"),
        ("miscount", "--read", "wrong", "counts 4049 bytes of 4050"),
        ("error", "--write", "failed", "a transfer failed"),
        ("fail-sync", "--write --sync", "failed", "MPI_File_sync"),
        ("refuse-open", "--read", "failed", "MPI_File_open"),
    ],
)
def test_a_fault_is_caught(bench, fault, options, verdict, problem):
    report = bench.json(f"{RUN.format(fault)} {options}", status=1)
    bad, good = report["cells"][0]["results"]
    assert bad["verdict"] == verdict
    assert problem in bad["problem"]
    assert not any(sample["verified"] for sample in bad["samples"])
    assert (bad["bytes_per_second"] is None) == (verdict == "failed")
    assert [sample["verified"] for sample in good["samples"]] == [True, True]
    assert [summary["unverified_cells"] for summary in report["summary"]] == [1, 0]


@pytest.mark.parametrize(("fault", "word"), [("drop-last-byte", "WRONG"), ("error", "FAILED")])
def test_a_fault_on_another_rank_shows_in_the_table(bench, fault, word):
    table = bench.run(f"{RUN.format(fault)} --read --write", ranks=2, status=1).stdout
    rows = [line.split() for line in table.splitlines() if line.startswith(("read", "write"))]
    assert [(row[3], row[-1]) for row in rows] == [("bad", word), ("good", "ok")] * 2


def test_a_wrong_setting_is_nobodys_best_peer(bench):
    report = bench.json(
        "--cell 64/64 --setting bad:fault=drop-last-byte --setting nct:fault=pose-as-nct", status=1
    )
    assert report["summary"][1]["worst_cell"] is None
