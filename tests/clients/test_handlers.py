import re

import pytest

# What only NCT's message has.
CAUSES = {"write": "offset", "hint": "nct_buffer_size"}


def names_cause(text, call, path):
    return any(str(path) in line and CAUSES[call] in line for line in text.splitlines())


@pytest.mark.parametrize(
    ("call", "error_class"), [("write", "ARG"), ("missing", "NO_SUCH_FILE"), ("hint", "INFO_VALUE")]
)
def test_own_handler_runs_once(mpi, build, call, error_class, tmp_path, data):
    run = mpi.run(tmp_path, build("handlers.c"), "own", call, data, ranks=1)

    witnesses = re.findall(r"^(handler.*?|caller): (\w+): (.*)", run.stdout, re.MULTILINE)
    # Open MPI has no way to call the handler of MPI_FILE_NULL with that handle.
    handler = "handler of another file" if (mpi.name, call) == ("openmpi", "hint") else "handler"
    assert [seen[:2] for seen in witnesses] == [(handler, error_class), ("caller", error_class)]
    if call in CAUSES:
        assert all(names_cause(message, call, data) for *_, message in witnesses), run.stdout
    assert [report["path"] for report in run.reports] == ([str(data)] if call == "write" else [])


@pytest.mark.parametrize("call", CAUSES)
def test_fatal_handler_shows_the_cause(mpi, build, call, tmp_path, data):
    run = mpi.run(tmp_path, build("handlers.c"), "fatal", call, data, ranks=1, may_fail=True)

    assert run.status != 0
    assert "caller" not in run.stdout
    assert names_cause(run.stderr, call, data), run.stderr
