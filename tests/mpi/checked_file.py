"""A file that is opened through MPI and mirrored by the oracle, and compared at every step."""

import contextlib
import json
import random
from dataclasses import dataclass

from . import settings
from .job import Each, per_rank
from .oracle import Buffer, View, assert_same_bytes, gather, scatter
from .storage import storage_for
from .typemap import Types

METHODS = ("naive", "romio", "simple", "extent", "scanfile", "adaptive")
OPT_IN = {"nct_ds_method": "adaptive"}
# Makes a test independent of what the cost model would choose.
ALWAYS_SIEVE = {"nct_ds_method": "romio"}
MAY_SIEVE = OPT_IN | {"romio_ds_write": "enable"}

_WITHOUT_ZEROS = bytes([1, *range(1, 256)])


def as_info(hints):
    if isinstance(hints, Each):
        return Each(map(as_info, hints))
    return None if hints is None else {key: str(value) for key, value in hints.items()}


def is_served(info):
    return info.get("nct_ds_method", "off") != "off"


@dataclass
class Transfer:
    """One rank's part in a call: the driver's arguments, and what must come back."""

    arguments: dict
    expected_bytes: int
    expected_memory: bytearray

    def check(self, reply):
        call = self.arguments["call"]
        assert not reply.error, f"{call}: {reply.error}: {reply.message}"
        assert reply.bytes == self.expected_bytes, f"the count of {call}"
        memory = bytearray.fromhex(reply.memory)
        assert_same_bytes(memory, self.expected_memory, f"memory after {call}")


class CheckedFile:
    """Arguments are the same for all ranks, or an `Each`; results are lists by rank."""

    def __init__(self, job, directory):
        self.job = job
        self.types = Types(job)
        self.path = directory / "data"
        self.storage = storage_for(directory)
        self.stats_path = directory / "stats.json"
        self.content = bytearray()
        self._random = random.Random(0)

    @property
    def is_on_ompio(self):
        """Whether Open MPI's own I/O layer lies under NCT, and not ROMIO."""
        return settings.FRONT == "preload" and bool(self.job.identity().open_mpi)

    def random_bytes(self, size):
        """Without zeros, which would pass for new holes."""
        return bytearray(self._random.randbytes(size).translate(_WITHOUT_ZEROS))

    def fill(self, size):
        self._random.seed(size)
        self.content = self.random_bytes(size)
        self.storage.replace(self.path, self.content)

    def stored(self):
        """The file's bytes, read behind MPI's back."""
        return self.storage.read(self.path)

    def _with_layout(self, hints):
        if isinstance(hints, Each):
            return Each(map(self._with_layout, hints))
        return hints and hints | self.storage.hints()

    def bytes(self, count):
        return Buffer(self.types.byte, count)

    def open_arguments(self, hints, mode="RDWR CREATE", prefix="", separately=False, path=None):
        return {
            "path": path or f"{prefix}{self.path}",
            "mode": mode.split(),
            "hints": as_info(self._with_layout(hints)),
            "separately": separately,
            "first_ranks": self.job.size if self.job.is_narrowed else None,
        }

    @contextlib.contextmanager
    def open(self, hints=OPT_IN, mode="RDWR CREATE", *, served=True, **options):
        """Proves that NCT serves the file, or does not; after the close, checks its bytes."""
        try:
            self.job.run("open", **self.open_arguments(hints, mode, **options))
            self.adopt_byte_views()
            if "APPEND" in mode:
                self.positions = [len(self.content)] * self.job.size
                self.shared_position = len(self.content)
            self.expect_served(served)
            yield self
            self.expect_served(self._served)
            self.job.run("close")
        except BaseException:
            self.job.kill()  # its ranks may be anywhere, and the next test needs them idle
            raise
        if "DELETE_ON_CLOSE" not in mode:
            assert_same_bytes(self.stored(), self.content, "the file")

    def expect_served(self, served):
        self._served = served
        assert [is_served(info) for info in self.values("get_info")] == [served] * self.job.size

    def values(self, command, ranks=None, **arguments):
        return [reply.value for reply in self.job.run(command, ranks, **arguments)]

    def info(self):
        return self.values("get_info")[0]

    def set_info(self, hints):
        self.job.run("set_info", hints=as_info(hints))

    def with_stats(self, hints=OPT_IN):
        return hints | {"nct_stats": self.stats_path}

    def stats(self):
        """The report of the latest close."""
        return json.loads(self.stats_path.read_text().splitlines()[-1])

    def watch(self, ranks=None, **rules):
        """Starts counting system calls on the file; driver_syscalls.c lists the rules."""
        self.job.run("watch", ranks, **self.storage.watched(self.path, rules), **rules)

    def counters(self, rank=0):
        return self.job.run("counters", [rank])[0]

    def adopt_byte_views(self):
        self._adopt_views(View(0, self.types.byte, self.types.byte))

    def _adopt_views(self, views):
        self.views = per_rank(views, self.job.size)
        self.positions = [0] * self.job.size
        self.shared_position = 0

    def view_arguments(self, views, hints=None, representation="native"):
        views = per_rank(views, self.job.size)
        return {
            "displacement": Each(view.displacement for view in views),
            "etype": Each(view.etype.description for view in views),
            "filetype": Each(view.filetype.description for view in views),
            "representation": representation,
            "hints": as_info(hints),
        }

    def set_view(self, views, hints=None, **overrides):
        self.job.run("set_view", **self.view_arguments(views, hints) | overrides)
        self._adopt_views(views)

    def byte_view(self, filetype, displacement=0):
        return View(displacement, self.types.byte, filetype)

    def strided_view(self, data=8, hole=8, displacement=0):
        return self.byte_view(self.types.strided(data, hole), displacement)

    def interleaved_views(self, data=8, hole=4):
        """The ranks' blocks take turns, with a hole after each that belongs to nobody."""
        turn = data + hole
        others = turn * self.job.size - data
        return Each(self.strided_view(data, others, rank * turn) for rank in self.job.ranks)

    def seek(self, offset):
        self.job.run("seek", offset=offset, whence="SET")
        self.positions = list(per_rank(offset, self.job.size))

    def check_positions(self):
        assert self.values("get_position") == self.positions

    def check_shared_position(self):
        assert self.values("get_position_shared") == [self.shared_position] * self.job.size

    def transfer_arguments(self, call, buffer, offset=0):
        return {
            "call": call,
            "offset": offset,
            "type": buffer.datatype.description,
            "count": buffer.count,
            "from_bottom": buffer.from_bottom,
            "origin": buffer.origin,
            "memory": self.random_bytes(buffer.memory_size).hex(),
        }

    def take_offset(self, rank, call, buffer, explicit_offset):
        """Pointers advance by what was asked for, however much the file has."""
        if "_at" in call:
            return explicit_offset
        etypes = buffer.size // self.views[rank].etype.size
        if "_shared" in call or "_ordered" in call:
            self.shared_position += etypes
            return self.shared_position - etypes
        self.positions[rank] += etypes
        return self.positions[rank] - etypes

    def predict(self, rank, call, buffer, offset=0, image=None):
        """Applies a call to the oracle alone.

        A write takes its bytes from `image`, a file, if given: then it may overlap with others.
        """
        arguments = self.transfer_arguments(call, buffer, offset)
        memory = bytearray.fromhex(arguments["memory"])
        pieces = self.views[rank].pieces(self.take_offset(rank, call, buffer, offset), buffer.size)
        if "write" in call:
            if image:
                scatter(memory, buffer.pieces, gather(image, pieces))
                arguments["memory"] = memory.hex()
            scatter(self.content, pieces, gather(memory, buffer.pieces))
            return Transfer(arguments, sum(size for _, size in pieces), memory)
        data = gather(self.content, pieces)
        scatter(memory, buffer.pieces, data)
        return Transfer(arguments, len(data), memory)

    def transfer(self, call, buffer, offset=0, ranks=None, image=None):
        """Makes the call MPI_File_`call` on `ranks` (default: all), and checks counts and memory."""
        ranks = self.job.ranks if ranks is None else ranks
        parts = zip(ranks, per_rank(buffer, len(ranks)), per_rank(offset, len(ranks)), strict=True)
        transfers = {rank: self.predict(rank, call, *part, image) for rank, *part in parts}
        for rank, transfer in transfers.items():
            self.job.send(rank, "transfer", **transfer.arguments)
        for rank, transfer in transfers.items():
            transfer.check(self.job.receive(rank))

    def expect_transfer_error(self, error_class, call, buffer, offset=0, ranks=None):
        arguments = self.transfer_arguments(call, buffer, offset)
        return self.job.expect_error(error_class, "transfer", ranks, **arguments)

    def exercise(self):
        """Writes and reads back through the current views, to show that the file works."""
        buffers = Each(Buffer(view.etype, 50) for view in self.views)
        self.transfer("write_at", buffers, 3)
        self.transfer("read_at", buffers, 3)
