"""What the index knows of one file or name."""

from dataclasses import dataclass, field
from datetime import datetime

from lookalike.common.fields import Metadata


@dataclass(frozen=True, slots=True)
class Entry:
    """One indexed file, or one named picture that has no file."""

    id: int
    """Stays the same while the path is in the index, and is never used again."""
    path: str
    """Absolute, or an object's ``s3://`` URL; or the name, for an entry without a file."""
    is_file: bool
    size: int
    """In bytes, when it was indexed."""
    modified_ns: int
    picture_id: int
    """The same for entries with the same content."""
    content_hash: bytes
    width: int
    height: int
    format: str
    taken: datetime | None
    is_imported: bool = False
    """Whether its descriptions came from a file of descriptions."""
    has_thumbnail: bool = field(default=False, compare=False, repr=False)
    """Whether the index keeps a small copy, as it does of a picture that was added by name."""
    metadata: Metadata = field(default_factory=dict, compare=False)
    """What was set for it, and the keywords, rating and camera that its file names."""

    @property
    def file(self) -> str | None:
        """Where its picture can be read, if anywhere. `load_image` takes it, path or URL."""
        return self.path if self.is_file else None
