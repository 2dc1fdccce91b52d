"""Columns that only give the answer away. A model would lean on them, and fail on data that lacks them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.labels.truth import NON_MATCH, Truth
from matching.proposal.pairing import Pairing
from matching.proposal.profiles import words_of
from matching.records.float_tails import without_float_tails
from matching.records.inputs import Inputs
from matching.records.pairs import Pairs
from matching.records.text import hash_strings

_FEWEST, _MOST_PIECES, _STRAY_SHARE = 10, 3, 0.01
_LABEL_WORDS = {"id", "entity", "cluster", "group", "match", "label", "truth", "key", "master", "golden", "uuid"}


def is_row_number(column: pa.ChunkedArray) -> bool:
    serials = _serials(column, r"^(?P<serial>\d{1,15})(?:\.0)?$")
    count = len(column)
    return count >= _FEWEST and len(np.unique(serials)) == count and np.ptp(serials) < 1.1 * count


def gives_the_answer(inputs: Inputs, pairing: Pairing, truth: Truth) -> bool:
    """Whether a column agrees on the matches and on nothing else, and looks made up rather than observed.

    A real identifier such as an email address can be that good too, so agreement alone is not enough.
    """
    if pairing.kind == "coordinates" or len(truth.matches) < _FEWEST:
        return False
    names = (pairing.left.name, pairing.right.name)
    columns = [without_float_tails(table.column(name)) for table, name in zip(inputs.tables, names, strict=False)]
    hashes, matches = np.concatenate([hash_strings(column) for column in columns]), truth.matches
    if ((hashes[matches.left] == hashes[matches.right]) & (hashes[matches.left] != 0)).mean() < 0.99:
        return False
    if _joins_strangers(hashes, truth):
        return False
    serials = _serials(columns[0], r"^\D{0,12}(?P<serial>\d{1,15})$")
    numbered = len(serials) > 0.9 * (len(columns[0]) - columns[0].null_count) and np.ptp(serials) < 20 * len(hashes)
    hexadecimal = pc.all(pc.match_substring_regex(columns[0], r"^[0-9a-fA-F-]{16,}$")).as_py()
    hashed = hexadecimal and pc.any(pc.match_substring_regex(columns[0], "[a-fA-F]")).as_py()
    return bool(numbered or hashed or any(words_of(name) & _LABEL_WORDS for name in names))


def _joins_strangers(hashes: np.ndarray, truth: Truth) -> bool:
    """Whether different entities share values, as they share a year."""
    matched = np.union1d(truth.matches.left, truth.matches.right)
    order = matched[np.argsort(hashes[matched], kind="stable")]
    same, entities = hashes[order[1:]] == hashes[order[:-1]], truth.entities()
    alike, denied = Pairs.of(order[:-1][same], order[1:][same]), truth.non_matches
    strangers = (entities[alike.left] != entities[alike.right]) & (truth.label(alike) == NON_MATCH)
    agreeing = (hashes[denied.left] == hashes[denied.right]) & (hashes[denied.left] != 0)
    # Partial labels may cut an entity in a few pieces, which then share its id, but not in many.
    crowded = len(np.unique(entities[matched])) > _MOST_PIECES * len(np.unique(hashes[matched]))
    return bool(crowded or strangers.mean() > _STRAY_SHARE or agreeing.sum() > _STRAY_SHARE * len(denied))


def _serials(column: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return pc.struct_field(pc.extract_regex(column, pattern), "serial").drop_null().cast(pa.int64()).to_numpy()
