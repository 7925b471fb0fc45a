"""Work on each photo, spread over the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Protocol

from tqdm import tqdm


class Remember(Protocol):
    """Does the work on each item whose key is new, and gives all results in order."""

    def __call__[Item, Result](
        self,
        work: Callable[[Item], Result],
        keyed: Sequence[tuple[str, Item]],
        name: str = ...,
        intact: Callable[[Result], bool] | None = ...,
    ) -> Iterator[Result]: ...


def cores() -> int:
    return os.process_cpu_count() or 1


def each[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], title: str | None = None, most: int | None = None
) -> Iterator[Result]:
    """Results in the items' order, with only a few in memory at a time. A title gives a terminal a progress bar.

    Threads are enough: decoding, hashing, OpenCV, OpenVINO and the solver all release the GIL.
    """
    workers = min(cores(), most or cores())
    return in_order(ThreadPoolExecutor(workers), workers, work, items, title)


def in_order[Item, Result](
    pool: Executor, workers: int, work: Callable[[Item], Result], items: Iterable[Item], title: str | None
) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    with pool:
        for item in tqdm(items, desc=title, unit="", leave=False, disable=None if title else True):
            pending.append(pool.submit(work, item))
            while pending and (len(pending) > 2 * workers or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
