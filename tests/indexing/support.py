"""What the tests of indexing share."""

import os
import tempfile

import lookalike
from tests.images.making import scene

FEW = "cld,ehd"
POISON = b"this makes the decoder crash"

_FAULTY_DECODER = f"""
import resource, signal, simplejpeg

def decode_jpeg(data, *, real=simplejpeg.decode_jpeg, **options):
    if data.endswith({POISON!r}):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.raise_signal(signal.SIGSEGV)  # In this very thread, as a real fault is.
    return real(data, **options)

simplejpeg.decode_jpeg = decode_jpeg
"""


def with_faulty_decoder(folder):
    """An environment in which a JPEG that ends in `POISON` ends the process."""
    folder.mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(_FAULTY_DECODER)
    return os.environ | {"PYTHONPATH": str(folder)}


def poison(path):
    path.write_bytes(path.read_bytes() + POISON)
    return path


def fill(folder, count):
    """Small JPEGs, all different, in five sub-folders."""
    whole = scene()
    for number in range(count):
        path = folder / str(number % 5) / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        left, top = number % 40 * 9, number // 40 * 9
        whole.crop((left, top, left + 96, top + 64)).save(path, comment=str(number))
    return folder


def counts(report):
    """A report's counts that are not zero."""
    names = ("added", "updated", "moved", "removed", "unchanged")
    return {name: getattr(report, name) for name in names if getattr(report, name)}


def state(index):
    """All that a user can see of an index: entries, descriptors, problems and a full ranking."""
    entries = {
        entry.path: (entry.content_hash, entry.size, entry.width, index.descriptions(entry))
        for entry in index.entries()
    }
    hits = index.search(scene("desert").reduce(8), None, "cld+ehd") if entries else []
    return entries, [(hit.path, hit.distance) for hit in hits], index.info().skipped


def fresh_state(*folders, **options):
    with tempfile.TemporaryDirectory() as home, lookalike.Index(home) as index:
        index.add(*folders, **{"descriptors": FEW, "workers": 1} | options)
        return state(index)
