"""A blocking plan run on whole tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from matching.blocking.keys import IDENTICAL, chained, find_blocks, key_hashes
from matching.blocking.neighbours import TextIndex, index_text, nearest
from matching.blocking.plan import Blocking, Key, Neighbours, Screen
from matching.blocking.screen import lowest_sure, passing_keys, raise_best, screen_scores, sketch
from matching.compute.progress import progress
from matching.compute.spreading import spread
from matching.compute.threads import chunks, in_threads
from matching.features.rarity import Rarity
from matching.problems import InputError
from matching.records.pairs import Pairs, distinct
from matching.records.prepared import Records
from matching.records.text import Text
from matching.schema.similarity_map import SimilarityMap

MOST_CANDIDATES = 200_000_000
_QUERIES_AT_A_TIME = 10_000
_WAVES = (slice(2), slice(2, 6), slice(6, None))


@dataclass(frozen=True)
class _Keyed:
    records: Records
    similarity_map: SimilarityMap
    screen: Screen | None
    sketches: np.ndarray


class Store:
    """Where pairs wait while the blockers run: here, in memory."""

    def merge(self, found: Iterable[np.ndarray]) -> Iterable[Pairs]:
        return [_merge(found)]

    def keep(self, pairs: Pairs, scores: np.ndarray) -> Callable[[], tuple[Pairs, np.ndarray]]:
        return lambda: (pairs, scores)


def find_candidates(records: Records, similarity_map: SimilarityMap, blocking: Blocking, rarity: Rarity) -> Pairs:
    """The union of the plan's blockers, in order."""
    neighbours = [blocker for blocker in blocking.blockers(len(records)) if isinstance(blocker, Neighbours)]
    _refuse_too_many(sum(blocker.count for blocker in neighbours) * len(records))
    found = list(blocked_pairs(records, similarity_map, blocking, rarity, Store()))
    return Pairs.union(*found) if len(found) > 1 else found[0]


def blocked_pairs(
    records: Records, similarity_map: SimilarityMap, blocking: Blocking, rarity: Rarity, store: Store
) -> Iterator[Pairs]:
    """What the plan's blockers find, in parts that may overlap."""
    blockers = blocking.blockers(len(records))
    keys = [*(blocker for blocker in blockers if isinstance(blocker, Key)), IDENTICAL]
    sketches = sketch(records, rarity) if blocking.screen else np.empty((0, 0), np.uint64)
    keyed = _Keyed(records, similarity_map, blocking.screen, sketches)
    yield from _screened_pairs(keyed, [key for key in keys if key.screened], store)
    if own_keys := [key for key in keys if not key.screened]:
        yield from _pairs_of_keys(keyed, own_keys, store)
    for blocker in blockers:
        if isinstance(blocker, Neighbours):
            yield from _neighbours(records, similarity_map, blocker, store)


def neighbour_pairs(records: Records, similarity_map: SimilarityMap, blocker: Neighbours) -> Pairs:
    """Neighbours in both directions."""
    return Pairs.union(Pairs.none(), *_neighbours(records, similarity_map, blocker, Store()))


def _neighbours(records: Records, similarity_map: SimilarityMap, blocker: Neighbours, store: Store) -> Iterator[Pairs]:
    text, everyone = records.column(similarity_map.position(blocker.field)).text, np.arange(len(records))
    left, right = everyone[: records.left_count], everyone[records.left_count :]
    if not len(left) or (records.two_tables and not len(right)):
        return
    directions = [(left, right), (right, left)] if records.two_tables else [(everyone, everyone)]
    indexes = in_threads(lambda rows: index_text(text, rows[1], records.identity), directions)
    for (asking, asked), index in zip(directions, indexes, strict=True):
        parts = [asking[part] for part in chunks(len(asking), _QUERIES_AT_A_TIME)]
        results = spread(_nearest_keys, (index, int(asked[0]), text, blocker.count), parts)
        yield from store.merge(progress(results, "Finding neighbours", len(parts)))


def _nearest_keys(shared: tuple[TextIndex, int, Text, int], rows: np.ndarray) -> np.ndarray:
    index, first, text, count = shared
    return nearest(index, first, text, rows, count).keys


def _screened_pairs(keyed: _Keyed, keys: Sequence[Key], store: Store) -> Iterator[Pairs]:
    """Keys run in waves, best first. A record with a sure partner, where it can have only one, sits out the rest."""
    screen, records, rows = keyed.screen, keyed.records, np.arange(len(keyed.records))
    if screen is None or not any(screen.gaps):
        yield from _pairs_of_keys(keyed, keys, store)
        return
    best, waves = np.full(len(records), -np.inf, np.float32), []
    can_settle = np.where(rows < records.left_count, bool(screen.gaps[0]), bool(screen.gaps[1]))
    for wave in _WAVES:
        for pairs in _pairs_of_keys(keyed, keys[wave], store, can_settle & (best >= lowest_sure(screen, len(records)))):
            scores = screen_scores(screen, keyed.sketches, pairs)
            raise_best(best, pairs.left, pairs.right, scores)
            waves.append(store.keep(pairs, scores))
    best -= np.where(rows < records.left_count, *(np.float32(gap or np.inf) for gap in screen.gaps))
    for pairs, scores in (kept() for kept in waves):
        yield pairs[scores >= np.maximum(best[pairs.left], best[pairs.right])]


def _pairs_of_keys(
    keyed: _Keyed, keys: Sequence[Key], store: Store, settled: np.ndarray | None = None
) -> Iterable[Pairs]:
    rows = np.arange(len(keyed.records)) if settled is None else np.flatnonzero(~settled)
    return store.merge(progress(spread(_key_pairs, (keyed, rows), keys), "Blocking", len(keys)))


def _key_pairs(shared: tuple[_Keyed, np.ndarray], key: Key) -> np.ndarray:
    keyed, rows = shared
    records = keyed.records
    blocks = find_blocks(key_hashes(records, keyed.similarity_map, key, rows), rows, records)
    keys = passing_keys(blocks, keyed.screen if key.screened else None, keyed.sketches, records.two_tables)
    return np.append(keys, chained(blocks.oversized_rows, records).keys) if key == IDENTICAL else keys


def _merge(found: Iterable[np.ndarray]) -> Pairs:
    """Blockers find the same pairs again and again, so repeats are dropped as they pile up."""
    piles = [np.empty(0, np.int64)]
    for keys in found:
        piles.append(keys)
        if sum(map(len, piles[1:])) > max(2 * len(piles[0]), 10_000_000):
            piles = [distinct(np.concatenate(piles))]
            _refuse_too_many(len(piles[0]))
    return Pairs.from_keys(distinct(np.concatenate(piles)))


def _refuse_too_many(count: int) -> None:
    if count > MOST_CANDIDATES:
        raise InputError(
            f"Blocking gives {count:,} candidate pairs or more, past the limit of {MOST_CANDIDATES:,}. Match the tables"
            " in parts (by country or year, say), or remove broad keys from the blocking settings and train again."
        )
