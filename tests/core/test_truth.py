import numpy as np
import pandas as pd
import pytest

from matching import InputError
from matching.labels.reading import read_truth
from matching.labels.relation import infer_relation
from matching.records.inputs import read_inputs
from matching.records.pairs import Pairs
from matching.tables.writing import write_table

EVERY_PAIR = Pairs.of(np.repeat([0, 1, 2], 3), np.tile([3, 4, 5], 3))


@pytest.fixture
def inputs(table):
    return read_inputs(table("L", entity=["7", "8", None]), table("R", entity=["7.0", " ", "9"]))


def labelled(*rows, answer="is_match"):
    return pd.DataFrame(rows, columns=["l", "r", answer][: len(rows[0])])


def grid(truth):
    """A row for each left record: 1 for a match, 0 for a non-match, -1 for unknown."""
    return truth.label(EVERY_PAIR).reshape(3, 3).tolist()


def test_in_a_complete_list_every_other_pair_is_a_non_match(inputs):
    truth = read_truth(inputs, matches=labelled(("L0", "R1"), ("L0", "R1")))
    assert (grid(truth), truth.repeats) == ([[0, 1, 0], [0, 0, 0], [0, 0, 0]], 1)


@pytest.mark.parametrize("answer", ["is_match", "Is Match", "label"])
def test_an_unlabelled_pair_is_unknown(inputs, answer):
    truth = read_truth(inputs, labels=labelled(("L0", "R0", "Yes"), ("L1", "R0", 0), ("L2", "R2", None), answer=answer))
    assert grid(truth) == [[1, -1, -1], [0, -1, -1], [-1, -1, -1]]


def test_an_empty_entity_is_unknown(inputs):
    assert grid(read_truth(inputs, labels_col="entity")) == [[1, -1, 0], [0, -1, 0], [-1, -1, -1]]


def test_only_checked_records_have_non_matches(inputs):
    truth = read_truth(inputs, matches=labelled(("L0", "R1")), checked=pd.DataFrame({"id": ["L0", "L2"]}))
    assert grid(truth) == [[0, 1, 0], [-1, -1, -1], [0, 0, 0]]


def test_repeats_are_merged_and_contradictions_left_out(inputs):
    truth = read_truth(inputs, labels=labelled(("L0", "R0", 1), ("L0", "R0", 1), ("L1", "R1", 1), ("L1", "R1", 0)))
    assert grid(truth) == [[1, -1, -1], [-1, -1, -1], [-1, -1, -1]]
    assert (truth.repeats, truth.contradictions.left.tolist()) == (1, [1])


def test_in_one_table_matches_are_transitive_and_have_no_direction(table):
    matches = labelled(("r1", "r0"), ("r1", "r2"), ("r3", "r3"))
    found = read_truth(read_inputs(table("r", name=list("abcd"))), matches=matches).matches
    assert (found.left.tolist(), found.right.tolist()) == ([0, 0, 1], [1, 2, 2])


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_review_finds_its_ids_again_and_overrules_training_but_not_estimates(tmp_path, suffix):
    inputs = read_inputs(pd.DataFrame({"id": ["007", "'007", "=1+1", "1e5"], "name": list("abcd")}))
    write_table(labelled(("007", "=1+1", 1), ("'007", "1e5", 0)), tmp_path / f"review.{suffix}", for_people=True)
    truth = read_truth(inputs, matches=labelled(("'007", "1e5")), reviewed=tmp_path / f"review.{suffix}")
    pairs = Pairs.of(np.array([0, 1]), np.array([2, 3]))
    assert (truth.label(pairs).tolist(), truth.fair_label(pairs).tolist()) == ([1, 0], [0, 1])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "exactly one way"),
        ({"labels_col": "entity", "matches": labelled(("L0", "R0"))}, "exactly one way"),
        ({"labels_col": "entity", "checked": labelled(("L0",))}, "goes with a list of matches"),
        ({"labels_col": "entty"}, "Did you mean 'entity'"),
        ({"labels": labelled(("L0", "R0"))}, "no column 'is_match'"),
        ({"labels": labelled(("L0", "R0", "maybe"))}, "'maybe' for is_match in row 0"),
        ({"matches": labelled(("L0", "R0", 1), ("L1", "R1", 0))}, "denies row 1"),
        ({"matches": labelled(("L0", "R0", 1), ("L1", "R1", 0), answer="label")}, "denies row 1"),
        ({"matches": labelled(("L0", "R0")), "checked": labelled(("L7",))}, "names 'L7' in row 0"),
    ],
)
def test_a_mistake_in_the_truth_is_named(inputs, given, message):
    with pytest.raises(InputError, match=message):
        read_truth(inputs, **given)


def test_one_table_given_twice_with_its_duplicates_is_refused(table):
    records = table("r", name=["ada", "bob", "adda"])
    with pytest.raises(InputError, match="give it once"):
        read_truth(read_inputs(records, records).in_id_order(), matches=labelled(("r0", "r2")))


def test_an_entity_that_stands_for_unknown_is_refused_before_its_pairs_are_made(table):
    with pytest.raises(InputError, match="199,990,000 matching pairs"):
        read_truth(read_inputs(table("r", entity=["unknown"] * 20_000)), labels_col="entity")


@pytest.mark.parametrize(
    ("left", "right", "relation"),
    [
        (np.arange(50), np.arange(50), "many_to_many"),
        (np.arange(600), np.arange(600), "one_to_one"),
        (np.arange(600), np.arange(600) // 2, "many_to_one"),
        (np.arange(600) // 2, np.arange(600), "one_to_many"),
        (np.arange(600) // 2, np.arange(600) % 300, "many_to_many"),
    ],
)
def test_a_side_is_limited_to_one_partner_only_on_strong_evidence(left, right, relation):
    assert infer_relation(Pairs.of(left, right + 1000)) == relation
