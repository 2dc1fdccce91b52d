import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matching.problems import InputError
from matching.tables import read_table
from matching.upkeep.clusters import keep_cluster_ids


def table(clusters):
    rows = [(record, name) for name, records in clusters.items() for record in records]
    return pa.table(pd.DataFrame(rows, columns=["unique_id", "cluster_id"], dtype="str"))


def kept(now, before):
    result = keep_cluster_ids(table(now), read_table(table(before)))
    return result, result.clusters.to_pandas().groupby("cluster_id")["unique_id"].sum().to_dict()


def test_the_larger_part_keeps_the_id_through_merges_and_splits():
    before = {"007": "ab", "c": "cde", "f": "fg", "h": "h", "gone": "z"}
    result, clusters = kept({"x": "abx", "c": "c", "d": "de", "h": "fgh", "y": "y"}, before)
    assert clusters == {"007": "abx", "c": "de", "c-2": "c", "f": "fgh", "y": "y"}
    assert (result.merges, result.splits) == (1, 1)
    assert result.changes.to_numpy().tolist() == [
        ["merge", "f", "f", 2],
        ["merge", "h", "f", 1],
        ["split", "c", "c-2", 1],
        ["split", "c", "c", 2],
    ]


def test_an_earlier_file_with_a_repeated_record_is_refused():
    with pytest.raises(InputError, match="repeated unique_id"):
        kept({"a": "a"}, {"a": "a", "b": "a"})


@settings(derandomize=True, max_examples=40, deadline=None)
@given(*[st.dictionaries(st.sampled_from("abcdefg"), st.sampled_from("abc"))] * 2)
def test_renaming_never_changes_who_is_with_whom_and_is_then_stable(now, before):
    now, before = ({name: [key for key in each if each[key] == name] for name in "abc"} for each in (now, before))
    result, clusters = kept(now, before)
    assert sorted(clusters.values()) == sorted("".join(records) for records in now.values() if records)
    assert keep_cluster_ids(table(now), read_table(result.clusters)).clusters.equals(result.clusters)
