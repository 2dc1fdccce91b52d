"""The truth read from the user's lists of pairs, entity column or list of checked records."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.labels.truth import MATCH, NON_MATCH, UNKNOWN, Truth
from matching.problems import InputError, some
from matching.records.float_tails import without_float_tails
from matching.records.inputs import Inputs
from matching.records.listed import read_list
from matching.records.pairs import Pairs, pairs_within
from matching.tables import Table, TableLike

MOST_MATCHES = 100_000_000
_ANSWER_COLUMNS = ("is_match", "label", "match")
_ROWS_COMPARED = 1000
_UNREAD = -2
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
        truth = _from_labels(inputs, read_list(inputs, labels, "the labels"))
    elif matches is not None:
        truth = _from_matches(inputs, matches, checked)
    if reviewed is None:
        return truth
    review = _from_labels(inputs, read_list(inputs, reviewed, "the reviewed pairs", from_people=True))
    pairs = Pairs.union(review.matches, review.non_matches)
    return replace(truth, reviewed=pairs, reviewed_labels=review.label(pairs))


def _from_matches(inputs: Inputs, matches: TableLike, checked: TableLike | None) -> Truth:
    listed = read_list(inputs, matches, "the matches")
    _refuse_denials(listed)
    pairs, covered = Pairs.of(*inputs.pair_ends(listed)), np.full(len(inputs), checked is None)
    distinct = Pairs.union(pairs[pairs.left != pairs.right])
    if checked is not None:
        covered[inputs.listed_positions(read_list(inputs, checked, "the checked records", id_count=1), 0)] = True
    if inputs.two_tables:
        _refuse_one_table_twice(inputs, distinct)
    return Truth(
        kind="matches" if checked is None else "checked",
        matches=distinct if inputs.two_tables else _pairs_of_entities(distinct.components(len(inputs)), listed.name),
        non_matches=Pairs.none(),
        covered=covered,
        repeats=len(pairs) - len(distinct),
    )


def _refuse_denials(listed: Table) -> None:
    if column := _answer_column(listed):
        answers = _answers(listed, column)
        doubted = answers != MATCH if column == listed.find("is_match") else answers == NON_MATCH
        if doubted.any():
            raise InputError(
                f"{listed.name} was given as a list of matches, but its {column} column denies"
                f" {listed.describe_rows(np.flatnonzero(doubted))}. Give it as labels instead."
            )


def _refuse_one_table_twice(inputs: Inputs, matches: Pairs) -> None:
    """Each record's pair with its own copy would count as a non-match, and teach that agreement is bad."""
    left, right = inputs.tables
    if not len(left) or len(left) != len(right) or left.cells.schema != right.cells.schema:
        return
    rows = np.arange(min(len(left), _ROWS_COMPARED))
    copies = inputs.positions(-1, inputs.ids(0)[: len(rows)])
    same = (copies >= 0).all() and left.cells.take(rows).equals(right.cells.take(copies - len(left)))
    if same and not matches.holds(Pairs.of(rows, copies)).any():
        raise InputError(
            f"{left.name} and {right.name} are the same table, and the matches pair no record with itself."
            " To find its duplicates, give it once, as the one table."
        )


def _from_labels(inputs: Inputs, listed: Table) -> Truth:
    pairs, column = Pairs.of(*inputs.pair_ends(listed)), _answer_column(listed) or "is_match"
    answers = _answers(listed, column)
    if len(unread := np.flatnonzero(answers == _UNREAD)):
        raise InputError(
            f"{listed.name} has {some(pc.unique(listed.column(column).take(unread)).to_pylist())} for {column} in"
            f" {listed.describe_rows(unread)}. Write 1 or 0 (or yes or no), or leave it empty if unknown."
        )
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


def _answer_column(listed: Table) -> str | None:
    return next((found for name in _ANSWER_COLUMNS if (found := listed.find(name)) in listed.columns[2:]), None)


def _answers(listed: Table, column: str) -> np.ndarray:
    written = listed.column(column).fill_null("")
    at = pc.index_in(pc.utf8_lower(pc.utf8_trim_whitespace(written)), pa.array(list(_ANSWERS), written.type))
    return np.array([*_ANSWERS.values(), _UNREAD], np.int8)[at.fill_null(-1).to_numpy()]


def _from_entities(inputs: Inputs, column: str) -> Truth:
    parts = [without_float_tails(table.column(column)).cast(pa.large_string()) for table in inputs.tables]
    written = pc.utf8_trim_whitespace(pa.concat_arrays([part.combine_chunks() for part in parts]))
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
