"""The pairs most worth a person's time, as a sheet to fill in, and the answers taken back."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from matching.decisions.decision import probability
from matching.labels.reading import read_truth
from matching.labels.truth import MATCH, NON_MATCH, UNKNOWN, Truth
from matching.model.scoring import Scored
from matching.problems import InputError
from matching.records.inputs import Inputs
from matching.records.pairs import Pairs
from matching.tables import Table

IDS = ["unique_id_l", "unique_id_r"]
_SUSPECT_SHARE = 0.2
_SUSPECT_BEYOND = 0.9
_POOL = 3


@dataclass(frozen=True)
class Chosen:
    pairs: Pairs
    probabilities: np.ndarray
    labels: np.ndarray
    """What the pairs are labelled now."""
    suspect: np.ndarray
    """Whether a pair was chosen because the model is sure that its label is wrong."""


def choose_for_review(scored: Scored, truth: Truth, allowed: np.ndarray, count: int) -> Chosen:
    """Labels that look wrong, then uncertain pairs that differ from each other.

    Only records in the mask `allowed` are used: an answer about a test record could never be trained on.
    """
    pairs = Pairs.union(scored.candidates, truth.matches, truth.non_matches, truth.contradictions)
    pairs = pairs[pairs.both(allowed) & ~truth.reviewed.holds(pairs)]
    log_odds, labels = scored.log_odds_of(pairs), truth.label(pairs)
    against = np.select([labels == MATCH, labels == NON_MATCH], [-log_odds, log_odds], -np.inf)
    suspects = np.flatnonzero(probability(against) > _SUSPECT_BEYOND)
    suspects = suspects[np.argsort(-against[suspects], kind="stable")]
    unknown = np.flatnonzero(labels == UNKNOWN)
    suspects = suspects[: max(round(_SUSPECT_SHARE * count), count - len(unknown))]
    # Where nothing is unknown, the labels that the model believes least are the next best use of the time.
    rest = np.setdiff1d(np.flatnonzero(labels != UNKNOWN), suspects)
    rest = rest[np.argsort(-against[rest], kind="stable")]
    uncertain = unknown[_uncertain_and_varied(scored, pairs[unknown], log_odds[unknown], count - len(suspects))]
    at = np.concatenate([suspects, uncertain, rest])[:count]
    return Chosen(pairs[at], probability(log_odds[at]), labels[at], np.arange(len(at)) < len(suspects))


def _uncertain_and_varied(scored: Scored, pairs: Pairs, log_odds: np.ndarray, count: int) -> np.ndarray:
    """Among the pairs nearest the threshold on each side, those furthest in their features from all chosen so far.

    Both sides get their share, or the answers would be nearly all of one class.
    """
    above = probability(log_odds) >= scored.matcher.decision.threshold
    ranks = np.empty(len(pairs), int)
    for side, order in ((above, log_odds), (~above, -log_odds)):
        ranks[np.flatnonzero(side)[np.argsort(order[side], kind="stable")]] = np.arange(side.sum())
    pool = np.argsort(ranks, kind="stable")[: _POOL * count]
    if not len(pool):
        return pool
    features, doubt = scored.features_of(pairs[pool]), 1 / (1 + np.arange(len(pool)) / count)
    distances, chosen = np.full(len(pool), float(features.shape[1])), []
    for _ in range(min(count, len(pool))):
        chosen.append(pick := int(np.argmax(doubt**2 * distances)))
        distances = np.minimum(distances, np.linalg.norm(features - features[pick], axis=1))
        distances[pick] = -1
    return pool[chosen]


def review_sheet(inputs: Inputs, scored: Scored, chosen: Chosen) -> pa.Table:
    """An empty `is_match` to fill in, then each compared field of the two records side by side."""
    labelled = {MATCH: "labelled a match", NON_MATCH: "counted as a non-match"}
    why = [
        "uncertain"
        if label == UNKNOWN
        else f"{labelled[label]}, which {'looks wrong' if suspect else 'is worth a check'}"
        for label, suspect in zip(chosen.labels.tolist(), chosen.suspect, strict=True)
    ]
    sheet = inputs.pair_ids(chosen.pairs) | {"is_match": pa.nulls(len(why), pa.string())}
    rows = (chosen.pairs.left, chosen.pairs.right - inputs.first_position(-1))
    for field in scored.matcher.similarity_map.fields:
        for side, suffix in enumerate(("left", "right")):
            sheet |= {
                f"{name} ({suffix})": inputs.tables[-side].column(name).take(rows[side]) for name in field.sides[side]
            }
    return pa.table(sheet | {"why": pa.array(why, pa.string()), "match_probability": chosen.probabilities.round(3)})


def read_answers(inputs: Inputs, sheet: Table) -> pd.DataFrame:
    """The ids and `is_match` of the rows that have an answer, wherever a person has moved those columns."""
    cells = pa.table({name: sheet.column(name) for name in (*IDS, "is_match")})
    truth = read_truth(inputs, labels=replace(sheet, cells=cells))
    if len(truth.contradictions):
        rows = np.flatnonzero(truth.contradictions.holds(Pairs.of(*inputs.pair_ends(replace(sheet, cells=cells)))))
        raise InputError(f"{sheet.name} answers a pair both ways, in {sheet.describe_rows(rows)}. Keep one answer.")
    pairs = Pairs.union(truth.matches, truth.non_matches)
    return pa.table(inputs.pair_ids(pairs) | {"is_match": truth.label(pairs).astype(str)}).to_pandas()
