"""File systems that cannot be trusted with read-modify-write. Only their type is faked."""

import pytest

from . import settings
from .checked_file import ALWAYS_SIEVE, OPT_IN
from .file_systems import BEEGFS, CEPH, NFS, UNHEARD_OF
from .job import Each
from .ways import EXCHANGE, EXCHANGES, FORCE, expect_way

TRUSTED = {"nct_locking": "trusted"}


@pytest.mark.parametrize(
    ("magic", "hints", "reason"),
    [
        (BEEGFS, {}, "local to one node"),
        (UNHEARD_OF, {}, "not known to refresh client caches"),
        (BEEGFS, TRUSTED, None),
        (CEPH, {}, None),
    ],
)
@pytest.mark.in_place
def test_holes_are_left_alone_by_independent_and_collective_writes(pair, magic, hints, reason):
    pair.fill(3000)
    pair.watch(magic=magic)
    with pair.open(
        pair.with_stats(ALWAYS_SIEVE | hints | EXCHANGE | {"nct_queue_depth": 1}),
        "RDWR UNIQUE_OPEN",
    ):
        pair.set_view(pair.interleaved_views())
        pair.transfer("write", pair.bytes(400))
        pair.transfer("write_all", pair.bytes(400))
        written = sum(pair.counters(rank).bytes_written for rank in pair.job.ranks)
        (refusal, _) = pair.job.attempt("set_atomicity", atomic=True)
    assert (written == 1600) == bool(reason)
    # No rank owns a data file of which its client may have stale pages.
    expect_way(pair, "alone" if reason and settings.CONTAINERS else "in_node", 1)
    assert reason in pair.stats()["reason"] if reason else pair.stats()["sieved_writes"]
    assert refusal.error == ("UNSUPPORTED_OPERATION" if reason else None)


@pytest.mark.parametrize(
    "second_view",
    [(8, 8, 8), (8, 8, 4), (7, 9, 8)],
    ids=["tiled", "overlaps as large as the holes", "holes"],
)
@pytest.mark.plain
def test_an_exchange_writes_the_ranks_bytes_once_and_no_others(pair, second_view):
    pair.fill(1000)
    pair.watch(magic=BEEGFS)
    with pair.open(pair.with_stats(OPT_IN | EXCHANGE | {"nct_queue_depth": 1})):
        pair.set_view(Each([pair.strided_view(8, 8), pair.strided_view(*second_view)]))
        sizes = Each([pair.bytes(8 * 11), pair.bytes(second_view[0] * 10)])
        pair.transfer("write_all", sizes)
        # Only the bytes that both ranks write have no defined result.
        first, second = (
            {at for start, n in view.pieces(0, buffer.size) for at in range(start, start + n)}
            for view, buffer in zip(pair.views, sizes, strict=True)
        )
        stored = pair.stored()
        for at in first & second:
            pair.content[at] = stored[at]
        written = sum(pair.counters(rank).bytes_written for rank in pair.job.ranks)
    assert written == len(first | second)
    expect_way(pair, "in_node", 1)


@pytest.mark.in_place
def test_a_collective_write_beside_another_open_takes_locks(pair):
    pair.fill(1000)
    with pair.open(pair.with_stats(ALWAYS_SIEVE | {"romio_cb_write": "enable"}), separately=True):
        pair.set_view(pair.interleaved_views())
        pair.watch()
        pair.transfer("write_all", pair.bytes(200))
        assert pair.counters().lock > 0
    assert pair.stats()["two_phase_calls"] == 0


@pytest.mark.parametrize(
    ("magic", "hints", "works"), [(BEEGFS, {}, False), (BEEGFS, TRUSTED, True), (CEPH, {}, True)]
)
def test_the_shared_pointer_does_not_count_across_nodes_with_local_locks(pair, magic, hints, works):
    pair.watch(magic=magic, host=Each(["one", "two"]))
    with pair.open(OPT_IN | hints):
        if not works:
            pair.expect_transfer_error(
                "UNSUPPORTED_OPERATION", "write_shared", pair.bytes(10), ranks=[1]
            )
        for rank in range(1 + works):
            pair.transfer("write_shared", pair.bytes(10), ranks=[rank])
        pair.transfer("write_ordered", pair.bytes(10))


@pytest.mark.parametrize("hole", [0, 8], ids=["exact", "sieved"])
@pytest.mark.parametrize("way", EXCHANGES)
@pytest.mark.plain
def test_an_owner_locks_beside_sieving(pair, way, hole):
    pair.fill(1000)
    with pair.open(pair.with_stats(ALWAYS_SIEVE | FORCE[way])):
        pair.set_view(pair.interleaved_views(8, hole))
        pair.watch()
        pair.transfer("write_all", pair.bytes(200))
        assert pair.counters().lock > 0
        assert (pair.counters().bytes_written > 400) == (hole > 0)
    expect_way(pair, way, 1)


@pytest.mark.romio
@pytest.mark.parametrize("trouble", [{"refuse_locks": True}, {"magic": UNHEARD_OF}])
@pytest.mark.parametrize("rank", [0, 1])
@pytest.mark.plain
def test_a_rank_whose_open_is_deferred_writes_exactly_if_it_or_another_must(pair, rank, trouble):
    pair.fill(1000)
    pair.watch()
    pair.watch([rank], **trouble)
    with pair.open(ALWAYS_SIEVE | {"romio_no_indep_rw": "true", "nct_queue_depth": 1}):
        pair.set_view(pair.interleaved_views())
        if settings.FRONT == "device" and rank == 1 and "refuse_locks" in trouble:
            # It had no vote, so rank 0 may be sieving.
            pair.expect_transfer_error("IO", "write", pair.bytes(80), ranks=[1])
        else:
            pair.transfer("write", pair.bytes(80), ranks=[1])
            assert pair.counters(1).bytes_written == 80


@pytest.mark.parametrize("magic", [NFS, BEEGFS])
@pytest.mark.parametrize("call", ["seek", "seek_shared", "get_size", "read_at"])
@pytest.mark.plain
def test_a_size_that_the_client_has_cached_is_not_believed(file, call, magic):
    file.fill(1000)
    file.watch(magic=magic)
    with file.open(OPT_IN | TRUSTED):
        file.watch(magic=magic, stale_size=600)
        if call == "read_at":
            file.transfer(call, file.bytes(800), 100)
        elif call == "get_size":
            assert file.values(call) == [1000]
        else:
            file.job.run(call, offset=0, whence="END")
            assert file.values(call.replace("seek", "get_position")) == [1000]


@pytest.mark.plain
def test_the_mpi_itself_believes_a_cached_size(file):
    """The control of the tests around it."""
    file.fill(1000)
    with file.open(None, served=False):
        file.watch(stale_size=600)
        assert file.values("get_size") == [600]


@pytest.mark.plain
def test_a_short_read_does_not_make_a_sieved_write_zero_its_holes(file):
    file.fill(1000)
    file.watch(magic=BEEGFS)
    with file.open(ALWAYS_SIEVE | TRUSTED):
        file.set_view(file.strided_view())
        file.watch(magic=BEEGFS, stale_size=600)
        file.transfer("write", file.bytes(400))
        assert file.counters().bytes_written > 400, "the write was not sieved"


@pytest.mark.parametrize("depth", [1, 8])
@pytest.mark.plain
def test_a_read_on_cephfs_stops_at_the_size(file, depth):
    """tests/guest shows what an older client does with one that goes on."""
    file.fill(1000)
    file.watch(magic=CEPH)
    with file.open(OPT_IN | {"nct_queue_depth": depth, "nct_max_hole": 0}):
        file.set_view(file.strided_view(90, 10))
        file.transfer("read_at", file.bytes(2000), 40)
        file.watch(magic=CEPH)
        file.transfer("read_at", file.bytes(2000), 900)
        assert file.counters().read == 0
