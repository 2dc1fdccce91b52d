"""Measures on whole values: agreement and its rarity, numbers, dates and places."""

from collections.abc import Callable

import numpy as np

from matching.features.comparison import Comparison, Figures, Measures

EARTH_RADIUS_KM = 6371.0088
_FARTHEST_DAYS, _FARTHEST_METRES, _FINEST_RELATIVE_GAP = 36_525, 20_015_115, 1e-4


def _log_closeness(gap: np.ndarray, farthest: float) -> np.ndarray:
    """1 for no gap and 0 for the farthest, on a log scale, so that small and large gaps are both told apart."""
    return np.maximum(1 - np.log1p(np.abs(gap)) / np.log1p(farthest), 0)


def _order(gap: np.ndarray, farthest: float) -> np.ndarray:
    """One half for no gap, above it when the right value is larger."""
    return 0.5 + 0.5 * np.sign(gap) * np.sqrt(1 - _log_closeness(gap, farthest))


def value_measures(comparison: Comparison) -> Measures:
    column, present = comparison.column, comparison.present
    rarity = comparison.sides(comparison.rarity.of(comparison.field, "value", column.hashes))

    def length_ratio() -> np.ndarray:
        lengths = comparison.sides(np.diff(column.text.offsets))
        return np.minimum(*lengths) / np.maximum(np.maximum(*lengths), 1)

    def notzero() -> np.ndarray:
        zero = column.numbers[:, 0] == 0 if column.numbers.shape[1] else column.text.strings(every_row) == "0"
        return present & ~comparison.pairs.either(zero)

    def found_elsewhere(own: np.ndarray, other_rows: np.ndarray) -> np.ndarray:
        found = np.zeros(len(own), bool)
        for other in comparison.records.columns:
            if other is not column:
                found |= other.hashes[other_rows] == own
        return found & (own != 0) & ~comparison.equal

    every_row, (left, right) = np.arange(len(column.hashes)), comparison.hashes
    measures: dict[str, Callable[[], Figures]] = {
        "filled": lambda: (left != 0, right != 0),
        "discrete": lambda: comparison.equal,
        "notmissing": lambda: present,
        "notzero": notzero,
        "length_ratio": length_ratio,
        "value_rarity": lambda: rarity[0] * comparison.equal,
        "commonness": lambda: ((1 - rarity[0]) * (left != 0), (1 - rarity[1]) * (right != 0)),
        "found_elsewhere": lambda: (
            found_elsewhere(left, comparison.pairs.right),
            found_elsewhere(right, comparison.pairs.left),
        ),
    }
    return lambda name: measures[name]()


def number_measures(comparison: Comparison) -> Measures:
    left, right = comparison.sides(comparison.column.numbers[:, 0])
    gap = right - left
    relative = gap / np.maximum(np.maximum(np.abs(left), np.abs(right)), np.finfo(float).tiny)
    measures: dict[str, Callable[[], np.ndarray]] = {
        "euclidean": lambda: 1 / (1 + np.abs(gap)),
        "gaussian": lambda: np.exp(-np.square(np.minimum(np.abs(gap), 40)) / 2),
        "number_ratio": lambda: np.maximum(1 - np.abs(relative), 0),
        "relative_closeness": lambda: _log_closeness(relative / _FINEST_RELATIVE_GAP, 1 / _FINEST_RELATIVE_GAP),
        "number_order": lambda: _order(relative / _FINEST_RELATIVE_GAP, 1 / _FINEST_RELATIVE_GAP),
    }
    return lambda name: _or_agreement(measures[name](), comparison, name)


def date_measures(comparison: Comparison) -> Measures:
    left, right = comparison.sides(comparison.column.numbers[:, 0])
    gap = right - left

    def same(part: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        dates = (np.nan_to_num(days).astype(np.int64).astype("datetime64[D]") for days in (left, right))
        return np.where(np.isnan(gap), np.nan, np.equal(*map(part, dates)))

    def day_of_year(dates: np.ndarray) -> np.ndarray:
        months = dates.astype("datetime64[M]")
        return months.astype(np.int64) % 12 * 31 + (dates - months).astype(np.int64)

    measures: dict[str, Callable[[], np.ndarray]] = {
        "day_closeness": lambda: _log_closeness(gap, _FARTHEST_DAYS),
        "date_order": lambda: _order(gap, _FARTHEST_DAYS),
        "same_year": lambda: same(lambda dates: dates.astype("datetime64[Y]")),
        "same_day_of_year": lambda: same(day_of_year),
    }
    return lambda name: _or_agreement(measures[name](), comparison, name)


def place_measures(comparison: Comparison) -> Measures:
    left, right = comparison.sides(np.radians(comparison.column.numbers))
    half_chords = np.sin((right - left) / 2) ** 2
    haversine = half_chords[:, 0] + np.cos(left[:, 0]) * np.cos(right[:, 0]) * half_chords[:, 1]
    metres = 2000 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.clip(haversine, 0, 1)))
    return lambda name: _or_agreement(_log_closeness(metres, _FARTHEST_METRES), comparison, name)


def _or_agreement(figures: np.ndarray, comparison: Comparison, name: str) -> np.ndarray:
    """Values that could not be read are compared as text: the same text counts as no gap."""
    return np.where(np.isnan(figures), comparison.equal * (0.5 if name.endswith("order") else 1.0), figures)
