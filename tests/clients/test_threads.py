import numpy as np
import pytest

# As in threads.c.
RECORDS, LENGTH, RECORDS_PER_OPEN = 400, 256, 20


@pytest.mark.parametrize("way", ["offset", "pointer", "shared", "handles"])
def test_threads_move_each_record_once(mpi, build, way, tmp_path, data):
    run = mpi.run(tmp_path, build("threads.c", "-pthread"), way, data, ranks=1)
    own_handles = 2 * RECORDS // RECORDS_PER_OPEN if way == "handles" else 0
    run.assert_strided(data, RECORDS * LENGTH, block_size=4, opens=1 + own_handles)

    ints = np.fromfile(data, np.intc)
    records = ints[::2].reshape(RECORDS, LENGTH)
    if way in ("pointer", "shared"):
        records = records[records[:, 0].argsort()]
    np.testing.assert_array_equal(records.ravel(), np.arange(RECORDS * LENGTH))
    assert not ints[1::2].any()


def test_threads_keep_nonblocking_calls_in_flight(mpi, build, tmp_path, data):
    ints = 4 * 8 * 3 * 20000  # as in overlap.c
    run = mpi.run(tmp_path, build("overlap.c", "-pthread"), data, ranks=1)
    run.assert_strided(data, ints, block_size=4)
    np.testing.assert_array_equal(np.fromfile(data, np.intc)[::2], np.arange(ints))
