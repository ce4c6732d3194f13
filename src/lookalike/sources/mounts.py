"""Where file systems are mounted."""

import os
import re
from pathlib import Path


def mount_points() -> set[bytes]:
    """Those that Linux lists. A bind mount has no device of its own to be told by."""
    try:
        table = Path("/proc/self/mountinfo").read_bytes()
    except OSError:
        return set()
    return {
        re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), line.split(b" ")[4])
        for line in table.split(b"\n")[:-1]
    }


def identity_of(path: str | bytes, status: os.stat_result) -> tuple[int, object]:
    """What all paths to a file or folder share. Some network and FAT drives number every one 0."""
    return status.st_dev, status.st_ino or os.path.realpath(path)
