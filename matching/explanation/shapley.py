"""Shapley values of groups of features, against one reference point."""

import math
from collections.abc import Callable

import numpy as np

from matching.compute.threads import chunks

MOST_EXACT_PLAYERS = 12
_CELLS_AT_A_TIME = 4_000_000
Function = Callable[[np.ndarray], np.ndarray]


def shapley_values(
    function: Function, rows: np.ndarray, reference: np.ndarray, owners: np.ndarray, *, orders: int | None = None
) -> np.ndarray:
    """[rows, players], each row adding up to function(row) - function(reference).

    `owners` gives each column's player. The values are exact for few players. Otherwise, or when a number of
    `orders` is given, they are means over seeded orders of joining, each of which adds up by itself.
    """
    players = int(owners.max()) + 1
    exact = orders is None and players <= MOST_EXACT_PLAYERS
    coalitions, shares = _every_coalition(players) if exact else _sampled_coalitions(players, orders or 128)
    worth = np.empty(len(rows) * len(coalitions))
    for part in chunks(len(worth), max(_CELLS_AT_A_TIME // len(owners), 1)):
        row, coalition = np.divmod(np.arange(part.start, part.stop), len(coalitions))
        worth[part] = function(np.where(coalitions[coalition][:, owners], rows[row], reference))
    return worth.reshape(len(rows), len(coalitions)) @ shares


def _every_coalition(players: int) -> tuple[np.ndarray, np.ndarray]:
    """A mask of [coalitions, players], and by how much each coalition's worth enters each player's value."""
    coalitions = (np.arange(2**players)[:, None] >> np.arange(players)) & 1 == 1
    others = coalitions.sum(axis=1, keepdims=True) - coalitions
    chance = np.array([1 / (players * math.comb(players - 1, size)) for size in range(players)])
    return coalitions, np.where(coalitions, 1, -1) * chance[others]


def _sampled_coalitions(players: int, orders: int) -> tuple[np.ndarray, np.ndarray]:
    """The same for sampled orders. Each is also run backwards, which makes interactions of two players exact."""
    places = np.random.default_rng(0).permuted(np.tile(np.arange(players), (math.ceil(orders / 2), 1)), axis=1)
    places, sizes = np.vstack([places, players - 1 - places])[:, None], np.arange(players + 1)[:, None]
    shares = ((places == sizes - 1) * 1.0 - (places == sizes)) / len(places)
    return (places < sizes).reshape(-1, players), shares.reshape(-1, players)
