"""Which column of one table goes with which of the other: by name, then by what matched records hold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process

from matching.proposal.profiles import Profile, common_kind
from matching.records.inputs import Inputs
from matching.records.pairs import Pairs
from matching.records.prepared import prepare_column
from matching.schema.similarity_map import FieldSettings, Kind, SimilarityMap

_SAMPLE, _FEWEST_FILLED, _CHARACTERS = 300, 5, 60
_LIKENESS_TO_PAIR, _LIKENESS_TO_REUSE = 0.25, 0.5


@dataclass(frozen=True)
class Pairing:
    left: Profile
    right: Profile

    @property
    def key(self) -> str:
        return self.left.name if self.left.name == self.right.name else f"{self.left.name} ~ {self.right.name}"

    @property
    def kind(self) -> Kind:
        return common_kind(self.left.kind, self.right.kind)


class _Values(NamedTuple):
    text: np.ndarray
    numbers: np.ndarray


def pair_columns(inputs: Inputs, left: Sequence[Profile], right: Sequence[Profile], matches: Pairs) -> list[Pairing]:
    if not inputs.two_tables:
        return [Pairing(profile, profile) for profile in left]
    by_name = {profile.name: profile for profile in right}
    named = [(one, one.name if one.name in by_name else inputs.tables[1].find(one.name)) for one in left]
    pairings = [Pairing(one, by_name[name]) for one, name in named if name in by_name]
    sample = matches[np.argsort(inputs.identity[matches.left])[: 10 * _SAMPLE]]
    used = {pairing.left for pairing in pairings}, {pairing.right for pairing in pairings}
    options = [Pairing(one, other) for one in left for other in right if one not in used[0] or other not in used[1]]
    if not options:
        return pairings
    tables = inputs.tables[0].take(sample.left), inputs.tables[1].take(sample.right - inputs.left_count)
    sampled = Inputs(tables, (None, None))
    values = [{one: _cleaned(sampled, side, one) for one in profiles} for side, profiles in enumerate((left, right))]
    likeness = {option: _likeness(values[0][option.left], values[1][option.right]) for option in options}
    # Columns with no partner come first. Then one that is left over may share a partner, as first name with name.
    for most_used, least in ((0, _LIKENESS_TO_PAIR), (1, _LIKENESS_TO_REUSE)):
        for option in sorted(options, key=lambda option: -likeness[option]):
            if likeness[option] >= least and (option.left in used[0]) + (option.right in used[1]) <= most_used:
                pairings.append(option)
                used[0].add(option.left)
                used[1].add(option.right)
    return sorted(pairings, key=lambda pairing: left.index(pairing.left))


def _cleaned(sampled: Inputs, side: int, profile: Profile) -> _Values:
    # Any reading of an ambiguous date will do for pairing. Training asks which is meant.
    settings = FieldSettings(type=profile.kind, date_order="day_first", decimal=".")
    field = SimilarityMap({profile.name: ["discrete"]}, fields={profile.name: settings}).fields[0]
    column = prepare_column([(0, sampled.tables[side])], field)
    text = np.array([value[:_CHARACTERS] for value in column.text.strings(np.arange(sampled.left_count))], object)
    return _Values(text, column.numbers[:, 0] if column.numbers.shape[1] else np.full(len(text), np.nan))


def _likeness(left: _Values, right: _Values) -> float:
    """By spelling or, for amounts and dates that are near but seldom equal, by rank."""
    spelled, counted = left.text.astype(bool) & right.text.astype(bool), ~np.isnan(left.numbers + right.numbers)
    return max(
        _gain(_alike_in_spelling, left.text[spelled], right.text[spelled]),
        _gain(_alike_in_rank, left.numbers[counted], right.numbers[counted]),
    )


def _gain(alike: Callable[[np.ndarray, np.ndarray], np.ndarray], left: np.ndarray, right: np.ndarray) -> float:
    """How much of the way from chance to identity the values of matched records go."""
    left, right = left[:_SAMPLE], right[:_SAMPLE]
    if len(left) < _FEWEST_FILLED:
        return 0.0
    shuffled = alike(left, np.roll(right, len(right) // 2))
    gains = alike(left, right) - shuffled
    return float((gains.mean() - 2 * gains.std() / np.sqrt(len(left))) / max(1 - shuffled.mean(), 0.2))


def _alike_in_spelling(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.square(process.cpdist(left, right, scorer=fuzz.token_set_ratio) / 100)


def _alike_in_rank(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    both = np.sort(np.concatenate([left, right]))
    return (1 - np.abs(np.searchsorted(both, left) - np.searchsorted(both, right)) / len(both)) ** 8
