"""Site files and plugins, as nct-hints and nct-run see them."""

import re

import pytest
from installed import PREFIX, ROOT, compile_text, nct_hints, nct_run, run

SELECT = "nct_ds_method=small_holes"


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    path = tmp_path_factory.mktemp("plugin") / "plugin.so"
    source = ROOT / "examples/plugin.c"
    run(
        "cc",
        "-shared",
        "-fPIC",
        "-fvisibility=hidden",
        "-I",
        PREFIX / "include",
        source,
        "-o",
        path,
    )
    return path


def test_the_site_file_of_the_manual(tmp_path):
    site = tmp_path / "site.ini"
    site.write_text(
        re.search(r"```ini\n(.*?)```", (ROOT / "docs/users/hints.md").read_text(), re.DOTALL)[1]
    )
    assert nct_hints("--site", site).returncode == 0
    result = nct_hints("--path", "/scratch/ann/a.nc", "nct_locking=off", NCT_HINTS_FILE=site)
    assert sorted(result.stdout.split()) == [
        "cb_nodes=4",
        "nct_bandwidth=2000000000",
        "nct_buffer_size=16777216",
        "nct_locking=off",
    ]
    assert "do not switch NCT on" in nct_hints("--site", site, "--path", "/nct-none/a.nc").stderr


def test_every_section_is_checked(tmp_path):
    (tmp_path / "site.ini").write_text("[/nct-none]\nnct_bufsize = 1M\n")
    result = nct_hints("--site", "site.ini", cwd=tmp_path)
    assert result.returncode == 1
    assert "site.ini:2: nct_bufsize is not a hint; did you mean nct_buffer_size?" in result.stderr


def test_the_tools_know_a_plugins_method_under_any_of_its_names(plugin):
    plugins = f":{plugin}: ./plugin.so ::{plugin}"
    assert nct_hints(SELECT, NCT_PLUGINS=plugins, cwd=plugin.parent).stdout == SELECT + "\n"
    assert nct_run("--hint", SELECT, "true", NCT_PLUGINS=plugin).returncode == 0


def test_a_bare_name_does_not_load_from_the_current_directory(plugin):
    result = nct_hints(SELECT, NCT_PLUGINS="plugin.so", cwd=plugin.parent, LD_LIBRARY_PATH="/none")
    assert result.returncode == 1
    assert "start with ./" in result.stderr


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (None, "it has no function nct_plugin_init"),
        ("return 1;", "nct_plugin_init failed"),
        ("int missing(void); return missing();", "undefined symbol: missing"),
        ('return add("naive", never, 0);', 'cannot register the method "naive": the name is taken'),
        ("return add(0, never, 0);", 'cannot register the method "": its name'),
    ],
)
def test_a_broken_plugin_is_named(tmp_path, body, cause):
    source = "#include <nct.h>\nuint64_t never(const nct_hole *hole, void *arg) { return 0; }\n"
    if body:
        source += f"int nct_plugin_init(nct_register_fn add) {{ {body} }}"
    broken = compile_text(source, tmp_path / "broken.so", "-shared", "-fPIC")
    result = nct_hints("--check", NCT_PLUGINS=broken)
    assert result.returncode == 1
    assert f"broken.so: {cause}" in result.stderr


def test_an_overlong_list_of_plugins_is_refused():
    assert "NCT_PLUGINS is longer than 4095" in nct_hints("--check", NCT_PLUGINS=":" * 4096).stderr


@pytest.mark.parametrize("section", ["$SCRATCH", "${SCRATCH}/*.nc", "~/"])
def test_a_section_may_name_a_variable(tmp_path, section):
    site = tmp_path / "site.ini"
    site.write_text(f"[{section}]\nnct_locking = always\n")

    def hints_of(path, **variables):
        return nct_hints("--site", site, "--path", path, **variables).stdout

    assert hints_of("/work/a.nc", SCRATCH="/work", HOME="/work") == "nct_locking=always\n"
    assert hints_of("/other/a.nc", SCRATCH="/work", HOME="/work") == ""
    assert hints_of("/a.nc", SCRATCH="", HOME="") == ""
    checked = nct_hints("--site", site, SCRATCH="", HOME="")
    assert checked.returncode == 1
    assert "is not set" in checked.stderr


def test_a_check_names_the_nearest_key(tmp_path):
    site = tmp_path / "site.ini"
    site.write_text("romio_cb_wirte = disable\n")
    for arguments in (["--site", site], ["romio_cb_wirte=disable"]):
        assert "did you mean romio_cb_write?" in nct_hints(*arguments).stderr


@pytest.mark.parametrize(
    "command",
    [
        "nct-hints chunked=1,024",
        "nct-hints --explain 0-1,024",
        "mpi-pattern-bench --pattern 0-1,024",
        "mpi-pattern-bench --array 1,024",
    ],
)
def test_digit_groups_are_not_taken_for_a_list(tmp_path, command):
    program, *arguments = command.split()
    result = run(PREFIX / "bin" / program, *arguments, cwd=tmp_path, check=False)
    assert result.returncode != 0
    assert "1,024" in result.stderr
