"""Benchmark campaigns and reports for non-contiguous MPI-IO. See docs/tune.md."""


class TuneError(Exception):
    """A problem that the user can mend; it is shown without a traceback."""
