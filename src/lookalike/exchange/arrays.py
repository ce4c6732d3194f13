"""NumPy's .npz: `paths`, and for each descriptor a float32 matrix with one row a path."""

import math
import shutil
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import numpy as np
from numpy.lib.format import write_array_header_1_0
from numpy.typing import NDArray

from lookalike.descriptors import Descriptor
from lookalike.descriptors.base import Records
from lookalike.descriptors.standard.cld import ColorLayout
from lookalike.descriptors.standard.dominant import DominantColor
from lookalike.exchange.batches import Batch

ARCHIVE_MARK = b"Lookalike export. Arrays: "


def write_arrays(file: IO[bytes], batches: Iterable[Batch], scratch: str | None) -> None:
    """An archive takes its members in turn, so they wait in files in the folder `scratch`."""
    with ExitStack() as stack:
        waiting: defaultdict[str, IO[bytes]] = defaultdict(
            lambda: stack.enter_context(tempfile.TemporaryFile(dir=scratch))
        )
        widths: dict[str, int] = {}
        count = batch_count = longest = 0
        for entries, columns in batches:
            paths = [entry.path for entry in entries]
            np.save(waiting["paths"], paths)
            count, batch_count = count + len(paths), batch_count + 1
            longest = max(longest, *map(len, paths))
            for descriptor, rows, records in columns:
                numbers = _numbers(descriptor, records)
                matrix = np.full((len(entries), numbers.shape[1]), np.nan, "<f4")
                matrix[rows] = numbers
                waiting[descriptor.key].write(matrix.data)
                if rows:
                    widths[descriptor.key] = numbers.shape[1]

        for spool in waiting.values():
            spool.seek(0)
        with zipfile.ZipFile(file, "w") as archive:
            archive.comment = ARCHIVE_MARK + b"%d" % (1 + len(widths))
            with _member(archive, "paths", f"<U{longest}", (count,)) as member:
                for _ in range(batch_count):
                    member.write(np.load(waiting["paths"]).astype(f"<U{longest}").tobytes())
            for key, width in widths.items():
                with waiting[key], _member(archive, key, "<f4", (count, width)) as member:
                    shutil.copyfileobj(waiting[key], member, 1 << 20)


@contextmanager
def _member(
    archive: zipfile.ZipFile, name: str, dtype: str, shape: tuple[int, ...]
) -> Iterator[IO[bytes]]:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        write_array_header_1_0(member, {"descr": dtype, "fortran_order": False, "shape": shape})
        yield member


def _numbers(descriptor: Descriptor, records: Records) -> NDArray[Any]:
    """(pictures, dimensions), in a type that float32 holds exactly."""
    if isinstance(descriptor, DominantColor):
        parts = [descriptor.colors_and_shares(records)]
    elif isinstance(descriptor, ColorLayout):
        parts = [records["codes"]]
    else:
        parts = [records[name] for name in records.dtype.names or ()] or [records]
    flat = [np.ascontiguousarray(p).reshape(len(p), math.prod(p.shape[1:])) for p in parts]
    # Wide unsigned words are bit patterns, and go byte by byte.
    return np.hstack([p.view("u1") if p.dtype.kind == "u" and p.itemsize > 2 else p for p in flat])
