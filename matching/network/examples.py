"""Labelled pairs, ready to train on."""

from dataclasses import dataclass

import numpy as np

from matching.features.layout import Feature
from matching.features.rivals import margin_columns


@dataclass(frozen=True)
class Examples:
    """`margins` holds the rival columns as they are in each view of the tables, shaped [views, pairs, columns].

    A pair's weight is the number of pairs that it stands for: easy ones are thinned out.
    """

    layout: tuple[Feature, ...]
    features: np.ndarray
    margins: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)

    def in_views(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The features of some rows, each in a view drawn at random."""
        features = self.features[rows]
        features[:, margin_columns(self.layout)] = self.margins[rng.integers(len(self.margins), size=len(rows)), rows]
        return features
