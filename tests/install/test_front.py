"""nct-run and libnct-mpi, as installed."""

import os
import shutil

import pytest
from installed import (
    DISTRIBUTIONS,
    HERE,
    LAUNCHERS,
    METHODS,
    PREFIX,
    compile_for_each_mpi,
    compile_text,
    exported,
    flags,
    nct_hints,
    nct_run,
    run,
)

NCT_RUN = PREFIX / "bin/nct-run"
LIBRARY = PREFIX / "lib/libnct-mpi.so.0"
SERVED = "nct: data: method adaptive"
FORTRAN = """
use mpi
integer :: file, err
call MPI_Init(err)
call MPI_File_open(MPI_COMM_WORLD, 'data', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file, err)
call MPI_File_close(file, err)
call MPI_Finalize(err)
end
"""

each_mpi = pytest.mark.parametrize("mpi", LAUNCHERS)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return compile_for_each_mpi("plain", tmp_path_factory)


def launch(mpi, directory, *command, **variables):
    result = run(*LAUNCHERS[mpi], "-n", "1", *command, cwd=directory, **variables)
    assert (directory / "data").read_bytes()[::2] == b"abcd"
    return result


def copy_installation(place):
    shutil.copytree(PREFIX, place, symlinks=True)
    return place / "bin/nct-run"


def variable(name, *options, **variables):
    result = nct_run(*options, "printenv", name, **variables)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.removesuffix("\n")


@each_mpi
def test_an_existing_binary_is_served(tmp_path, plain, mpi):
    assert SERVED in launch(mpi, tmp_path, NCT_RUN, "--stats", plain[mpi]).stderr


def test_nct_run_alone_opts_in_and_prints_nothing(tmp_path, plain):
    assert launch("mpich", tmp_path, NCT_RUN, plain["mpich"]).stderr == ""
    launch_with_bad_plugin = nct_run(plain["mpich"], cwd=tmp_path, NCT_PLUGINS="/nct-none.so")
    assert launch_with_bad_plugin.returncode != 0  # only a served file loads plugins
    assert nct_run(plain["mpich"], cwd=tmp_path).returncode == 0


@each_mpi
def test_linking_serves_the_files_that_opt_in(tmp_path, mpi):
    run(f"mpicc.{mpi}", HERE / "plain.c", *flags("nct-mpi"), cwd=tmp_path)
    assert SERVED in launch(mpi, tmp_path, "./a.out", NCT_HINTS="nct_stats=stderr").stderr


@pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
def test_linking_fortran_survives_as_needed(tmp_path):
    (tmp_path / "main.f90").write_text(FORTRAN)
    run("mpif90.mpich", "-Wl,--as-needed", "main.f90", *flags("nct-mpi"), cwd=tmp_path)
    assert SERVED in run("./a.out", cwd=tmp_path, NCT_HINTS="nct_stats=stderr").stderr


@each_mpi
def test_a_method_registered_through_libnct_reaches_the_module(tmp_path, mpi):
    run(f"mpicc.{mpi}", HERE / "own_method.c", *flags("nct"), cwd=tmp_path)
    assert launch(mpi, tmp_path, NCT_RUN, "./a.out").stdout == "asked about 3 holes\n"


@pytest.mark.parametrize("libdir", ["lib", "lib64"])
def test_a_moved_installation_uses_its_own_files(tmp_path, plain, libdir):
    (tmp_path / "link").symlink_to(copy_installation(tmp_path / "moved"))
    libraries = (tmp_path / "moved/lib").rename(tmp_path / "moved" / libdir)
    preloaded = run(tmp_path / "link", "printenv", "LD_PRELOAD").stdout
    assert preloaded == f"{libraries / LIBRARY.name}\n"
    assert SERVED in launch("mpich", tmp_path, "./link", "--stats", plain["mpich"]).stderr


def test_a_missing_module_leaves_the_file_to_the_mpi(tmp_path, plain):
    moved = copy_installation(tmp_path / "moved")
    (tmp_path / "moved/lib/nct/mpich.so").unlink()
    stderr = launch("mpich", tmp_path, moved, "--stats", plain["mpich"]).stderr
    assert "leaving all files to the MPI" in stderr
    assert "nct/mpich.so" in stderr


@pytest.mark.parametrize(
    ("disguise", "cause"),
    [("", "neither the standard ABI"), ("void MPIR_Dup_fn(void) {}", "undefined symbol")],
    ids=["foreign", "incomplete"],
)
def test_a_wrong_mpi_is_named_and_gets_its_calls(tmp_path, disguise, cause):
    stub = """
        int PMPI_Type_get_envelope(void) { return 0; }
        int PMPI_File_sync(int file) { return file + 1; }
        int MPI_File_sync(int file) { return file + 1; }
    """
    library = compile_text(stub + disguise, tmp_path / "libstub.so", "-shared", "-fPIC")
    main = "int MPI_File_sync(int); int main(void) { return MPI_File_sync(41); }"
    result = nct_run(compile_text(main, tmp_path / "main", library))
    assert result.returncode == 42
    assert "libstub.so" in result.stderr
    assert cause in result.stderr


@pytest.mark.parametrize("name", ["my tools", "a:b"])
def test_a_place_that_cannot_be_preloaded_is_refused(tmp_path, name):
    result = run(copy_installation(tmp_path / name), "true", check=False)
    assert result.returncode == 125
    assert "a space or a colon" in result.stderr


def test_a_program_without_mpi_keeps_its_arguments_and_status():
    result = nct_run("sh", "-c", 'echo "$@" $NCT_RUN; exit 7', "sh", "--stats", "--hint")
    assert (result.returncode, result.stdout, result.stderr) == (7, "--stats --hint 1\n", "")


def test_the_library_goes_last_and_once():
    assert variable("LD_PRELOAD", LD_PRELOAD="libm.so.6") == f"libm.so.6:{LIBRARY}"
    assert variable("LD_PRELOAD", NCT_RUN) == str(LIBRARY)


def test_options_overrule_the_environment():
    options = ["--stats", "--hint", "nct_buffer_size=4 MiB", "--hint", "note='a b=c'"]
    hints = variable("NCT_HINTS", *options, NCT_HINTS="nct_buffer_size=1,nct_stats=off;cb_nodes=2")
    assert nct_hints("--check", NCT_HINTS=hints).stdout.splitlines() == [
        "cb_nodes=2",
        "nct_stats=stderr",
        "nct_buffer_size=4194304",
        "note=a b=c",
    ]


def test_a_method_in_the_environment_may_be_the_programs_own():
    assert variable("NCT_HINTS", NCT_HINTS="nct_ds_method=mine") == "nct_ds_method=mine"


@pytest.mark.parametrize(
    ("options", "environment", "cause"),
    [
        (["--hint", "nct_locking=maybe"], "", 'nct_locking cannot be "maybe"'),
        (["--hint", "nct_ds_method=mine"], "", 'nct_ds_method cannot be "mine"'),
        (["--hint", "nct_method=naive"], "", "did you mean nct_ds_method?"),
        (["--hint", "naive"], "", "expected key=value"),
        ([], "nct_buffer_size=0", "NCT_HINTS: nct_buffer_size cannot be"),
        (["--fast"], "", "Usage"),
    ],
)
def test_mistakes_stop_the_command(options, environment, cause):
    result = nct_run(*options, "echo", "ran", NCT_HINTS=environment)
    assert (result.returncode, result.stdout) == (125, "")
    assert cause in result.stderr


def test_exit_statuses_are_the_shells(tmp_path):
    (tmp_path / "text").touch()
    assert nct_run().returncode == 125
    assert nct_run(tmp_path / "text").returncode == 126
    assert nct_run("nct-no-such-command").returncode == 127


def test_a_static_program_runs_with_a_warning(tmp_path):
    compile_text("int main(void) { return 3; }", tmp_path / "static", "-static")
    result = nct_run("static", PATH=f"/nct-none:{tmp_path}")
    assert result.returncode == 3
    assert "without NCT: it is statically linked" in result.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize(("mode", "word"), [(0o4700, "setuid"), (0o2710, "setgid")])
def test_a_setuid_program_runs_with_a_warning(tmp_path, mode, word):
    program = compile_text("int main(void) { return 3; }", tmp_path / "program")
    os.chown(program, 65534, 65534)
    program.chmod(mode)
    result = nct_run(program)
    assert result.returncode == 3
    assert f"without NCT: it is {word}" in result.stderr


def test_the_front_exports_only_unversioned_names_of_mpi_and_of_libc():
    libc = run("cc", "-print-file-name=libc.so.6").stdout.strip()
    names = exported(LIBRARY) - {name.split("@")[0] for name in exported(libc)}
    assert {"MPI_File_open", "PMPI_File_open"} <= names
    assert all(name.startswith(("MPI_", "PMPI_")) and "@" not in name for name in names)


@each_mpi
def test_a_module_names_no_mpi_and_shares_the_registry(mpi):
    module = PREFIX / f"lib/nct/{mpi}.so"
    assert "libmpi" not in run("readelf", "-d", module).stdout
    names = {name for name in exported(module) if not name.startswith("nct_connect_module_")}
    assert names == METHODS | DISTRIBUTIONS
