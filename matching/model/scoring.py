"""A matcher applied to whole tables."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from matching.blocking.candidates import find_candidates
from matching.blocking.plan import Shortlist
from matching.compute.progress import progress
from matching.compute.spreading import spread
from matching.compute.threads import chunks, in_threads
from matching.decisions.calibration import Calibrated, Calibration
from matching.decisions.clustering import merge
from matching.decisions.crowding import Population
from matching.decisions.decision import Decided, decide, probability
from matching.features.matrix import PAIRS_AT_A_TIME, similarities
from matching.features.rarity import Rarity, count_rarity
from matching.features.rivals import Rivals, margin_columns, rival_columns
from matching.labels.truth import exclusive_sides
from matching.model.matcher import Matcher
from matching.problems import InputError
from matching.records.inputs import Inputs
from matching.records.pairs import Pairs
from matching.records.prepared import Records, prepare


@dataclass(frozen=True)
class Context:
    """What a pair's features depend on besides its two records."""

    matcher: Matcher
    records: Records
    rarity: Rarity
    rivals: Rivals

    def features(self, pairs: Pairs, is_candidate: np.ndarray) -> np.ndarray:
        layout = self.matcher.layout
        features = similarities(self.records, pairs, layout, self.rarity)
        if len(columns := rival_columns(layout)):
            features[:, margin_columns(layout)] = self.rivals.margins(pairs, features[:, columns], is_candidate, layout)
        return features

    def shortlisted(self, pairs: Pairs, figures: np.ndarray, shortlist: Shortlist) -> Pairs:
        """Those that are worth the network's time, by their `rival_figures`."""
        margins = self.rivals.margins(pairs, figures, np.ones(len(pairs), bool), self.matcher.layout)
        return pairs[shortlist.scores(figures, margins) >= shortlist.floor]

    def logits(self, pairs: Pairs, *, candidates: bool) -> np.ndarray:
        parts = [(pairs[part], candidates) for part in chunks(len(pairs), PAIRS_AT_A_TIME)]
        return np.concatenate(list(progress(spread(chunk_logits, self, parts), "Scoring", len(parts))))


def chunk_logits(context: Context, part: tuple[Pairs, bool]) -> np.ndarray:
    pairs, candidates = part
    return context.matcher.network.logits(context.features(pairs, np.full(len(pairs), candidates)))


def rival_figures(context: Context, pairs: Pairs) -> np.ndarray:
    layout = context.matcher.layout
    return similarities(context.records, pairs, [layout[at] for at in rival_columns(layout)], context.rarity)


@dataclass(frozen=True)
class Scored:
    """The candidates of some tables, scored. Any other pair can be scored against them, and changes nothing."""

    context: Context
    candidates: Pairs
    logits: np.ndarray
    calibrated: Calibrated

    @property
    def matcher(self) -> Matcher:
        return self.context.matcher

    @property
    def records(self) -> Records:
        return self.context.records

    @cached_property
    def log_odds(self) -> np.ndarray:
        """Natural log odds of each candidate."""
        return self.calibrated.log_odds()

    def features_of(self, pairs: Pairs) -> np.ndarray:
        return self.context.features(pairs, self.candidates.holds(pairs))

    def pressures_on(self, pairs: Pairs) -> np.ndarray:
        at, competition = self.candidates.find(pairs), self.calibrated.competition
        pressures = competition.on_outsiders(pairs)
        pressures[:, at >= 0] = competition.pressures[:, at[at >= 0]]
        return pressures

    def log_odds_of(self, pairs: Pairs) -> np.ndarray:
        at, log_odds = self.candidates.find(pairs), np.empty(len(pairs), np.float32)
        log_odds[at >= 0] = self.log_odds[at[at >= 0]]
        if len(outsiders := pairs[at < 0]):
            evidence = self.calibrated.calibration.evidence(self.context.logits(outsiders, candidates=False))
            log_odds[at < 0] = self.calibrated.combine(evidence, self.calibrated.competition.on_outsiders(outsiders))
        return log_odds

    def decided(self, lowest: float) -> Decided:
        """Links, or the pairs within clusters, at every threshold from `lowest` up."""
        records = self.records
        relation = self.matcher.decision.relation if records.two_tables else None
        return decide(self.candidates, probability(self.log_odds), records.identity, relation, lowest, records.crowds)

    def clusters(self, threshold: float) -> np.ndarray:
        """For each record of one table, the first position in its cluster."""
        merges = merge(self.candidates, probability(self.log_odds), self.records.identity, self.records.crowds)
        return merges.clusters(threshold)

    def is_match(self, pairs: Pairs, log_odds: np.ndarray, threshold: float) -> np.ndarray:
        """As `link` or `dedupe` decides. A pair that blocking skipped is a match if it would have been linked."""
        if not self.records.two_tables:
            clusters = self.clusters(threshold)
            return clusters[pairs.left] == clusters[pairs.right]
        links, taken = self.decided(threshold).pairs, np.zeros(len(self.records), bool)
        taken[links.left], taken[links.right] = exclusive_sides(self.matcher.decision.relation)
        skipped = ~self.candidates.holds(pairs) & ~pairs.either(taken)
        return links.holds(pairs) | (skipped & (probability(log_odds) >= threshold))


def score_tables(matcher: Matcher, inputs: Inputs) -> Scored:
    return score_records(matcher, prepare_for(matcher, inputs))


def prepare_for(matcher: Matcher, inputs: Inputs) -> Records:
    if matcher.two_tables and not inputs.two_tables:
        raise InputError("This model was trained to link two tables. To de-duplicate, train one on a single table.")
    return prepare(inputs, matcher.similarity_map)


def score_records(matcher: Matcher, records: Records) -> Scored:
    rarity = count_rarity(records, matcher.layout, matcher.training_record_count)
    candidates = find_candidates(records, matcher.similarity_map, matcher.blocking, rarity)
    return score_candidates(matcher, records, rarity, candidates, matcher.decision.calibration)


def score_candidates(
    matcher: Matcher,
    records: Records,
    rarity: Rarity,
    candidates: Pairs,
    calibration: Calibration,
    *,
    look_up: bool = False,
) -> Scored:
    context = Context(matcher, records, rarity, Rivals.none(len(records), matcher.layout))
    if len(rival_columns(matcher.layout)):
        rivals = Rivals.none(len(records), matcher.layout)
        parts = [candidates[part] for part in chunks(len(candidates), PAIRS_AT_A_TIME)]
        ranked = progress(spread(rival_figures, context, parts), "Ranking rivals", len(parts))
        shortlist = None if look_up else matcher.blocking.shortlist_for(len(records))
        waiting = []
        for pairs, figures in zip(parts, ranked, strict=True):
            rivals.enter(pairs, figures, left_only=look_up)
            if shortlist:
                waiting.append((pairs, figures))
        context = Context(matcher, records, rarity, rivals)
        if shortlist:
            candidates = Pairs.union(*in_threads(lambda part: context.shortlisted(*part, shortlist), waiting))
            waiting.clear()
    logits = context.logits(candidates, candidates=True)
    return Scored(context, candidates, logits, calibration.apply(candidates, logits, Population.of(records)))
