"""The errors that Lookalike raises. Each message names the value at fault and the way out."""


class LookalikeError(Exception):
    """The root of every error of ours."""


class UsageError(LookalikeError, ValueError):
    """An argument that cannot be right: an unknown method, an option out of range."""


class ImageError(LookalikeError):
    """A picture that cannot be read."""

    def __init__(self, reason: str, path: str | None = None) -> None:
        super().__init__(f"cannot read {path or 'the picture'}: {reason}")
        self.reason = reason


class StoreError(LookalikeError):
    """An index that cannot be opened or written."""


class ConflictError(LookalikeError):
    """A decision about pictures that have changed, or been decided on, since they were shown."""


class MissingDescriptorError(LookalikeError):
    """A method needs a descriptor that the index or the query does not have."""


class ModelError(LookalikeError):
    """A model that cannot be downloaded, found or used."""


class FormatError(LookalikeError):
    """A file of descriptions or of ground truth that cannot be understood."""
