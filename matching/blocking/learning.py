"""The cheapest union of blockers that keeps the known matches."""

from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pydantic

from matching.blocking.candidates import find_candidates, neighbour_pairs
from matching.blocking.keys import combined, find_blocks, part_hashes
from matching.blocking.plan import SPARE_UP_TO_RECORDS, Blocking, Cut, Key, Neighbours, Part
from matching.blocking.screen import learn_screen, lowest_passing, screen_scores, sketch, with_gaps
from matching.compute.blas import one_blas_thread
from matching.features.rarity import Rarity
from matching.labels.truth import Relation
from matching.records.pairs import Pairs
from matching.records.prepared import Column, Records
from matching.schema.similarity_map import WHOLE_RECORD, Field, SimilarityMap
from matching.settings_base import Settings

KEPT_SHARE = 0.995
_MATCHES_TO_TRUST_KEYS = 2000  # with fewer, keys that keep every known match may still lose 1% of new ones
_MOST_BLOCKERS, _MOST_MATCHES, _MOST_TEXT_FIELDS, _KEYS_TRIED_A_ROUND = 24, 20_000, 4, 30
# Costs are for one record, in units of one pass over a key. Chance pairs are counted as in a large table.
_NEIGHBOURS_COST, _PAIR_COST, _LARGE_TABLE = 300.0, 0.25, 2_000_000


class BlockingSettings(Settings):
    keys: tuple[Annotated[tuple[str, ...], pydantic.Field(min_length=1)], ...] = ()
    """Keys of your own, each a list of fields: records that agree on all of them are candidates."""
    neighbours: int = pydantic.Field(default=10, ge=1, le=1000)
    """How many text neighbours each record gets, where they are used."""


@dataclass(frozen=True)
class _Option:
    blocker: Key | Neighbours
    keeps: np.ndarray
    cost: float


@one_blas_thread()
def learn_blocking(
    records: Records,
    similarity_map: SimilarityMap,
    matches: Pairs,
    *,
    rarity: Rarity,
    relation: Relation,
    settings: BlockingSettings,
    seed: int,
) -> Blocking:
    rng = np.random.default_rng(seed)
    sample = matches[np.sort(rng.permutation(len(matches))[:_MOST_MATCHES])]
    keys = _KeyOptions(records, similarity_map, sample)
    neighbours = [
        _Option(blocker, neighbour_pairs(records, similarity_map, blocker).holds(sample), _NEIGHBOURS_COST)
        for blocker in _neighbour_blockers(records, similarity_map, settings.neighbours)
    ]
    own = [
        keys.measure(Key(parts=tuple(Part(field=field) for field in fields), screened=False), 0)
        for fields in settings.keys
    ]
    fixed = own + (neighbours[:1] if len(matches) < _MATCHES_TO_TRUST_KEYS else [])
    sketches = sketch(records, rarity)
    screen = learn_screen(sketches, sample, random_pairs(records, 100_000, rng))
    # Large tables run only the required blockers, and there a match with almost no evidence cannot be kept.
    strong = np.ones(len(sample), bool)
    if screen:
        strong = screen_scores(screen, sketches, sample) >= lowest_passing(screen, SPARE_UP_TO_RECORDS)
    chosen = fixed + list(_best_first(keys, neighbours, strong & ~_kept(fixed, sample)))
    required = _fewest(chosen, len(fixed), strong) or neighbours[:1]
    spare = [*chosen, *neighbours[:2]]
    spare += _best_first(keys, neighbours, ~_kept(spare, sample))
    blockers = tuple(option.blocker for option in required)
    extra = tuple(dict.fromkeys(option.blocker for option in spare if option.blocker not in blockers))
    blocking = Blocking(required=blockers, spare=extra, screen=screen)
    if screen is None:
        return blocking
    by_keys = Blocking(required=tuple(key for key in blockers + extra if isinstance(key, Key)), screen=screen)
    candidates = find_candidates(records, similarity_map, by_keys, rarity)
    return blocking.model_copy(update={"screen": with_gaps(screen, sketches, candidates, matches, relation)})


def random_pairs(records: Records, count: int, rng: np.random.Generator) -> Pairs:
    first_right = records.left_count if records.two_tables else 0
    pairs = Pairs.of(rng.integers(records.left_count, size=count), rng.integers(first_right, len(records), size=count))
    return Pairs.union(pairs[pairs.left != pairs.right])


def _kept(options: Sequence[_Option], matches: Sized) -> np.ndarray:
    return np.any([np.zeros(len(matches), bool), *(option.keeps for option in options)], axis=0)


def _fewest(chosen: list[_Option], fixed: int, wanted: np.ndarray) -> list[_Option]:
    """Drop the costliest blockers, latest first, for as long as enough of the wanted matches are kept."""
    needed = KEPT_SHARE * (_kept(chosen, wanted) & wanted).sum()
    for option in sorted(chosen[fixed:], key=lambda option: round(np.log10(option.cost)))[::-1]:
        others = [other for other in chosen if other is not option]
        if (_kept(others, wanted) & wanted).sum() >= needed:
            chosen = others
    return chosen


def _best_first(keys: "_KeyOptions", neighbours: list[_Option], lost: np.ndarray) -> Iterator[_Option]:
    """Blockers in order of new matches for their cost. One that adds a single match has only memorised it."""
    for round_number in range(_MOST_BLOCKERS):
        # The last places go to text neighbours, which keep what no key can.
        options = neighbours + (keys.promising(lost) if round_number < _MOST_BLOCKERS - 2 else [])
        useful = [option for option in options if (option.keeps & lost).sum() >= 2]
        if not useful:
            return
        best = max(useful, key=lambda option: (option.keeps & lost).sum() / option.cost)
        lost = lost & ~best.keeps
        yield best


class _KeyOptions:
    """Keys of one, two or three parts. All are estimated at once, and only the promising ones are run."""

    def __init__(self, records: Records, similarity_map: SimilarityMap, matches: Pairs) -> None:
        self.records, self.similarity_map, self.matches = records, similarity_map, matches
        fields = zip(similarity_map.fields, records.columns, strict=True)
        self.parts = [part for field, column in fields for part in _parts(field, column)]
        self.rows = np.arange(len(records))
        self.hashes = {part: part_hashes(records, similarity_map, part, self.rows) for part in self.parts}
        self.agrees = np.array([self._agree(hashes) for hashes in self.hashes.values()], np.float32)
        self.chance = np.array([_chance_of_agreeing(hashes) for hashes in self.hashes.values()])
        self.field = np.unique([part.field for part in self.parts], return_inverse=True)[1]
        self.measured: dict[tuple[int, ...], _Option] = {}

    def _agree(self, hashes: np.ndarray) -> np.ndarray:
        return (hashes[self.matches.left] == hashes[self.matches.right]) & (hashes[self.matches.left] != 0)

    def promising(self, lost: np.ndarray) -> list[_Option]:
        agrees = self.agrees[:, lost]
        stems: list[tuple[int, ...]] = [()]
        estimates: dict[tuple[int, ...], float] = {}
        for _ in range(3):
            gains = np.array([agrees[list(stem)].prod(axis=0) for stem in stems]) @ agrees.T
            for row, stem in zip(gains, stems, strict=True):
                row[np.isin(self.field, self.field[list(stem)])] = 0
            worth = gains / _key_cost(
                np.array([self.chance[list(stem)].prod() for stem in stems])[:, None] * self.chance
            )
            # A broad stem is worth little itself, but may be the start of a good longer key.
            best = np.union1d(*(np.argsort(-by.ravel(), kind="stable")[:150] for by in (worth, gains)))
            found = {
                tuple(sorted((*stems[row], int(part)))): float(worth[row, part])
                for row, part in zip(*np.unravel_index(best, gains.shape), strict=True)
                if gains[row, part] >= 2
            }
            if not (stems := list(found)):
                break
            estimates |= found
        unmeasured = [key for key in sorted(estimates, key=lambda key: -estimates[key]) if key not in self.measured]
        for key in unmeasured[:_KEYS_TRIED_A_ROUND]:
            parts = tuple(self.parts[at] for at in key)
            self.measured[key] = self.measure(Key(parts=parts), self.chance[list(key)].prod())
        return list(self.measured.values())

    def measure(self, key: Key, chance: float) -> _Option:
        for part in key.parts:
            if part not in self.hashes:
                self.hashes[part] = part_hashes(self.records, self.similarity_map, part, self.rows)
        hashes = [self.hashes[part] for part in key.parts]
        blocks, skipped = find_blocks(combined(hashes), self.rows, self.records), np.zeros(len(self.records), bool)
        skipped[blocks.oversized_rows] = True
        keeps = np.all([self._agree(part) for part in hashes], axis=0) & ~skipped[self.matches.left]
        return _Option(key, keeps, float(_key_cost(np.array(chance))) + _PAIR_COST * blocks.pair_count / len(skipped))


def _key_cost(chance: np.ndarray) -> np.ndarray:
    # Past the cap on a block's size a key costs no more, but keeps less; the slow rise stands for that.
    return 1 + _PAIR_COST * 100 * np.log1p(chance * _LARGE_TABLE / 2 / 100)


def _chance_of_agreeing(hashes: np.ndarray) -> float:
    counts = np.unique(hashes[hashes != 0], return_counts=True)[1].astype(float)
    # A value's second holder is usually its true partner, so only the third and later ones show chance.
    return float(((counts - 1) * (counts - 2)).sum() + 1) / len(hashes) ** 2


def _parts(field: Field, column: Column) -> list[Part]:
    def cuts(cut: Cut, *sizes: float) -> list[Part]:
        shifts = (False, True) if cut.endswith("window") else (False,)
        return [Part(field=field.key, cut=cut, size=size, shifted=shifted) for size in sizes for shifted in shifts]

    value = [Part(field=field.key)]
    if field.kind == "category":
        return value
    if field.kind == "date":
        return value + cuts("prefix", 4, 7) + cuts("suffix", 5) + cuts("window", 4, 16, 64)
    if field.kind in ("number", "money"):
        return value + cuts("ratio_window", 0.03, 0.12, 0.5) + cuts("window", 4)
    if field.kind == "coordinates":
        return value + cuts("window", 0.003, 0.03, 0.3)
    words = cuts("first_word", 0) + cuts("last_word", 0) if (column.text.data == ord(" ")).any() else []
    return value + cuts("prefix", 1, 3, 5, 12) + cuts("suffix", 3) + words


def _neighbour_blockers(records: Records, similarity_map: SimilarityMap, count: int) -> list[Neighbours]:
    """The whole record first, then the fields of text that tell the most records apart."""
    variety = {
        field.key: len(np.unique(column.hashes))
        for field, column in zip(similarity_map.fields, records.columns, strict=True)
        if field.kind in ("name", "text") and len(records.columns) > 1
    }
    fields = sorted(variety, key=lambda key: -variety[key])[:_MOST_TEXT_FIELDS]
    return [Neighbours(field=key, count=count) for key in (WHOLE_RECORD, *fields)]
