"""Tell whether the code that describes pictures has changed, without running any of it."""

import os
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path

import xxhash

from lookalike.descriptors import Descriptor

_PACKAGE = Path(__file__).resolve().parents[1]
_FOLDERS = [_PACKAGE / name for name in ("descriptors", "images", "kernels")]
# The decoders, and what does the arithmetic.
_LIBRARIES = (
    *("pillow", "pillow-heif", "pillow-jxl-plugin", "rawpy", "simplejpeg", "tifffile"),
    *("brotli", "numba", "numpy", "onnxruntime"),
)

_THIS_PROCESS = os.urandom(16)
_first_seen: dict[Path, bytes] = {}


def is_plug_in(descriptor: Descriptor) -> bool:
    """Whether some of a descriptor's code lies outside what `of_package` covers."""
    return not all(
        any(map(file.resolve().is_relative_to, _FOLDERS)) for file in descriptor.source_files()
    )


def of_package() -> str:
    """Changes with our own descriptors, their data, the decoders, and the kernels' compiler."""
    files = (file for folder in _FOLDERS for file in folder.rglob("*") if _is_source(file))
    return _digest(sorted(files), " ".join(map(_version, _LIBRARIES)))


def of_plug_ins(descriptors: Sequence[Descriptor]) -> str:
    """Changes with the source files of these descriptors."""
    files = sorted({file for descriptor in descriptors for file in descriptor.source_files()})
    return _digest(files, loaded=[id(type(descriptor)) for descriptor in descriptors])


def _digest(files: Iterable[Path], versions: str = "", loaded: Sequence[int] = ()) -> str:
    digest = xxhash.xxh3_64(versions.encode())
    for file in files:
        try:
            content = xxhash.xxh3_64_digest(file.read_bytes())
        except OSError:  # As for code typed at a prompt: nothing vouches for earlier values.
            content = os.urandom(8)
        digest.update(os.fsencode(file.name) + content)
        if _first_seen.setdefault(file, content) != content:
            # This process may still run the old code, so no other may take its values.
            digest.update(_THIS_PROCESS + repr(loaded).encode())
    return digest.hexdigest()


def _is_source(file: Path) -> bool:
    """Not what Python, Numba or an editor leaves beside the sources."""
    is_litter = file.name.startswith((".", "#")) or file.name.endswith("~")
    return (
        not is_litter and "__pycache__" not in file.relative_to(_PACKAGE).parts and file.is_file()
    )


def _version(library: str) -> str:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return "none"
