"""Work spread over this machine's cores, with results in the order asked."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from matching.problems import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def worker_count() -> int:
    asked = os.environ.get("SAMEWISE_WORKERS")
    if asked is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not asked.isdigit() or int(asked) < 1:
        raise InputError(f"SAMEWISE_WORKERS is {asked!r}. Set it to a whole number from 1, or unset it.")
    return int(asked)


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, in threads. Only a few results wait at a time, so memory stays bounded."""
    items, workers = list(items), worker_count()
    if len(items) < 2 or workers < 2:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(workers) as pool:
        waiting: deque[Future[Result]] = deque()
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > 2 * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def chunks(count: int, size: int) -> list[slice]:
    """Slices that cover `count` items. There is always one, so that empty input gives a well-shaped result."""
    return [slice(start, min(start + size, count)) for start in range(0, max(count, 1), size)]
