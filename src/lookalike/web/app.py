"""The application: routes, errors and the page's files."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from lookalike import __version__
from lookalike.common.text import as_text
from lookalike.errors import ConflictError, LookalikeError, StoreError
from lookalike.index import Index
from lookalike.web.access import Access
from lookalike.web.guard import Guard
from lookalike.web.library import Library
from lookalike.web.models import Problem
from lookalike.web.refusals import in_plain_words
from lookalike.web.routes import (
    analysis,
    cleaning,
    collection,
    copies,
    duplicates,
    folders,
    metadata,
    named,
    pictures,
    search,
)

_STATIC = Path(__file__).with_name("static")
_STATUSES: dict[type, int] = {StoreError: 503, ConflictError: 409}

mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which stops modules.


def create_app(
    index: Index, access: Access, folder: str | None = None, *, watches: bool = False
) -> FastAPI:
    """An ASGI application for an index. A folder is brought up to date, and bounds the results."""
    library = Library(index, folder, is_local=access.is_local)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        if library.folder:
            library.indexer.add(library.folder)
        if watches:
            library.watch()
        try:
            yield
        finally:
            await run_in_threadpool(library.close)

    app = _Api(
        title="Lookalike",
        summary="Find pictures by how they look and what they show.",
        version=__version__,
        openapi_url="/api/openapi.json",
        docs_url=None,  # Both viewers load scripts from another host.
        redoc_url=None,
        lifespan=lifespan,
        responses={"4XX": {"model": Problem, "description": "Refused: `detail` says why."}},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.library = library
    for module in (
        search,
        pictures,
        named,
        metadata,
        analysis,
        collection,
        folders,
        duplicates,
        copies,
        cleaning,
    ):
        app.include_router(module.router, prefix="/api")
    app.add_api_route("/", _page, methods=["GET", "HEAD"], include_in_schema=False)
    app.mount("/static", StaticFiles(directory=_STATIC))
    for kind in (LookalikeError, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(Guard, access=access)
    if access.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=access.origins,
            allow_methods=["GET", "POST"],
            allow_headers=["authorization"],
        )
    return app


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """With the token, which is checked before any route is reached."""
        document = super().openapi()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return document | {"security": [{"token": []}]}


async def _page() -> FileResponse:
    return FileResponse(_STATIC / "index.html")


async def _refuse(_: Request, error: Exception) -> JSONResponse:
    """Every refusal is one line of text under `detail`."""
    status, detail, headers = _STATUSES.get(type(error), 400), str(error), None
    if isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        status, detail = 422, in_plain_words(error.errors()[0])
    return JSONResponse({"detail": as_text(detail)}, status, headers)
