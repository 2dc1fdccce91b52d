import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matching.evaluation.outcomes import Outcomes
from matching.labels.reading import read_truth
from matching.labels.splits import SplitSettings, make_folds, make_splits
from matching.records.inputs import read_inputs
from matching.records.pairs import Pairs, ranks

quickly = settings(max_examples=25, derandomize=True, deadline=None, database=None)
entity_lists = st.lists(st.integers(0, 25), min_size=2, max_size=60)


def split(records, previous=None, seed=0):
    inputs = read_inputs(records)
    splits = make_splits(inputs, read_truth(inputs, labels_col="entity"), SplitSettings(), seed=seed, previous=previous)
    stored = splits.to_table(inputs)
    return records.assign(split=stored["split"].to_pylist()), stored


@quickly
@given(entities=entity_lists, seed=st.integers(0, 99))
def test_an_entity_lies_in_one_split_and_one_fold_whatever_the_row_order(table, entities, seed):
    records = table("r", entity=entities)
    dealt, _ = split(records, seed=seed)
    assert (dealt.groupby("entity")["split"].nunique() == 1).all()
    assert split(records.iloc[::-1], seed=seed)[0].sort_index().equals(dealt)
    inputs, train = read_inputs(records), (dealt["split"] == "train").to_numpy()
    folds = make_folds(read_truth(inputs, labels_col="entity").entities(), inputs.identity, train, 3, seed)
    assert (pd.Series(folds).groupby(entities).nunique() == 1).all()
    assert set(folds[train]) <= {0, 1, 2} and set(folds[~train]) <= {-1}


@quickly
@given(entities=entity_lists, added=entity_lists)
def test_new_records_and_a_new_seed_move_no_old_record(table, entities, added):
    before, stored = split(table("r", entity=entities))
    after, _ = split(table("r", entity=entities + added), stored, seed=5)
    assert after["split"][: len(before)].equals(before["split"])
    assert (after.groupby("entity")["split"].nunique() == 1).all()


@quickly
@given(entities=entity_lists, modulus=st.integers(2, 12))
def test_an_entity_that_new_labels_join_to_a_used_record_leaves_the_test_set(table, entities, modulus):
    before, stored = split(table("r", entity=entities))
    after, _ = split(table("r", entity=[entity % modulus for entity in entities]), stored)
    untouched = (before["split"] == "test").groupby(after["entity"]).transform("all")
    assert (after["split"] == "test").tolist() == untouched.tolist()


def test_matched_and_lone_entities_each_get_the_shares_asked_for(table):
    dealt, _ = split(table("r", entity=[*range(100), *range(100), *range(100, 300)]))
    assert dealt["split"][:100].value_counts().to_dict() == {"train": 65, "test": 20, "validation": 15}
    assert dealt["split"][200:].value_counts().to_dict() == {"train": 130, "test": 40, "validation": 30}


def test_a_labelled_non_match_does_not_tie_records_together(table):
    inputs = read_inputs(table("r", count=100))
    chain = pd.DataFrame({"a": [f"r{at}" for at in range(99)], "b": [f"r{at + 1}" for at in range(99)], "is_match": 0})
    assert make_splits(inputs, read_truth(inputs, labels=chain), SplitSettings()).test.sum() == 20


def test_half_weights_estimate_precision_without_bias(table):
    """Of 1,000 links, 800 are right. The wrong ones join two entities, so most of them straddle the splits."""
    inputs, rows = read_inputs(table("L", count=1000), table("R", count=1000)), np.arange(1000)
    truth = read_truth(inputs, matches=pd.DataFrame({"l": inputs.ids(0), "r": inputs.ids(-1)}))
    found = Pairs.union(Pairs.of(rows, 1000 + np.where(rows < 200, rows + 500, rows)))
    outcomes = Outcomes.of(found, truth)
    tests = [make_splits(inputs, truth, SplitSettings(), seed=seed).test for seed in range(200)]
    assert np.mean([outcomes.metrics(test).precision for test in tests]) == pytest.approx(0.8, abs=0.005)
    assert np.mean([outcomes.metrics(test).recall for test in tests]) == pytest.approx(0.8, abs=0.005)


@quickly
@given(positions=st.lists(st.integers(0, 40), max_size=30))
def test_dense_and_sparse_positions_are_ranked_alike(positions):
    found, places = ranks(np.array(positions, np.int32))
    assert found.tolist() == sorted(set(positions))
    assert found[places].tolist() == positions
