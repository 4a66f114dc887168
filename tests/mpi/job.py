"""One mpiexec of the driver, kept alive over many tests."""

import contextlib
import json
import os
import select
import signal
import subprocess
import time
from types import SimpleNamespace

from . import settings


class Each(list):
    """An argument with one value for each rank that a command goes to."""


def per_rank(value, count):
    if not isinstance(value, Each):
        return [value] * count
    assert len(value) == count
    return value


class Reply(SimpleNamespace):
    error = None  # an error class without MPI_ERR_
    message = ""
    event = None  # set on what a rank announces in the middle of a command


class JobError(Exception):
    """The driver crashed or hung."""


def _encodable(value):
    if isinstance(value, dict):
        return {key: _encodable(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_encodable(item) for item in value]
    # The driver's JSON numbers are doubles.
    return str(value) if isinstance(value, int) and abs(value) > 2**53 else value


def _open_fifo(path):
    path.unlink(missing_ok=True)
    os.mkfifo(path)
    # Holding both ends lets the open return before the driver is there.
    return os.open(path, os.O_RDWR | os.O_NONBLOCK)


class Job:
    """Starts on first use, and again after a crash, so that one failure stays one."""

    def __init__(self, size, directory, environment=None):
        self.size = size
        self.ranks = range(size)
        self._directory = directory
        self._environment = settings.driver_environment() | (environment or {})
        self._process = None
        self._identities = []
        self.is_narrowed = False

    def _start(self):
        self._commands = [_open_fifo(self._directory / f"commands.{r}") for r in self.ranks]
        self._replies = [_open_fifo(self._directory / f"replies.{r}") for r in self.ranks]
        self._received = [bytearray() for _ in self.ranks]
        self._pidfds = []
        with open(self._directory / "stderr.launcher", "ab") as log:
            self._process = subprocess.Popen(
                [*settings.driver_command(self.size), self._directory],
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._identities = self.run("identify")
        # Some launchers move ranks out of the process group. A pidfd cannot hit a reused id.
        self._pidfds = [os.pidfd_open(identity.pid) for identity in self._identities]

    @property
    def running(self):
        return self._process is not None

    def identity(self, rank=0):
        if not self.running:
            self._start()
        return self._identities[rank]

    @contextlib.contextmanager
    def narrowed(self, size):
        """Only the first ranks get commands. The others sleep, so one launch serves every size."""
        self.identity()
        launched = self.size
        self.size, self.ranks, self.is_narrowed = size, range(size), True
        try:
            yield
        finally:
            self.size, self.ranks, self.is_narrowed = launched, range(launched), False

    def _wait_until_ready(self, readable, writable):
        deadline = time.monotonic() + settings.TIMEOUT_SECONDS
        while not any(select.select(readable, writable, [], 0.05)):
            crashed = self._process.poll() is not None or select.select(self._pidfds, [], [], 0)[0]
            if crashed or time.monotonic() > deadline:
                self.kill()
                raise JobError(f"the job {'crashed' if crashed else 'hung'}\n{self.take_stderr()}")

    def send(self, rank, command, **arguments):
        if not self.running:
            self._start()
        line = json.dumps(_encodable({"command": command, **arguments})) + "\n"
        unsent = memoryview(line.encode())
        while unsent:
            self._wait_until_ready([], [self._commands[rank]])
            unsent = unsent[os.write(self._commands[rank], unsent) :]

    def receive(self, rank):
        received = self._received[rank]
        while b"\n" not in received:
            self._wait_until_ready([self._replies[rank]], [])
            received += os.read(self._replies[rank], 1 << 20)
        line, _, self._received[rank] = received.partition(b"\n")
        return Reply(**json.loads(line.decode(errors="replace")))

    def is_silent(self, rank, seconds):
        return (
            not self._received[rank]
            and not select.select([self._replies[rank]], [], [], seconds)[0]
        )

    def attempt(self, command, ranks=None, **arguments):
        """Runs a command on `ranks` (default: all) at once, and returns their replies."""
        ranks = self.ranks if ranks is None else ranks
        spread = {name: per_rank(value, len(ranks)) for name, value in arguments.items()}
        for i, rank in enumerate(ranks):
            self.send(rank, command, **{name: values[i] for name, values in spread.items()})
        return [self.receive(rank) for rank in ranks]

    def run(self, command, ranks=None, **arguments):
        replies = self.attempt(command, ranks, **arguments)
        failures = [f"{reply.error}: {reply.message}" for reply in replies if reply.error]
        assert not failures, f"{command} failed: {failures}"
        return replies

    def expect_error(self, error_class, command, ranks=None, **arguments):
        """Requires that every rank fails with `error_class`, and returns their messages."""
        replies = self.attempt(command, ranks, **arguments)
        messages = [reply.message for reply in replies]
        assert [reply.error for reply in replies] == [error_class] * len(replies), messages
        return messages

    def take_stderr(self):
        """What the ranks and the launcher have printed since the last call."""
        text = ""
        for log in sorted(self._directory.glob("stderr.*")):
            text += log.read_text(errors="replace")
            log.write_text("")
        return text

    def _hang_up(self):
        while self._commands:
            os.close(self._commands.pop())

    def kill(self):
        if not self.running:
            return
        for pidfd in self._pidfds:
            with contextlib.suppress(ProcessLookupError):
                signal.pidfd_send_signal(pidfd, signal.SIGKILL)
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._process = None
        self._hang_up()
        for descriptor in self._replies + self._pidfds:
            os.close(descriptor)

    def stop(self):
        """Lets the ranks finalize. Leak checkers report now, through the exit status."""
        if not self.running:
            return
        self._hang_up()
        try:
            status = self._process.wait(settings.TIMEOUT_SECONDS)
        finally:
            self.kill()
        assert status == 0, self.take_stderr()
