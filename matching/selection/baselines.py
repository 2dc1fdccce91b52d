"""Simpler learners on the same features and folds, which show what the network adds."""

from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from matching.network.recipe import Recipe
from matching.selection.cross_validation import CrossValidation, assess
from matching.selection.folds import Folds, fit_linear

Logits = Callable[[np.ndarray], np.ndarray]


def _logistic_regression(features: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Logits:
    fitted = fit_linear(features, labels, weights)
    return lambda new: new @ fitted[:-1] + fitted[-1]


def _boosted_trees(features: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Logits:
    from sklearn.ensemble import HistGradientBoostingClassifier

    trees = HistGradientBoostingClassifier(
        max_iter=60, learning_rate=0.15, max_leaf_nodes=12, max_bins=32, l2_regularization=1, random_state=0
    )
    trees.set_params(early_stopping=False, min_samples_leaf=10).fit(features, labels, sample_weight=weights)
    return lambda new: trees.decision_function(new) if len(new) else np.empty(0)


BASELINES = {"logistic regression": _logistic_regression, "boosted trees": _boosted_trees}


def cross_validate_baseline(folds: Folds, name: str, seed: int) -> CrossValidation:
    examples = folds.examples(Recipe())
    features = examples.in_views(np.arange(len(examples)), np.random.default_rng(seed))
    with threadpool_limits(1, user_api="openmp"):
        members = [BASELINES[name](features[own], examples.labels[own], examples.weights[own]) for own in folds.seen()]
        return assess(folds, lambda new: np.array([member(new) for member in members]))
