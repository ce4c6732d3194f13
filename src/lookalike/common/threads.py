"""Run a stream of batches on our own threads."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from lookalike.common.options import whole_number

_IN_FLIGHT_A_WORKER = 4


def worker_count(workers: int | None) -> int:
    """The number asked for, or else one for each core that this process may use."""
    if workers is not None:
        return whole_number("workers", workers)
    return os.process_cpu_count() or 1


def map_batches[Batch, Result](
    function: Callable[[Batch], Result], batches: Iterable[Batch], workers: int
) -> Generator[tuple[Batch, Result]]:
    """Each batch with its result, in order. Only a few batches are drawn ahead."""
    if workers == 1:
        yield from ((batch, function(batch)) for batch in batches)
        return
    pool = ThreadPoolExecutor(workers, thread_name_prefix="lookalike")
    pending: deque[tuple[Batch, Future[Result]]] = deque()
    try:
        for batch in batches:
            pending.append((batch, pool.submit(function, batch)))
            if len(pending) >= _IN_FLIGHT_A_WORKER * workers:
                oldest, future = pending.popleft()
                yield oldest, future.result()
        yield from ((batch, future.result()) for batch, future in pending)
    finally:
        pool.shutdown(cancel_futures=True)
