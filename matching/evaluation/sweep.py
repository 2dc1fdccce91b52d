"""One pass over the pairs that an evaluation scores, a batch at a time, keeping only sums."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from matching.compute.progress import progress
from matching.compute.threads import chunks, in_threads
from matching.decisions.decision import decide, probability
from matching.evaluation.curves import UNSCORED, ScoreCounts
from matching.evaluation.examination import Examination
from matching.evaluation.objective import CERTAIN, stand_ins
from matching.problems import InputError
from matching.records.inputs import Inputs
from matching.records.pairs import Pairs

MOST_EXHAUSTIVE_PAIRS, MOST_EXTRA_LINKS = 2_000_000_000, 20_000_000
_BATCHES_IN_A_WAVE = 16


@dataclass
class Sweep:
    examination: Examination
    exhaustive: bool
    with_axioms: bool
    log_odds: ScoreCounts = field(default_factory=lambda: ScoreCounts.at(0))
    logits: ScoreCounts = field(default_factory=lambda: ScoreCounts.at(0))
    axioms: list[np.ndarray] = field(default_factory=list)
    extra: list[tuple[Pairs, np.ndarray]] = field(default_factory=list)
    """Pairs that blocking skipped and that reach the threshold, with their log odds."""

    def run(self, batch_size: int) -> "Sweep":
        scored, matches = self.examination.scored, self.examination.truth.matches
        if self.exhaustive:
            count = pair_count(self.examination.inputs)
        else:
            # The loss needs a score for each match, also for those that blocking lost.
            listed = Pairs.union(scored.candidates, matches)
            count = len(listed)

        def measure(part: slice) -> Sweep:
            return self._batch(product_pairs(self.examination.inputs, part) if self.exhaustive else listed[part])

        for batch in progress(_in_waves(measure, count, batch_size), "Evaluating", math.ceil(count / batch_size)):
            self._add(batch)
        self._add_the_unscored()
        return self

    def found(self) -> Pairs:
        """The decisions, had every pair that reaches the threshold been a candidate."""
        examination, scored = self.examination, self.examination.scored
        if not self.extra:
            return examination.found
        pairs, log_odds = zip((scored.candidates, scored.log_odds), *self.extra, strict=True)
        keys = np.concatenate([own.keys for own in pairs])
        order, relation = np.argsort(keys), scored.matcher.decision.relation if scored.records.two_tables else None
        chances = probability(np.concatenate(log_odds)[order])
        joined, records = Pairs.from_keys(keys[order]), scored.records
        return decide(joined, chances, records.identity, relation, examination.threshold, records.crowds).pairs

    def _batch(self, pairs: Pairs) -> "Sweep":
        examination, scored = self.examination, self.examination.scored
        batch, network = Sweep(examination, self.exhaustive, self.with_axioms), scored.matcher.network
        labels, weights = examination.truth.matches.holds(pairs), examination.weights(pairs)
        at, calibrated = scored.candidates.find(pairs), scored.calibrated
        skipped, logits, log_odds = at < 0, *np.empty((2, len(pairs)), np.float32)
        logits[~skipped], log_odds[~skipped] = scored.logits[at[~skipped]], scored.log_odds[at[~skipped]]
        if len(measured := np.flatnonzero(skipped | self.with_axioms)):
            features = scored.context.features(pairs[measured], ~skipped[measured])
            logits[measured] = network.logits(features)
            if self.with_axioms:
                batch.axioms = [stand_ins(np.vstack([logits, network.field_logits(features)]), labels, weights)]
        if self.exhaustive:
            pressures = calibrated.competition.on_outsiders(pairs[skipped])
            log_odds[skipped] = calibrated.combine(calibrated.calibration.evidence(logits[skipped]), pressures)
            if (reaching := skipped & (probability(log_odds) >= examination.threshold)).any():
                batch.extra = [(pairs[reaching], log_odds[reaching])]
        else:
            log_odds[skipped] = UNSCORED
        batch.log_odds, batch.logits = (ScoreCounts.of(scores, labels, weights) for scores in (log_odds, logits))
        return batch

    def _add(self, batch: "Sweep") -> None:
        self.log_odds += batch.log_odds
        self.logits += batch.logits
        self.axioms += batch.axioms
        self.extra += batch.extra
        if batch.extra and sum(len(pairs) for pairs, _ in self.extra) > MOST_EXTRA_LINKS:
            raise InputError(
                f"More than {MOST_EXTRA_LINKS:,} pairs that blocking skipped reach the threshold."
                " Raise the threshold, or evaluate without the exhaustive mode."
            )

    def _add_the_unscored(self) -> None:
        """The rest of the product is non-matches that the model, by not looking at them, rejects for certain."""
        rest = self.examination.non_match_count - self.logits.non_matches.sum()
        self.log_odds += ScoreCounts.at(UNSCORED, non_matches=rest)
        self.logits += ScoreCounts.at(-CERTAIN, non_matches=rest)
        if self.with_axioms:
            rejected = np.full((1 + len(self.examination.scored.matcher.similarity_map.fields), 1), -CERTAIN)
            self.axioms.append(stand_ins(rejected, np.array([False]), np.array([rest])))


def pair_count(inputs: Inputs) -> int:
    """The size of the whole product. One too large to score is refused."""
    left, everyone = inputs.left_count, len(inputs)
    count = left * (everyone - left) if inputs.two_tables else left * (left - 1) // 2
    if count > MOST_EXHAUSTIVE_PAIRS:
        raise InputError(
            f"The tables make {count:,} pairs, past the limit of {MOST_EXHAUSTIVE_PAIRS:,} for scoring every one."
            " Evaluate without the exhaustive mode, or on a sample."
        )
    return count


def product_pairs(inputs: Inputs, part: slice) -> Pairs:
    """A stretch of the whole product, in order."""
    at, size = np.arange(part.start, part.stop), inputs.left_count
    if inputs.two_tables:
        left, right = np.divmod(at, max(len(inputs) - size, 1))
        return Pairs.of(left, right + size)
    rows = np.arange(size)
    starts = rows * (2 * size - rows - 1) // 2
    left = np.searchsorted(starts, at, side="right") - 1
    return Pairs.of(left, at - starts[left] + left + 1)


def _in_waves(measure: Callable[[slice], Sweep], count: int, batch_size: int) -> Iterator[Sweep]:
    """Small batches of a large product are too many to list at once."""
    for start in range(0, count, wave := batch_size * _BATCHES_IN_A_WAVE):
        parts = chunks(min(wave, count - start), batch_size)
        yield from in_threads(measure, [slice(start + part.start, start + part.stop) for part in parts])
