"""95% intervals from a Bayesian bootstrap over entities, since the pairs of one entity succeed or fail together."""

from dataclasses import dataclass

import numpy as np

_DRAWS = 2000
_PRIOR = 0.5  # Jeffreys' half an outcome of each kind, so that no errors in few pairs is not certainty


@dataclass(frozen=True)
class Interval:
    low: float
    high: float


def intervals(by_entity: np.ndarray, seed: int = 0) -> dict[str, Interval]:
    """For `precision`, `recall` and `f1`, from `Outcomes.by_entity`. An undefined figure has NaN for its bounds."""
    rng = np.random.default_rng(seed)
    size = max(by_entity.sum() / max(by_entity.any(axis=1).sum(), 1), 1)  # an unseen error is a whole entity's
    drawn = _figures(_resample(by_entity, rng) + rng.gamma(_PRIOR, size, size=(_DRAWS, 3)))
    seen = _figures(by_entity.sum(axis=0))
    bounds = {name: np.quantile(values, [0.025, 0.975]) for name, values in drawn.items()}
    return {
        name: Interval(float(np.minimum(low, seen[name])), float(np.maximum(high, seen[name])))
        for name, (low, high) in bounds.items()
    }


def paired_f1_interval(by_entity: np.ndarray, other_by_entity: np.ndarray, seed: int = 0) -> Interval:
    """For the first model's F1 less the second's, with both judged on the same draws of entities."""
    totals = _resample(np.hstack([by_entity, other_by_entity]), np.random.default_rng(seed))
    return Interval(
        *np.quantile(_figures(totals[:, :3])["f1"] - _figures(totals[:, 3:])["f1"], [0.025, 0.975]).tolist()
    )


def _resample(by_entity: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    # Entities with the same counts are drawn together: a sum of exponential weights is one gamma draw.
    rows, repeats = np.unique(by_entity[by_entity.any(axis=1)], axis=0, return_counts=True)
    return rng.gamma(repeats, size=(_DRAWS, len(rows))) @ rows


def _figures(totals: np.ndarray) -> dict[str, np.ndarray]:
    hits, wrong, missed = totals.T
    with np.errstate(invalid="ignore"):
        f1 = 2 * hits / (2 * hits + wrong + missed)
        return {"precision": hits / (hits + wrong), "recall": hits / (hits + missed), "f1": f1}
