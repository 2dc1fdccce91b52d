"""Quality on the kinds of record that tend to be harder: those with a missing field or a common name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from matching.evaluation.examination import Examination
from matching.evaluation.outcomes import PairMetrics
from matching.records.pairs import Pairs, distinct

_MOST_FIELDS, _MOST_NAMES, _COMMON_FROM, _FEWEST_PAIRS = 8, 3, 3, 3


@dataclass(frozen=True)
class Slice:
    name: str
    metrics: PairMetrics

    @property
    def matches(self) -> float:
        return self.metrics.true_positives + self.metrics.false_negatives


def quality_by_slice(examination: Examination, ranked: Sequence[str]) -> list[Slice]:
    """Weakest first, for the most important of the `ranked` fields. A pair is in a slice if either record is."""
    outcomes = examination.outcomes
    counts = outcomes.kinds * examination.weights(outcomes.pairs)
    slices = []
    for name, inside in _kinds_of_pair(examination, outcomes.pairs, ranked):
        hits, wrong, missed = (counts @ inside).tolist()
        if _FEWEST_PAIRS <= hits + wrong + missed < counts.sum():
            slices.append(Slice(name, PairMetrics(true_positives=hits, false_positives=wrong, false_negatives=missed)))
    return sorted(slices, key=lambda one: one.metrics.f1)


def _kinds_of_pair(examination: Examination, pairs: Pairs, ranked: Sequence[str]) -> Iterator[tuple[str, np.ndarray]]:
    similarity_map, records = examination.scored.matcher.similarity_map, examination.scored.records
    hashes = {key: records.column(similarity_map.position(key)).hashes for key in ranked[:_MOST_FIELDS]}
    for key, values in hashes.items():
        yield f"{key} is missing", pairs.either(values == 0)
    names = [key for key in hashes if similarity_map.fields[similarity_map.position(key)].kind == "name"]
    entities = examination.truth.entities()
    for key in dict.fromkeys([ranked[0], *names[:_MOST_NAMES]]):
        values, at = np.unique(hashes[key], return_inverse=True)
        holders = np.bincount(distinct(at * len(entities) + entities) // len(entities)) * (values != 0)
        yield f"{key} is common ({_COMMON_FROM} or more entities share it)", pairs.either(holders[at] >= _COMMON_FROM)
