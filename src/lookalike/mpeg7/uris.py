"""Pictures' names as the URIs of a MediaLocator."""

import os
import re
from urllib.parse import quote, unquote_to_bytes

from lookalike.common.paths import local_path

_PLAIN_URL = re.compile(r"https?://[\w.-]+(/[\w.~/-]*)?", re.ASCII)
_ON_A_DRIVE = re.compile("[A-Za-z]:/")
_SCHEME = re.compile(r"[A-Za-z][\w+.-]*:")


def uri_of(name: str) -> str:
    """A URI that needs no escaping in XML, and from which any name comes back."""
    if os.path.isabs(name):
        name = name.replace(os.sep, "/")
    if _ON_A_DRIVE.match(name):
        return "file:///" + name[:2] + quote(os.fsencode(name[2:]))
    return name if _PLAIN_URL.fullmatch(name) else quote(os.fsencode(name))


def name_of(uri: str) -> str:
    """A path for the URI of a local file, and any other URI as it is."""
    if uri[:6].lower() == "file:/":
        return local_path(uri)
    if _SCHEME.match(uri):
        return uri
    return os.fsdecode(unquote_to_bytes(uri))
