"""Commands as batch jobs. Each job writes a store of its own, a shard, which is merged later."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click

from . import TuneError
from .options import Parsed
from .store import Store

# In a job, the start of its shard's path. The programs that the job runs must not inherit it.
SHARD_VARIABLE = "NCT_TUNE_SHARD"
SHARD = os.environ.pop(SHARD_VARIABLE, None)
# Jobs take turns and have their nodes alone, or they would measure each other.
SBATCH = ["--job-name=nct-tune", "--dependency=singleton", "--exclusive", "--no-requeue"]
SBATCH += ["--signal=B:TERM@60", "--parsable"]


def shards_of(store: Path) -> Path:
    return store.absolute().with_name(f"{store.name}.jobs")


def has_ended(job: str) -> bool:
    """Only if Slurm says so."""
    if not shutil.which("squeue"):
        return False
    command = ["squeue", "--all", "--noheader", "--format=%A"]
    queue = subprocess.run(command, capture_output=True, errors="replace", check=False)
    return queue.returncode == 0 and job not in queue.stdout.split()


def merge_shards(store: Store, directory: Path) -> None:
    """A job renames its shard as it ends, unless it crashes."""
    for path in sorted([*directory.glob("*.db"), *directory.glob("*.part")], key=os.path.getmtime):
        if path.suffix == ".db" or has_ended(path.stem.rpartition("-")[2]):
            with closing(Store(path, locking=False)) as shard:
                store.merge(shard, path.stem)
            path.unlink(missing_ok=True)


@contextmanager
def open_store(path: Path) -> Iterator[Store]:
    """In a job its shard; elsewhere the store, with the results of the jobs that have ended."""
    if SHARD:
        shard = Path(f"{SHARD}-{os.environ['SLURM_JOB_ID']}.part")
        store = Store(shard, locking=False)
        try:
            yield store
        finally:
            store.close()
            shard.rename(shard.with_suffix(".db"))
        return
    with closing(Store(path)) as store:
        if os.access(shards_of(path), os.W_OK):
            merge_shards(store, shards_of(path))
        yield store


@dataclass(frozen=True)
class Batch:
    options: list[str]
    wait: bool

    def submit(self, store: Path, tasks: int = 1) -> int:
        """Runs this very command as a job, and returns the exit status."""
        directory = shards_of(store)
        Store(store).close()
        directory.mkdir(exist_ok=True)
        again = [sys.executable, os.path.abspath(sys.argv[0]), *sys.argv[1:]]
        job = shlex.join(
            ["exec", "env", f"{SHARD_VARIABLE}={directory / uuid.uuid4().hex}", *again]
        )
        command = ["sbatch", *SBATCH, f"--output={str(directory).replace('%', '%%')}/%j.log"]
        command += [*[f"--ntasks={tasks}"] * (tasks > 1), *["--wait"] * self.wait, *self.options]
        with subprocess.Popen(
            [*command, "--wrap", job], stdout=subprocess.PIPE, errors="replace"
        ) as run:
            assert run.stdout
            if not (number := run.stdout.readline().strip().partition(";")[0]):
                raise TuneError("sbatch did not take the job")
            log = directory / f"{number}.log"
            click.echo(f"Submitted job {number}, which writes to {log}", err=True)
        if self.wait:
            click.echo(log.read_text(errors="replace") if log.exists() else "", nl=False)
            with open_store(store):
                pass
        return run.returncode


def batch_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets `batch`, which is None if it is to do the work itself."""

    @click.option("--slurm", is_flag=True, help="Run as a batch job.")
    @click.option(
        "--sbatch", type=Parsed("options", shlex.split), help="Options of the job; implies --slurm."
    )
    @click.option("--wait", is_flag=True, help="Wait for the job; implies --slurm.")
    @wraps(command)
    def with_batch(slurm: bool, sbatch: list[str] | None, wait: bool, **others: Any) -> None:
        wanted = (slurm or sbatch or wait) and not SHARD
        command(batch=Batch(sbatch or [], wait) if wanted else None, **others)

    return with_batch
