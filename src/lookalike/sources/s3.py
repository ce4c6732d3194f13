"""Requests to S3, on fsspec's event loop. Importing this takes half a second.

Buckets and keys go to the service as they are. fsspec's paths would cut a key at ``?versionId=``,
its `cat` asks twice for each object, its `find` holds every answer whole, and its caches go stale.
"""

import asyncio
import io
import os
import tempfile
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing
from functools import lru_cache
from typing import Any, BinaryIO

import xxhash
from fsspec.config import apply_config
from s3fs import S3FileSystem

from lookalike.errors import ImageError
from lookalike.sources.files import Stamp
from lookalike.sources.s3_errors import BREAKS, BrokenAnswerError, explained
from lookalike.sources.unreachable import StoreUnreachableError

type HeadTest = Callable[[bytes], bool]
"""Whether a file that starts so is worth reading to its end."""

_DEFAULTS = {
    "max_pool_connections": 64,
    "response_checksum_validation": "when_required",  # A pass over every byte, on the one loop.
}
_TRIES = 3
_PAGE_KEYS = 1000
_HEAD_BYTES = 1 << 16
_MOST_IN_MEMORY = 32 << 20
_MOST_BYTES = 4 << 30  # Twice the largest picture that is read, at 16 bits and uncompressed.
_CHUNK_BYTES = 1 << 20


class Client:
    """Any thread may use it. A failure is an `OSError` that tells nothing of the settings."""

    def __init__(self) -> None:
        theirs = apply_config(S3FileSystem, {}).get("config_kwargs", {})
        try:
            self._files = S3FileSystem(skip_instance_cache=True, config_kwargs=_DEFAULTS | theirs)
        except Exception as error:
            raise explained(error) from None
        self._files.retries = 1  # botocore retries as the user has set it. These would multiply.

    def objects(self, url: bytes, page_keys: int | None = None) -> Iterator[tuple[bytes, Stamp]]:
        """Every key below a folder, relative to it and in no order. It ends early only by error."""
        bucket, key = _address(url)
        prefix = key and key + "/"
        asked = {"Bucket": bucket, "Prefix": prefix, "MaxKeys": page_keys or _PAGE_KEYS}
        while True:
            objects, token = self._start(self._page, asked).result()
            yield from objects
            if token is None:
                return
            asked["ContinuationToken"] = token

    def stamp(self, url: bytes) -> Future[Stamp]:
        """Start asking for an object's stamp."""
        return self._start(self._stamp, *_address(url))

    def download(self, url: bytes, is_wanted: HeadTest | None = None) -> Future[BinaryIO | None]:
        """Start reading an object, in one request. None stands for one that is not wanted."""
        return self._start(self._download, *_address(url), is_wanted)

    def _start[T](self, request: Callable[..., Awaitable[T]], *arguments: object) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(_insisting(request, arguments), self._files.loop)

    def _call(self, method: str, **parameters: object) -> Coroutine[Any, Any, dict[str, Any]]:
        return self._files._call_s3(method, **parameters)  # type: ignore[no-any-return]

    async def _page(self, asked: dict[str, Any]) -> tuple[list[tuple[bytes, Stamp]], str | None]:
        page = await self._call("list_objects_v2", **asked)
        # A "200 OK" can have any body, and botocore reads an empty one as a page without keys.
        if "IsTruncated" not in page:
            raise BrokenAnswerError
        token = page.get("NextContinuationToken", "") if page["IsTruncated"] else None
        if token in ("", asked.get("ContinuationToken", "")):
            raise BrokenAnswerError
        start = len(asked["Prefix"])
        contents = page.get("Contents", ())
        return [
            (each["Key"][start:].encode(), _stamp(each["Size"], each)) for each in contents
        ], token

    async def _stamp(self, bucket: str, key: str) -> Stamp:
        answer = await self._call("head_object", Bucket=bucket, Key=key)
        return _stamp(answer["ContentLength"], answer)

    async def _download(self, bucket: str, key: str, is_wanted: HeadTest | None) -> BinaryIO | None:
        answer = await self._call("get_object", Bucket=bucket, Key=key)
        size, head = answer.get("ContentLength"), b""
        with closing(answer["Body"]) as body:
            if is_wanted:
                while len(head) < _HEAD_BYTES and (chunk := await body.read(_HEAD_BYTES)):
                    head += chunk
                if not is_wanted(head):
                    return None
            if size is not None and size <= _MOST_IN_MEMORY:
                return io.BytesIO(head + await body.read())
            return await _spooled(head, body, size or 0)


def client() -> Client:
    """The one for today's settings. A forked process needs its own."""
    settings = frozenset((name, os.environ[name]) for name in os.environ if name[:4] == "AWS_")
    return _client(os.getpid(), settings)


@lru_cache(maxsize=1)
def _client(*_: object) -> Client:
    return Client()


async def _insisting[T](request: Callable[..., Awaitable[T]], arguments: tuple[object, ...]) -> T:
    """Ask again where an answer breaks off after its headers, which botocore leaves to us."""
    tries = 0
    while True:
        try:
            return await request(*arguments)
        except ImageError, MemoryError:
            raise
        except Exception as error:
            tries += 1
            if tries == _TRIES or not isinstance(error, BREAKS):
                failure = explained(error)
                break
    if isinstance(failure, StoreUnreachableError):
        _client.cache_clear()  # A server that runs on sees credentials that are renewed later.
    raise failure


async def _spooled(head: bytes, body: Any, size: int) -> BinaryIO:
    with ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile())
        file.write(head)
        while max(size, file.tell()) <= _MOST_BYTES:
            if not file.write(await body.read(_CHUNK_BYTES)):
                file.seek(0)
                on_failure.pop_all()
                return file
    raise ImageError(f"it is larger than {_MOST_BYTES >> 30} GiB, the limit for an object")


def _address(url: bytes) -> tuple[str, str]:
    bucket, _, key = url.decode(errors="replace").partition("://")[2].partition("/")
    return bucket, key


def _stamp(size: int, facts: dict[str, Any]) -> Stamp:
    """The ETag stands for the change time: two writes within a second have the same time."""
    tag = xxhash.xxh3_64_intdigest(facts.get("ETag", "").strip('"').encode())
    return size, int(facts["LastModified"].timestamp()) * 10**9, tag >> 1
