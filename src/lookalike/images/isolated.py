"""Decode in a child process, for a file that may crash its decoder."""

import io
import os
import pickle
import signal
import subprocess
import sys
from typing import BinaryIO

from lookalike.errors import ImageError
from lookalike.images.decode import Picture, decode

CRASHED = "it crashes the decoder"

_STARTED = b"!"
_SENT_BY_OTHERS = {
    getattr(signal, name, None) for name in ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP")
}


def decode_in_child(stream: BinaryIO, bound: int) -> Picture:
    """What `decode` returns or raises, or an `ImageError` where it would end the process."""
    stream.seek(0)
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__, str(bound)],
        input=stream.read(),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
    )
    if -child.returncode in _SENT_BY_OTHERS:
        raise ChildProcessError("its decoder was killed, perhaps for lack of memory")
    if not child.stdout.startswith(_STARTED):
        raise ChildProcessError("no process could be started to decode it")
    if child.returncode:
        raise ImageError(CRASHED)
    result: Picture | Exception = pickle.loads(child.stdout[len(_STARTED) :])
    if isinstance(result, Exception):
        raise result
    return result


def _answer(bound: int) -> None:
    stream = io.BytesIO(sys.stdin.buffer.read())
    with open(os.dup(1), "wb") as answer:
        os.dup2(2, 1)  # Some decoders print.
        answer.write(_STARTED)
        answer.flush()
        try:
            pickle.dump(decode(stream, bound), answer)
        except (ImageError, MemoryError, OSError) as error:
            pickle.dump(error, answer)


if __name__ == "__main__":
    _answer(int(sys.argv[1]))
