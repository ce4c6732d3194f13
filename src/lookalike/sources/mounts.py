"""Where file systems are mounted."""

import os
import re
from pathlib import Path


def mount_points() -> dict[bytes, bytes]:
    """Those that Linux lists, with their kinds. A bind mount has no device of its own."""
    try:
        table = Path("/proc/self/mountinfo").read_bytes()
    except OSError:
        return {}
    return {
        _unescaped(line.split(b" ")[4]): line.partition(b" - ")[2].partition(b" ")[0]
        for line in table.split(b"\n")[:-1]
    }


def may_show_a_bucket(path: str, mounts: dict[bytes, bytes]) -> bool:
    """Whether a file is on a kind of mount that programs such as s3fs and rclone make."""
    above = (mounts.get(os.fsencode(folder)) for folder in Path(path).parents)
    return next(filter(None, above), b"").partition(b".")[0] in (b"fuse", b"nfs", b"nfs4")


def _unescaped(path: bytes) -> bytes:
    return re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), path)


def identity_of(path: str | bytes, status: os.stat_result) -> tuple[int, object]:
    """What all paths to a file or folder share. Some network and FAT drives number every one 0."""
    return status.st_dev, status.st_ino or os.path.realpath(path)
