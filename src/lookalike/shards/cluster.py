"""Shards that the workers of a Dask cluster hold open.

Each shard is an actor, which Dask places. Questions go straight to the workers, since a task would
cost several times as much.
"""

import asyncio
import pickle
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

from distributed import KilledWorker

from lookalike import __version__
from lookalike.common.progress import Progress, ProgressCallback, silent
from lookalike.errors import LookalikeError, StoreError
from lookalike.indexing.connecting import check_workers, connect
from lookalike.shards.holding import Holder, answer_to, request_for, seen
from lookalike.shards.local import out_of_reach
from lookalike.store.catalogue import Versioned
from lookalike.store.division import divided
from lookalike.store.entry import Entry
from lookalike.store.snapshot import Snapshot
from lookalike.store.traits import Traits
from lookalike.store.union import LocalUnion, Numbers, Union

_ATTEMPTS = 4
_POLL_SECONDS = 0.1
_OPENING_SECONDS = 120
_RESTART_SECONDS = 20
"""How long a shard whose worker has died waits for another that sees it."""
_TRAITS_SECONDS = 1
"""How long the traits that came with an answer are taken on trust."""

type _Group = tuple[int, ...]


class _Place(NamedTuple):
    """Where a shard is open."""

    worker: str
    actor: Any
    future: Any

    @property
    def is_lost(self) -> bool:
        return bool(self.future.status != "finished")


class Workers:
    """The client's side. Safe to share between threads."""

    def __init__(self, address: str) -> None:
        self.address = address
        self.names: Sequence[str] = ()
        self._client: Any = None
        self._places: list[_Place] = []
        self._placing = threading.RLock()
        self._traits: dict[int, tuple[float, Traits]] = {}

    def close(self) -> None:
        """Leave the cluster. Its workers keep the shards open for the next client."""
        with self._placing:
            client, self._client, self._places = self._client, None, []
            if client:
                client.close()

    def union(self) -> Union:
        """The shards, for one call."""
        return _RemoteUnion(self)

    def divided(self, folder: str) -> list[str] | None:
        """As the function of that name, for a folder that only the workers see."""
        with self._reaching() as client:
            answers = client.run(divided, folder, on_error="ignore").values()
        return next(filter(None, answers), None)

    def ask[T](self, question: Callable[[LocalUnion], T], numbers: Numbers) -> dict[_Group, T]:
        """See `Union.groups`. What a lost worker leaves unanswered goes to its shards' next."""
        request, answers = request_for(question, self.names), {}
        waiting = list(range(len(self.names)) if numbers is None else numbers)
        for attempt in range(_ATTEMPTS):
            client, places = self._placed()
            by_worker = defaultdict[str, list[int]](list)
            for number in waiting:
                by_worker[places[number].worker].append(number)
            groups = {tuple(group): places[group[0]] for group in by_worker.values()}
            try:
                replies = client.sync(_replies, request, groups)
            except StoreError:
                self._places = []  # Another worker may still see the shard.
                raise
            for group, packed in replies.items():
                answers[group], traits = pickle.loads(packed)
                self._traits |= {at: (time.monotonic(), each) for at, each in traits.items()}
            if not (waiting := [at for group in groups.keys() - replies for at in group]):
                return answers
            time.sleep(_POLL_SECONDS * 2**attempt)  # For the scheduler to notice the loss.
        raise out_of_reach(self.names[min(waiting)], "each worker that took it was lost")

    def traits(self) -> dict[int, Traits]:
        """Each shard's, as its latest answer had them."""
        known, oldest = self._traits.copy(), time.monotonic() - _TRAITS_SECONDS
        if due := [at for at in range(len(self.names)) if at not in known or known[at][0] < oldest]:
            self.ask(_nothing, due)
        return {number: traits for number, (_, traits) in self._traits.copy().items()}

    def forget_traits(self) -> None:
        """After this client has written to the shards."""
        self._traits = {at: (float("-inf"), each) for at, (_, each) in self._traits.items()}

    def on_one_worker[T](self, question: Callable[[LocalUnion], T]) -> T:
        """The answer to a long question that needs all the shards side by side."""
        request, numbers = request_for(question, self.names), range(len(self.names))
        with self._reaching() as client:
            for attempt in range(_ATTEMPTS):
                seeing = self._seeing(client, _RESTART_SECONDS if attempt else 0)
                if not (able := set.intersection(*map(set, seeing))):
                    raise StoreError("this needs a worker that sees every shard: give one them all")
                task = client.submit(answer_to, request, numbers, workers=list(able), pure=False)
                # Dask would wait for ever for the workers that a task is bound to.
                while able & client.nthreads().keys():
                    with suppress(TimeoutError):
                        answer: T = pickle.loads(task.result(timeout=1)).answer
                        return answer
        raise StoreError("each worker that took this on was lost: give them more memory")

    def _placed(self) -> tuple[Any, list[_Place]]:
        with self._placing, self._reaching() as client:
            if not (places := self._places) or any(place.is_lost for place in places):
                self._places, patience = [], _RESTART_SECONDS if places else 0
                places = self._places = self._place(client, self._seeing(client, patience))
            return client, places

    def _place(self, client: Any, seeing: list[list[str]]) -> list[_Place]:
        """A shard's actor is published, so that it outlives this client and serves the next."""
        places = []
        for path, workers in zip(self.names, seeing, strict=True):
            name = f"lookalike {__version__} {path!a}"
            future = client.get_dataset(name, default=None)
            if future is None or _holder(client, future) not in workers:
                future = client.submit(Holder, path, actor=True, workers=workers)
                client.publish_dataset(future, name=name, override=True)
            with client.as_current():  # An actor calls through the client that is current here.
                actor = future.result(timeout=_OPENING_SECONDS)
            places.append(_Place(_holder(client, future) or "", actor, future))
        return places

    def _seeing(self, client: Any, patience: float) -> list[list[str]]:
        """For each shard, the workers that can reach it."""
        deadline = time.monotonic() + patience
        while True:
            check_workers(client)
            by_worker = client.run(seen, self.names, on_error="ignore")
            seeing: dict[str, list[str]] = {path: [] for path in self.names}
            for worker, paths in by_worker.items():
                for path in paths:
                    seeing[path].append(worker)
            if all(seeing.values()):
                return list(seeing.values())
            if time.monotonic() > deadline:
                unseen = next(path for path, workers in seeing.items() if not workers)
                if by_worker:
                    raise out_of_reach(unseen, "no worker sees an index there")
                raise StoreError(
                    f"the shard {unseen} is out of reach, since the cluster has no worker:"
                    f" start one with `dask worker {self.address}`"
                )
            time.sleep(_POLL_SECONDS)

    @contextmanager
    def _reaching(self) -> Iterator[Any]:
        with self._placing:
            if self._client is None or self._client.status != "running":
                self.close()
                try:
                    self._client = connect(self.address, direct_to_workers=True)
                except LookalikeError as error:
                    raise StoreError(str(error)) from error
            client = self._client
        try:
            yield client
        except (OSError, CancelledError, RuntimeError, KilledWorker) as error:
            raise StoreError(
                f"the cluster at {self.address} has failed ({' '.join(str(error).split())}):"
                " search again when it is back"
            ) from error


class _RemoteUnion(Union):
    """Each question sees the state that a shard is in when it arrives."""

    def __init__(self, workers: Workers) -> None:
        super().__init__(workers.names)
        self._workers = workers
        self._entries_at_hand: dict[int, Entry] = {}
        self._values_at_hand: dict[int, dict[Versioned, bytes]] = {}

    def read_ahead(self, ids: Sequence[int]) -> None:
        """See `Catalogue`."""
        for entry, values in self.of_entries(ids, _with_values):
            self._entries_at_hand[entry.id], self._values_at_hand[entry.picture_id] = entry, values

    def entries(self, ids: Sequence[int]) -> list[Entry]:
        """A lone entry is most often a query, whose values are asked for next."""
        if len(ids) != 1:
            return super().entries(ids)
        if ids[0] not in self._entries_at_hand:
            self.read_ahead(ids)
        return [self._entries_at_hand[number] for number in ids if number in self._entries_at_hand]

    def descriptions(self, picture: int) -> dict[Versioned, bytes]:
        """See `Catalogue`."""
        return self._values_at_hand.get(picture) or super().descriptions(picture)

    def groups[T](
        self, question: Callable[[LocalUnion], T], numbers: Numbers = None
    ) -> dict[_Group, T]:
        """A group is what one worker holds."""
        return self._workers.ask(question, numbers)

    def together[T](self, question: Callable[..., T], progress: ProgressCallback) -> T:
        """See `Catalogue`."""
        progress(Progress("Waiting for a worker's answer"))
        return self._workers.on_one_worker(partial(question, progress=silent))

    def traits(self) -> Mapping[int, Traits]:
        """See `Union`."""
        return self._workers.traits()


def _holder(client: Any, future: Any) -> str | None:
    return next(iter(client.who_has([future]).get(future.key, ())), None)


def _with_values(snapshot: Snapshot, entry: Entry) -> tuple[Entry, dict[Versioned, bytes]]:
    return entry, snapshot.descriptions(entry.picture_id)


def _nothing(_: LocalUnion) -> None:
    return


async def _replies(request: bytes, groups: Mapping[_Group, _Place]) -> dict[_Group, bytes]:
    """Those of the workers that are not lost."""
    replies = await asyncio.gather(*(_reply(request, *each) for each in groups.items()))
    return {group: reply for group, reply in zip(groups, replies, strict=True) if reply}


async def _reply(request: bytes, group: _Group, place: _Place) -> bytes | None:
    if place.is_lost:
        return None
    call = asyncio.ensure_future(place.actor.answer(request, group))
    # A call to a dead worker would go on trying to connect, long after the scheduler knows.
    while not (call.done() or place.is_lost):
        await asyncio.wait([call], timeout=_POLL_SECONDS)
    if call.cancel() or isinstance(call.exception(), OSError):
        return None
    reply: bytes = call.result()
    return reply
