"""Progress bars, which appear only on a terminal and only for work that takes a while."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], description: str, total: int) -> Iterable[Item]:
    if total < 2:
        return items
    return tqdm(items, desc=description, total=total, delay=1.5, leave=False, disable=None)
