"""examples/distribution.c, from a plugin and from a program, on both fronts and in the tools."""

import itertools
import os
import struct
import sys
from pathlib import Path

import pytest
from installed import HERE, LAUNCHERS, MPICH, PREFIX, ROOT, compile_text, flags, nct_hints, run
from xxhash import xxh64_intdigest

NCT_FILE, NCT_RUN = PREFIX / "bin/nct-file", PREFIX / "bin/nct-run"
EXAMPLE = (ROOT / "examples/distribution.c").read_text()
PATCHED = {"patched MPICH": MPICH, "patched Open MPI": ROOT / "build/openmpi"}
CONTENT = struct.pack("10000i", *range(10000))
HINTS = "distribution_name=rotated rotated:int64:head=1K rotated:int64:strip_size=333"
# With four data files, as the example's comment describes it.
HEAD, ROUNDS = (0, 1024), [(file, 333) for file in (1, 2, 3, 2, 3, 1, 3, 1, 2)]


def assert_dealt_out(directory, content=CONTENT):
    wanted, rest = [b""] * 4, content
    for file, size in itertools.chain([HEAD], itertools.cycle(ROUNDS)):
        if not rest:
            break
        wanted[file], rest = wanted[file] + rest[:size], rest[size:]
    assert [next(Path(directory).rglob(f"nct-*.{i}")).read_bytes() for i in range(4)] == wanted


@pytest.fixture(scope="module")
def plugins(tmp_path_factory):
    """The example, and a later version that turns the other way."""
    home = tmp_path_factory.mktemp("plugins")
    sources = {"first": EXAMPLE, "later": EXAMPLE.replace("round + turn", "2 * round + turn")}
    return [compile_text(text, home / name, "-shared", "-fPIC") for name, text in sources.items()]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def box(plugins):
    Path("plain").write_bytes(CONTENT)
    Path("disk").mkdir()
    hints = f"{HINTS} nct_datafile_dirs=disk:disk:disk:disk"
    run(NCT_FILE, "import", "plain", "box", hints, NCT_PLUGINS=plugins[0])


def build(front, *options):
    """Returns the launcher, and the command for a rank."""
    compiler = PATCHED[front] / "bin/mpicc" if front in PATCHED else f"mpicc.{front}"
    run(compiler, HERE / "own_distribution.c", "-I", ROOT, *options)
    if front in PATCHED:
        options = LAUNCHERS["openmpi"][1:] if "Open MPI" in front else []
        return [PATCHED[front] / "bin/mpiexec", *options], ["./a.out"]
    return LAUNCHERS[front], [NCT_RUN, "./a.out"]


@pytest.mark.parametrize("front", ["mpich", *PATCHED])
@pytest.mark.parametrize("source", ["plugin", "program"])
def test_a_job_deals_its_bytes_out(plugins, front, source):
    launcher, rank = build(front, *(["-DREGISTERS", *flags("nct")] if source == "program" else []))
    done = run(*launcher, "-n", "2", *rank, NCT_PLUGINS=plugins[0] if source == "plugin" else "")
    assert done.stdout == "same, head 1024\n" * 2
    assert_dealt_out("data")


def test_ranks_with_other_strips_create_nothing():
    source = (HERE / "own_distribution.c").read_text()
    later = EXAMPLE.replace("round + turn", "2 * round + turn")
    Path("later.c").write_text(source.replace('#include "examples/distribution.c"', later + "//"))
    run("mpicc.mpich", "later.c", "-o", "later", "-DREGISTERS", *flags("nct"))
    launcher, rank = build("mpich", "-DREGISTERS", *flags("nct"))
    done = run(*launcher, "-n", "1", *rank, ":", "-n", "1", NCT_RUN, "./later", check=False)
    assert done.stdout.count("rotated gives other strips on rank 1 than on rank 0") == 2
    assert sorted(os.listdir()) == ["a.out", "later", "later.c"]


def test_the_tools_use_the_plugin(plugins, box):
    assert_dealt_out("disk")
    variables = {"NCT_PLUGINS": plugins[0]}
    assert "rotated\nhead: 1024\n" in run(NCT_FILE, "info", "box", **variables).stdout
    found = run(NCT_FILE, "info", "box", "--range", str(1024 + 4 * 333), **variables).stdout
    assert found.startswith("data file 3: 1 bytes at 333,")
    run(NCT_FILE, "export", "box", "copy", **variables)
    assert Path("copy").read_bytes() == CONTENT
    run(NCT_RUN, "cmp", "box", "plain", **variables)
    run(NCT_RUN, sys.executable, "-c", "import os; os.truncate('box', 5000)", **variables)
    assert_dealt_out("disk", CONTENT[:5000])


def test_the_header_is_as_specified(box):
    checksum = 1
    for strip in [HEAD, *ROUNDS]:
        checksum = xxh64_intdigest(struct.pack("<QQ", *strip), seed=checksum)
    text = f"\0rotated\nhead=1024\nstrip_size=333\nchecksum:{checksum:016x}\0"
    assert text.encode() in Path("box/nct-header").read_bytes()


@pytest.mark.parametrize("state", ["missing", "changed"])
def test_without_its_code_it_is_refused_and_can_be_moved_and_removed(plugins, box, state):
    variables = {"NCT_PLUGINS": plugins[1] if state == "changed" else ""}
    cause = {"missing": '"rotated" is not registered', "changed": "rotated gives other strips"}
    refused = run(NCT_FILE, "cat", "box", check=False, **variables)
    assert (refused.returncode, refused.stdout) == (1, "") and cause[state] in refused.stderr
    refused = run(NCT_RUN, "cat", "box", check=False, **variables)
    assert (refused.returncode, refused.stdout) == (1, "")

    run(NCT_RUN, "mv", "box", "moved", **variables)
    run("cp", "-rL", "moved", "copy")
    run(NCT_FILE, "gather", "copy", **variables)
    assert run(NCT_FILE, "orphans", "disk", **variables).stdout == ""
    run(NCT_FILE, "rm", "moved", **variables)
    assert os.listdir("disk") == []
    run(NCT_RUN, "cmp", "copy", "plain", NCT_PLUGINS=plugins[0])


def test_hints_are_checked_before_a_job(plugins):
    variables = {"NCT_PLUGINS": plugins[0]}
    assert "head=1024\n" in nct_hints(HINTS, "striping_factor=2", **variables).stdout
    assert "rotated: it needs at least two data files" in nct_hints(HINTS, **variables).stderr
    refused = run(NCT_RUN, "--hint", "rotated:int:head=big", "true", check=False, **variables)
    assert '"big" is no int' in refused.stderr
    run(NCT_RUN, "true", NCT_HINTS=HINTS)  # the program may register it
