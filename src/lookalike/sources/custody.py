"""Places whose files are not simply the user's: other programs delete them, or depend on them."""

import os
import re
from functools import cache

_LITTER = (
    ".DS_Store|Thumbs.db|ehthumbs.db|desktop.ini|__MACOSX|.AppleDouble|.fseventsd"
    "|.Spotlight-V100|System Volume Information|lost+found|.git"
)
_TRASH = (
    ".Trash|.Trashes|$RECYCLE.BIN|RECYCLER|#recycle|@Recycle|.recycle|.recyclebin|.dtrash"
    "|.TemporaryItems"
)
_VERSIONS = (
    ".stversions|.snapshot|.snapshots|#snapshot|~snapshot|@Recently-Snapshot|.zfs|Backups.backupdb"
    "|.SynologyWorkingDirectory|.tmp.drivedownload|.tmp.driveupload|.DocumentRevisions-V100"
)
_CACHES = ".cache|.dropbox.cache|.thumbnails|@eaDir|.@__thumb"
_NAMES = frozenset(f"{_LITTER}|{_TRASH}|{_VERSIONS}|{_CACHES}".lower().encode().split(b"|"))
_HIDDEN = re.compile(rb"(?is)\.(_.*|trash-\d+|trashed-.*|pending-.*|lookalike-.*\.part)")
_DOT = ord(".")

DESKTOP_TRASH = b"/.local/share/Trash"
_PLACES = (b"/library/caches/", b"/appdata/local/temp/", DESKTOP_TRASH.lower() + b"/")
# Apple's Photos, iPhoto, Aperture, iMovie and Final Cut; Lightroom; Capture One; Eagle; programs.
_LIBRARY = re.compile(
    r".*\.((migrated)?(photos?|ap)library|imovielibrary|fcpbundle|lr(data|library|cat-data)"
    r"|co(catalog|sessiondb)|library|app|bundle)|(iPhoto|Photo Booth) Library",
    re.IGNORECASE | re.DOTALL,
)
# Immich, Calibre, Zotero and Hydrus keep such a file at the top of a library.
_LIBRARY_MARKS = (".immich", "metadata.db", "zotero.sqlite", "client.master.db")


def is_passed_over(name: bytes) -> bool:
    """Whether a walk neither enters nor lists a name."""
    return name.lower() in _NAMES or (name[0] == _DOT and _HIDDEN.fullmatch(name) is not None)


def is_fleeting(path: str) -> bool:
    """Whether a file is in a trash, a cache or a store of old versions, which empty themselves."""
    spelled = os.fsencode(path.replace(os.sep, "/")).lower()
    names = filter(None, spelled.split(b"/"))
    return any(place in spelled for place in _PLACES) or any(map(is_passed_over, names))


class Libraries:
    """Tells the folders that a program manages, and which break if a file is taken out."""

    def __init__(self) -> None:
        self.manages = cache(self._manages)

    def _manages(self, folder: str) -> bool:
        parent, name = os.path.split(folder)
        return bool(name) and (
            _LIBRARY.fullmatch(name) is not None
            or any(os.path.lexists(os.path.join(folder, mark)) for mark in _LIBRARY_MARKS)
            or self.manages(parent)
        )
