"""What scripts/build installs, used as the manual says."""

import re
from pathlib import Path

import pytest
from installed import DISTRIBUTIONS, METHODS, MPICH, PREFIX, ROOT, exported, flags, nct_hints, run


def test_the_libnct_example(tmp_path):
    run("cc", ROOT / "examples/column.c", *flags("nct"), cwd=tmp_path)
    assert run("./a.out", cwd=tmp_path).stdout == "row 999 of column 7 holds 999\n"


@pytest.mark.parametrize("compiler", [MPICH / "bin/mpicc", "mpicc.mpich"], ids=["own", "stock"])
def test_the_mpi_example_is_served_whichever_mpich_built_it(tmp_path, compiler):
    run(compiler, ROOT / "examples/interleaved.c", cwd=tmp_path)
    result = run(MPICH / "bin/mpiexec", "-n", "2", "./a.out", cwd=tmp_path)
    assert sorted(result.stdout.splitlines()) == [
        "rank 0 read 199998 last",
        "rank 1 read 199999 last",
    ]
    assert "nct: interleaved.dat: method adaptive, 2 ranks" in result.stderr


def test_mpicc_binds_its_own_library_whatever_the_search_path(tmp_path):
    run(MPICH / "bin/mpicc", ROOT / "examples/interleaved.c", cwd=tmp_path)
    stock = Path(run("cc", "-print-file-name=libmpich.so.12").stdout.strip()).parent
    assert f"{MPICH}/lib/libmpich" in run("ldd", tmp_path / "a.out", LD_LIBRARY_PATH=stock).stdout


@pytest.mark.parametrize("order", ["without libnct", "libnct first", "libnct last"])
def test_a_registered_method_reaches_the_device(tmp_path, order):
    libraries = {
        "without libnct": [],
        "libnct first": flags("nct"),
        "libnct last": ["-lmpich", *flags("nct")],
    }[order]
    source = Path(__file__).with_name("own_method.c")
    run(MPICH / "bin/mpicc", source, "-Wl,--no-as-needed", *libraries, cwd=tmp_path)
    assert run("./a.out", cwd=tmp_path).stdout == "asked about 3 holes\n"
    assert (tmp_path / "data").read_bytes() == b"a\0b\0c\0d"


def test_libnct_a_module_and_a_patched_mpi_share_their_methods(tmp_path):
    run("cc", "-shared", "-fPIC", *flags("nct")[:1], ROOT / "examples/plugin.c", cwd=tmp_path)
    source = Path(__file__).with_name("own_method.c")
    run(MPICH / "bin/mpicc", source, *flags("nct"), "-o", "own", cwd=tmp_path)
    command = [PREFIX / "bin/nct-run", "--stats", "./own"]
    assert run(*command, cwd=tmp_path).stdout == "asked about 3 holes\n"
    selected = {"NCT_PLUGINS": "./a.out", "NCT_HINTS": "nct_ds_method=small_holes"}
    assert "method small_holes" in run(*command, cwd=tmp_path, **selected).stderr


def test_only_public_names_are_exported():
    views = {"nct_create_view", "nct_destroy_view", "nct_read", "nct_write", "nct_last_error"}
    versioned = {f"{name}@@NCT_1" for name in METHODS | views}
    versioned |= {f"{name}@@NCT_2" for name in DISTRIBUTIONS}
    assert exported(PREFIX / "lib/libnct.so") == versioned | {"NCT_1", "NCT_2"}
    in_mpich = exported(MPICH / "lib/libmpich.so")
    assert {name for name in in_mpich if "nct_" in name.lower()} == METHODS | DISTRIBUTIONS


def test_each_program_and_function_has_a_man_page():
    functions = re.findall(
        r"^NCT_API .*?(\w+)\(", (PREFIX / "include/nct.h").read_text(), re.MULTILINE
    )
    programs = {program.stem for program in (PREFIX / "bin").iterdir()}  # without an MPI's suffix
    assert "nct_plugin_init" in functions
    pages = [f"man3/{name}.3" for name in functions] + [f"man1/{name}.1" for name in programs]
    for page in pages:
        text = (PREFIX / "share/man" / page).read_text()
        if text.startswith(".so "):
            text = (PREFIX / "share/man" / text.split()[1]).read_text()
        assert Path(page).stem in re.search(r"\.SH NAME\n(.*)", text)[1]


def test_no_libtool_archive_is_installed():
    assert not list(PREFIX.rglob("*.la"))


def test_the_manual_has_the_current_table_of_hints():
    table = nct_hints("--markdown").stdout
    assert "`nct_ds_method`" in table
    assert table in (ROOT / "docs/users/hints.md").read_text()


def test_nct_hints_lists_values_and_defaults():
    listing = nct_hints().stdout
    assert "nct_locking" in listing
    assert "auto, always, trusted or off" in listing


def test_nct_hints_prints_what_nct_reads():
    result = nct_hints(
        "NCT_Buffer_Size=4", "MiB", "nct_locking=off", "cb_nodes=2", NCT_HINTS="nct_locking=Always"
    )
    assert result.returncode == 0
    assert result.stdout == "nct_buffer_size=4194304\ncb_nodes=2\nnct_locking=always\n"


def test_nct_hints_reports_every_mistake():
    result = nct_hints("nct_method=naive", "nct_bandwidth=fast")
    assert result.returncode == 1
    assert "did you mean nct_ds_method?" in result.stderr
    assert 'nct_bandwidth cannot be "fast"' in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.tar.gz"], "there is no tarball or tree missing.tar.gz"),
        (["--enable-fortran"], "flags for configure go after --"),
        (["--prefix"], "--prefix needs a directory"),
    ],
)
def test_build_mpich_names_a_bad_argument(arguments, cause):
    result = run(ROOT / "scripts/build-mpich", *arguments, check=False)
    assert result.returncode == 1
    assert cause in result.stderr
