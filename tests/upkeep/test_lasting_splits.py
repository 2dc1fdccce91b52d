import pandas as pd

from matching.labels.reading import read_truth
from matching.labels.splits import SplitSettings
from matching.records.inputs import read_inputs
from matching.upkeep.lasting_splits import renew_splits

TABLE = pd.DataFrame({"id": [f"r{at}" for at in range(200)], "entity": [f"e{at // 2}" for at in range(200)]})


def renewed(table, previous=None, reviewed=None, key="id"):
    """What to store, and the records under test."""
    inputs = read_inputs(table, ignore="entity").in_id_order()
    truth = read_truth(inputs, labels_col="entity", reviewed=reviewed)
    result = renew_splits(inputs, truth, SplitSettings(), seed=0, previous=previous, labels_col="entity")
    return result.table, set(inputs.tables[0].column(key).filter(result.splits.test).to_pylist())


def test_an_entity_that_new_labels_join_to_a_trained_one_leaves_the_test_for_good():
    stored, tested = renewed(TABLE)
    held, trained = (TABLE["entity"][TABLE["id"].isin(tested) == side].iloc[0] for side in (True, False))
    stored, after = renewed(TABLE.replace(held, trained), stored)
    assert after == tested - set(TABLE["id"][TABLE["entity"] == held])
    assert renewed(TABLE, stored)[1] == after


def test_records_that_leave_and_come_back_keep_their_splits():
    stored, tested = renewed(TABLE)
    stored, _ = renewed(TABLE[:70], stored)
    assert renewed(TABLE, stored)[1] == tested


def test_a_new_record_in_a_reviewed_pair_is_never_tested():
    one, *_, other = sorted(renewed(TABLE)[1])
    assert not {one, other} & renewed(TABLE, reviewed=pd.DataFrame({"a": [one], "b": [other], "is_match": [0]}))[1]


def test_a_table_without_ids_keeps_its_splits_when_it_is_sorted():
    table = pd.DataFrame({"name": "record " + TABLE["id"], "entity": TABLE["entity"]})
    stored, tested = renewed(table, key="name")
    assert len(tested) == 40
    assert renewed(table.sample(frac=1, random_state=0, ignore_index=True), stored, key="name")[1] == tested
