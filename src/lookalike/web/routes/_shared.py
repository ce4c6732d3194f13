"""Parameters that several routes take."""

from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, Path, Request

from lookalike.common.text import printable
from lookalike.web.models import ID_PATTERN


def binary(*media_types: str) -> dict[str, Any]:
    """Raw bytes, as an OpenAPI document describes them."""
    schema = {"schema": {"type": "string", "format": "binary"}}
    return {"content": dict.fromkeys(media_types, schema)}


def saved_as(name: str) -> dict[str, str]:
    """The header that has a browser save a response under a name, whatever letters that holds."""
    spelled = quote(printable(name), safe="")
    field = f'filename="{name}"' if spelled == name else f"filename*=utf-8''{spelled}"
    return {"content-disposition": f"attachment; {field}"}


async def _body(request: Request) -> bytes:
    return await request.body()


Id = Annotated[str, Path(pattern=ID_PATTERN, examples=["1"])]
RawBody = Annotated[bytes, Depends(_body)]
TAKES_A_PICTURE = {"requestBody": {"required": True, **binary("application/octet-stream")}}
