import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matching.explanation.contributions import spans
from matching.explanation.shapley import shapley_values


def test_the_glove_game_by_hand():
    """One left glove and two right ones: the left is worth 2/3 of the pair."""
    values = shapley_values(lambda x: x[:, 0] * x[:, 1:].max(axis=1), np.ones((1, 3)), np.zeros(3), np.arange(3))
    assert values[0] == pytest.approx([2 / 3, 1 / 6, 1 / 6])


def test_a_players_columns_move_together_from_the_reference():
    values = shapley_values(lambda x: x @ [1, 2, 3], np.array([[5.0, 4, 0]]), np.ones(3), np.array([0, 0, 1]))
    assert values[0] == pytest.approx([4 + 6, -3])


def test_sampling_for_many_players_splits_an_interaction_evenly():
    values = shapley_values(lambda x: x[:, 0] * x[:, 1] + x[:, 2], np.full((1, 40), 2.0), np.zeros(40), np.arange(40))
    assert values[0] == pytest.approx([2, 2, 2, *[0] * 37])


@settings(derandomize=True, deadline=None, max_examples=20)
@given(players=st.integers(1, 20), seed=st.integers(0, 99))
def test_values_add_up_whether_exact_or_sampled(players, seed):
    reference, direction, *rows = np.random.default_rng(seed).normal(size=(5, players))

    def function(x):
        return np.tanh(x @ direction) + x.max(axis=-1)

    values = shapley_values(function, np.array(rows), reference, np.arange(players))
    assert values.sum(axis=1) == pytest.approx(function(np.array(rows)) - function(reference))


def test_each_bar_of_a_waterfall_starts_where_the_last_ended():
    assert spans(-2, [10, -4]) == [(0.2, 0), (0, 1), (1, 0.6), (0.2, 0.6)]
