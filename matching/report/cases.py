"""The pairs and clusters that the report shows one by one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from matching.decisions.decision import probability
from matching.evaluation.errors import CAUSES, Errors
from matching.evaluation.examination import Examination
from matching.explanation.contributions import START, contributions, spans
from matching.records.pairs import Pairs
from matching.report.records import Display, Marked
from matching.report.run import Run
from matching.report.samples import Sample

_ERRORS_OF_A_KIND, _SUSPECTS_OF_A_KIND, _CLUSTERS, _RECORDS_OF_A_CLUSTER = 4, 3, 3, 4
_FIELDS_OF_A_PAIR, _FIELDS_OF_A_CLUSTER = 10, 4
_SURE = 0.95


@dataclass(frozen=True)
class Row:
    name: str
    values: tuple[Marked, Marked] | None = None
    bits: float = 0
    span: tuple[float, float] = (0, 0)


@dataclass(frozen=True)
class Case:
    ids: tuple[str, str]
    true: bool
    probability: float
    rows: list[Row]
    cause: str = ""
    rival: tuple[str, str] | None = None
    """The link that took one of its records."""


@dataclass(frozen=True)
class Cluster:
    size: int
    weakest_join: float
    entities: int | None
    """How many true entities its labelled records belong to."""
    records: list[list[str]]


def _first_of_each_kind(ordered: np.ndarray, pairs: Pairs, true: np.ndarray, count: int) -> np.ndarray:
    """Non-matches and then matches, with no record twice in a kind: one odd record makes many wrong pairs."""
    chosen = []
    for kind in (False, True):
        rest = ordered[true[ordered] == kind]
        for _ in range(count):
            chosen.append(first := rest[:1])
            shown = np.append(pairs.left[first], pairs.right[first])
            rest = rest[~np.isin(pairs.left[rest], shown) & ~np.isin(pairs.right[rest], shown)]
    return np.concatenate(chosen)


def worst_errors(errors: Errors, examination: Examination, display: Display) -> list[Case]:
    """The worst false positives, then the worst false negatives, each with its waterfall."""
    shown = _first_of_each_kind(np.arange(len(errors.pairs)), errors.pairs, errors.true, _ERRORS_OF_A_KIND)
    if not len(shown):
        return []
    pairs, fields, cases = errors.pairs[shown], display.fields, []
    parts = contributions(examination.scored, pairs)
    for at, (left, right) in enumerate(zip(pairs.left.tolist(), pairs.right.tolist(), strict=True)):
        steps = parts.shown(at, len(fields))
        own = [
            Row(field.key, display.side_by_side(field, left, right), bits)
            for field, (_, bits) in zip(fields, steps, strict=False)
        ]
        largest = sorted((row for row in own if row.values != ([], [])), key=lambda row: -abs(row.bits))
        kept = [row for row in own if row in largest[:_FIELDS_OF_A_PAIR]]
        if rest := [row.bits for row in own if row not in kept]:
            kept.append(Row("other fields" if len(largest) > _FIELDS_OF_A_PAIR else "empty fields", bits=sum(rest)))
        kept += [Row(name, bits=bits) for name, bits in steps[len(fields) :]]
        rows = [Row(START, bits=parts.start), *kept, Row("match weight", bits=float(parts.weights[at]))]
        cause, links = CAUSES[errors.causes[shown[at]]], examination.found
        rivals = links[((links.left == left) | (links.right == right)) & (cause == "lost_to_a_rival")]
        places = spans(parts.start, [row.bits for row in kept])
        cases.append(
            Case(
                ids=(display.name(0, left), display.name(1, right)),
                true=bool(errors.true[shown[at]]),
                probability=float(probability(errors.log_odds[shown[at]])),
                rows=[Row(row.name, row.values, row.bits, span) for row, span in zip(rows, places, strict=True)],
                cause=cause,
                rival=(display.name(0, rivals.left[0]), display.name(1, rivals.right[0])) if len(rivals) else None,
            )
        )
    return cases


def suspect_labels(run: Run, development: Sample, display: Display, ranked: Sequence[str]) -> tuple[int, list[Case]]:
    """How many development labels are contradicted by networks that never saw them, and the starkest."""
    pairs, chances, examination = run.fitted.pairs, run.fitted.probabilities, development.examination
    true = examination.truth.matches.holds(pairs)
    doubt = np.where(true, 1 - chances, chances) * (examination.weights(pairs) > 0) * pairs.both(run.splits.development)
    suspects = np.flatnonzero(doubt >= _SURE)
    suspects = suspects[np.argsort(-doubt[suspects], kind="stable")]
    shown = _first_of_each_kind(suspects, pairs, true, _SUSPECTS_OF_A_KIND)
    fields = [field for field in display.fields if field.key in ranked[:_FIELDS_OF_A_PAIR]]

    def case(at: int, left: int, right: int) -> Case:
        rows = [Row(field.key, display.side_by_side(field, left, right)) for field in fields]
        ids = display.name(0, left), display.name(1, right)
        return Case(ids, bool(true[at]), float(chances[at]), [row for row in rows if row.values != ([], [])])

    return len(suspects), [case(at, int(pairs.left[at]), int(pairs.right[at])) for at in shown]


def notable_clusters(
    run: Run, test: Sample, display: Display, ranked: Sequence[str]
) -> tuple[list[str], dict[str, list[Cluster]]]:
    """The fields shown, and the whole table's largest clusters and those whose weakest join is least sure."""
    joined = test.decided.levels >= test.examination.threshold
    pairs, levels = test.decided.pairs[joined], test.decided.levels[joined]
    clusters, weakest = pairs.components(len(run.inputs)), np.ones(len(run.inputs))
    np.minimum.at(weakest, clusters[pairs.left], levels)
    sizes, entities = np.bincount(clusters), run.truth.entities()
    fields = [field for field in display.fields if field.key in ranked[:_FIELDS_OF_A_CLUSTER]]
    several = np.flatnonzero(sizes > 1)

    def described(cluster: int) -> Cluster:
        members = np.flatnonzero(clusters == cluster)
        labelled = entities[members[run.truth.covered[members]]]
        # Both sides of the weakest join and a record of each entity come first, so that a wrong merge shows.
        join = pairs[(clusters[pairs.left] == cluster) & (levels == weakest[cluster])][:1]
        firsts = members[np.unique(entities[members], return_index=True)[1]]
        listed = list(dict.fromkeys(np.concatenate([join.left, join.right, firsts, members]).tolist()))[
            :_RECORDS_OF_A_CLUSTER
        ]
        records = [[display.name(0, row), *(display.value(field, 0, row) for field in fields)] for row in listed]
        return Cluster(len(members), float(weakest[cluster]), len(np.unique(labelled)) or None, records)

    orders = {"largest": -sizes[several], "most doubtful": weakest[several]}
    return [field.key for field in fields], {
        kind: [described(cluster) for cluster in several[np.argsort(order, kind="stable")[:_CLUSTERS]]]
        for kind, order in orders.items()
    }
