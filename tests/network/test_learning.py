import numpy as np
import pytest
import torch

from matching import InputError, Recipe, SimilarityMap
from matching.features.layout import feature_layout
from matching.network.architecture import Network
from matching.network.examples import Examples
from matching.network.training import recipe_objective, train

# Each field has one measure and two flags for being filled.
LAYOUT = feature_layout(SimilarityMap({"name": ["jaro"], "noise": ["jaro"]}), symmetric=False)


def examples(seed):
    """One pair in five matches, and only `name` shows which."""
    rng = np.random.default_rng(seed)
    labels, features = np.arange(500) % 5 == 0, rng.random((500, len(LAYOUT)), np.float32)
    features[:, 0] = 0.4 * features[:, 0] + 0.6 * labels
    return Examples(LAYOUT, features, np.empty((1, 500, 0)), labels.astype(np.int8), np.ones(500, np.float32))


def trained(objective=None, seen=None, **settings):
    seen = np.ones((1, 500), bool) if seen is None else seen
    return train(examples(0), seen, Recipe(**{"epochs": 8} | settings), seed=0, objective=objective)


@pytest.mark.parametrize(
    "settings",
    [
        *({"loss": loss} for loss in ("bce", "focal", "soft_f1", "combined")),
        *({"satisfiability_weight": share} for share in (0.5, 1)),
        {"schedule": "staircase", "mismatch_share": 0.25},
        {"field_width": {"name": 2}, "field_depth": {"name": 0, "noise": 3}, "record_depth": 0, "epochs": 24},
    ],
    ids=str,
)
def test_each_objective_and_shape_learns(settings):
    unseen = examples(1)
    assert np.mean((trained(**settings).network.logits(unseen.features) > 0) == unseen.labels) >= 0.99


def test_the_axioms_teach_the_telling_fields_own_network():
    unseen = examples(1)
    name, _ = trained(satisfiability_weight=1).network.field_logits(unseen.features)
    assert np.mean((name > 0) == unseen.labels) >= 0.95


def test_widths_and_depths_apply_to_one_field_or_to_all():
    def layers(**settings):
        return [(stack.copies, stack.sizes) for stack in Network(LAYOUT, Recipe(**settings)).stacks]

    record = {"record_width": 0.25, "record_depth": 1}
    assert layers(field_width=0.5, field_depth=2, **record) == [(2, [3, 8, 8, 5]), (1, [10, 8, 1])]
    singly = layers(field_width={"name": 2}, field_depth={"noise": 0}, **record)
    assert singly == [(1, [3, 32, 5]), (1, [3, 5]), (1, [10, 8, 1])]


def test_a_width_for_an_unknown_field_is_refused():
    with pytest.raises(InputError, match=r"'nane'.*Did you mean 'name'"):
        trained(field_width={"nane": 2})


def test_each_epoch_takes_every_match_and_a_fresh_share_of_the_non_matches():
    batches, loss = [], recipe_objective(Recipe(), 0.5)

    def watching(outputs, batch):
        batches.append(batch)
        return loss(outputs, batch)

    trained(watching, epochs=2, mismatch_share=0.25)
    drawn = []
    for epoch in (batches[:10], batches[10:]):
        names, labels = torch.cat([one.features[0] for one in epoch]), torch.cat([one.labels for one in epoch])
        drawn.append(set(names[labels == 0].tolist()))
        assert labels.sum() == 100
        assert 70 < len(drawn[-1]) < 130
    assert len(drawn[0] & drawn[1]) < 50


def test_clipping_makes_a_huge_gradient_as_harmless_as_a_large_one():
    loss = recipe_objective(Recipe(), 0.5)

    def spiking(factor):
        factors = iter([factor, *[1] * 9])
        return trained(lambda *given: next(factors) * loss(*given), epochs=1, clip_norm=0.5).network.weights

    assert spiking(1e3) == pytest.approx(spiking(1e9), abs=1e-4)


def test_training_stops_when_the_held_out_loss_stops_falling():
    seen = np.arange(500)[None] < 400
    training = trained(lambda outputs, _: 0 * outputs.record.sum(dim=1), seen, epochs=30, patience=2)
    assert len(training.held_out_losses) == 3
