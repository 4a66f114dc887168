"""The file that two ranks of the interleaved.* programs leave.

Each round of three ints has one from rank 0, one from rank 1, and a hole. Int number n holds n + 1.
"""

import numpy as np

ROUNDS_PER_CALL = 1000


def assert_interleaved(run, path, independent_calls, collective_calls):
    """The calls are those that each rank makes in one direction."""
    run.assert_strided(path, 2 * independent_calls * ROUNDS_PER_CALL, block_size=4)
    expected = np.arange(1, 3 * (independent_calls + collective_calls) * ROUNDS_PER_CALL)
    expected[2::3] = 0
    np.testing.assert_array_equal(np.fromfile(path, np.intc), expected)
