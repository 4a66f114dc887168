"""What mpi-pattern-bench measures and reports."""

import math
import statistics
import subprocess

import pytest

EXACT = "exact:romio_ds_read=disable,romio_ds_write=disable"
SLIDES = "1 1 0-1024,1024-1024,1024 test.dat {} 64K"


def results(report):
    return [result for cell in report["cells"] for result in cell["results"]]


def test_the_arguments_of_the_slides(bench):
    report = bench.json(SLIDES.format("enable read"))
    (cell,) = report["cells"]
    assert (cell["direction"], cell["blocks"], cell["extent"]) == ("read", 2, 4096)
    assert (cell["fill_level"], cell["bytes_per_call"]) == (0.5, 2048)
    assert cell["bytes_per_pass"] == 2**19
    assert report["options"]["file"] == "test.dat"
    assert report["settings"][0]["hints"] == {
        "romio_ds_read": "enable",
        "romio_ds_write": "enable",
        "ind_rd_buffer_size": "65536",
        "ind_wr_buffer_size": "65536",
    }
    assert not cell["results"][0]["served_by_nct"]


@pytest.mark.parametrize("direction", ["read", "write"])
def test_a_method_name_selects_nct(bench, direction):
    report = bench.json(SLIDES.format(f"adaptive {direction}"))
    assert report["settings"][0]["hints"]["nct_ds_method"] == "adaptive"
    assert [(r["verdict"], r["served_by_nct"]) for r in results(report)] == [("ok", True)]


def test_tuples_put_data_where_the_slides_say(bench, tmp_path):
    bench.run(
        "--pattern 0-1024,1024-1024,1024 --offset 100 --size 8K --write --target new "
        f"--setting {EXACT} --file data --keep"
    )
    written = [byte != 0 for byte in (tmp_path / "data").read_bytes()]
    assert written == [False] * 100 + (([True] * 1024 + [False] * 1024) * 4)[:-1024]


@pytest.mark.parametrize(
    ("ranks", "options"),
    [
        (1, "--cache cold --sync"),
        (1, f"--target new --setting {EXACT}"),
        (2, "--ranks interleaved"),
        (2, "--ranks partitioned"),
        (2, "--collective"),
    ],
)
def test_every_mode_moves_and_verifies_all_whole_patterns(bench, ranks, options):
    report = bench.json(
        f"--cell 100/0 --pattern 5-3,70-11,13 --offset 7 --read --write {options}", ranks
    )
    per_pass = [65536 // extent // ranks * ranks * data for data, extent in [(100, 100), (14, 102)]]
    assert [r["samples"][0]["bytes"] for r in results(report)] == per_pass * 2
    assert {r["verdict"] for r in results(report)} == {"ok"}


def test_ways_to_name_patterns_and_sizes(bench):
    report = bench.json("--cell '1k/1 kB,8/0' --hole 2KiB --data 5000 --cell 1/1 --call-size 1kb")
    assert [(c["pattern"], c["bytes_per_call"]) for c in report["cells"]] == [
        ("1024/1000", 1024),
        ("8/0", 1000),
        ("5000/2048", 5000),
        ("1/1", 1000),
    ]


def test_a_setting_overrides_common_hints(bench):
    report = bench.json("--cell 8/8 --setting 'a:x=1, p:q = 2' --setting b: --hint x=3,4")
    assert [s["hints"] for s in report["settings"]] == [{"x": "1", "p:q": "2"}, {"x": "3,4"}]


def test_figures_follow_from_the_samples(bench):
    report = bench.json(
        f"--cell 64/64,1000/100 --repeats 4 --setting stock: --setting {EXACT} "
        "--setting nct:fault=pose-as-nct"
    )
    assert report["version"] == 1
    assert "MPI" in report["mpi_library"]
    medians = []
    for cell in report["cells"]:
        rates = [[s["bytes"] / s["seconds"] for s in r["samples"]] for r in cell["results"]]
        medians.append([statistics.median(samples) for samples in rates])
        for result, samples, median in zip(cell["results"], rates, medians[-1], strict=True):
            assert len(samples) == 4
            assert result["bytes_per_second"] == pytest.approx(median)
            assert result["spread"] == pytest.approx((max(samples) - min(samples)) / median)
            assert result["ratio"] == pytest.approx(median / medians[-1][0])
    stock, _, nct = report["summary"]
    assert stock["worst_cell"] is None
    assert nct["geometric_mean"] == pytest.approx(math.prod(m[2] / m[0] for m in medians) ** 0.5)
    assert nct["worst_cell"]["ratio"] == pytest.approx(min(m[2] / max(m[:2]) for m in medians))


def test_min_time_repeats_passes(bench):
    report = bench.json("--cell 1000/1000 --size 2000 --read --write --min-time 20ms")
    assert len(results(report)) == 2
    for result in results(report):
        (sample,) = result["samples"]
        assert sample["seconds"] >= 0.02
        assert sample["bytes"] == 1000 * sample["passes"]


@pytest.mark.parametrize("cache", ["warm", "cold"])
def test_settings_rotate_and_meet_the_same_cache(bench, tmp_path, cache):
    if subprocess.check_output(["stat", "-f", "-c", "%T", tmp_path], text=True).strip() == "tmpfs":
        pytest.skip("tmpfs has no cold state")
    settings = " ".join(f"--setting {name}:fault=tell-{name}" for name in "abc")
    opens = bench.run(f"--cell 64/64 --write --cache {cache} --repeats 3 {settings}").stderr
    warm_up, repeats = "abc", "abcbcacab"
    assert opens.splitlines() == [f"tell-{name} {cache}" for name in warm_up + repeats]


def test_cold_samples_make_one_pass(bench):
    (result,) = results(bench.json("--cell 64/64 --cache cold --min-time 10"))
    assert result["samples"][0]["passes"] == 1


@pytest.mark.parametrize("target", ["prefilled", "new"])
def test_a_deadline_stops_between_calls(bench, target):
    report = bench.json(
        f"--cell 64/64 --read --write --target {target} --deadline 10ms --repeats 2 "
        "--hint romio_ds_write=disable --setting slow:fault=slow",
        ranks=2,
    )
    samples = [sample for result in results(report) for sample in result["samples"]]
    assert [(s["bytes"], s["cut_short"], s["verified"]) for s in samples] == [
        (8192, True, True)
    ] * 4


def test_an_echo_of_the_hints_is_not_nct(bench):
    arguments = (
        "--cell 8/8,64/64 --hint nct_ds_method=adaptive --setting echo:fault=echo "
        "--setting real:fault=echo-under-nct --setting off:fault=echo-under-nct,nct_ds_method=off"
    )
    assert [r["served_by_nct"] for r in results(bench.json(arguments))] == [False, True, False] * 2
    assert bench.run(arguments).stderr.splitlines() == [
        "mpi-pattern-bench: setting 'echo' asks for NCT, but NCT did not serve the file"
    ]


def test_the_table_fits_100_columns(bench):
    table = bench.run(
        f"--cell 64/64 --pattern {'10-10,' * 20}5 --read --write "
        f"--setting {'a' * 24}: --setting {'n' * 24}:fault=pose-as-nct"
    ).stdout
    assert max(map(len, table.splitlines())) <= 100
    assert table.count("yes  ok") == table.count("no   ok") == 4
    assert "Geometric mean over 2 patterns" in table
    assert table.count(f"x {'a' * 24} at ") == 2


def test_help_and_version_print_once(bench):
    assert bench.run("--help", ranks=2).stdout.count("Usage:") == 1
    assert len(bench.run("--version", ranks=2).stdout.splitlines()) == 1


def test_a_pattern_can_start_one_hole_into_the_file(bench, tmp_path):
    bench.run(
        "--cell 10/90 --offset hole --size 200 --write --target new --file data --keep "
        f"--setting {EXACT}"
    )
    written = [byte != 0 for byte in (tmp_path / "data").read_bytes()]
    assert written == ([False] * 90 + [True] * 10) * 2


def test_calls_shrink_to_fit_the_deadline(bench):
    (result,) = results(bench.json("--cell 8/8 --call-size 32K --deadline 1ns --fit-calls"))
    assert (result["verdict"], result["bytes_per_call"]) == ("ok", 4 * 8)


def test_a_fixed_latency_does_not_shrink_the_calls(bench):
    """Each call takes 20 ms, whatever its size: past a tenth of the deadline, and well within it."""
    report = bench.json(
        "--cell 8/8 --call-size 32K --write --deadline 190ms --fit-calls --setting slow:fault=slow"
    )
    assert results(report)[0]["bytes_per_call"] >= 1024
