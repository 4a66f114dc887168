"""A reader and writer of logs, from docs/contributors/log.md. It shares nothing with NCT."""

import random
import struct
from collections import namedtuple

import blosc
import lz4.block
import zstandard
from xxhash import xxh64_intdigest

from .chunked import ChunkedContainer
from .container import Container

DENSE, SPARSE, CUT, EXTEND, TOMBSTONE = range(5)
WORD = 1 << 64
HEADER, RECORD, TUPLE = map(struct.Struct, ("<8sII7Q", "<6Q5IHBB6Q", "<4Q"))
FAN_OUT = 128
DECOMPRESSORS = [
    lambda stored, _: stored,
    lambda stored, _: zstandard.decompress(stored),
    lambda stored, size: lz4.block.decompress(stored, uncompressed_size=size),
    lambda stored, _: blosc.decompress(stored),
]
Record = namedtuple(
    "Record",
    "start end stamp writer offset checksum stored data all_tuples first_tuple tuples data_file"
    " codec kind period width lead period2 width2 lead2",
    defaults=[0] * 20,
)


def _sealed(part, seed):
    return part + struct.pack("<Q", xxh64_intdigest(part, seed % WORD))


def _encode_index(records, name, newest, cut, has_origin):
    """`cut` is a stamp and a size."""
    oldest = min((record.stamp for record in records), default=WORD - 1)
    end = max((r.end for r in records if r.kind != CUT and r.stamp >= cut[0]), default=0)
    version = 1 + any(record.kind == TOMBSTONE for record in records)
    fields = (b"NCTINDEX", version, has_origin, newest, name, len(records), oldest, *cut, end)
    index = bytearray(_sealed(HEADER.pack(*fields), 0))
    for record in sorted(records, key=lambda record: (record.start, -record.end, -record.stamp)):
        index += _sealed(RECORD.pack(*record), name + len(index))
    level = sorted((record[:2] for record in records), key=lambda span: (span[0], -span[1]))
    while len(level) > FAN_OUT:
        pages = (level[i : i + FAN_OUT] for i in range(0, len(level), FAN_OUT))
        level = [(page[0][0], max(end for _, end in page)) for page in pages]
        for i in range(0, len(level), FAN_OUT):
            page = b"".join(struct.pack("<2Q", *span) for span in level[i : i + FAN_OUT])
            index += _sealed(page, name + len(index))
    return index


def _decode_index(path):
    """Requires that encoding its records again gives the same bytes."""
    index = path.read_bytes()
    _, _, has_origin, newest, name, count, _, *cut, _ = HEADER.unpack_from(index)
    records = [Record(*RECORD.unpack_from(index, 80 + 128 * i)) for i in range(count)]
    assert path.name == f"nct-index.{newest:016x}.{name:016x}"
    assert all(record.stamp <= newest for record in records)
    cuts = [(record.stamp, record.start) for record in records if record.kind == CUT]
    assert tuple(cut) == max(cuts, default=(0, 0))
    assert index == _encode_index(records, name, newest, cut, has_origin)
    return records


def _decode_journal(path):
    journal, name = path.read_bytes(), int(path.suffix[1:], 16)
    for at in range(0, len(journal) - 127, 128):
        if journal[at : at + 128] != _sealed(journal[at : at + 120], name + at):
            return
        yield Record(*RECORD.unpack_from(journal, at))


class CompressedContainer(Container):
    @classmethod
    def create_with(cls, path, chunk_size, directories, content):
        """With a log of version 1, which NCT must bring up to date."""
        container = Container.create(path, "simple_stripe\nstrip_size=65536", directories)
        container.versions, container.compression = (2, 2), ("zstd:1", str(chunk_size))
        container.store_header()
        (path / "nct-lock-log").touch()
        cls.load(path).write(content)

    @property
    def indexes(self):
        return sorted(self.path.glob("nct-index.????????????????.*"))

    @property
    def journals(self):
        return sorted(self.path.glob("nct-journal.*"))

    @property
    def records(self):
        found = {record for index in self.indexes for record in _decode_index(index)}
        found |= {record for journal in self.journals for record in _decode_journal(journal)}
        return sorted(
            found, key=lambda record: (record.stamp, record.kind != CUT, record.writer, record)
        )

    def subfile(self, record):
        beside = self.data_files[record.data_file]
        return beside.with_name(f"{beside.name}.{record.writer:016x}")

    def _load_chunk(self, record):
        """Returns a list of (offset, bytes) for each tuple."""
        with self.subfile(record).open("rb") as subfile:
            subfile.seek(record.offset)
            stored = subfile.read(record.stored)
        assert xxh64_intdigest(stored) == record.checksum
        raw = DECOMPRESSORS[record.codec](stored, record.data + TUPLE.size * record.all_tuples)
        tuples, position, end = [], 0, 0
        for distance, size, hole, count in TUPLE.iter_unpack(raw[record.data :]):
            start = (end + distance) % WORD
            pieces = (raw[position + i * size : position + (i + 1) * size] for i in range(count))
            tuples.append([(start + i * (size + hole), piece) for i, piece in enumerate(pieces)])
            position, end = position + size * count, start + count * (size + hole) - hole
        assert (position, len(tuples)) == (record.data, record.all_tuples)
        return tuples

    def _blocks(self, record, chunks):
        key = record.writer, record.data_file, record.offset
        if key not in chunks:
            chunks[key] = self._load_chunk(record)
        own = chunks[key][record.first_tuple : record.first_tuple + record.tuples]
        blocks = [block for blocks in own for block in blocks]
        assert (blocks[0][0], blocks[-1][0] + len(blocks[-1][1])) == record[:2]
        for period, width, lead in (record[-6:-3], record[-3:]):
            assert not period or all(
                (offset - record.start + lead) % period + len(piece) <= width
                for offset, piece in blocks
            )
        return blocks

    def read_log(self):
        content, chunks, records = bytearray(), {}, self.records
        cleaned = {(r.writer, r.data_file): r.stamp for r in records if r.kind == TOMBSTONE}
        for record in records:
            size = record.start if record.kind == CUT else max(record.end, len(content))
            del content[size:]
            content += bytes(size - len(content))
            if record.kind >= CUT or record.stamp < cleaned.get(
                (record.writer, record.data_file), 0
            ):
                continue
            for offset, piece in self._blocks(record, chunks):
                content[offset : offset + len(piece)] = piece
        return content

    def read(self):
        return self.read_log()

    def write(self, content):
        """Replaces the log."""
        for old in self.indexes + self.journals + self.subfiles:
            old.unlink()
        if (self.path / "nct-manifest").exists():
            (self.path / "nct-manifest").write_bytes(b"")
        records, size, name = [], int(self.compression[1]), random.getrandbits(64)
        subfiles = [bytearray() for _ in self.addresses]
        for number, start in enumerate(range(0, len(content), size)):
            data, data_file = bytes(content[start : start + size]), number % len(subfiles)
            raw = data + TUPLE.pack(start, len(data), 0, 1)
            codec, stored = min(enumerate([raw, zstandard.compress(raw)]), key=lambda c: len(c[1]))
            place = (1, name, len(subfiles[data_file]), xxh64_intdigest(stored), len(stored))
            records.append(
                Record(start, start + len(data), *place, len(data), 1, 0, 1, data_file, codec)
            )
            subfiles[data_file] += stored
        for record in records[: len(subfiles)]:
            self.subfile(record).write_bytes(subfiles[record.data_file])
        index = self.path / f"nct-index.{1:016x}.{name:016x}"
        index.write_bytes(_encode_index(records, name, 1, (0, 0), True))


class CompressedArray(ChunkedContainer, CompressedContainer):
    width = 1

    def read_parts(self):
        return [self.read_log()]
