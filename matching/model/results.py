"""Scores and decisions as the tables that users get, with their own ids."""

import numpy as np
import pyarrow as pa

from matching.decisions.decision import probability
from matching.model.scoring import Scored
from matching.records.inputs import Inputs
from matching.records.pairs import Pairs, places_among_equals


def weight_columns(log_odds: np.ndarray) -> dict[str, np.ndarray]:
    return {"match_weight": log_odds / np.float32(np.log(2)), "match_probability": probability(log_odds)}


def pair_table(inputs: Inputs, pairs: Pairs, log_odds: np.ndarray) -> pa.Table:
    return pa.table(inputs.pair_ids(pairs) | weight_columns(log_odds))


def link_table(inputs: Inputs, scored: Scored, threshold: float) -> pa.Table:
    links = scored.decided(threshold).pairs
    return pair_table(inputs, links, scored.log_odds_of(links))


def cluster_table(inputs: Inputs, scored: Scored, threshold: float) -> pa.Table:
    """A cluster is named after one of its records, chosen without regard to row order."""
    clusters, identity = scored.clusters(threshold), scored.records.identity
    lowest, namesake = identity.copy(), np.arange(len(clusters))
    np.minimum.at(lowest, clusters, identity)
    chosen = np.flatnonzero(identity == lowest[clusters])
    namesake[clusters[chosen]] = chosen
    return pa.table({"unique_id": inputs.ids(0), "cluster_id": inputs.ids(0).take(namesake[clusters])})


def asked_table(inputs: Inputs, scored: Scored, ends: tuple[np.ndarray, np.ndarray], threshold: float) -> pa.Table:
    """One row for each pair asked, in the order asked."""
    pairs = Pairs.of(*ends)
    log_odds = scored.log_odds_of(pairs)
    table = pair_table(inputs, Pairs(*ends), log_odds)
    return table.append_column("is_match", pa.array(scored.is_match(pairs, log_odds, threshold).astype(np.int8)))


def best_candidates(scored: Scored, count: int) -> tuple[np.ndarray, Pairs, np.ndarray]:
    """Each left record's best candidates, best first: their places among the candidates, the pairs, their ranks."""
    pairs, at = scored.candidates, np.arange(len(scored.candidates))
    if not scored.records.two_tables:
        pairs, at = Pairs(np.append(pairs.left, pairs.right), np.append(pairs.right, pairs.left)), np.append(at, at)
    order = np.lexsort((scored.records.identity[pairs.right], -scored.log_odds[at], pairs.left))
    ranks = places_among_equals(pairs.left[order]) + 1
    kept = order[ranks <= count]
    return at[kept], pairs[kept], ranks[ranks <= count]


def suggestion_table(inputs: Inputs, scored: Scored, count: int) -> pa.Table:
    at, pairs, ranks = best_candidates(scored, count)
    return pair_table(inputs, pairs, scored.log_odds[at]).append_column("rank", pa.array(ranks))
