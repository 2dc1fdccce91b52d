"""Independent pieces of work, run on this machine's threads or on a Dask cluster, with the same results."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from matching.compute.threads import in_threads

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")
Spreader = Callable[[Callable[[Any, Any], Any], Any, Iterable[Any]], Iterator[Any]]


def _locally(work: Callable[[Any, Any], Any], shared: Any, items: Iterable[Any]) -> Iterator[Any]:
    return in_threads(partial(work, shared), items)


_spreader: ContextVar[Spreader] = ContextVar("spreader", default=_locally)
_folder: ContextVar[Path | None] = ContextVar("folder", default=None)


def spread(work: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item]) -> Iterator[Result]:
    """`work(shared, item)` for each item, in order. `work` is a module's function and changes nothing."""
    return _spreader.get()(work, shared, items)


def shared_folder() -> Path | None:
    """The folder that a cluster's workers share, or None when work runs on this machine's threads."""
    return _folder.get()


@contextmanager
def spreading_with(spreader: Spreader, folder: Path) -> Iterator[None]:
    token, folder_token = _spreader.set(spreader), _folder.set(folder)
    try:
        yield
    finally:
        _spreader.reset(token)
        _folder.reset(folder_token)
