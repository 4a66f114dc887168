"""mdtest's output in the layouts that its versions print, with made-up rates."""

import pytest
from nct_tune.lustre import benchmark

START = """mdtest-4.0.0 was launched with 2 total task(s) on 1 node(s)
WARNING: Read bytes is 0, thus, a read test will actually just open/close
WARNING: unable to use realpath() on file system
V-1: Rank   0 Line  1436   File creation     :          0.100 sec,       7777.000 ops/sec
"""
RATES = """
SUMMARY rate: (of 3 iterations)
   Operation                     Max            Min           Mean        Std Dev
   ---------                     ---            ---           ----        -------
   Directory rename              900.000        700.000        800.500         20.000
   File creation             3000000.000    1000000.000    2000000.000        300.250
   File read                       0.000          0.000          0.000          0.000
   Tree removal                   30.000         10.000         20.000          5.000
"""
TIMES = RATES.replace("rate:", "time (in ms/op):").replace("800.500", "  0.125")
STONEWALL = "   File create (stonewall)   :             NA             NA       5.000       NA\n"
EXPECTED = [
    ("directory rename", 800.5, 20, "ops/s"),
    ("file creation", 2e6, 300.25, "ops/s"),
    ("tree removal", 20, 5, "ops/s"),
]


def after_each_phase(text):
    return RATES.replace("rename ", f"rename {text}").replace("creation ", f"creation{text}")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(output, status=0):
        (tmp_path / "output").write_bytes(output.encode())
        return benchmark.run(f"sh -c 'cat output; exit {status}'", {}, 60)

    return run


@pytest.mark.parametrize(
    "output",
    [
        pytest.param(START + after_each_phase(":").replace(" rate:", ":"), id="1.9"),
        pytest.param(START + after_each_phase("    :") + STONEWALL, id="3.3"),
        pytest.param(START + RATES, id="4.0"),
        pytest.param(START + RATES.replace("rate:", "rate (in ops/sec):") + TIMES, id="with -P"),
        pytest.param(START + after_each_phase(" 3.000 1.000 2.000"), id="with each rank's"),
        pytest.param((START + RATES).replace("\n", "\r\n0: "), id="labelled, on a terminal"),
    ],
)
def test_each_phase_that_ran_gives_operations_a_second(run, output):
    found = run(output).measures
    assert [(each.operation, each.speed, each.deviation, each.unit) for each in found] == EXPECTED
    assert str(found[1]) == "file creation 2 Mops/s"


def test_each_number_of_tasks_has_measures_of_its_own(run):
    found = run(START + RATES + TIMES + RATES.replace("800.500", "850.000")).measures
    assert len(found) == 6 and (found[3].operation, found[3].speed) == ("directory rename (2)", 850)


@pytest.mark.parametrize(
    ("output", "status", "words"),
    [
        (TIMES, 0, "give it -P"),
        ("", 0, "no summary"),
        ("WARNING: unable to create file /l/mdtest_tree.0/file.mdtest.1.7\n" + RATES, 0, "1.7"),
        (RATES + "ERROR: verifying the data on read (2 errors)!\n", 0, "2 errors"),
        (RATES.replace("800.500", "inf"), 0, "speed of inf"),
        (RATES.replace("300.250", "-nan"), 0, "deviation of nan"),
        ("FAILED in create_file, No space left on device\n", 1, "No space left"),
    ],
    ids=lambda _: "",
)
def test_a_run_whose_rates_mean_nothing_fails(run, output, status, words):
    outcome = run(START + output, status)
    assert (outcome.verdict, outcome.measures) == ("failed", []) and words in outcome.problem


def test_a_command_that_only_mentions_mdtest_is_timed(run):
    assert [each.unit for each in benchmark.run("true /lustre/mdtest", {}, 60).measures] == [
        "runs/s"
    ]
