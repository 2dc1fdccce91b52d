"""Refutation: is a field needed, or can a network fit the labels while it matches records that differ in it?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from matching.features.layout import FILLED, Feature, feature_layout
from matching.model.matcher import Matcher
from matching.network.architecture import Outputs
from matching.network.claims import claim_truth, evenly, refutation_objective
from matching.network.examples import Examples
from matching.network.logic import any_of, for_all, satisfiability
from matching.network.recipe import Recipe
from matching.network.trained import TrainedNetwork
from matching.network.training import train
from matching.problems import InputError, did_you_mean
from matching.selection.development import Development
from matching.selection.final_fit import fit_recipe
from matching.selection.folds import make_cross_validation
from matching.selection.settings import TrainingSettings
from matching.settings_base import Settings

Outcome = Literal["needed", "not_needed", "inconclusive"]
_SLACK, _LEAST_SATISFIABILITY, _LEAST_DOUBT = 0.08, 0.7, 1e-4
_REFUTED_FROM = 0.5  # of the way from a true claim to the truth that an unrelated field would have
_OPENINGS = {"needed": "{} is needed", "not_needed": "{} is not needed", "inconclusive": "No verdict on {}"}


class Claim(Settings):
    field: str
    measures: tuple[str, ...] = ()
    """All of the field's, when left out."""
    threshold: float = Field(default=0.95, ge=0, le=1)
    """The satisfiability below which the axioms' failure is penalised in full."""
    scale: float = Field(default=1.0, gt=0)
    alpha: float = Field(default=0.1, ge=0)


@dataclass(frozen=True, kw_only=True)
class Refutation:
    field: str
    claim: float
    """The truth of "a match is similar in this field", after training against it."""
    satisfiability: float
    """The truth of the axioms, after the same training."""
    outcome: Outcome
    verdict: str
    matcher: Matcher

    def __repr__(self) -> str:
        return f"{self.verdict}\nTruth of the claim: {self.claim:.3f}. Of the axioms: {self.satisfiability:.3f}."


def refute_claim(development: Development, recipe: Recipe, settings: TrainingSettings, claim: Claim) -> Refutation:
    candidates = development.candidates
    similarity_map = candidates.similarity_map.without(recipe.without)
    layout = feature_layout(similarity_map, symmetric=not candidates.two_tables)
    columns = _columns(layout, similarity_map.position(claim.field), claim)
    objective = refutation_objective(columns, threshold=claim.threshold, scale=claim.scale, alpha=claim.alpha)
    matcher = replace(fit_recipe(development, recipe, settings, objective=objective).matcher, diagnostic=True)

    folds = make_cross_validation(development, candidates.splits.development, settings.splits.folds, settings.seed)
    examples = folds.examples(recipe)
    features = examples.in_views(np.arange(len(examples)), np.random.default_rng(settings.seed))
    labels, weights = torch.tensor(examples.labels, dtype=torch.float32), torch.tensor(examples.weights)[None]
    outputs, similarities = _outputs(matcher.network, features), torch.tensor(features.T[columns])
    truth = float(claim_truth(outputs.record, similarities, evenly(labels, weights)))
    axioms = float(satisfiability(outputs, labels, weights))
    # The defaults let a network trade the axioms for the claim. One trained on the axioms alone is then judged.
    witness = outputs
    if axioms < claim.threshold - _SLACK:
        witness = _outputs(_trained_on_axioms(examples, recipe, settings.seed), features)
    key, (outcome, why) = layout[columns[0]].key, _judged(witness, similarities, labels, weights)
    verdict = _OPENINGS[outcome].format(repr(key)) + f": {why}."
    if 1 - truth > _SLACK and satisfiability(witness, labels, weights) > axioms + _SLACK:
        verdict += " Both truths are low because this network gave up on the labels to break the claim."
    return Refutation(field=key, claim=truth, satisfiability=axioms, outcome=outcome, verdict=verdict, matcher=matcher)


def _judged(outputs: Outputs, similarities: Tensor, labels: Tensor, weights: Tensor) -> tuple[Outcome, str]:
    """Only a true match can refute the claim. How far it fails on those is set against an unrelated field's failure."""
    doubt = 1 - float(for_all(any_of(similarities, dim=0), weights * (1 - labels)))
    by_chance = doubt * (1 - float(for_all(torch.sigmoid(-outputs.record), weights * labels)))
    if doubt < _LEAST_DOUBT:
        return "inconclusive", "nearly every pair counts as similar in it. Choose fewer or stricter measures"
    if satisfiability(outputs, labels, weights) < _LEAST_SATISFIABILITY:
        return "inconclusive", "no network fits the labels well enough. Train for longer, or with more labels"
    if 1 - claim_truth(outputs.record, similarities, weights * labels) >= _REFUTED_FROM * by_chance:
        return "not_needed", "a network can fit the labels while it matches records that differ in it"
    return "needed", "a network that fits the labels matches few records that differ in it"


def _columns(layout: Sequence[Feature], position: int, claim: Claim) -> list[int]:
    own = {
        at: item.measure.name
        for at, item in enumerate(layout)
        if item.field == position and item.measure.base != FILLED.base
    }
    for name in claim.measures:
        if name not in own.values():
            raise InputError(
                f"{claim.field!r} is not compared by {name!r}. {did_you_mean(name, dict.fromkeys(own.values()))}"
            )
    if not own:
        raise InputError(f"The model does not compare {claim.field!r}. Name a field of its similarity map.")
    return [at for at, name in own.items() if name in claim.measures or not claim.measures]


def _outputs(network: TrainedNetwork, features: np.ndarray) -> Outputs:
    return Outputs(torch.tensor(network.logits(features))[None], torch.tensor(network.field_logits(features))[None])


def _trained_on_axioms(examples: Examples, recipe: Recipe, seed: int) -> TrainedNetwork:
    """Shows how true the axioms can be on these labels, when no claim pulls against them."""
    logical = recipe.model_copy(update={"satisfiability_weight": 1.0})
    return train(examples, np.ones((1, len(examples)), bool), logical, seed=seed).network
