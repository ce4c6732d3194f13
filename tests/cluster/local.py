"""A Dask scheduler and workers as processes of their own, bound to loopback."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time

import distributed
import psutil

_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


class Processes(contextlib.ExitStack):
    """Everything that it starts ends with the block."""

    def __init__(self, folder, environment=os.environ):
        super().__init__()
        self._folder = folder
        self._environment = dict(environment) | {"DASK_TEMPORARY_DIRECTORY": str(folder)}

    def start_scheduler(self):
        card = self._folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", card)
        text = wait_until(
            lambda: card.exists() and card.read_text().endswith("}") and card.read_text()
        )
        self.address = json.loads(text)["address"]
        self.client = self.enter_context(distributed.Client(self.address, set_as_default=False))

    @contextlib.contextmanager
    def workers(self, count, *options):
        """Further workers of one thread each, for the length of a block."""
        before = len(self.client.nthreads())
        options = ["--nthreads", "1", *options]
        started = [self._start("worker", self.address, *options) for _ in range(count)]
        try:
            wait_until(lambda: len(self.client.nthreads()) >= before + count)
            yield
        finally:
            for process in started:
                _end(process)
        wait_until(lambda: self.scheduler.poll() or len(self.client.nthreads()) <= before)

    def _start(self, role, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *_LOOPBACK, *arguments]
        with (self._folder / "log").open("ab") as log:
            process = subprocess.Popen(command, env=self._environment, stdout=log, stderr=log)
        self.callback(_end, process)
        return process


def _end(process):
    if process.poll() is None:
        for member in (parent := psutil.Process(process.pid), *parent.children(recursive=True)):
            with contextlib.suppress(psutil.NoSuchProcess):
                member.send_signal(signal.SIGKILL)
    process.wait()
