"""The converted models on this machine, each under a hash of its published files."""

import json
import os
import shutil
import threading
from pathlib import Path

import platformdirs

from lookalike.common.paths import reason_for
from lookalike.common.progress import ProgressCallback, silent
from lookalike.errors import FormatError, ModelError
from lookalike.siglip import hub
from lookalike.siglip.checkpoint import FILES, Checkpoint, identity_of
from lookalike.siglip.running import Encoders

VERSION = 1
"""Raised whenever a model would give other vectors."""

DEFAULT_IDENTITY = "2b42939b8f66e73b"

_SIZES = "sizes.json"
_OF_WRONG_CONTENT = (ValueError, LookupError, TypeError, AttributeError)

_opened: dict[Path, Encoders] = {}
_opening = threading.Lock()


def obtain(source: str, identity: str | None, progress: ProgressCallback) -> tuple[str, str]:
    """See that a model is ready, if need be by a download. Returns its identity and its source."""
    if identity and is_ready(identity):
        return identity, source
    if (published := hub.at_hand(source)) is None:
        if os.path.isabs(source):
            raise ModelError(
                f"the model's folder {source} is gone: name its new place with --model"
            )
        published = hub.download(source, progress)
    if not os.path.isabs(source):
        source = f"{source.partition('@')[0]}@{published.name}"
    return _shelve(published, identity, progress), source


def encoders(identity: str, source: str) -> Encoders:
    """A model that is on this machine, in any form. It makes no request."""
    folder = _folder(identity)
    with _opening:
        if folder not in _opened:
            if not is_ready(identity):
                if (published := hub.at_hand(source)) is None:
                    raise ModelError(
                        f"the model {source.partition('@')[0]} is not on this machine:"
                        " get it with `lookalike index --meaning`"
                    )
                _shelve(published, identity, silent)
            _opened[folder] = Encoders(folder)
        return _opened[folder]


def is_ready(identity: str) -> bool:
    """Whether a model is converted, and no cleaner of caches has been at its files."""
    folder = _folder(identity)
    try:
        return bool(json.loads((folder / _SIZES).read_bytes()) == _sizes(folder))
    except OSError, ValueError:
        return False


def _folder(identity: str) -> Path:
    home = os.environ.get("LOOKALIKE_MODELS")
    cache = platformdirs.user_cache_path("lookalike", appauthor=False)
    return (Path(home).expanduser() if home else cache / "models") / f"{identity}-{VERSION}"


def _shelve(published: Path, expected: str | None, progress: ProgressCallback) -> str:
    from filelock import FileLock

    if lacking := [name for name in FILES if not (published / name).is_file()]:
        raise ModelError(f"{published} lacks {', '.join(lacking)}: name a SigLIP model's folder")
    try:
        identity = identity_of(published)
        if expected not in (None, identity):
            raise ModelError(
                f"the model in {published} is not the one that the index uses: remove it if it is"
                " damaged, or change to it with --model"
            )
        folder = _folder(identity)
        if not is_ready(identity):
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_suffix(".lock")):
                if not is_ready(identity):
                    _convert(published, folder, progress)
    except OSError as error:
        raise ModelError(
            f"cannot prepare the model: {reason_for(error)}: {error.filename or _folder('').parent}"
        ) from error
    return identity


def _convert(published: Path, folder: Path, progress: ProgressCallback) -> None:
    """The list of sizes is written last, so a conversion that was cut off does not count."""
    from safetensors import SafetensorError

    from lookalike.siglip.converting import convert

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        convert(Checkpoint(published), folder, progress)
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, (FormatError, SafetensorError, *_OF_WRONG_CONTENT)):
            raise ModelError(
                f"{published} holds no SigLIP model that can be used: {error}"
            ) from error
        raise
    for path in folder.iterdir():
        with path.open("r+b") as file:
            os.fsync(file.fileno())
    (folder / _SIZES).write_text(json.dumps(_sizes(folder)))


def _sizes(folder: Path) -> dict[str, int]:
    """Finder and its like leave files of their own, whose names start with a dot."""
    names = (name for name in os.listdir(folder) if name != _SIZES and name[0] != ".")
    return {name: (folder / name).stat().st_size for name in names}
