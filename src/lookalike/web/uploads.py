"""Query pictures that were sent to the server. They stay in memory, and never reach the disk."""

import threading
from dataclasses import dataclass

from lookalike.images.decode import Facts
from lookalike.images.reading import read_hashed

_KEPT_BYTES, _KEPT_UPLOADS = 256 << 20, 256


@dataclass(frozen=True, slots=True)
class Upload:
    """A file's bytes, known to be a picture."""

    id: str
    data: bytes
    content_hash: bytes
    facts: Facts


class Uploads:
    """The most recently used uploads."""

    def __init__(self, most_bytes: int = _KEPT_BYTES) -> None:
        self._most_bytes = most_bytes
        self._kept: dict[str, Upload] = {}
        self._lock = threading.Lock()

    def put(self, data: bytes) -> Upload:
        """Keep a picture. The same bytes get the same id, so an address outlives a restart."""
        picture, digest = read_hashed(data, 64)
        upload = Upload(f"u{digest.hex()}", data, digest, picture.facts)
        with self._lock:
            self._kept.pop(upload.id, None)
            self._kept[upload.id] = upload
            while len(self._kept) > _KEPT_UPLOADS or (
                sum(len(kept.data) for kept in self._kept.values()) > self._most_bytes
            ):
                del self._kept[next(iter(self._kept))]
        return upload

    def get(self, id_: str) -> Upload | None:
        """An upload, if it is still kept."""
        with self._lock:
            if upload := self._kept.pop(id_, None):
                self._kept[id_] = upload
        return upload
