"""The winner fitted on the training and validation splits, with its calibration and threshold."""

from dataclasses import dataclass, replace

import numpy as np

from matching.decisions.decision import Decision, probability
from matching.evaluation.outcomes import PairMetrics
from matching.labels.splits import Splits
from matching.labels.truth import Truth
from matching.model.matcher import Matcher
from matching.model.scoring import score_tables
from matching.network.recipe import Recipe
from matching.network.training import Objective, train
from matching.records.inputs import Inputs
from matching.records.pairs import Pairs
from matching.selection.assessment import Judge, View, score_view
from matching.selection.cross_validation import predictor
from matching.selection.development import LOOK_UP, WHOLE, Development
from matching.selection.folds import make_cross_validation
from matching.selection.settings import TrainingSettings
from matching.selection.shortlisting import learn_shortlist

_FEWEST_MATCHES_TO_RECALIBRATE = 2000
_FEWEST_UNLISTED, _UNLISTED_SHARE = 8, 0.2


@dataclass(frozen=True, kw_only=True)
class Fitted:
    matcher: Matcher
    out_of_fold: PairMetrics
    """Over the development records, at the model's threshold. It was used to choose, so it is no test."""
    pairs: Pairs
    """The candidates, as positions in the inputs, with `probabilities` from networks that did not train on them."""
    probabilities: np.ndarray
    train_losses: list[float]
    held_out_losses: list[float]
    warnings: list[str]


def fit_recipe(
    development: Development, recipe: Recipe, settings: TrainingSettings, *, objective: Objective | None = None
) -> Fitted:
    """The ensemble trains on every development label.

    Beside it trains one member for each fold. Those are not kept, but they say when to stop, and their held-out
    scores set the calibration and the threshold.
    """
    candidates = development.candidates
    folds = make_cross_validation(development, candidates.splits.development, settings.splits.folds, settings.seed)
    examples = folds.examples(recipe)
    seen = np.vstack([folds.seen(), np.ones((recipe.ensemble, len(examples)), bool)])
    training = train(examples, seen, recipe, seed=settings.seed, objective=objective)
    predict, judge = predictor(folds, training), Judge.of(candidates, folds.among)
    *views, look_up = (score_view(folds, predict, view, development.is_candidate)[0] for view in range(LOOK_UP + 1))
    calibration = judge.calibrate(views)
    decided = [judge.decide(view, calibration) for view in views]
    threshold = judge.threshold(views, decided, settings.decision)
    logits = training.network.member_logits(examples.in_views(np.arange(len(examples)), np.random.default_rng(0)))
    scale = scale_of_ensemble(logits[: folds.count], logits[folds.count :], int(examples.labels.sum()))
    decision = Decision(
        relation=candidates.relation,
        threshold=threshold,
        calibration=calibration.rescaled(*scale),
        look_up_calibration=judge.calibrate([look_up], look_up=True).rescaled(*scale),
    )
    shortlist = learn_shortlist(development, examples.layout, calibration.evidence(views[WHOLE].logits))
    matcher = Matcher(
        similarity_map=candidates.similarity_map.without(recipe.without),
        two_tables=candidates.two_tables,
        id_columns=candidates.id_columns,
        training_record_count=candidates.distinct_record_count,
        blocking=candidates.blocking.model_copy(update={"shortlist": shortlist}),
        network=training.network.members(slice(folds.count, None)),
        decision=decision,
    )
    whole, metrics = views[0], judge.outcomes(views[0], decided[0], threshold).metrics(folds.among)
    probabilities = probability(judge.log_odds(whole, calibration))
    return Fitted(
        matcher=matcher,
        out_of_fold=metrics,
        pairs=Pairs.of(candidates.rows[whole.pairs.left], candidates.rows[whole.pairs.right]),
        probabilities=probabilities,
        train_losses=training.train_losses,
        held_out_losses=training.held_out_losses,
        warnings=_unlisted_matches(judge, whole, probabilities) + _precision_missed(metrics, settings),
    )


def fit_winner(
    inputs: Inputs, truth: Truth, splits: Splits, development: Development, recipe: Recipe, settings: TrainingSettings
) -> Fitted:
    """`fit_recipe` and, if that learned from a sample, a calibration on the rest of the full tables."""
    fitted, unseen = fit_recipe(development, recipe, settings), splits.development.copy()
    unseen[development.candidates.rows] = False
    truth = truth.seen_from(splits.development)
    if truth.matches.both(unseen).sum() < _FEWEST_MATCHES_TO_RECALIBRATE:
        return fitted
    scored = score_tables(fitted.matcher, inputs)
    judge = Judge(truth, unseen, inputs.identity, inputs.left_count, scored.records.crowds, fitted.matcher.relation)
    view = View(scored.candidates, scored.logits, np.ones(len(inputs), bool))
    calibration = judge.calibrate([view])
    threshold = judge.threshold([view], [judge.decide(view, calibration)], settings.decision)
    decision = fitted.matcher.decision.model_copy(update={"calibration": calibration, "threshold": threshold})
    return replace(fitted, matcher=replace(fitted.matcher, decision=decision))


def scale_of_ensemble(folds: np.ndarray, ensemble: np.ndarray, match_count: int) -> tuple[float, float]:
    """The slope and intercept that put the ensemble's logits on the scale of the folds', which were calibrated.

    Networks that stop early, or whose loss does not fix a scale, differ in it by chance. Only the examples around the
    decision count: the hopeless ones lie far out, where networks differ most and it matters least.
    """
    of_folds, of_ensemble = (members.mean(axis=0, dtype=float) for members in (folds, ensemble))
    near = np.argsort(-(of_folds + of_ensemble), kind="stable")[match_count // 2 : match_count + match_count // 2 + 1]
    of_folds, of_ensemble = of_folds[near], of_ensemble[near]
    slope = of_folds.std() / max(of_ensemble.std(), 1e-6)
    return float(slope), float(of_folds.mean() - slope * of_ensemble.mean())


def _unlisted_matches(judge: Judge, view: View, probabilities: np.ndarray) -> list[str]:
    """In a complete list, few unlisted pairs look as good as the better half of the listed ones."""
    labelled = judge.labelled(view.pairs, view.logits)
    listed = labelled.labels & (labelled.weights > 0)
    if judge.truth.kind == "labels" or not listed.any():
        return []
    weights = labelled.weights * (probabilities >= np.median(probabilities[listed]))
    unlisted = float(weights @ ~labelled.labels)
    if unlisted < max(_FEWEST_UNLISTED, _UNLISTED_SHARE * weights.sum()):
        return []
    return [
        f"The matches look incomplete: {unlisted:,.0f} unlisted pairs look as sure as the better half of the listed"
        " ones. Unless the columns cannot tell records apart, those are matches counted as non-matches, so the"
        " model is too timid and its figures cannot be trusted. Add the"
        " missing matches, or say which records were checked (`checked`), or give labelled pairs (`labels`)."
    ]


def _precision_missed(metrics: PairMetrics, settings: TrainingSettings) -> list[str]:
    wanted = settings.decision.precision
    if wanted is None or metrics.true_positives >= wanted * (metrics.true_positives + metrics.false_positives + 1):
        return []
    return [f"No threshold showed the precision of {wanted:g} that was asked for, so the strictest one is used."]
