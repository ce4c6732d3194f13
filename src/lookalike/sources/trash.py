"""The system's trash.

Where that follows freedesktop.org's specification, we pick a file's place in it ourselves. A
library would not say where the file went, so neither a kill nor `restore` could find it again.
"""

import contextlib
import errno
import importlib
import itertools
import os
import stat
import sys
from datetime import datetime
from urllib.parse import quote

import platformdirs

from lookalike.sources.mounts import mount_points
from lookalike.sources.moving import names_like

# Send2Trash's other way on Windows deletes a file for good where a drive has no Recycle Bin.
_LIBRARY_MODULES = {"darwin": "send2trash", "win32": "send2trash.win.modern"}
_MOST_NAMES = 100_000

BY_HAND = (
    "it is in the system's trash, which only you can take it from: open the Trash or the"
    " Recycle Bin, select it, and choose Put Back or Restore"
)


def can_restore() -> bool:
    """Whether a program can take a file out of this system's trash."""
    return sys.platform not in _LIBRARY_MODULES


def hand_over(path: str) -> None:
    """Have the system trash a file, where `can_restore` is false."""
    importlib.import_module(_LIBRARY_MODULES[sys.platform]).send2trash(path)


def reserve(path: str) -> str:
    """Note a file in the trash of its own drive, and return the place to move it to."""
    trash, top = _trash_of(path)
    for part in ("files", "info"):
        os.makedirs(os.path.join(trash, part), 0o700, exist_ok=True)
    origin = quote(os.fsencode(os.path.relpath(path, top) if top else path))
    note = f"[Trash Info]\nPath={origin}\nDeletionDate={datetime.now():%Y-%m-%dT%H:%M:%S}\n"
    names = itertools.islice(names_like(os.path.basename(path)), _MOST_NAMES)
    for place in (os.path.join(trash, "files", name) for name in names):
        if _claim(place, note):
            return place
    raise OSError(errno.EEXIST, "the trash has no free name for it")


def release(place: str) -> None:
    """Take back the note on a place that is empty again."""
    if not os.path.lexists(place):
        with contextlib.suppress(OSError):
            os.unlink(_note_of(place))


def _claim(place: str, note: str) -> bool:
    if os.path.lexists(place):
        return False
    try:
        with open(_note_of(place), "x") as file:
            file.write(note)
    except OSError as error:
        if error.errno in (errno.EEXIST, errno.ENAMETOOLONG):
            return False
        release(place)
        raise
    return True


def _note_of(place: str) -> str:
    files, name = os.path.split(place)
    return os.path.join(os.path.dirname(files), "info", f"{name}.trashinfo")


def _trash_of(path: str) -> tuple[str, str | None]:
    """The trash, and the top of the drive if it is not the home trash."""
    data = platformdirs.user_data_path()
    top = _top_of(os.path.dirname(path))
    existing = next(folder for folder in (data, *data.parents) if folder.exists())
    if top == _top_of(os.path.realpath(existing)):
        data.mkdir(0o700, parents=True, exist_ok=True)
        (data / "Trash").mkdir(0o700, exist_ok=True)
        return str(data / "Trash"), None
    user, shared = os.getuid(), os.path.join(top, ".Trash")
    mode = os.lstat(shared).st_mode if os.path.lexists(shared) else 0
    choices = [os.path.join(shared, str(user))] * bool(stat.S_ISDIR(mode) and mode & stat.S_ISVTX)
    for trash in (*choices, os.path.join(top, f".Trash-{user}")):
        with contextlib.suppress(OSError):
            os.mkdir(trash, 0o700)
        with contextlib.suppress(OSError):  # On a shared drive, another user may have made it.
            if stat.S_ISDIR((status := os.lstat(trash)).st_mode) and status.st_uid == user:
                return trash, top
    raise OSError(errno.ENOTSUP, "its drive has no trash that you may use, so name a folder")


def _top_of(folder: str) -> str:
    mounts = mount_points()
    while not (os.path.ismount(folder) or os.fsencode(folder) in mounts):
        folder = os.path.dirname(folder)
    return folder
