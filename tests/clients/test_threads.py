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
