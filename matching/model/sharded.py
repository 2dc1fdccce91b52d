"""Scoring on a cluster, shard by shard, so that no process holds all the candidates."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from matching.blocking.candidates import blocked_pairs
from matching.blocking.plan import Shortlist
from matching.blocking.shards import FolderStore, Shard, read_scores, write_scores, write_shards
from matching.compute.progress import progress
from matching.compute.spreading import spread
from matching.compute.threads import chunks
from matching.decisions.clustering import LOWEST_LEVEL
from matching.decisions.competition import HOPELESS
from matching.decisions.crowding import Population
from matching.decisions.decision import probability
from matching.features.matrix import PAIRS_AT_A_TIME
from matching.features.rarity import count_rarity
from matching.features.rivals import Rivals, rival_columns
from matching.model.matcher import Matcher
from matching.model.scoring import Context, Scored, chunk_logits, rival_figures
from matching.records.pairs import Pairs
from matching.records.prepared import Records


def score_in_shards(matcher: Matcher, records: Records, threshold: float, shared_folder: Path) -> Scored:
    """The candidates that bear on the links or clusters at `threshold`, with the scores that they have among all."""
    rarity = count_rarity(records, matcher.layout, matcher.training_record_count)
    context = Context(matcher, records, rarity, Rivals.none(len(records), matcher.layout))
    with TemporaryDirectory(dir=shared_folder, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        found = blocked_pairs(records, matcher.similarity_map, matcher.blocking, rarity, FolderStore(folder))
        shards = write_shards(folder, found, records.left_count)
        if len(rival_columns(matcher.layout)):
            rivals = Rivals.none(len(records), matcher.layout)
            for pairs, figures in progress(spread(_rank, context, shards), "Ranking rivals", len(shards)):
                rivals.enter(pairs, figures)
            context = replace(context, rivals=rivals)
        shortlist = matcher.blocking.shortlist_for(len(records))
        files = list(progress(spread(_score, (context, shortlist, folder), shards), "Scoring", len(shards)))
        return _deciding_pairs(context, files, threshold)


def _rank(context: Context, shard: Shard) -> tuple[Pairs, np.ndarray]:
    pairs = shard.pairs()
    return pairs, np.concatenate([rival_figures(context, pairs[part]) for part in chunks(len(pairs), PAIRS_AT_A_TIME)])


def _score(shared: tuple[Context, Shortlist | None, Path], shard: Shard) -> Path:
    context, shortlist, folder = shared
    pairs = context.shortlisted(*_rank(context, shard), shortlist) if shortlist else shard.pairs()
    logits = [chunk_logits(context, (pairs[part], True)) for part in chunks(len(pairs), PAIRS_AT_A_TIME)]
    return write_scores(folder, pairs, np.concatenate(logits))


def _deciding_pairs(context: Context, files: Sequence[Path], threshold: float) -> Scored:
    """A hopeless pair changes no other pair's probability, so it is gathered only if the decision itself needs it."""
    records, calibration = context.records, context.matcher.decision.calibration

    def gather(also: Callable[[Pairs, np.ndarray], np.ndarray | bool]) -> Scored:
        keys, kept_logits = [], []
        for pairs, logits in map(read_scores, files):
            evidence = calibration.evidence(logits)
            kept = (evidence >= HOPELESS) | also(pairs, evidence)
            keys.append(pairs[kept].keys)
            kept_logits.append(logits[kept])
        pairs, logits = Pairs.from_keys(np.concatenate(keys)), np.concatenate(kept_logits)
        return Scored(context, pairs, logits, calibration.apply(pairs, logits, Population.of(records)))

    scored, lowest = gather(lambda pairs, evidence: False), threshold if records.two_tables else LOWEST_LEVEL
    combine = scored.calibrated.combine

    def could_match(evidence: np.ndarray) -> np.ndarray:
        return probability(combine(evidence, np.zeros((2, 1), np.float32))) >= lowest

    if could_match(np.array([HOPELESS], np.float32))[0]:
        scored = gather(lambda pairs, evidence: could_match(evidence))
    if records.two_tables:
        return scored
    # A low score between two records that others connect counts against their merge.
    reach = scored.candidates[probability(scored.log_odds) >= lowest].components(len(records))
    return gather(lambda pairs, evidence: reach[pairs.left] == reach[pairs.right])
