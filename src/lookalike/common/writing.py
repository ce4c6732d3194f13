"""Files that we write appear whole or not at all, and never take the place of a user's own."""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, BinaryIO, NamedTuple

from lookalike.common.paths import PathLike, real_path, reason_for
from lookalike.errors import LookalikeError, UsageError


class Output(NamedTuple):
    """A kind of file that the user asks for."""

    noun: str
    """As in "an earlier report"."""
    is_ours: Callable[[BinaryIO], object]
    """Whether an open file is one of this kind that we wrote."""

    def check(self, path: PathLike) -> Path:
        """The real place of a path, if this kind of file may be written there."""
        target = Path(os.fsdecode(real_path(path)))
        if not os.path.isdir(target.parent):
            raise UsageError(
                f"there is no folder {target.parent} to write {target.name} in:"
                " make it, or check the path"
            )
        if os.path.lexists(target) and not self._is_replaceable(target):
            raise UsageError(f"{target} exists and is not {self.noun}: choose another name")
        return target

    @contextlib.contextmanager
    def writing(self, path: PathLike, *, text: bool = False) -> Iterator[IO[Any]]:
        """A file that takes its name once the block has ended without an error."""
        target = self.check(path)
        options: dict[str, Any] = {"encoding": "utf-8", "newline": ""} if text else {}
        try:
            with drafting(target) as draft, open(draft, "x" if text else "xb", **options) as file:
                with contextlib.suppress(OSError):
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
                self.check(target)  # Long work leaves time for a file to appear.
        except OSError as error:
            raise LookalikeError(f"cannot write {target}: {reason_for(error)}") from error

    def _is_replaceable(self, path: Path) -> bool:
        if path.is_file():
            with contextlib.suppress(OSError), path.open("rb") as file:
                return not file.peek(1) or bool(self.is_ours(file))
        return False


@contextlib.contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A name to write under. The file takes the place of `path` unless the block fails."""
    draft = path.with_name(f".lookalike-{os.urandom(8).hex()}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
