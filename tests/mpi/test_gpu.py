"""Buffers in a GPU's memory, on test doubles of the three vendors' libraries."""

import subprocess
from pathlib import Path

import pytest

from . import strategies, test_external32
from .call_forms import COLLECTIVE, INDEPENDENT, ORDERED, SHARED, calls
from .checked_file import OPT_IN, CheckedFile
from .job import Job
from .oracle import Buffer
from .ways import EXCHANGES, FORCE

LIBRARIES = ["libcuda.so.1", "libamdhip64.so.5", "libze_loader.so.1"]


@pytest.fixture(scope="module", params=LIBRARIES)
def library(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("gpu") / request.param
    source = Path(__file__).with_name("gpu_double.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", path], check=True)
    return path


@pytest.fixture(scope="module")
def job(library):
    job = Job(2, library.parent)
    yield job
    job.stop()


@pytest.fixture
def gpu(job, library, tmp_path):
    job.run("use_gpu", library=str(library))
    return CheckedFile(job, tmp_path)


def strided(file):
    return Buffer(file.types.vector(20, 3, 5, file.types.byte), 2)


def test_every_form_of_call(gpu):
    gpu.fill(700)
    with gpu.open():
        gpu.set_view(gpu.interleaved_views())
        for call in calls(*INDEPENDENT, *COLLECTIVE):
            gpu.transfer(call, strided(gpu), 3)
        gpu.set_view(gpu.strided_view())
        for call in calls(*SHARED, *ORDERED):
            gpu.transfer(call, strided(gpu), ranks=[1] if "shared" in call else None)


@pytest.mark.parametrize("way", EXCHANGES)
def test_an_exchange_between_a_gpu_and_host_memory(gpu, way):
    gpu.job.run("use_gpu", [1], idle=True)
    with gpu.open(OPT_IN | FORCE[way]):
        gpu.set_view(gpu.interleaved_views())
        for call in ("write_at_all", "read_at_all"):
            gpu.transfer(call, strided(gpu))
    assert gpu.values("gpu_copies", [1]) != [-1]


@strategies.examples(0.5)
def test_any_memory_type(gpu, data):
    view = gpu.strided_view(11, 3)
    access = data.draw(strategies.accesses(gpu.types, view))
    gpu.fill(data.draw(strategies.file_sizes(access.end)))
    with gpu.open():
        gpu.set_view(view)
        for call in ("read_at", "write_at", "read_at"):
            gpu.transfer(call, access.buffer, access.offset, [0])


def test_calls_that_run_on_the_files_thread(gpu):
    with gpu.open():
        gpu.set_view(gpu.interleaved_views(30, 50_000))
        for call in ("iwrite_at", "iread_at"):
            gpu.transfer(call, strided(gpu))


def test_a_view_in_external32(gpu):
    with gpu.open():
        test_external32.set_view(gpu, test_external32.interleaved_records(gpu))
        for call in ("write_at_all", "read_at_all"):
            test_external32.transfer(gpu, call, Buffer(test_external32.record(gpu.types), 9))


def test_equal_blocks_go_in_one_copy(gpu, library):
    with gpu.open():
        gpu.transfer("write", Buffer(gpu.types.vector(50, 3, 5, gpu.types.byte)), ranks=[0])
        assert gpu.values("gpu_copies", [0]) == [50 if "libze" in library.name else 1]


@pytest.mark.parametrize("call", ["write", "read", "write_all"])
def test_a_copy_that_fails_is_an_error(gpu, call):
    gpu.fill(300)
    with gpu.open():
        gpu.job.run("use_gpu", breaks=True)
        for message in gpu.expect_transfer_error("BUFFER", call, strided(gpu)):
            assert "the GPU: error 700" in message
        assert -1 not in gpu.values("gpu_copies")
        gpu.check_positions()


def test_a_library_that_is_loaded_after_the_open(library, tmp_path):
    file = CheckedFile(Job(1, tmp_path, {"NCT_TEST_GPU_DEVICE": "1"}), tmp_path)
    try:
        with file.open():
            file.exercise()
            file.job.run("use_gpu", library=str(library))
            file.exercise()
    finally:
        file.job.stop()
