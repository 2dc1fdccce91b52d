"""Splits that hold from run to run, so that no model, new or old, is tested on a record that it learned from."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from matching.labels.splits import SPLIT_NAMES, TEST, TRAIN, Splits, SplitSettings, make_splits
from matching.labels.truth import Truth
from matching.records.inputs import Inputs
from matching.records.text import hash_strings
from matching.tables import Table


@dataclass(frozen=True)
class Renewed:
    splits: Splits
    trained_before: np.ndarray
    """The records that were already in the train or the validation split."""
    table: pa.Table
    """To store. It also remembers the records that have left the sources, in case they come back."""


def renew_splits(
    inputs: Inputs,
    truth: Truth,
    settings: SplitSettings,
    *,
    seed: int,
    previous: pa.Table | None,
    labels_col: str | None = None,
) -> Renewed:
    """Earlier records keep their splits. A new record in a reviewed pair is trained on, since a model picked it."""
    keyed = _with_lasting_ids(inputs, labels_col)
    known, absent = _recall(keyed, previous)
    trained_before = (known >= 0) & (known != TEST)
    reviewed = np.union1d(truth.reviewed.left, truth.reviewed.right)
    known[reviewed[known[reviewed] < 0]] = TRAIN
    settled = Splits(np.maximum(known, 0)).to_table(keyed).filter(known >= 0)
    splits = make_splits(keyed, truth, settings, seed=seed, previous=settled)
    table = splits.to_table(keyed)
    return Renewed(splits, trained_before, pa.concat_tables([table, *(part.cast(table.schema) for part in absent)]))


def _recall(inputs: Inputs, previous: pa.Table | None) -> tuple[np.ndarray, list[pa.Table]]:
    """Each record's earlier split or -1, and the rows of `previous` whose records are gone."""
    known, absent = np.full(len(inputs), -1, np.int8), []
    if previous is not None:
        for side, name in enumerate(("left", "right")[: len(inputs.tables)]):
            rows = previous.filter(pc.equal(previous["table"], name))
            positions, split = inputs.positions(side, rows["id"]), pc.index_in(rows["split"], pa.array(SPLIT_NAMES))
            known[positions[positions >= 0]] = split.to_numpy()[positions >= 0]
            absent.append(rows.filter(positions < 0))
    return known, absent


def _with_lasting_ids(inputs: Inputs, labels_col: str | None) -> Inputs:
    """A row number changes when a table is sorted, so a record with no id is known by its values."""
    if all(inputs.id_columns):
        return inputs
    keys = [
        inputs.ids(side) if inputs.id_columns[side] else _content_keys(table, labels_col)
        for side, table in enumerate(inputs.tables)
    ]
    tables = tuple(replace(table, cells=pa.table({"id": ids})) for table, ids in zip(inputs.tables, keys, strict=True))
    return Inputs(tables, ("id",) * len(tables))


def _content_keys(table: Table, labels_col: str | None) -> pa.Array:
    names = sorted(set(table.columns) - {labels_col and table.find(labels_col)})
    columns = [table.column(name).cast(pa.string()) for name in names]
    hashes = pd.Series(hash_strings(pc.binary_join_element_wise(*columns, "\x1f", null_handling="replace")))
    return pa.array(hashes.astype(str) + "/" + hashes.groupby(hashes).cumcount().astype(str))
