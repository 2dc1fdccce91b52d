"""Each formula against a value worked out by hand."""

from math import exp, log, sqrt

import pytest
import torch

from matching import Recipe
from matching.network.architecture import Outputs
from matching.network.claims import claim_truth, evenly, refutation_objective
from matching.network.logic import any_of, axioms, for_all, implies, satisfiability
from matching.network.losses import balanced_alpha, data_loss
from matching.network.training import Batch, learning_rate, recipe_objective

# One match at 0.8, and two non-matches at 0.4 and 0.1.
LOGITS, LABELS, ONES = torch.tensor([[0.8, 0.4, 0.1]]).logit(), torch.tensor([1.0, 0, 0]), torch.ones(1, 3)
OUTPUTS = Outputs(LOGITS, torch.tensor([[[0.6, 0.3, 0.3], [0.5, 0.2, 0.2]]]).logit())
BATCH = Batch(torch.tensor([[0.5, 0, 1], [0.5, 0, 0]]), LABELS, ONES)
BCE = -(log(0.8) + log(0.6) + log(0.9)) / 3
FOCAL = -(0.25 * 0.2**2 * log(0.8) + 0.75 * 0.4**2 * log(0.6) + 0.75 * 0.1**2 * log(0.9)) / 3
SOFT_F1 = 1 - (2 * 0.8 + 0.5) / (2 * 0.8 + 0.5 + 0.2 + 0.5)
AXIOMS = [0.8, 0.6 + 0.5 - 0.3, 1 - sqrt((0.16 + 0.01) / 2), 0.7 + 0.8 - 0.56]
SATISFIABILITY = 1 - sqrt((0.04 + 0.04 + 0.085 + 0.0036) / 4)


def near(value):
    return pytest.approx(value, abs=1e-5)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"loss": "bce"}, BCE),
        ({"loss": "focal"}, FOCAL),
        ({"loss": "focal", "focal_gamma": 0, "focal_alpha": 0.5}, BCE / 2),
        ({"loss": "focal", "focal_gamma": 0, "focal_alpha": "balanced"}, -(2 * log(0.8) + log(0.6) + log(0.9)) / 9),
        ({"loss": "soft_f1"}, SOFT_F1),
        ({"loss": "combined", "soft_f1_weight": 0.3}, 0.3 * SOFT_F1 + 0.7 * FOCAL),
    ],
)
def test_each_data_loss(settings, expected):
    recipe = Recipe(**{"focal_alpha": 0.25, "focal_gamma": 2, "soft_f1_epsilon": 0.5} | settings)
    assert data_loss(recipe, LOGITS, LABELS, ONES, balanced=2 / 3).item() == near(expected)


@pytest.mark.parametrize("loss", ["bce", "focal", "soft_f1", "combined"])
def test_a_weight_counts_as_copies_of_its_pair(loss):
    weighted = data_loss(Recipe(loss=loss), LOGITS, LABELS, torch.tensor([[1.0, 2, 0]]), balanced=0.6)
    assert weighted.item() == near(
        data_loss(Recipe(loss=loss), LOGITS[:, [0, 1, 1]], LABELS, ONES, balanced=0.6).item()
    )


@pytest.mark.parametrize("loss", ["bce", "focal", "soft_f1", "combined"])
def test_certainty_and_a_batch_of_one_class_keep_gradients_finite(loss):
    logits = torch.tensor([[200.0, -200, 200]], requires_grad=True)
    objective = recipe_objective(Recipe(loss=loss, focal_gamma=0.5, satisfiability_weight=0.5), 0.5)
    objective(Outputs(logits, logits[:, None]), BATCH._replace(labels=torch.zeros(3))).sum().backward()
    assert logits.grad.isfinite().all()


def test_a_balanced_alpha_is_the_share_of_non_matches():
    assert balanced_alpha(LABELS, torch.tensor([1.0, 4, 5])) == near(0.9)


def test_the_connectives_of_product_logic():
    assert any_of(torch.tensor([0.5, 0.4, 0.1]), dim=0).item() == near(0.7 + 0.1 - 0.07)
    assert implies(torch.tensor(0.8), torch.tensor(0.25)).item() == near(0.4)
    assert for_all(torch.tensor([0.7, 0.6]), torch.ones(2)).item() == near(1 - sqrt(0.125))


def test_the_four_axioms_and_their_satisfiability():
    assert axioms(OUTPUTS, LABELS, ONES)[0].tolist() == near(AXIOMS)
    assert satisfiability(OUTPUTS, LABELS, ONES).item() == near(SATISFIABILITY)


@pytest.mark.parametrize("share", [0, 0.25, 1])
def test_the_neural_symbolic_loss(share):
    loss = recipe_objective(Recipe(loss="bce", satisfiability_weight=share), 0.5)(OUTPUTS, BATCH)
    assert loss.item() == near((1 - share) * BCE + share * (1 - SATISFIABILITY))


def test_the_claim_takes_the_or_of_its_measures():
    # The ORs are 0.75, 0 and 1, so the implications are 0.8, 0.6 and 1.
    assert claim_truth(LOGITS, BATCH.features, ONES).item() == near(1 - sqrt((0.04 + 0.16) / 3))
    assert evenly(LABELS, ONES)[0].tolist() == [1, 0.5, 0.5]


@pytest.mark.parametrize(
    ("threshold", "penalty"), [(0.95, 2 * (0.95 - SATISFIABILITY)), (0.5, 0.1 * (exp(2 * (0.5 - SATISFIABILITY)) - 1))]
)
def test_the_refutation_loss_on_both_sides_of_its_threshold(threshold, penalty):
    loss = refutation_objective([0, 1], threshold=threshold, scale=2, alpha=0.1)(OUTPUTS, BATCH)
    assert loss.item() == near(1 - sqrt((0.04 + 0.16 / 2) / 2) + penalty)


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [
        ("constant", [0.1, 0.1, 0.1, 0.1]),
        ("cosine", [0.1, 0.075, 0.025, 0]),
        ("exponential", [0.1, 0.05, 0.025, 0.0125]),
        ("staircase", [0.1, 0.1, 0.025, 0.025]),
    ],
)
def test_each_schedule(schedule, rates):
    recipe = Recipe(schedule=schedule, learning_rate=0.1, epochs=6, decay_rate=0.25, decay_epochs=4)
    assert [learning_rate(recipe, done) for done in (0, 2, 4, 6)] == near(rates)
