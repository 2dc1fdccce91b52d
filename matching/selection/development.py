"""The candidates and features that every trial shares, computed once."""

from dataclasses import dataclass

import numpy as np

from matching.blocking.candidates import find_candidates
from matching.blocking.learning import learn_blocking, random_pairs
from matching.blocking.plan import Blocking
from matching.compute.progress import progress
from matching.compute.threads import chunks, in_threads
from matching.features.layout import Feature, feature_layout
from matching.features.matrix import PAIRS_AT_A_TIME, similarities
from matching.features.rarity import Rarity, count_rarity
from matching.features.rivals import Rivals, margin_columns, rival_columns
from matching.labels.relation import infer_relation
from matching.labels.splits import FEWEST_MATCHED_ENTITIES, Splits, entity_places
from matching.labels.truth import MATCH, NON_MATCH, Relation, Truth
from matching.problems import InputError
from matching.records.inputs import Inputs
from matching.records.pairs import Pairs
from matching.records.prepared import Records, prepare, with_conventions
from matching.schema.similarity_map import SimilarityMap
from matching.selection.settings import TrainingSettings

MOST_RECORDS = 60_000
# A view is the tables after this share of the entities lost their partners. Without such views a model learns
# that a record's best candidate is always right, which is false on most production tables.
ORPHANED_SHARES = (0.0, 0.5, 0.8, 0.5)
WHOLE, ORPHANED, LOOK_UP = 0, 2, 3
_RANDOM_PAIRS = 3000


@dataclass(frozen=True, kw_only=True)
class Candidates:
    """The records that are learned from, their development labels, and the blocking learned from those."""

    rows: np.ndarray
    """The records' positions in the inputs: all of them, or a sample of entities from large tables."""
    similarity_map: SimilarityMap
    id_columns: tuple[str | None, ...]
    two_tables: bool
    identity: np.ndarray
    left_count: int
    crowds: np.ndarray | None
    splits: Splits
    truth: Truth
    relation: Relation
    distinct_record_count: int
    blocking: Blocking
    pairs: Pairs

    @property
    def layout(self) -> tuple[Feature, ...]:
        return feature_layout(self.similarity_map, symmetric=not self.two_tables)

    @property
    def recall(self) -> float:
        """The share of the development matches that blocking kept."""
        return float(self.pairs.holds(self.truth.all_matches).mean())


@dataclass(frozen=True, kw_only=True)
class Development:
    """Features of the candidates, of labelled pairs that blocking skipped, and of some random pairs."""

    candidates: Candidates
    pairs: Pairs
    is_candidate: np.ndarray
    features: np.ndarray
    present: np.ndarray
    """The records in each view, shaped [views, records]."""
    margins: np.ndarray
    """The rival columns in each view, shaped [views, pairs, columns]."""

    def features_in(self, view: int, rows: np.ndarray) -> np.ndarray:
        features = self.features[rows]
        features[:, margin_columns(self.candidates.layout)] = self.margins[view, rows]
        return features


def choose_candidates(
    inputs: Inputs, similarity_map: SimilarityMap, truth: Truth, splits: Splits, settings: TrainingSettings
) -> Candidates:
    """This is where test labels are dropped: nothing after it can see them."""
    truth = truth.seen_from(splits.development)
    _require_enough(truth, splits)
    similarity_map = with_conventions(similarity_map, inputs)
    rows = _sample(inputs, truth, splits, settings.seed)
    matches, truth = truth.all_matches, truth.take(rows)
    records, rarity = _prepared(inputs, rows, similarity_map)
    relation = settings.relation or (infer_relation(matches) if inputs.two_tables else "many_to_many")
    blocking = learn_blocking(
        records,
        similarity_map,
        truth.all_matches,
        rarity=rarity,
        relation=relation if inputs.two_tables else "many_to_many",
        settings=settings.blocking,
        seed=settings.seed,
    )
    return Candidates(
        rows=rows,
        similarity_map=similarity_map,
        id_columns=inputs.id_columns,
        two_tables=inputs.two_tables,
        identity=records.identity,
        left_count=records.left_count,
        crowds=records.crowds,
        splits=Splits(splits.of_record[rows]),
        truth=truth,
        relation=relation,
        distinct_record_count=rarity.record_count,
        blocking=blocking,
        pairs=find_candidates(records, similarity_map, blocking, rarity),
    )


def develop(inputs: Inputs, candidates: Candidates, seed: int) -> Development:
    records, rarity = _prepared(inputs, candidates.rows, candidates.similarity_map)
    truth, layout, rng = candidates.truth, candidates.layout, np.random.default_rng(seed)
    strangers = random_pairs(records, _RANDOM_PAIRS, rng)
    labelled = [pairs[pairs.both(candidates.splits.development)] for pairs in (truth.non_matches, truth.reviewed)]
    matches = truth.all_matches
    missed = matches[~candidates.pairs.holds(matches)]
    missed = missed[np.sort(rng.permutation(len(missed))[: len(candidates.pairs) // 10 + _RANDOM_PAIRS])]
    pairs = Pairs.union(candidates.pairs, missed, strangers[truth.label(strangers) == NON_MATCH], *labelled)
    _require_both_classes(truth.label(pairs[pairs.both(candidates.splits.train)]))
    parts = chunks(len(pairs), PAIRS_AT_A_TIME)
    features = np.empty((len(pairs), len(layout)), np.float32)
    blocks = in_threads(lambda part: similarities(records, pairs[part], layout, rarity), parts)
    for part, block in zip(parts, progress(blocks, "Comparing", len(parts)), strict=True):
        features[part] = block
    is_candidate, figures = candidates.pairs.holds(pairs), features[:, rival_columns(layout)]
    present = np.array([_orphaned(records, candidates, share, seed + at) for at, share in enumerate(ORPHANED_SHARES)])

    def margins(view: int) -> np.ndarray:
        rivals, entered = Rivals.none(len(records), layout), is_candidate & pairs.both(present[view])
        rivals.enter(pairs[entered], figures[entered], left_only=view == LOOK_UP)
        return rivals.margins(pairs, figures, entered, layout)

    return Development(
        candidates=candidates,
        pairs=pairs,
        is_candidate=is_candidate,
        features=features,
        present=present,
        margins=np.array(list(in_threads(margins, range(len(present))))),
    )


def _prepared(inputs: Inputs, rows: np.ndarray, similarity_map: SimilarityMap) -> tuple[Records, Rarity]:
    records = prepare(inputs if len(rows) == len(inputs) else inputs.take(rows), similarity_map)
    layout = feature_layout(similarity_map, symmetric=not inputs.two_tables)
    return records, count_rarity(records, layout, len(records.distinct_rows))


def _sample(inputs: Inputs, truth: Truth, splits: Splits, seed: int) -> np.ndarray:
    """Whole development entities, labelled ones first, up to `MOST_RECORDS`."""
    if len(inputs) <= MOST_RECORDS:
        return np.arange(len(inputs))
    entities = truth.entities()
    place = entity_places(entities, inputs.identity, splits.development, seed + 2)
    labelled = truth.covered.copy()
    for pairs in (truth.matches, truth.non_matches, truth.reviewed):
        labelled[pairs.left] = labelled[pairs.right] = True
    matched = np.bincount(entities)[entities] > 1
    # In tables where matches are rare, an even sample would hold too few of them.
    boost = max(1.0, 0.25 / max((matched & splits.development).sum() / splits.development.sum(), 1e-9))
    rank = np.where(splits.development, place / np.where(matched, boost, 1) + ~labelled, np.inf)
    return np.flatnonzero(rank < np.partition(rank, MOST_RECORDS)[MOST_RECORDS])


def _orphaned(records: Records, candidates: Candidates, share: float, seed: int) -> np.ndarray:
    """The records that remain when a share of the entities lose one side or, in one table, all records but one."""
    entities, rng = candidates.truth.entities(), np.random.default_rng(seed)
    draw, positions = rng.random(len(records))[entities], np.arange(len(records))
    if records.two_tables:
        gone = (draw < share) & ((draw < share / 2) == (positions < records.left_count))
    else:
        gone = (draw < share) & (entities != positions)
    matched = np.bincount(entities)[entities] > 1
    # Test records have no labels here, so they are thinned blindly, at the same rate.
    blind = draw < (gone & matched)[candidates.splits.development].mean()
    return ~np.where(candidates.splits.test, blind, gone & matched)


def _require_enough(truth: Truth, splits: Splits) -> None:
    matches = truth.matches
    count = len(np.unique(truth.entities()[matches.left[splits.train[matches.left]]]))
    if count < FEWEST_MATCHED_ENTITIES:
        raise InputError(
            f"The training split has {count} entities with a match, and needs {FEWEST_MATCHED_ENTITIES}."
            " Label more matches: fifty give a useful model."
        )


def _require_both_classes(labels: np.ndarray) -> None:
    if not (labels == NON_MATCH).any() or not (labels == MATCH).any():
        raise InputError(
            "The training labels are all of one class. Label some look-alike pairs as non-matches, or give the"
            " matches as a complete list, or with the records that were checked."
        )
