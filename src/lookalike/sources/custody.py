"""Places whose files are not simply the user's: other programs delete them, or depend on them."""

import os
import re
from functools import cache

_LITTER = (
    r"\._.*|\.DS_Store|Thumbs\.db|ehthumbs\.db|desktop\.ini|__MACOSX|\.AppleDouble|\.fseventsd"
    r"|\.Spotlight-V100|System Volume Information|lost\+found|\.git|\.lookalike-.*\.part"
)
_TRASH = (
    r"\.Trash(es|-\d+)?|\$RECYCLE\.BIN|RECYCLER|#recycle|@Recycle|\.recycle(bin)?|\.dtrash"
    r"|\.trashed-.*|\.pending-.*|\.TemporaryItems"
)
_VERSIONS = (
    r"\.stversions|\.snapshots?|[#~]snapshot|@Recently-Snapshot|\.zfs|\.SynologyWorkingDirectory"
    r"|\.tmp\.drive(download|upload)|\.DocumentRevisions-V100|Backups\.backupdb"
)
_CACHES = r"\.cache|\.dropbox\.cache|\.thumbnails|@eaDir|\.@__thumb"
_FLEETING = "|".join([_LITTER, _TRASH, _VERSIONS, _CACHES])

PASSED_OVER = re.compile(_FLEETING.encode(), re.IGNORECASE | re.DOTALL)
"""The names that a walk does not enter or list."""
DESKTOP_TRASH = "/.local/share/Trash"

_FLEETING_PATH = re.compile(
    rf"/({_FLEETING}|Library/Caches|AppData/Local/Temp)(/|\Z)|{re.escape(DESKTOP_TRASH)}/".replace(
        ".*", "[^/]*"
    ),
    re.IGNORECASE,
)
# Apple's Photos, iPhoto, Aperture, iMovie and Final Cut; Lightroom; Capture One; Eagle; programs.
_LIBRARY = re.compile(
    r".*\.((migrated)?(photos?|ap)library|imovielibrary|fcpbundle|lr(data|library|cat-data)"
    r"|co(catalog|sessiondb)|library|app|bundle)|(iPhoto|Photo Booth) Library",
    re.IGNORECASE | re.DOTALL,
)
# Immich, Calibre, Zotero and Hydrus keep such a file at the top of a library.
_LIBRARY_MARKS = (".immich", "metadata.db", "zotero.sqlite", "client.master.db")


def is_fleeting(path: str) -> bool:
    """Whether a file is in a trash, a cache or a store of old versions, which empty themselves."""
    return _FLEETING_PATH.search(path.replace(os.sep, "/")) is not None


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
