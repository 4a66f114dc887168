"""The front beside another PMPI tool, and above NCT's own device."""

import re
from collections import Counter

import pytest

from .interleaved import assert_interleaved
from .mpis import HERE, PATCHED_MPICH

CALLS = ["open", "set_view", "write_at", "write_all", "sync", "read", "read_at_all", "close"]


@pytest.mark.parametrize(
    ("place", "style"),
    [
        ("preloaded", "MPI_NAMES"),
        ("shared_library", "MPI_NAMES"),
        ("in_program", "MPI_NAMES"),
        ("preloaded", "BOTH_NAMES"),
        # Such a tool forwards to the next library, so it must be preloaded even if it is linked.
        ("both", "BOTH_NAMES"),
    ],
)
def test_tool_sees_each_call_once(mpi, build, place, style, tmp_path, data):
    tool = build("counting_tool.c", "-shared", "-fPIC", f"-D{style}")
    linked = {"shared_library": [tool], "both": [tool], "in_program": [HERE / "counting_tool.c"]}
    # nct-run has set LD_PRELOAD by the time that this shell puts the tool in front.
    prepend = ["sh", "-c", 'LD_PRELOAD="$0:$LD_PRELOAD" exec "$@"', tool]
    program = build("interleaved.c", *linked.get(place, []))
    run = mpi.run(tmp_path, *(prepend if place in ("preloaded", "both") else []), program, data)

    assert Counter(re.findall(r"saw (\w+)", run.stderr)) == {f"File_{call}": 2 for call in CALLS}
    assert_interleaved(run, data, independent_calls=1, collective_calls=1)


def test_patched_mpich_leaves_the_file_to_the_front(tmp_path, data):
    program = PATCHED_MPICH.compile(HERE / "interleaved.c", tmp_path / "program")
    alone = PATCHED_MPICH.launch("env", "NCT_HINTS=nct_stats=stderr", program, tmp_path / "alone")
    assert str(tmp_path / "alone") in alone.stderr, "the device is not there"

    run = PATCHED_MPICH.run(tmp_path, program, data)
    assert len(run.reports) == 1
    assert_interleaved(run, data, independent_calls=1, collective_calls=1)
