import numpy as np

# As in huge_view.c.
BLOCKS, CALLS, COUNT = 10**8, 10, 1000


def test_a_huge_view_costs_little_memory(mpi, build, tmp_path, data):
    run = mpi.run(tmp_path, build("huge_view.c"), data, ranks=1)

    growth_kib = int(run.stdout)
    assert growth_kib < 64 * 1024
    run.assert_strided(data, CALLS * COUNT, block_size=4)
    tail = np.fromfile(data, np.intc, offset=8 * (BLOCKS - COUNT))
    np.testing.assert_array_equal(tail[::2], np.arange(BLOCKS - COUNT, BLOCKS))
