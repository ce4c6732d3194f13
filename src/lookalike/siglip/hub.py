"""Find a published model on this machine, or download it from Hugging Face."""

import io
import logging
import os
import queue
import re
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from pathlib import Path
from typing import Any

from lookalike.common.progress import Progress, ProgressCallback
from lookalike.errors import ModelError, UsageError
from lookalike.siglip.checkpoint import FILES, WEIGHTS

DEFAULT_MODEL = "google/siglip2-base-patch16-224"
DEFAULT_MODEL_BYTES = 1_535_211_754

_REVISIONS = {
    DEFAULT_MODEL: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
}
_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@[\w.-]+)?", re.ASCII)
_STAGE = "Downloading the model (MB)"


def source_of(typed: str) -> str:
    """An absolute folder, or a name on the hub with its revision if that is known."""
    if os.path.isdir(folder := os.path.expanduser(typed)):
        return os.path.realpath(folder)
    if not _NAME.fullmatch(typed):
        raise UsageError(
            f"the model {typed} is neither a folder nor a name such as {DEFAULT_MODEL}: check it"
        )
    return pinned(typed)


def pinned(name: str) -> str:
    """A name with the revision that has been tested, if there is one."""
    return f"{name}@{_REVISIONS[name]}" if name in _REVISIONS else name


def at_hand(source: str) -> Path | None:
    """The folder with a model's files, if they are on this machine. It makes no request."""
    if os.path.isabs(source):
        return Path(source) if os.path.isdir(source) else None
    from huggingface_hub import try_to_load_from_cache

    name, _, revision = source.partition("@")
    paths = [try_to_load_from_cache(name, file, revision=revision or None) for file in FILES]
    folders = {Path(path).parent if isinstance(path, str) else None for path in paths}
    return folders.pop() if len(folders) == 1 else None


def download(source: str, progress: ProgressCallback) -> Path:
    """Put a model's files into the hub's cache, and return their folder."""
    # The client reports from threads of its own, and a callback belongs to the caller's.
    news, result = queue.SimpleQueue[Progress | None](), Future[Path]()
    is_abandoned = threading.Event()

    def note(done: int, total: int | None) -> None:
        if is_abandoned.is_set():
            raise CancelledError
        news.put(Progress(_STAGE, done // 10**6, total and total // 10**6))

    def work() -> None:
        try:
            result.set_result(_download(source, note))
        except BaseException as error:
            result.set_exception(error)
        news.put(None)

    progress(Progress(_STAGE))
    threading.Thread(target=work, daemon=True).start()
    try:
        while state := news.get():
            progress(state)
    finally:
        is_abandoned.set()
    if error := result.exception():
        raise _explained(source.partition("@")[0], error) from error
    return result.result()


def _download(source: str, note: Callable[[int, int | None], None]) -> Path:
    from huggingface_hub import constants, hf_hub_download
    from huggingface_hub.utils import logging as hub_logging
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(**options, file=io.StringIO())

        def display(self, *_: object, **__: object) -> None:
            if WEIGHTS in self.desc and "reconstructing" not in self.desc:
                note(self.n, self.total)

    # Mirrors advise a timeout of decades, which is more than the client's sockets can wait.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 60 * 60)
    name, _, revision = source.partition("@")
    verbosity = hub_logging.get_verbosity()
    hub_logging.set_verbosity(logging.CRITICAL)  # It would print a line for each attempt.
    try:
        for file in FILES:
            folder = Path(
                hf_hub_download(name, file, revision=revision or None, tqdm_class=Bar)
            ).parent
            revision = folder.name  # So that all files are of one commit.
    finally:
        hub_logging.set_verbosity(verbosity)
    return folder


def _explained(name: str, error: BaseException) -> ModelError:
    cause = error.__cause__ or error
    if status := getattr(getattr(cause, "response", None), "status_code", None):
        reason = f"the hub answered with status {status}"
    else:
        reason = getattr(cause, "strerror", None) or str(cause).partition("\n")[0] or "no answer"
    way_out = "check its name" if status in (401, 403, 404) else "try again"
    return ModelError(
        f"cannot download the model {name} ({reason.rstrip('.')}):"
        f" {way_out}, or name a folder that holds it with --model"
    )
