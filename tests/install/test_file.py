"""nct-file."""

import os
import random
import shutil
import signal
import subprocess
import time

import pytest
from installed import HERE, PREFIX, run
from mpi.chunked import ChunkedContainer
from mpi.container import Container
from mpi.lustre import WIDE, Component, K, Lustre, M

NCT_FILE = PREFIX / "bin/nct-file"
LAYOUT = ("nct_datafile_dirs=a:b", "distribution_name=varstrip_dist", "nct_strips=0:100;1:3K;0:7")
CONTENT = random.Random(0).randbytes(50_000)


@pytest.fixture(autouse=True)
def _in_a_directory_with_disks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        (tmp_path / name).mkdir()
    (tmp_path / "plain").write_bytes(CONTENT)


@pytest.fixture
def container(tmp_path):
    directories = [tmp_path / "a", tmp_path / "b"]
    return Container.create(
        tmp_path / "box", "simple_stripe\nstrip_size=1000", directories, CONTENT
    )


def nct_file(*arguments, **variables):
    return run(NCT_FILE, *arguments, **variables).stdout


def failure(*arguments, status=1):
    result = run(NCT_FILE, *arguments, check=False)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stderr


def cat(path):
    return subprocess.run([NCT_FILE, "cat", path], capture_output=True, check=True).stdout


def files(directory):
    return sorted(str(path.relative_to(directory)) for path in directory.rglob("*"))


def test_it_needs_no_mpi():
    assert "mpi" not in run("ldd", NCT_FILE).stdout


def test_a_container_of_version_1_opens_whole(tmp_path):
    """Never regenerate it. It holds 1,000 bytes with a hole, of which byte i is i % 251 + 1."""
    shutil.copytree(HERE / "container-1", tmp_path / "old")
    expected = bytes(0 if 600 <= i < 900 else i % 251 + 1 for i in range(1000))
    assert cat("old/sample") == expected
    assert nct_file("verify", "old/sample") == "ok: 1000 bytes in 2 data files\n"
    assert Container.load(tmp_path / "old/sample").read() == expected


def test_a_container_of_version_4_opens_whole(tmp_path):
    """Never regenerate it. It is a copy by cp -rL, and has the bytes of the one above."""
    shutil.copytree(HERE / "container-4", tmp_path / "old")
    assert cat("old") == bytes(0 if 600 <= i < 900 else i % 251 + 1 for i in range(1000))
    (tmp_path / "old/nct-generation").write_bytes(b"")
    assert "written since this copy" in failure("verify", "old")


def test_cat_and_export_give_its_bytes(container, tmp_path):
    assert cat("box") == cat("box/") == CONTENT
    nct_file("export", "box", "copy")
    assert (tmp_path / "copy").read_bytes() == CONTENT


def test_export_replaces_a_file_only_by_force(container, tmp_path):
    (tmp_path / "copy").write_text("precious")
    assert "--force replaces it" in failure("export", "box", "copy")
    assert (tmp_path / "copy").read_text() == "precious"
    assert "no plain file" in failure("export", "--force", "box", "box")
    nct_file("export", "--force", "box", "copy")
    assert (tmp_path / "copy").read_bytes() == CONTENT


@pytest.mark.parametrize(
    "content", [CONTENT, b"", b"x" + bytes(40 * M)], ids=["data", "empty", "zeros"]
)
def test_import_and_export_keep_every_byte(tmp_path, content):
    subprocess.run([NCT_FILE, "import", "-", "box", *LAYOUT], input=content, check=True)
    assert Container.load(tmp_path / "box").read() == content
    nct_file("export", "box", "copy")
    assert (tmp_path / "copy").read_bytes() == content
    assert (tmp_path / "copy").stat().st_blocks * 512 < 20 * M


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["plain", "box"], "needs nct_codec=zstd, nct_datafile_dirs"),
        (["plain", "box", "nct_datafile_dir=a"], "did you mean nct_datafile_dirs?"),
        (["plain", "box", "nct_datafile_dirs=a:c"], "/c: No such file"),
        (["plain", "plain", *LAYOUT], "plain: File exists"),
        (["missing", "box", *LAYOUT], "missing: No such file"),
        (["a", "box", *LAYOUT], "Is a directory"),
        (["a", "box", "nct_codec=lz4", LAYOUT[0]], "Is a directory"),
    ],
)
def test_a_failed_import_leaves_nothing(tmp_path, arguments, words):
    assert words in failure("import", *arguments)
    assert files(tmp_path) == ["a", "b", "plain"]


def test_a_long_import_shows_progress_and_cleans_up_after_a_signal(tmp_path):
    command = [NCT_FILE, "import", "-", "box", "nct_datafile_dirs=a:b"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for pause in (1.1, 0):
            process.stdin.write(b"x" * 17 * M)
            time.sleep(pause)
        assert b" MiB/s" in process.stderr.readline()
        process.send_signal(signal.SIGTERM)
        process.stdin.close()
        assert process.wait(60) == 1
    assert files(tmp_path) == ["a", "b", "plain"]


def test_info_tells_the_layout(container):
    lines = nct_file("info", "box").splitlines()
    assert {"size: 50000", "distribution: simple_stripe", "strip_size: 1000"} <= set(lines)
    assert (
        f"data file 1: 25000 bytes, made on host elsewhere, at {container.data_files[1]}" in lines
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3500", ["data file 1: 1 bytes at 1500, the first from offset 3500"]),
        (
            " 1.5kB + 2 KB",
            [
                "data file 0: 1000 bytes at 1000, the first from offset 2000",
                "data file 1: 1000 bytes at 500, the first from offset 1500",
            ],
        ),
    ],
)
def test_info_tells_who_holds_a_range(container, text, expected):
    lines = nct_file("info", "box", "--range", text).splitlines()
    assert [line.split(";")[0] for line in lines] == expected


def test_info_reads_a_layout_from_a_double_of_lustre(tmp_path):
    lustre = Lustre(tmp_path / "a")
    layout = [
        Component(64 * K, [5], 0, M),
        Component(M, [2, 7], M, 8 * M),
        Component(M, [], 8 * M, count=WIDE),
    ]
    lustre.set_layout(tmp_path / "plain", layout)
    variables = lustre.environment | {"LD_PRELOAD": lustre.library}
    assert "from offset 1048576: stripes of 1048576 bytes on OSTs 2 7\n" in nct_file(
        "info", "plain", **variables
    )
    lines = nct_file("info", "plain", "--range", "1023K+2562K", **variables).splitlines()
    assert [line.split(",")[0] for line in lines] == [
        f"OST {target}: {size} bytes" for target, size in ((5, K), (2, M), (7, M + 513 * K))
    ]


def test_text_from_a_header_stays_text(container):
    container.addresses[0] = ("\x1b[2J\nhost", *container.addresses[0][1:])
    container.store_header()
    assert "made on host ?[2J?host," in nct_file("info", "box")


def test_verify_names_every_fault(container):
    assert nct_file("verify", "box") == "ok: 50000 bytes in 2 data files\n"
    container.data_files[0].unlink()
    os.truncate(container.data_files[1], 10)
    errors = failure("verify", "box")
    assert "cannot reach data file 0" in errors
    assert "only 10 of 25000 bytes are left" in errors
    assert "cannot reach data file 0" in failure("export", "box", "copy")
    assert not os.path.exists("copy")
    (container.path / "nct-sizes").write_bytes(b"\1")
    assert "damaged in nct-sizes" in failure("verify", "box")


def test_verify_tells_that_a_copy_has_no_data_of_its_own(container):
    shutil.copytree("box", "copy")
    assert "no data file 0 of its own" in failure("verify", "copy")
    nct_file("gather", "copy")
    container.remove()
    assert cat("copy") == CONTENT


def test_rm_removes_all_or_nothing_unless_forced(container, tmp_path):
    container.data_files[0].unlink()
    before = files(tmp_path)
    assert "nothing was removed" in failure("rm", "box")
    assert files(tmp_path) == before
    assert container.data_files[0].name in run(NCT_FILE, "rm", "--force", "box").stderr
    assert files(tmp_path) == ["a", "b", "plain"]


def test_rm_takes_only_containers(container, tmp_path):
    errors = failure("rm", "plain", "a", "box")
    assert "plain: no container" in errors
    assert "2 of 3 were not removed" in errors
    assert files(tmp_path) == ["a", "b", "plain"]


def test_a_full_disk_is_an_error(container):
    with open("/dev/full", "wb") as full:
        assert subprocess.run([NCT_FILE, "cat", "box"], stdout=full, check=False).returncode == 1


@pytest.mark.parametrize("arguments", [[], ["dance"], ["cat"], ["cat", "--force", "box"], ["-x"]])
def test_wrong_usage(arguments):
    assert "Usage: nct-file" in failure(*arguments, status=2)


@pytest.mark.parametrize("text", ["", "-1", "1+0", "1+2+3", "1-5", "9999999T"])
def test_a_bad_range_is_refused(container, text):
    assert "is not OFFSET" in failure("info", "box", "--range", text)


ARRAY = ("distribution_name=chunked_dist", "chunked=10x24x25", "chunked_item=4")


def test_a_chunked_container_of_version_1_opens_whole(tmp_path):
    """Never regenerate it. Of its 1,000 bytes, byte i is i % 251 + 1."""
    shutil.copytree(HERE / "chunked-1", tmp_path / "old")
    assert cat("old") == bytes(i % 251 + 1 for i in range(1000))
    assert nct_file("verify", "old") == "ok: 1000 bytes in 3 data files\n"


@pytest.mark.parametrize(
    "more", ["nct_chunk_size=1K", "nct_chunk_steps=2", "nct_datafile_dirs=a:b"]
)
def test_an_array_is_laid_out_anew_and_comes_back(tmp_path, more):
    nct_file("import", "plain", "box", *ARRAY, "nct_array_offset=11", more)
    assert ChunkedContainer.load(tmp_path / "box").read() == CONTENT
    os.rename("box", "moved")
    nct_file("export", "moved", "copy")
    assert (tmp_path / "copy").read_bytes() == CONTENT
    nct_file("rm", "moved")
    assert files(tmp_path) == ["a", "b", "copy", "plain"]


def test_info_tells_what_a_slice_touches():
    layout = "nct_chunk_shape=5,6,5", "striping_factor=5", "nct_chunk_order=row_major"
    nct_file("import", "plain", "box", *ARRAY, *layout)
    assert "array: 10,24,25\nitem: 4\narray offset: 0\nchunk shape: 5,6,5\n" in nct_file(
        "info", "box"
    )
    assert nct_file("info", "box", "--slice", ": , :, 7") == (
        "chunks: 8, of up to 4800 bytes together\nbytes: 960\ndata files: 1 of 5\n"
        "data file 1: 960 bytes\n"
    )
    assert "bytes: 24\ndata files: 1 of 5\n" in nct_file("info", "box", "--slice", ":,0,0,:2")
    assert "bytes: 40\ndata files: 2 of 5\n" in nct_file("info", "box", "--range", "0+40")
    assert "within 0:24" in failure("info", "box", "--slice", "0,24,0")
    assert "needs 3 parts" in failure("info", "box", "--slice", "0,0")
    assert "needs the array" in failure("import", "plain", "other", ARRAY[0])


@pytest.mark.parametrize("name", ["nct-array", "nct-length"])
def test_an_array_without_its_records_is_refused(name):
    nct_file("import", "plain", "box", *ARRAY)
    os.unlink(f"box/{name}")
    assert name in failure("cat", "box")
