"""The learning curve: a recipe cross-validated on shares of the labelled entities."""

from dataclasses import replace

import numpy as np

from matching.network.recipe import Recipe
from matching.network.training import train
from matching.selection.cross_validation import CrossValidation, assess, predictor
from matching.selection.development import Development
from matching.selection.folds import make_cross_validation
from matching.selection.settings import TrainingSettings

SHARES = (0.25, 0.5)


def learning_curve(
    development: Development, recipe: Recipe, settings: TrainingSettings
) -> dict[float, CrossValidation]:
    """By share, on the folds of the search, whose own result is therefore the curve's last point."""
    train_split, seed = development.candidates.splits.train, settings.seed
    folds = make_cross_validation(development, train_split, settings.splits.folds, seed)
    used = folds.seen(max(SHARES), seed).any(axis=0)
    folds = replace(folds, example_rows=folds.example_rows[used], example_weights=folds.example_weights[used])
    # The members for all shares train side by side, which costs less than one trial.
    seen = np.vstack([folds.seen(share, seed) for share in SHARES])
    training = train(folds.examples(recipe), seen, recipe, seed=seed)
    networks = {share: training.network.members(slice(at * folds.count, None)) for at, share in enumerate(SHARES)}
    return {share: assess(folds, predictor(folds, replace(training, network=own))) for share, own in networks.items()}
