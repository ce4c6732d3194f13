"""A worker's side of a cluster: the actor that holds a shard open, and what it is sent."""

import asyncio
import io
import os
import pickle
import weakref
from collections import ChainMap
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from typing import Any, ClassVar, NamedTuple

import cloudpickle  # type: ignore[import-untyped]

from lookalike.search.filters import Filter
from lookalike.shards.local import Shard, catalogue_of, union_of
from lookalike.store.traits import Traits
from lookalike.store.union import LocalUnion
from lookalike.store.within import Within

_HELD = weakref.WeakValueDictionary[str, Shard]()
"""By path, for as long as an actor of this worker holds each."""


class Reply(NamedTuple):
    """An answer, and what the client would otherwise have to ask before its next search."""

    answer: Any
    traits: dict[int, Traits]


class Holder:
    """The Dask actor of one shard. Any of a worker's answers for all, which spares messages."""

    def __init__(self, path: str) -> None:
        self._shard = _HELD.setdefault(path, Shard(path))
        self._shard.index()
        weakref.finalize(self, self._shard.close)

    async def answer(self, request: bytes, numbers: Sequence[int]) -> bytes:
        """On a thread of its own: a worker has just one for all of its actors."""
        return await asyncio.to_thread(answer_to, request, numbers)


def request_for(question: Callable[[LocalUnion], object], names: Sequence[str]) -> bytes:
    """A question, packed once for all workers."""
    _Packer(packed := io.BytesIO()).dump((question, names))
    return packed.getvalue()


def seen(paths: Sequence[str]) -> list[str]:
    """Those of some shards that this machine can reach."""
    return [path for path in paths if os.path.isfile(catalogue_of(path))]


def answer_to(request: bytes, numbers: Sequence[int]) -> bytes:
    """The packed `Reply` of some shards."""
    question, names = pickle.loads(request)
    with ExitStack() as stack:
        shards = {
            at: _HELD.get(names[at]) or stack.enter_context(closing(Shard(names[at])))
            for at in numbers
        }
        union = stack.enter_context(union_of(names, shards))
        return pickle.dumps(Reply(question(union), dict(union.traits())))


class _Settled(Filter):
    """Its folder is what it meant to the client, whose working and home folders are its own."""

    place: Within | None

    @property
    def within(self) -> Within | None:
        return self.place


def _settled(fields: dict[str, object]) -> _Settled:
    vars(where := _Settled.__new__(_Settled)).update(fields)
    return where


def _reduce_filter(where: Filter) -> tuple[Any, ...]:
    return _settled, (vars(where) | {"place": where.within, "metadata": None},)


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    dispatch_table: ClassVar[Any] = ChainMap(
        {Filter: _reduce_filter}, cloudpickle.Pickler.dispatch_table
    )
