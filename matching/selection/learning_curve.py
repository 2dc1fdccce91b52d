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
    # The members for all shares train side by side, which costs little more than one trial.
    training = train(
        folds.examples(recipe), np.vstack([folds.seen(share, seed) for share in SHARES]), recipe, seed=seed
    )
    return {
        share: assess(
            folds, predictor(folds, replace(training, network=training.network.members(slice(at * folds.count, None))))
        )
        for at, share in enumerate(SHARES)
    }
