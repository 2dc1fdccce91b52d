"""Checks on the splits, against leakage and against figures that rest on too little."""

import numpy as np
import pandas as pd
from great_expectations import expectations as expect

from data_checks.findings import Finding
from data_checks.suite import Breach, Rule, run_suite, within
from matching.labels.splits import FEWEST_MATCHED_ENTITIES, SPLIT_NAMES, TEST, Splits, SplitSettings
from matching.labels.truth import Truth
from matching.records.inputs import Inputs
from matching.tables import Table

_FEWEST_FOR_A_SHARP_TEST = 30
_START_AFRESH = "Delete store/splits.parquet and store/splits.json to deal the splits afresh."


def check_splits(
    inputs: Inputs, truth: Truth, splits: Splits, settings: SplitSettings, trained_before: np.ndarray
) -> list[Finding]:
    """`trained_before` marks the records that any earlier model may have learned from."""
    entities = truth.entities()
    return _check_records(inputs, entities, splits, trained_before) + _check_sizes(entities, splits, settings)


def _check_records(inputs: Inputs, entities: np.ndarray, splits: Splits, trained_before: np.ndarray) -> list[Finding]:
    def rows(breach: Breach) -> str:
        named = [table.describe_rows(own) + f" of {table.name}" for table, own in _by_table(inputs, breach.first)]
        return f"{breach.count:,} records, such as {' and '.join(named)},"

    frame = pd.DataFrame(
        {
            "split": splits.of_record,
            "split_of_entity": splits.of_record[entities],
            "leaked": (splits.test & trained_before).astype(np.int8),
        }
    )
    rules = [
        Rule(
            "complete",
            "Every record is in a split",
            within("split", 0, TEST),
            lambda breach: f"{rows(breach)} are in no split. {_START_AFRESH}",
        ),
        Rule(
            "disjoint",
            "No entity is in two splits",
            expect.ExpectColumnPairValuesToBeEqual(column_A="split", column_B="split_of_entity"),
            lambda breach: f"{rows(breach)} are in another split than their matches. {_START_AFRESH}",
        ),
        Rule(
            "disjoint",
            "No test record was trained on before",
            within("leaked", high=0),
            lambda breach: f"{rows(breach)} are test records that a model was trained on. {_START_AFRESH}",
        ),
    ]
    return run_suite(frame, rules)


def _by_table(inputs: Inputs, positions: np.ndarray) -> list[tuple[Table, np.ndarray]]:
    sides = [positions[positions < inputs.left_count], positions[positions >= inputs.left_count] - inputs.left_count]
    return [(table, rows) for table, rows in zip(inputs.tables, sides, strict=False) if len(rows)]


def _check_sizes(entities: np.ndarray, splits: Splits, settings: SplitSettings) -> list[Finding]:
    matched = splits.of_record[np.flatnonzero(np.bincount(entities) > 1)]
    counts = {name: int((matched == split).sum()) for split, name in enumerate(SPLIT_NAMES)}
    needed = {"train": FEWEST_MATCHED_ENTITIES, "validation": settings.validation > 0, "test": settings.test > 0}
    rules = [
        Rule(
            "enough_matches",
            f"The {name} split has enough matches",
            within(name, int(fewest)),
            f"The {name} split has {counts[name]} entities with a match, and needs {int(fewest)}."
            " Label more matches: fifty give a useful model.",
        )
        for name, fewest in needed.items()
    ]
    if counts["test"]:
        advice = f"The test split has only {counts['test']} entities with a match, so its figures are rough."
        sharp = within("test", _FEWEST_FOR_A_SHARP_TEST)
        rules.append(Rule("enough_matches", "The test split gives sharp figures", sharp, advice, "warning"))
    return run_suite(pd.DataFrame([counts]), rules)
