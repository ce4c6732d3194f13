"""The file that an export goes to, which replaces an earlier export and nothing else."""

import re
import zipfile
from typing import BinaryIO

from lookalike.common.writing import Output
from lookalike.exchange.arrays import ARCHIVE_MARK
from lookalike.exchange.jsonl import is_our_line

_OUR_XML = re.compile(rb"<\?xml [^>]*>\s*<Mpeg7 .*<\?lookalike ", re.DOTALL)
_HEAD_BYTES = 1 << 20


def _is_an_export(file: BinaryIO) -> bool:
    head = file.read(_HEAD_BYTES)
    if head.startswith(b"PK") and zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            return archive.comment == ARCHIVE_MARK + b"%d" % len(archive.namelist())
    if head.startswith(b"{"):
        # The user may have added to an export, and then at its end.
        file.seek(max(0, file.seek(0, 2) - _HEAD_BYTES))
        return is_our_line(head.splitlines()[0]) and is_our_line(file.read().splitlines()[-1])
    return _OUR_XML.match(head) is not None


EXPORT = Output("an earlier export", _is_an_export)
