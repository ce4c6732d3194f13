"""An S3 server that seems far away: moto's, behind a proxy that holds each answer back.

The proxy keeps each answer in a file and replays it with sendfile. A real store works on other
machines, so this one must take next to nothing of the cores that are measured.
"""

import asyncio
import contextlib
import logging
import subprocess
import sys
import tempfile
from pathlib import Path

from moto.server import ThreadedMotoServer


@contextlib.contextmanager
def distant_store(delay):
    """The endpoints of a new store: one to fill it through, and one that adds `delay` seconds.

    What has been read through the second does not change any more.
    """
    command = [sys.executable, "-m", __name__, str(delay)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield [f"http://127.0.0.1:{int(port)}" for port in process.stdout.readline().split()]


async def _fetch(store_port, request, file):
    reader, writer = await asyncio.open_connection("127.0.0.1", store_port)
    writer.write(request)
    answer = await reader.read()  # moto hangs up after each answer, and S3 does not.
    writer.close()
    file.write_bytes(answer.replace(b"Connection: close\r\n", b"", 1))
    return file


async def _serve(delay, store_port, folder):
    loop, answers = asyncio.get_running_loop(), {}

    async def relay(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(EOFError, ConnectionError):
            while request := await reader.readuntil(b"\r\n\r\n"):
                line = request.partition(b"\r\n")[0]
                if line not in answers:
                    fetching = _fetch(store_port, request, folder / str(len(answers)))
                    answers[line] = asyncio.create_task(fetching)
                await asyncio.sleep(delay)
                with (await answers[line]).open("rb") as file:
                    await loop.sendfile(writer.transport, file)

    server = await asyncio.start_server(relay, "127.0.0.1", 0)
    print(store_port, server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)  # Until the benchmark ends, however it does.


if __name__ == "__main__":
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    store = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    store.start()
    with tempfile.TemporaryDirectory() as home:
        asyncio.run(_serve(float(sys.argv[1]), store.get_host_and_port()[1], Path(home)))
