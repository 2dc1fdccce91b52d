"""Entity-grouped folds over some of the development records, and the examples that they train on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from matching.compute.blas import one_blas_thread
from matching.decisions.calibration import fit_logistic
from matching.decisions.crowding import sigmoid
from matching.features.layout import feature_layout
from matching.features.rivals import margin_columns
from matching.labels.splits import entity_places, make_folds
from matching.labels.truth import UNKNOWN
from matching.network.examples import Examples
from matching.network.recipe import Recipe
from matching.selection.development import ORPHANED, WHOLE, Development

# From features of [pairs, every column] to the logits of [members, pairs].
Predictor = Callable[[np.ndarray], np.ndarray]
_FEWEST_OF_A_CLASS, _MOST_OF_A_CLASS, _PILOT_ROWS = 1000, 8000, 15_000
_HOPELESS_LOGIT, _DOUBTFUL_CONTENDERS = -8.0, 40_000


@dataclass(frozen=True)
class Folds:
    development: Development
    of_record: np.ndarray
    """Each record's fold, or -1 for a record whose labels are not used."""
    count: int
    example_rows: np.ndarray
    example_weights: np.ndarray
    contenders: np.ndarray
    """A mask of the candidates that a pilot model gives any chance. Trials score only these."""

    @property
    def among(self) -> np.ndarray:
        return self.of_record >= 0

    def held_out(self, rows: np.ndarray) -> np.ndarray:
        """A mask of [folds, rows]: the pairs that touch each fold, and that its member therefore never sees."""
        pairs, folds = self.development.pairs[rows], np.arange(self.count)[:, None]
        return (self.of_record[pairs.left] == folds) | (self.of_record[pairs.right] == folds)

    def seen(self, share: float = 1.0, seed: int = 0) -> np.ndarray:
        """A mask of [folds, examples]. A `share` below 1 keeps that share of the entities, for a learning curve."""
        candidates, seen = self.development.candidates, ~self.held_out(self.example_rows)
        if share == 1:
            return seen
        kept = entity_places(candidates.truth.entities(), candidates.identity, self.among, seed + 3) < share
        return seen & kept[self.development.pairs.left[self.example_rows]]

    def out_of_fold(self, member_logits: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Each pair's mean logit over the members that held it out, or over all if it touches no fold."""
        fair = self.held_out(rows)
        fair |= ~fair.any(axis=0)
        return ((member_logits * fair).sum(axis=0) / fair.sum(axis=0)).astype(np.float32)

    def columns(self, recipe: Recipe) -> np.ndarray:
        """The feature columns that a recipe keeps."""
        candidates = self.development.candidates
        kept = feature_layout(candidates.similarity_map.without(recipe.without), symmetric=not candidates.two_tables)
        return np.array([candidates.layout.index(feature) for feature in kept])

    def examples(self, recipe: Recipe) -> Examples:
        development, rows, columns = self.development, self.example_rows, self.columns(recipe)
        layout = development.candidates.layout
        return Examples(
            layout=tuple(layout[at] for at in columns),
            features=development.features[rows][:, columns],
            margins=development.margins[:, rows][:, :, np.isin(margin_columns(layout), columns)],
            labels=development.candidates.truth.label(development.pairs[rows]),
            weights=self.example_weights,
        )


def make_cross_validation(development: Development, among: np.ndarray, count: int, seed: int) -> Folds:
    """Most labelled pairs are easy. A linear pilot model finds them, and they are thinned out and weighted up."""
    candidates, rng = development.candidates, np.random.default_rng(seed)
    labels = candidates.truth.label(development.pairs)
    usable = (labels != UNKNOWN) & development.pairs.both(among)
    classes = [np.flatnonzero(usable & (labels == label)) for label in (0, 1)]
    low, high = _pilot_logits(development, classes, rng)
    rows, weights = [], []
    for members, error in zip(classes, (sigmoid(high), sigmoid(-low)), strict=True):
        chance = _chances(np.sqrt(error[members]))
        drawn = rng.random(len(members)) < chance
        rows.append(members[drawn])
        weights.append(1 / chance[drawn])
    example_rows, example_weights = np.concatenate(rows), np.concatenate(weights)
    if not candidates.two_tables:
        # An entity's pairs grow with the square of its records but teach much the same, so each counts for less.
        entities, pairs = candidates.truth.entities(), development.pairs[example_rows]
        others = np.maximum(np.bincount(entities)[entities] - 1, 1)
        example_weights /= (others[pairs.left] * others[pairs.right]) ** 0.5
    return Folds(
        development=development,
        of_record=make_folds(candidates.truth.entities(), candidates.identity, among, count, seed),
        count=count,
        example_rows=example_rows,
        example_weights=example_weights.astype(np.float32),
        contenders=_contenders(high, development.is_candidate),
    )


def fit_linear(features: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Ridge logistic regression. The intercept is the last coefficient."""
    terms, count = np.vstack([features.T, np.ones(len(features), np.float32)]), features.shape[1]
    return np.array(fit_logistic(terms, labels, weights, [0] * (count + 1), [0.5] * count + [0.01]), np.float32)


@one_blas_thread()
def _pilot_logits(
    development: Development, classes: list[np.ndarray], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's lower and higher logit, of those in the whole and in the orphaned view."""
    drawn = [rng.permutation(members)[:_PILOT_ROWS] for members in classes]
    sizes = [len(rows) for rows in drawn]
    weights = np.repeat([len(members) / max(size, 1) for members, size in zip(classes, sizes, strict=True)], sizes)
    rows = np.concatenate(drawn)
    features = development.features_in(WHOLE, rows)
    features[::2] = development.features_in(ORPHANED, rows[::2])
    fitted = fit_linear(features, np.repeat([0, 1], sizes), weights)
    margins = margin_columns(development.candidates.layout)
    of_margins, fitted[margins] = fitted[margins], 0
    logits = development.features @ fitted[:-1] + fitted[-1] + development.margins[[WHOLE, ORPHANED]] @ of_margins
    return logits.min(axis=0), logits.max(axis=0)


def _contenders(logits: np.ndarray, is_candidate: np.ndarray) -> np.ndarray:
    """The candidates that look like matches, and the likeliest of the others."""
    doubtful = np.sort(logits[is_candidate & (logits < 0)])[-_DOUBTFUL_CONTENDERS:]
    return is_candidate & (logits >= max(_HOPELESS_LOGIT, doubtful.min(initial=0)))


def _chances(hardness: np.ndarray) -> np.ndarray:
    """Chances of being drawn, in proportion to hardness, but with a floor that bounds any example's weight."""
    wanted = np.clip(np.minimum(4 * hardness, 1).sum(), _FEWEST_OF_A_CLASS, _MOST_OF_A_CLASS)
    if len(hardness) <= wanted:
        return np.ones(len(hardness))
    floor, scale = 0.3 * wanted / len(hardness), 4.0
    for _ in range(12):
        scale *= wanted / np.clip(scale * hardness, floor, 1).sum()
    return np.clip(scale * hardness, floor, 1)
