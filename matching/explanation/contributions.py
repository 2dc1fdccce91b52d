"""A pair's match weight taken apart, into steps that add up to it."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from matching.explanation.shapley import shapley_values
from matching.model.matcher import Matcher
from matching.model.scoring import Scored
from matching.records.pairs import Pairs
from matching.schema.similarity_map import WHOLE_RECORD

BITS = 1 / math.log(2)
START, WHOLE, RIVALS, CROWDING, LIMIT = "typical pair", "whole record", "rivals", "crowding", "limit of certainty"


@dataclass(frozen=True)
class Contributions:
    """In bits, as the match weight is. The fields come first, in the order of the similarity map."""

    start: float
    names: tuple[str, ...]
    steps: np.ndarray
    """Shaped [pairs, names]."""
    weights: np.ndarray
    """Each pair's match weight: `start` and its steps."""

    def shown(self, pair: int, field_count: int) -> list[tuple[str, float]]:
        """Every field's step, and those other steps that are not zero."""
        steps = enumerate(zip(self.names, self.steps[pair].tolist(), strict=True))
        return [step for at, step in steps if at < field_count or step[1]]


def player_names(matcher: Matcher) -> tuple[str, ...]:
    return tuple(WHOLE if key == WHOLE_RECORD else key for key in dict.fromkeys(item.key for item in matcher.layout))


def field_contributions(matcher: Matcher, features: np.ndarray, *, orders: int | None = None) -> np.ndarray:
    """Shapley values in bits, shaped [pairs, `player_names`].

    The reference is the mean of the pairs that the network trained on, which lies between matches and their
    look-alikes. The model stores it, so a field's step means the same on any tables.
    """
    network, calibration = matcher.network, matcher.decision.calibration
    owners = np.array([feature.field for feature in matcher.layout])
    values = shapley_values(network.logits, features, network.means, owners, orders=orders)
    return values * (calibration.coefficients[0] * calibration.slope * BITS)


def contributions(scored: Scored, pairs: Pairs) -> Contributions:
    network, calibration = scored.matcher.network, scored.calibrated.calibration
    own, left, right, crowding, bias = calibration.coefficients
    start = float(own * calibration.evidence(network.logits(network.means[None]))[0] + bias) * BITS
    pressures = scored.pressures_on(pairs)
    steps = np.column_stack(
        [
            field_contributions(scored.matcher, scored.features_of(pairs)),
            (left * pressures[0] + right * pressures[1]) * BITS,
            np.full(len(pairs), crowding * scored.calibrated.crowding * BITS),
        ]
    )
    weights = scored.log_odds_of(pairs).astype(np.float64) * BITS
    # Match weights are capped. A smaller remainder than this is only the rounding of 32-bit floats.
    rest = weights - start - steps.sum(axis=1)
    steps = np.column_stack([steps, np.where(np.abs(rest) > 1e-3, rest, 0)])
    return Contributions(start, (*player_names(scored.matcher), RIVALS, CROWDING, LIMIT), steps, weights)


def spans(start: float, steps: list[float]) -> list[tuple[float, float]]:
    """Where each bar of a waterfall begins and ends: the start, the steps and the total, on a scale from 0 to 1."""
    levels = np.cumsum([0, start, *steps])
    scaled = ((levels - levels.min()) / max(np.ptp(levels), 1e-9)).tolist()
    return [*pairwise(scaled), (scaled[0], scaled[-1])]
