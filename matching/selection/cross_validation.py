"""One recipe or baseline, scored by entity-grouped cross-validation."""

import math
from dataclasses import replace

import numpy as np

from matching.compute.blas import one_blas_thread
from matching.decisions.calibration import fit_scale
from matching.decisions.decision import DecisionSettings
from matching.evaluation.outcomes import Outcomes
from matching.network.recipe import Recipe
from matching.network.training import Training, train
from matching.selection.assessment import Judge, score_view
from matching.selection.development import ORPHANED, WHOLE
from matching.selection.folds import Folds, Predictor
from matching.settings_base import Settings


class CrossValidation(Settings):
    fold_f1: tuple[float, ...]
    """F1 on each held-out fold."""
    fold_train_f1: tuple[float, ...]
    """F1 of each fold's member on the folds that it trained on."""
    fold_orphaned_f1: tuple[float, ...]
    """F1 on each held-out fold when most records have lost their partner."""
    validation_f1: float | None
    """F1 of the members together on the validation split. The search reads it only for finalists."""
    loss: float
    """Held-out log loss of the final probabilities, for each true match."""
    threshold: float
    train_losses: tuple[float, ...] = ()
    """By epoch, as is `held_out_losses`."""
    held_out_losses: tuple[float, ...] = ()

    @property
    def fold_scores(self) -> np.ndarray:
        """What the search maximises: three parts F1 to one part orphaned F1."""
        return 0.75 * np.array(self.fold_f1) + 0.25 * np.array(self.fold_orphaned_f1)

    @property
    def score(self) -> float:
        return float(self.fold_scores.mean())

    @property
    def f1(self) -> float:
        return float(np.mean(self.fold_f1))


def train_folds(folds: Folds, recipe: Recipe, seed: int, *, share: float = 1.0) -> Training:
    return train(folds.examples(recipe), folds.seen(share, seed), recipe, seed=seed)


def predictor(folds: Folds, training: Training) -> Predictor:
    columns, network = folds.columns(training.network.recipe), training.network.members(slice(folds.count))
    return lambda features: network.member_logits(features[:, columns])


def cross_validate_recipe(folds: Folds, recipe: Recipe, seed: int, *, share: float = 1.0) -> CrossValidation:
    training = train_folds(folds, recipe, seed, share=share)
    losses = {"train_losses": tuple(training.train_losses), "held_out_losses": tuple(training.held_out_losses)}
    return assess(folds, predictor(folds, training)).model_copy(update=losses)


def first_look(folds: Folds, recipe: Recipe, seed: int) -> float:
    """The held-out log loss after a short training, calibrated so that different losses can be compared."""
    short = recipe.model_copy(update={"epochs": math.ceil(recipe.epochs / 5)})
    examples, rows = folds.examples(recipe), folds.example_rows
    features = examples.in_views(np.arange(len(rows)), np.random.default_rng(seed))
    logits = folds.out_of_fold(train_folds(folds, short, seed).network.member_logits(features), rows)
    slope, intercept = fit_scale(logits, examples.labels, examples.weights)
    return _log_loss(slope * logits + intercept, examples.labels, examples.weights)


@one_blas_thread()
def assess(folds: Folds, predict: Predictor) -> CrossValidation:
    candidates = folds.development.candidates
    judge = Judge.of(candidates, folds.among)
    whole, members = score_view(folds, predict, WHOLE, folds.contenders)
    views = [whole, score_view(folds, predict, ORPHANED, folds.contenders)[0]]
    calibration = judge.calibrate(views)
    decided = [judge.decide(view, calibration) for view in views]
    threshold = judge.threshold(views, decided, DecisionSettings())
    outcomes, orphaned = (judge.outcomes(view, own, threshold) for view, own in zip(views, decided, strict=True))
    masks = [folds.of_record == fold for fold in range(folds.count)]

    def train_f1(fold: int) -> float:
        view = replace(whole, logits=members[fold])
        own = judge.outcomes(view, judge.decide(view, calibration, threshold), threshold)
        return _f1(own, folds.among & ~masks[fold])

    labelled, validation = judge.labelled(whole.pairs, whole.logits), candidates.splits.validation & ~folds.among
    validation_f1 = outcomes.metrics(validation).f1
    return CrossValidation(
        fold_f1=tuple(_f1(outcomes, mask) for mask in masks),
        fold_train_f1=tuple(map(train_f1, range(folds.count))),
        fold_orphaned_f1=tuple(_f1(orphaned, mask) for mask in masks),
        validation_f1=None if math.isnan(validation_f1) else validation_f1,
        loss=_log_loss(judge.log_odds(whole, calibration), labelled.labels, labelled.weights),
        threshold=threshold,
    )


def _f1(outcomes: Outcomes, mask: np.ndarray) -> float:
    """A small fold may have no match and no link. It has then made no mistake."""
    f1 = outcomes.metrics(mask).f1
    return 1.0 if math.isnan(f1) else f1


def _log_loss(log_odds: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float:
    return float(weights @ np.logaddexp(0, np.where(labels, -log_odds, log_odds)) / max(weights @ labels, 1))
