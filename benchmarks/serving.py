"""What HTTP adds to a search, and how the server bears 16 clients while it indexes."""

import http.client
import itertools
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import psutil

import lookalike
from benchmarks.measuring import COMMAND, DATA, pictures, print_table, seconds

CLIENTS = 16


@contextmanager
def serving(home):
    """A server's process, and a function that makes a connection to it."""
    command = [COMMAND, "serve", "--index", home, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield psutil.Process(process.pid), partial(Client, process.stdout.readline().strip())
        finally:
            process.terminate()


class Client(http.client.HTTPConnection):
    def __init__(self, address):
        parts = urlsplit(address)
        super().__init__(parts.netloc, timeout=120)
        self.token = parts.query.removeprefix("token=")

    def ask(self, route, document=None, method=None):
        body = document and json.dumps(document).encode()
        return json.loads(self.fetch(route, body, method, {"Content-Type": "application/json"}))

    def fetch(self, route, body=None, method=None, headers=()):
        headers = {"Authorization": f"Bearer {self.token}", **dict(headers)}
        self.request(method or ("POST" if body else "GET"), f"/api/{route}", body, headers)
        response = self.getresponse()
        answer = response.read()
        if response.status >= 300:
            raise OSError(f"status {response.status}")
        return answer


def overhead(index, connect, queries):
    """The two take turns on each query, after a round that is not counted."""
    entries = index.browse(queries)
    rows = []
    with closing(connect()) as client:
        for method in ("combined", "cld"):
            times = [
                (
                    seconds(partial(index.search, entry, 20, method)),
                    seconds(partial(client.ask, "search", {"picture": entry.id, "method": method})),
                )
                for entry in entries * 2
            ][len(entries) :]
            library, over_http = (
                1e3 * statistics.median(each) for each in zip(*times, strict=True)
            )
            rows.append(
                [f"`{method}`", *(f"{ms:.2f}" for ms in (library, over_http, over_http - library))]
            )
    print_table(["Method", "Library, ms", "HTTP, ms", "Added, ms"], rows)


def load(index, process, connect, duration):
    """Indexing goes on throughout: a folder is filled with new files whenever a run ends."""
    ids, sources = [entry.id for entry in index.browse(1000)], pictures("wang")
    end = time.monotonic() + duration

    def search(first):
        outcomes = Counter()
        with closing(connect()) as client:
            for picture in itertools.cycle(ids[first::CLIENTS]):
                if time.monotonic() > end:
                    break
                try:
                    client.ask("search", {"picture": picture})
                    outcomes["answered"] += 1
                except OSError, http.client.HTTPException:
                    outcomes["failed"] += 1
                    client.close()
        return outcomes

    memory, problems = [], 0
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(connect()) as client,
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        searching = pool.map(search, range(CLIENTS))
        while time.monotonic() < end:
            if (status := client.ask("indexing"))["folder"] is None:
                problems += bool(status["last"] and status["last"]["problem"])
                for number, source in enumerate(sources):  # New bytes, so no work is spared.
                    Path(folder, f"{number}.jpg").write_bytes(source.read_bytes() + os.urandom(8))
                client.ask("folders", {"path": folder})
            memory.append(process.memory_info().rss / 2**20)
            time.sleep(0.25)
        outcomes = sum(searching, Counter())
        runs = client.ask("indexing")["runs"]
    quarter = len(memory) / 4
    peaks = [max(memory[int(i * quarter) : int((i + 1) * quarter) + 1]) for i in range(4)]
    print_table(
        ["Clients", "Seconds", "Searches", "Errors", "Indexing runs", "Peak MiB in each quarter"],
        [
            [
                CLIENTS,
                duration,
                f"{outcomes['answered']:,}",
                outcomes["failed"] + problems,
                runs,
                ", ".join(f"{peak:.0f}" for peak in peaks),
            ]
        ],
    )


def main(queries=300, duration=60):
    with tempfile.TemporaryDirectory() as home, lookalike.Index(home) as index:
        index.add(DATA / "wang")
        with serving(home) as (process, connect):
            overhead(index, connect, queries)
            load(index, process, connect, duration)
