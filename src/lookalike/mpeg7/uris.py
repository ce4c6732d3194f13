"""Pictures' names as the URIs of a MediaLocator."""

import os
import re
from urllib.parse import quote, unquote_to_bytes

_PLAIN_URL = re.compile(r"https?://[\w.-]+(/[\w.~/-]*)?", re.ASCII)
_LOCAL_FILE = re.compile(r"file:(//(localhost)?)?(?=/(?!/))", re.IGNORECASE)
_SCHEME = re.compile(r"[A-Za-z][\w+.-]*:")


def uri_of(name: str) -> str:
    """A URI that needs no escaping in XML, and from which any name comes back."""
    return name if _PLAIN_URL.fullmatch(name) else quote(os.fsencode(name))


def name_of(uri: str) -> str:
    """A path for the URI of a local file, and any other URI as it is."""
    if local := _LOCAL_FILE.match(uri):
        uri = uri[local.end() :]
    elif _SCHEME.match(uri):
        return uri
    return os.fsdecode(unquote_to_bytes(uri))
