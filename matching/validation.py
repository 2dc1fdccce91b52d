"""Splits and cross-validation for users. Both keep each entity whole."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from matching.compute.progress import progress
from matching.evaluation.examination import Examination
from matching.fitting import study
from matching.labels.parts import Part, part_of
from matching.labels.reading import read_truth
from matching.labels.splits import TEST, Splits, entity_places, make_folds
from matching.labels.truth import UNKNOWN
from matching.model.results import pair_table
from matching.model.scoring import score_tables
from matching.problems import InputError
from matching.records.inputs import IdColumns, read_inputs
from matching.records.pairs import Pairs
from matching.tables import TableLike

_MOST_FOLDS = 20


def split(
    left: TableLike,
    right: TableLike | None = None,
    matches: TableLike | None = None,
    *,
    labels: TableLike | None = None,
    labels_col: str | None = None,
    checked: TableLike | None = None,
    test: float = 0.2,
    validation: float = 0.0,
    seed: int = 0,
    ids: IdColumns = None,
) -> tuple[Part, ...]:
    """(train, test) or, with a `validation` share, (train, validation, test). Unmatched records are dealt too."""
    if not (test > 0 and validation >= 0 and test + validation < 1 and seed >= 0):
        raise InputError(
            f"Cannot split with test={test}, validation={validation} and seed={seed}. The shares must leave"
            " something to test on and to train on, and none of the three may be negative."
        )
    inputs = read_inputs(left, right, ids=ids, ignore=labels_col)
    truth = read_truth(inputs, matches=matches, labels=labels, labels_col=labels_col, checked=checked)
    place = entity_places(truth.entities(), inputs.identity, np.ones(len(inputs), bool), seed)
    bounds = [test, test + validation] if validation else [test]
    return tuple(part_of(inputs, truth, np.digitize(place, bounds) == at) for at in range(len(bounds), -1, -1))


def cross_validate(
    left: TableLike, right: TableLike | None = None, matches: TableLike | None = None, *, folds: int = 5, **options: Any
) -> pd.DataFrame:
    """A row for each fold, with `train_` and `test_` precision, recall and F1.

    The options are those of `fit`, but there is no search unless `search` asks for one. Everything that learns
    from labels is done afresh for each fold, whose records face their look-alikes in the full tables.
    """
    rows = []
    for fold, (examination, held_out) in enumerate(_each_fold(left, right, matches, folds, options)):
        sides = {"train": examination.outcomes.metrics(~held_out), "test": examination.outcomes.metrics(held_out)}
        figures = {
            f"{side}_{name}": getattr(sides[side], name) for side in sides for name in ("precision", "recall", "f1")
        }
        rows.append({"fold": fold, **figures, "threshold": examination.threshold})
    return pd.DataFrame(rows)


def cross_val_predict(
    left: TableLike, right: TableLike | None = None, matches: TableLike | None = None, *, folds: int = 5, **options: Any
) -> pd.DataFrame:
    """Every candidate, link and listed pair, scored by a model that did not train on it.

    The columns are those of `score`, `true_label` (empty where unknown) and `fold`. See `cross_validate`.
    """
    frames = []
    for fold, (examination, held_out) in enumerate(_each_fold(left, right, matches, folds, options)):
        scored, truth = examination.scored, examination.truth
        pairs = Pairs.union(scored.candidates, examination.found, truth.matches, truth.non_matches)
        pairs = pairs[held_out[pairs.left]]
        labels = pd.Series(truth.fair_label(pairs), dtype="Int8")
        frame = pair_table(examination.inputs, pairs, scored.log_odds_of(pairs)).to_pandas()
        is_match = examination.found.holds(pairs).astype(np.int8)
        frames.append(frame.assign(is_match=is_match, true_label=labels.mask(labels == UNKNOWN), fold=fold))
    return pd.concat(frames, ignore_index=True)


def _each_fold(
    left: TableLike, right: TableLike | None, matches: TableLike | None, count: int, options: dict[str, Any]
) -> Iterator[tuple[Examination, np.ndarray]]:
    if not 2 <= count <= _MOST_FOLDS:
        raise InputError(f"folds is {count}. Ask for 2 to {_MOST_FOLDS}.")
    options.setdefault("search", {"trials": 1})
    whole = study(left, right, matches, **options)
    inputs, truth = whole.inputs, whole.truth
    of_record = make_folds(truth.entities(), inputs.identity, whole.splits.development, count, whole.settings.seed)
    for fold in progress(range(count), "Cross-validating", count):
        splits = Splits(np.where(of_record == fold, TEST, whole.splits.of_record))
        matcher = replace(whole, splits=splits).fit().matcher
        yield Examination.of(inputs, score_tables(matcher, inputs), truth, matcher.decision.threshold), splits.test
