"""Checks on the tables and the labels."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from great_expectations import expectations as expect

from data_checks.findings import Finding
from data_checks.suite import Breach, Rule, run_suite, within
from matching.labels.truth import Truth
from matching.problems import did_you_mean
from matching.records.inputs import Inputs
from matching.records.pairs import Pairs
from matching.records.prepared import prepare_column
from matching.schema.similarity_map import Field, SimilarityMap
from matching.tables import Table

MOST_CONTRADICTIONS = 0.02
_PARSED = {"number": "numbers", "money": "amounts", "date": "dates", "coordinates": "coordinates"}


def compared_columns(inputs: Inputs, similarity_map: SimilarityMap, side: int) -> list[str]:
    sides = [side] if inputs.two_tables else [0, 1]
    return list(dict.fromkeys(column for own in sides for column in similarity_map.columns(own)))


def check_tables(inputs: Inputs, similarity_map: SimilarityMap, private: Collection[str] = ()) -> list[Finding]:
    findings = []
    for side, table in enumerate(inputs.tables):
        id_column, compared = inputs.id_columns[side], compared_columns(inputs, similarity_map, side)
        named = [*filter(None, [id_column]), *compared]
        frame = pd.DataFrame(
            {name: table.column(name).to_pandas() for name in named if table.find(name)}, index=range(len(table))
        )
        rules = [_has_rows(table), *(_has_column(table, name, name == id_column) for name in dict.fromkeys(named))]
        if len(table):
            rules += _has_ids(table, id_column) if id_column and id_column in frame else []
            rules += [_is_filled(table, name) for name in compared if name in frame]
        findings += run_suite(frame, rules)
    return findings + _check_private(inputs, private)


def _has_rows(table: Table) -> Rule:
    advice = f"{table.name} has no records. Check the export or the query that makes it."
    return Rule("rows", f"{table.name} has records", expect.ExpectTableRowCountToBeBetween(min_value=1), advice)


def _has_column(table: Table, name: str, is_id: bool) -> Rule:
    use = "takes its ids from" if is_id else "compares"
    advice = f"samewise.yaml {use} {name!r}, which {table.name} lacks. {did_you_mean(name, table.columns)}"
    exists = expect.ExpectColumnToExist(column=name)
    return Rule("ids" if is_id else "columns", f"{table.name} has the column {name!r}", exists, advice)


def _has_ids(table: Table, column: str) -> list[Rule]:
    return [
        Rule(
            "ids",
            f"Every record of {table.name} has an id",
            expect.ExpectColumnValuesToNotBeNull(column=column),
            lambda breach: f"{table.name} has no {column!r} in {breach.rows_of(table)}. Give every record an id.",
        ),
        Rule(
            "ids",
            f"The ids of {table.name} are unique",
            expect.ExpectColumnValuesToBeUnique(column=column),
            lambda breach: (
                f"{table.name} repeats its {column!r} in {breach.rows_of(table)}. Give every record an id of its own."
            ),
        ),
    ]


def _is_filled(table: Table, name: str) -> Rule:
    filled = expect.ExpectColumnProportionOfNonNullValuesToBeBetween(column=name, min_value=0, strict_min=True)
    advice = f"{name!r} is empty in every row of {table.name}. Mend the export, or take it out of the similarity map."
    return Rule("columns", f"{name!r} of {table.name} holds values", filled, advice)


def _check_private(inputs: Inputs, private: Collection[str]) -> list[Finding]:
    """A misspelt name would leave the real column unmasked."""
    known = [column for table in inputs.tables for column in table.columns]
    found = pd.DataFrame(columns=[name for name in set(private) if any(table.find(name) for table in inputs.tables)])
    rules = [
        Rule(
            "columns",
            f"The private column {name!r} exists",
            expect.ExpectColumnToExist(column=name),
            f"samewise.yaml calls {name!r} private, but no table has it. {did_you_mean(name, known)}",
        )
        for name in private
    ]
    return run_suite(found, rules) if rules else []


def check_values(inputs: Inputs, similarity_map: SimilarityMap) -> list[Finding]:
    """Counts the values of number and date columns that can only be compared as text."""
    findings = []
    for side, table in enumerate(inputs.tables):
        fields, unread = [field for field in similarity_map.fields if field.kind in _PARSED], {}
        for field in fields:
            column = prepare_column([(side, table)], field)
            unread[field.key] = ((column.hashes != 0) & np.isnan(column.numbers).any(axis=1)).astype(np.int8)
        if fields:
            findings += run_suite(pd.DataFrame(unread), [_is_readable(table, side, field) for field in fields])
    return findings


def _is_readable(table: Table, side: int, field: Field) -> Rule:
    name, kind = " + ".join(field.sides[side]), _PARSED[field.kind]

    def advice(breach: Breach) -> str:
        return (
            f"{name!r} of {table.name} has values that are not {kind} ({breach.count:,}), in {breach.rows_of(table)}."
            " They are compared as text."
        )

    return Rule("columns", f"{name!r} of {table.name} holds {kind}", within(field.key, 0, 0), advice, "warning")


def check_label_ids(inputs: Inputs, listed: Table, *, pairs: bool = True, binding: bool = True) -> list[Finding]:
    """`listed` names pairs, or else left records. Where it is not `binding`, its unknown ids are only left out."""
    ends = dict(zip(listed.columns, (0, -1) if pairs else (0,), strict=False))
    positions = pd.DataFrame({name: inputs.positions(side, listed.column(name)) for name, side in ends.items()})

    def rule(name: str, side: int) -> Rule:
        table = inputs.tables[side]
        swapped = len(inputs.tables) == 2 and (inputs.positions(-1 - side, listed.column(name)) >= 0).all()
        way_out = "Put the left table's ids first." if swapped else "Correct or remove those rows."
        return Rule(
            "label_ids",
            f"{name!r} of {listed.name} names records of {table.name}",
            within(name, 0),
            lambda breach: (
                f"{listed.name} names ids in {breach.rows_of(listed)} that {table.name} lacks."
                f" {way_out if binding else 'Those pairs are left out.'}"
            ),
            "failed" if binding else "warning",
        )

    return run_suite(positions, [rule(name, side) for name, side in ends.items()]) if len(listed) else []


def check_agreement(inputs: Inputs, truth: Truth, listed: Table | None) -> list[Finding]:
    """Repeats were merged and contradictions left out when the truth was read from `listed`."""
    if listed is None:
        return []
    count = len(truth.contradictions)
    share = count / max(count + len(truth.matches) + len(truth.non_matches), 1)
    rows = np.flatnonzero(truth.contradictions.holds(Pairs.of(*inputs.pair_ends(listed)))) if count else np.empty(0)
    found = f"{listed.name} labels pairs both ways ({count:,}, or {share:.1%}), in {listed.describe_rows(rows)}."
    stop = f"{found} That is past {MOST_CONTRADICTIONS:.0%}. Keep one answer for each pair."
    repeats = f"{listed.name} repeats pairs ({truth.repeats:,}). Each counts once."
    rules = [
        Rule("label_agreement", "Few labels contradict others", within("share", high=MOST_CONTRADICTIONS), stop),
        Rule("label_agreement", "No label is repeated", within("repeats", high=0), repeats, "warning"),
    ]
    if share <= MOST_CONTRADICTIONS:
        note = f"{found} They are left out."
        rules.append(Rule("label_agreement", "No label contradicts another", within("share", high=0), note, "warning"))
    return run_suite(pd.DataFrame({"share": [share], "repeats": [truth.repeats]}), rules)
