"""Hints, lists, commands and names as people really type them."""

import os
import re
from contextlib import closing
from pathlib import Path

import pytest
from nct_tune import hint_keys
from nct_tune.lustre.benchmark import parse_command
from nct_tune.store import Store
from nct_tune.units import split_list

from .tool import BENCH

ROOT = Path(__file__).resolve().parents[2]
LATIN_1 = os.fsdecode(b"donn\xe9es")


def test_the_keys_are_those_that_nct_knows():
    own = re.findall(r'\] = \{"(\w+)"', (ROOT / "hints/table.c").read_text())
    (listed,) = re.findall(
        r"mpi_keys\[\] =(.*?)NULL", (ROOT / "hints/spelling.c").read_text(), re.DOTALL
    )
    assert sorted(hint_keys.KEYS) == sorted(own + re.findall(r'"(\w+)"', listed))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("nct_bufer_size", "nct_buffer_size"),
        ("codec", "nct_codec"),
        ("NCT-Locking", "nct_locking"),
        ("romio_cb_wirte", "romio_cb_write"),
    ],
)
def test_a_misspelt_hint_is_refused_wherever_it_stands(tune, typed, meant):
    campaign = f'''{{"actions": [{{"options": [{{"hints": {{"{typed}": 1}}}}],
        "benchmarks": [{{"cmd": "true"}}]}}]}}'''
    (tune.directory / "campaign.json").write_text(campaign)
    for arguments in (
        f"grid --contender mine:{typed}=1",
        f"grid --hint {typed}=1",
        f"patterns --hint {typed}=1",
        "lustre campaign campaign.json",
    ):
        assert f"did you mean {meant}?" in tune.run(arguments, status=2)


@pytest.mark.parametrize("key", ["NCT_Codec", "romio_no_indep_rw", "nc_ibuf_size", "my_own_key"])
def test_other_keys_pass(key):
    assert hint_keys.check_key(key) is None


@pytest.mark.parametrize("text", ["1,024", "8,1,000,000", "65,536", "0-4,096"])
def test_a_comma_that_may_group_digits_is_refused(text):
    with pytest.raises(ValueError, match="one number or two"):
        split_list(text)


def test_other_lists_pass(tune):
    assert split_list("64,128,256, 65, 536,1K,0") == ["64", "128", "256", "65", "536", "1K", "0"]
    assert "one number or two" in tune.run("grid --data 1,024", status=2)


@pytest.mark.parametrize(
    "command",
    [
        "ior >out.txt",
        "ior 2>>log",
        "a|b",
        "a; b",
        "ior -o $SCRATCH/x",
        "ior -o ~/x",
        "X=1 ior",
        "a &",
    ],
)
def test_a_command_that_needs_a_shell_is_refused(command):
    with pytest.raises(ValueError, match="no shell runs the command"):
        parse_command(command)


@pytest.mark.parametrize("command", ["sh -c 'a >b; $X'", 'echo ">" \\;', "env X=1 ior -o a~#"])
def test_a_command_may_quote_such_words(command):
    assert parse_command(parse_command(command)) == parse_command(command)


def test_a_grid_in_a_directory_whose_name_is_latin_1(tune):
    (tune.directory / LATIN_1).mkdir()
    tune.run(
        f"grid {LATIN_1} --name {LATIN_1} --mpi 'm=mpiexec.mpich {BENCH}' --cell 64/64 --size 1M "
        "--repeats 1 --min-time 1ms --reruns 0 --direction read --only romio,nct"
    )
    assert [row["verdict"] for row in tune.rows()] == ["ok", "ok"]


def test_statistics_of_a_file_whose_name_is_latin_1(tune):
    tune.directory /= LATIN_1
    tune.directory.mkdir()
    record = tune.record(file=tune.directory / "data")
    assert record["path"].endswith("donn\N{LATIN SMALL LETTER E WITH ACUTE}es/data")
    stats = tune.directory / "stats"
    advice = tune.run("advise stats")
    stats.write_bytes(stats.read_text().encode("latin-1"))  # as a release wrote it
    assert tune.run("advise stats") == advice


def test_a_campaign_that_is_running_is_not_started_again(tune):
    with closing(Store(tune.directory / "nct-tune.db")) as running:
        running.claim("grid")
        running.campaigns()  # SQLite's own locks come and go
        assert "another nct-tune is running" in tune.scripted(["x:"], "--cell 8/8", status=2)
        tune.scripted(["x:"], "--cell 8/8 --repeats 1 --name other")
    tune.scripted(["x:"], "--cell 8/8 --repeats 1")
