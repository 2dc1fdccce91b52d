"""The truth read from the user's lists of pairs, entity column or list of checked records."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.labels.truth import MATCH, NON_MATCH, UNKNOWN, Truth
from matching.problems import InputError, some
from matching.records.inputs import Inputs
from matching.records.pairs import Pairs, pairs_within
from matching.tables import Table, TableLike, read_table

MOST_MATCHES = 100_000_000
_ANSWERS = {
    **dict.fromkeys(["1", "1.0", "true", "t", "yes", "y", "match"], MATCH),
    **dict.fromkeys(["0", "0.0", "false", "f", "no", "n", "non-match", "non_match", "no match"], NON_MATCH),
    **dict.fromkeys(["", "?", "unsure", "unknown"], UNKNOWN),
}


def read_truth(
    inputs: Inputs,
    *,
    matches: TableLike | None = None,
    labels: TableLike | None = None,
    labels_col: str | None = None,
    checked: TableLike | None = None,
    reviewed: TableLike | None = None,
) -> Truth:
    """Exactly one of `matches`, `labels` and `labels_col` gives the truth.

    `checked` lists the left records whose matches are all in `matches`; the rest are then unknown.
    `reviewed` adds labelled pairs that a model picked.
    """
    if sum(given is not None for given in (matches, labels, labels_col)) != 1:
        raise InputError("Give the truth in exactly one way: as matches, as labels or as labels_col.")
    if checked is not None and matches is None:
        raise InputError("A list of checked records goes with a list of matches: those that the check found.")
    if labels_col is not None:
        truth = _from_entities(inputs, labels_col)
    elif labels is not None:
        truth = _from_labels(inputs, read_table(labels, name="the labels"))
    elif matches is not None:
        truth = _from_matches(inputs, read_table(matches, name="the matches"), checked)
    if reviewed is None:
        return truth
    review = _from_labels(inputs, read_table(reviewed, name="the reviewed pairs"))
    pairs = Pairs.union(review.matches, review.non_matches)
    return replace(truth, reviewed=pairs, reviewed_labels=review.label(pairs))


def _from_matches(inputs: Inputs, listed: Table, checked: TableLike | None) -> Truth:
    if listed.find("is_match") and len(denied := np.flatnonzero(_answers(listed) != MATCH)):
        raise InputError(
            f"{listed.name} was given as a list of matches, but its is_match column denies"
            f" {listed.describe_rows(denied)}. Give it as labels instead."
        )
    pairs = Pairs.of(*inputs.pair_ends(listed))
    distinct = Pairs.union(pairs[pairs.left != pairs.right])
    covered = np.ones(len(inputs), bool) if checked is None else _checked_records(inputs, checked)
    return Truth(
        kind="matches" if checked is None else "checked",
        matches=distinct if inputs.two_tables else _pairs_of_entities(distinct.components(len(inputs)), listed.name),
        non_matches=Pairs.none(),
        covered=covered,
        repeats=len(pairs) - len(distinct),
    )


def _checked_records(inputs: Inputs, checked: TableLike) -> np.ndarray:
    listed = read_table(checked, name="the checked records")
    ids = listed.column(listed.columns[0])
    positions = inputs.positions(0, ids)
    if len(unknown := np.flatnonzero(positions < 0)):
        raise InputError(
            f"{listed.name} names {some(ids.take(unknown).to_pylist())} in {listed.describe_rows(unknown)}, but"
            f" {inputs.tables[0].name} has no such id. Correct or remove those rows."
        )
    return np.isin(np.arange(len(inputs)), positions)


def _from_labels(inputs: Inputs, listed: Table) -> Truth:
    pairs, answers = Pairs.of(*inputs.pair_ends(listed)), _answers(listed)
    answers[pairs.left == pairs.right] = UNKNOWN
    yes, no = Pairs.union(pairs[answers == MATCH]), Pairs.union(pairs[answers == NON_MATCH])
    return Truth(
        kind="labels",
        matches=yes[~no.holds(yes)],
        non_matches=no[~yes.holds(no)],
        covered=np.zeros(len(inputs), bool),
        contradictions=yes[no.holds(yes)],
        repeats=int((answers != UNKNOWN).sum()) - len(yes) - len(no),
    )


def _answers(listed: Table) -> np.ndarray:
    written = listed.column("is_match").fill_null("")
    at = pc.index_in(pc.utf8_lower(pc.utf8_trim_whitespace(written)), pa.array(list(_ANSWERS), written.type))
    if len(unread := np.flatnonzero(at.is_null().to_numpy())):
        raise InputError(
            f"{listed.name} has {some(pc.unique(written.take(unread)).to_pylist())} for is_match in"
            f" {listed.describe_rows(unread)}. Write 1 or 0 (or yes or no), or leave it empty if unknown."
        )
    return np.array(list(_ANSWERS.values()), np.int8)[at.to_numpy()]


def _from_entities(inputs: Inputs, column: str) -> Truth:
    parts = [table.column(column).cast(pa.large_string()).combine_chunks() for table in inputs.tables]
    written = pc.utf8_trim_whitespace(pa.concat_arrays(parts))
    entities = pc.if_else(pc.equal(written, ""), None, written).dictionary_encode().indices.fill_null(-1).to_numpy()
    pairs = _pairs_of_entities(entities, f"The column {column!r}")
    across = (pairs.left < inputs.left_count) & (pairs.right >= inputs.left_count)
    matches = pairs[across] if inputs.two_tables else pairs
    return Truth(kind="entities", matches=matches, non_matches=Pairs.none(), covered=entities >= 0)


def _pairs_of_entities(entities: np.ndarray, where: str) -> Pairs:
    sizes = np.bincount(entities[entities >= 0])
    if (count := int((sizes * (sizes - 1) // 2).sum())) > MOST_MATCHES:
        raise InputError(
            f"{where} makes {count:,} matching pairs, past the limit of {MOST_MATCHES:,}: its largest entity has"
            f" {sizes.max():,} records. If that entity stands for 'unknown', leave those cells empty."
        )
    return pairs_within(entities)
