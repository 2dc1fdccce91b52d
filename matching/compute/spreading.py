"""Independent pieces of work, run on this machine's threads or on a Dask cluster, with the same results."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from matching.compute.threads import in_threads

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")
Spreader = Callable[[Callable[[Any, Any], Any], Any, Iterable[Any]], Iterator[Any]]


def _locally(work: Callable[[Any, Any], Any], shared: Any, items: Iterable[Any]) -> Iterator[Any]:
    return in_threads(partial(work, shared), items)


_spreader: ContextVar[Spreader] = ContextVar("spreader", default=_locally)


def spread(work: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item]) -> Iterator[Result]:
    """`work(shared, item)` for each item, in order. `work` is a module's function and changes nothing."""
    return _spreader.get()(work, shared, items)


@contextmanager
def spreading_with(spreader: Spreader) -> Iterator[None]:
    token = _spreader.set(spreader)
    try:
        yield
    finally:
        _spreader.reset(token)
