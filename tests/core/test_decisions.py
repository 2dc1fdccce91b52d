import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage

from matching.decisions.clustering import merge
from matching.decisions.decision import decide
from matching.records.pairs import Pairs, pairs_within
from matching.records.text import scramble

quickly = settings(max_examples=40, derandomize=True, deadline=None, database=None)
IDENTITY = scramble(np.arange(1, 13, dtype=np.uint64))
tied = st.sampled_from([0.01, 0.3, 0.6, 0.6, 0.9, 0.9, 1.0])
across = st.dictionaries(st.tuples(st.integers(0, 5), st.integers(6, 11)), tied, max_size=25)
within = st.dictionaries(st.sets(st.integers(0, 11), min_size=2, max_size=2).map(sorted).map(tuple), tied, max_size=30)


def decided(scores, relation, threshold=0.5, order=range(12)):
    """The pairs that match, when record `order[i]` stands in row `i`."""
    order = np.array(order)
    ends = np.argsort(order)[np.array(list(scores), int).reshape(-1, 2)]
    pairs = Pairs.of(ends[:, 0], ends[:, 1])
    by_key = np.argsort(pairs.keys)
    found = decide(pairs[by_key], np.array(list(scores.values()))[by_key], IDENTITY[order], relation, threshold).pairs
    return {tuple(sorted(pair)) for pair in zip(order[found.left].tolist(), order[found.right].tolist(), strict=True)}


@pytest.mark.parametrize(
    ("relation", "expected"),
    [
        ("one_to_one", {(0, 6), (1, 7)}),
        ("many_to_one", {(0, 6), (1, 6)}),
        ("one_to_many", {(0, 6), (0, 7)}),
        ("many_to_many", {(0, 6), (0, 7), (1, 6), (1, 7)}),
    ],
)
def test_the_best_pairs_keep_their_records_and_the_threshold_itself_matches(relation, expected):
    assert decided({(0, 6): 0.9, (0, 7): 0.8, (1, 6): 0.7, (1, 7): 0.5, (2, 8): 0.49}, relation) == expected


@quickly
@given(scores=across)
def test_one_to_one_gives_one_partner_and_drops_a_pair_only_for_one_as_good(scores):
    links = decided(scores, "one_to_one")
    assert len({record for pair in links for record in pair}) == 2 * len(links)
    for pair in {pair for pair, score in scores.items() if score >= 0.5} - links:
        assert any(set(pair) & set(link) and scores[link] >= scores[pair] for link in links)
    assert decided(scores, "one_to_one", 0.8) == {pair for pair in links if scores[pair] >= 0.8}


@quickly
@given(scores=across, left=st.permutations(range(6)), right=st.permutations(range(6, 12)))
def test_tied_links_do_not_depend_on_row_order(scores, left, right):
    for relation in ("one_to_one", "many_to_one"):
        assert decided(scores, relation, order=left + right) == decided(scores, relation)


@quickly
@given(scores=within, order=st.permutations(range(12)))
def test_clusters_are_transitive_nested_and_free_of_row_order(scores, order):
    together = decided(scores, None)
    assert all((a, d) in together for a, b in together for c, d in together if b == c)
    assert decided(scores, None, 0.8) <= together
    assert decided(scores, None, order=order) == together


def test_one_stray_link_does_not_chain_two_groups():
    groups = {(a, b): 0.95 for first in (0, 3) for a in range(first, first + 3) for b in range(a + 1, first + 3)}
    doubts = {(a, b): 0.01 for a in range(3) for b in range(3, 6)}
    assert decided(groups | doubts | {(2, 3): 0.9}, None) == set(groups)


@pytest.mark.parametrize("seed", range(5))
def test_with_every_pair_scored_the_clusters_are_those_of_scipy(seed):
    pairs = pairs_within(np.zeros(12, int))
    probabilities = np.random.default_rng(seed).random(len(pairs))
    expected = fcluster(linkage(1 - probabilities, "average"), 0.4, "distance")
    found = merge(pairs, probabilities, IDENTITY).clusters(0.6)
    assert pairs_within(found).keys.tolist() == pairs_within(expected).keys.tolist()


@pytest.mark.parametrize("seed", range(20))
def test_the_levels_at_which_records_merge_do_not_depend_on_their_order(seed):
    rng = np.random.default_rng(seed)
    identity, moved = rng.integers(2**63, size=60).astype(np.uint64), rng.permutation(60)
    pairs = Pairs.union(Pairs.of(*np.sort(rng.permuted(np.tile(np.arange(60), (150, 1)), axis=1)[:, :2]).T))
    probabilities = rng.choice([0.1, 0.6, 0.95], len(pairs), p=[0.3, 0.55, 0.15])
    shuffled = merge(Pairs.of(moved[pairs.left], moved[pairs.right]), probabilities, identity[np.argsort(moved)])
    assert np.array_equal(np.sort(shuffled.levels), np.sort(merge(pairs, probabilities, identity).levels))
