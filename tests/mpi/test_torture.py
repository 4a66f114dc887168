"""A short, seeded share of nct-torture, and its command line."""

import json
import subprocess

import pytest

from . import settings
from .call_forms import DIRECTIONS
from .ways import WAYS

pytestmark = [pytest.mark.plain, pytest.mark.slow]


def torture(directory, ranks, options, status=0):
    done = subprocess.run(
        [*settings.driver_command(ranks, "nct-torture"), *options.split()],
        cwd=directory,
        env=settings.driver_environment(),
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def ways_taken(stats):
    reports = [json.loads(line) for line in stats.read_text().splitlines()]
    parts = [report[direction]["collective"] for report in reports for direction in DIRECTIONS]
    return {way for way in WAYS if any(part[way]["bytes"] for part in parts)}


# Ranks that poll are slow when they share a core.
@pytest.mark.parametrize(("ranks", "operations"), [(1, 15000), (2, 60000), (4, 1)])
def test_no_byte_is_lost(tmp_path, ranks, operations):
    stats = tmp_path.with_name(f"{tmp_path.name}.json")
    options = f"--seed 1 --operations {operations} --hint nct_stats={stats}"
    assert "No fault in " in torture(tmp_path, ranks, options)
    assert ranks != 2 or ways_taken(stats) == set(WAYS)
    assert not list(tmp_path.iterdir())


def test_sixteen_ranks_take_every_way(file, tmp_path):
    if not file.job.identity().open_mpi:
        pytest.skip("MPICH's ranks poll, which takes minutes where so many share a core")
    options = f"--seed 1 --rounds 2 --size 256K --hint nct_stats={file.stats_path}"
    assert "No fault in " in torture(tmp_path, 16, options)
    assert ways_taken(file.stats_path) == set(WAYS)


@pytest.mark.parametrize(
    ("ranks", "operations", "layout"),
    [
        (1, 8000, ""),
        (2, 30000, ""),
        (2, 20000, "--hint distribution_name=chunked_dist"),
        (2, 6000, "--hint nct_codec=zstd"),
    ],
)
def test_no_byte_is_lost_in_containers(tmp_path, ranks, operations, layout):
    stats = tmp_path.with_name(f"{tmp_path.name}.json")
    options = f"--seed 1 --operations {operations} --container .:.:. {layout}"
    assert "No fault in " in torture(tmp_path, ranks, f"{options} --hint nct_stats={stats}")
    reports = [json.loads(line) for line in stats.read_text().splitlines()]
    assert reports and all(report["data_files"] for report in reports)
    assert ways_taken(stats) == ({"alone"} if ranks == 1 or "codec" in layout else set(WAYS))
    if layout:  # else each round draws its own
        key, value = layout.removeprefix("--hint ").split("=")
        assert {report["hints"].get(key, "").split(":")[0] for report in reports} == {value}
    assert not list(tmp_path.iterdir())


def test_a_seed_replays_the_same_calls(tmp_path):
    first, again, other = (
        torture(tmp_path, 2, f"--seed {seed} --rounds 2").split(":")[0] for seed in (7, 7, 9)
    )
    assert first == again != other


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--hint nct_ds_method=off", "NCT does not serve the file"),
        ("--hint nct_buffer_size=much", 'nct_buffer_size cannot be "much"'),
        ("missing", "cannot create missing/nct-torture."),
        ("--threads 0", "--threads: '0' is not a whole number from 1 to 16"),
    ],
)
def test_what_keeps_it_from_running_is_named(tmp_path, options, message):
    assert message in torture(tmp_path, 1, options, status=2)
    assert not list(tmp_path.iterdir())
