"""nct-file on compressed containers."""

import fcntl
import os
import random
import shutil
import struct
import subprocess

import pytest
from installed import HERE, ROOT, run
from mpi.compressed import CompressedArray, CompressedContainer
from test_file import ARRAY, NCT_FILE, cat, failure, files, nct_file

FIELD = b"".join(struct.pack("d", i // 7) for i in range(30_000))
NOISE = random.Random(0).randbytes(50_000)


@pytest.fixture(autouse=True)
def _in_a_directory_with_a_field(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plain").write_bytes(FIELD)


@pytest.fixture
def sample(tmp_path):
    return CompressedContainer.load(shutil.copytree(HERE / "compressed-1", tmp_path / "box"))


def info(path):
    return dict(line.split(": ", 1) for line in nct_file("info", path).splitlines())


def sample_content():
    """Its last bytes are a hole, and an earlier writer has left others under all of it."""
    return bytes(i % 251 // 16 + 1 if i < 20000 else 0 for i in range(20100))


def test_a_log_of_version_1_opens_whole(sample):
    """Never regenerate it."""
    assert cat("box") == sample.read() == sample_content()
    assert nct_file("verify", "box") == "ok: 20100 bytes in 2 data files\n"
    assert {record.kind for record in sample.records} == {0, 1, 2, 3}
    assert {record.codec for record in sample.records} == {0, 1, 2, 3}
    assert len(sample.records) > 128 and len(sample.indexes) > 1


def test_a_log_of_version_2_opens_whole(tmp_path):
    """Never regenerate it. Two ranks overwrote each other, and were killed after their last sync."""
    killed = CompressedContainer.load(shutil.copytree(HERE / "compressed-2", tmp_path / "box"))
    assert len(killed.journals) == 2
    assert cat("box") == killed.read() == sample_content()[:20000]
    assert nct_file("verify", "box") == "ok: 20000 bytes in 1 data file\n"
    assert info("box")["unsynced records"] == "10"
    nct_file("compact", "box")
    assert not killed.journals
    assert cat("box") == sample_content()[:20000]


def test_a_log_of_version_3_opens_whole(tmp_path):
    """Never regenerate it. Two ranks were killed after a sync."""
    killed = CompressedContainer.load(shutil.copytree(HERE / "compressed-3", tmp_path / "box"))
    assert cat("box") == killed.read() == sample_content()[:20000]
    killed.indexes[-1].unlink()
    assert "has lost nct-index." in failure("verify", "box")


@pytest.mark.parametrize("codec", ["zstd", "zstd:19", "lz4", "lz4:12", "blosc", "blosc:9"])
def test_each_codec_gives_every_byte_back(tmp_path, codec):
    content = FIELD + NOISE
    command = [NCT_FILE, "import", "-", "box", f"nct_codec={codec}", "nct_chunk_size=20K"]
    subprocess.run(command, input=content, check=True)
    container = CompressedContainer.load(tmp_path / "box")
    assert container.read() == content
    assert [container.records[i].codec > 0 for i in (0, -2)] == [True, False]
    nct_file("export", "box", "copy")
    assert (tmp_path / "copy").read_bytes() == content
    stored = sum(path.stat().st_size for path in container.subfiles)
    facts = info("box")
    assert (facts["stored"], facts["dead"]) == (str(stored), "0")
    assert float(facts["ratio"]) == pytest.approx(len(content) / stored, abs=0.01)
    assert stored < len(content) / 2


def test_an_array_is_compressed_over_several_directories(tmp_path):
    for name in "ab":
        os.mkdir(name)
    layout = ("nct_datafile_dirs=a:b", "nct_chunk_size=8K", "nct_codec_memory=64K")
    nct_file("import", "plain", "box", *ARRAY, *layout, "nct_codec=blosc")
    container = CompressedArray.load(tmp_path / "box")
    assert cat("box") == container.read() == FIELD
    assert [path.parents[2].name for path in container.subfiles] == ["a", "b"]
    nct_file("compact", "box")
    assert container.read() == FIELD
    nct_file("rm", "box")
    assert files(tmp_path) == ["a", "b", "plain"]


def test_compact_frees_the_dead_space_and_may_change_the_codec(sample):
    before = info("box")
    assert int(before["dead"]) > 0
    nct_file("compact", "box", "nct_codec=lz4:9", "nct_chunk_size=1M")
    after = info("box")
    assert (after["dead"], after["indexes"], after["size"]) == ("0", "1", "20100")
    assert int(after["stored"]) < int(before["stored"]) - int(before["dead"])
    assert sample.read() == sample_content()
    assert {record.codec for record in sample.records if record.stored} == {2}


def test_compact_waits_for_no_writer(sample):
    with open("box/nct-lock-log", "rb") as lock:
        fcntl.lockf(lock, fcntl.LOCK_SH)
        assert "open for writing" in failure("compact", "--force", "box")
    nct_file("import", "plain", "other", "nct_datafile_dirs=.")
    assert "not compressed" in failure("compact", "other")


def test_damage_is_named_and_nothing_is_made_of_it(sample):
    record = [record for record in sample.records if record.stored][-1]
    with sample.subfile(record).open("r+b") as subfile:
        subfile.seek(record.offset)
        subfile.write(b"damage")
    subfiles = sample.subfiles
    for command in (["verify", "box"], ["export", "box", "copy"], ["compact", "box"]):
        message = failure(*command)
        assert f"offsets {record.start} to {record.end - 1}" in message
        assert sample.subfile(record).name in message
    assert not os.path.exists("copy")
    assert set(subfiles) <= set(sample.subfiles)
    sample.subfile(record).unlink()
    assert "it is missing" in failure("verify", "box")


def test_a_codec_that_the_build_lacks_is_named(sample):
    objects = ROOT / "build/release"
    packages = ("inih", "liburing", "libzstd", "blosc", "fuse3")
    libraries = run("pkg-config", "--libs", *packages).stdout.split()
    run(
        *("cc", "-pthread", "-o", "lean", f"-I{ROOT}", "-DNCT_WITHOUT_LZ4"),
        ROOT / "store/codec/codec.c",
        *(objects / f"tools/file/{source.stem}.o" for source in ROOT.glob("tools/file/*.c")),
        *objects.glob("tools/arguments.o"),
        *(objects / f".libs/lib{name}.a" for name in ("hints", "engine")),
        *libraries,
    )
    for arguments in (["import", "plain", "new", "nct_codec=lz4"], ["verify", "box"]):
        result = run("./lean", *arguments, check=False)
        assert result.returncode == 1
        assert "built without the codec lz4" in result.stderr
    run("./lean", "import", "plain", "new", "nct_codec=zstd")
    assert cat("new") == FIELD
