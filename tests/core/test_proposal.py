import numpy as np
import pandas as pd
import pytest

from matching import InputError
from matching.examples import companies
from matching.labels.reading import read_truth
from matching.proposal.proposing import propose
from matching.records.inputs import read_inputs


def proposed(left, right, **truth):
    inputs = read_inputs(left, right).in_id_order()
    return propose(inputs, read_truth(inputs, **truth))


def kinds(proposal):
    return {field.key: field.kind for field in proposal.similarity_map.fields}


def with_column(example, name, value_of):
    """Both tables with a column that depends on the entity's number alone."""
    numbers = example.one_table()["entity"].str[1:].astype(int)
    values, count = [value_of(number) for number in numbers], len(example.left)
    return example.left.assign(**{name: values[:count]}), example.right.assign(**{name: values[count:]})


def as_labels(example):
    wrong = example.matches.assign(right_id=np.roll(example.matches["right_id"], 1), is_match=0)
    return pd.concat([example.matches.assign(is_match=1), wrong])


def test_columns_are_typed_and_paired_by_name_or_by_content():
    example = companies(300)
    right = example.right.rename(columns={"city": "CITY ", "phone": "f7"})
    found = kinds(proposed(example.left, right.iloc[:, ::-1], matches=example.matches))
    assert list(found) == [
        *("name ~ company_name", "street ~ address", "city ~ CITY", "postcode", "phone ~ f7", "founded"),
        "revenue ~ turnover",
    ]
    assert list(found.values())[3:] == ["code", "code", "date", "money"]
    assert found["name ~ company_name"] in ("name", "text")


@pytest.mark.parametrize("truth", ["matches", "labels"])
@pytest.mark.parametrize(
    ("name", "value_of", "kept"),
    [
        ("cluster", lambda number: f"{number * 7919 % 10_007}x", False),
        ("source_no", lambda number: f"E-{3 * number}", False),
        ("token", lambda number: f"{pow(number + 2, 99, 2**89 - 1):024x}", False),
        ("contact", lambda number: f"user{pow(number + 2, 9, 99_991)}@x.test", True),
        ("card", lambda number: f"{pow(number + 2, 99, 10**16 + 61):017}", True),
        ("year", lambda number: str(1994 + number % 10), True),
    ],
)
def test_a_copy_of_the_entity_id_is_left_out_but_real_evidence_stays(known, truth, name, value_of, kept):
    given = {truth: known.matches if truth == "matches" else as_labels(known)}
    proposal = proposed(*with_column(known, name, value_of), **given)
    assert (name in kinds(proposal), "entity id" in proposal.left_out.get(name, "")) == (kept, not kept)


def test_columns_that_say_nothing_are_left_out_with_the_reason(known):
    idle = {"line": np.arange(300) + 1, "country": "NL", "notes": None}
    left = known.left.assign(**idle, shoe=np.arange(300) % 7)
    reasons = proposed(left, known.right.assign(**idle), matches=known.matches).left_out
    assert reasons == {
        "line": "it is a row number",
        "country": "it holds one value only",
        "notes": "it is empty",
        "shoe": "no column of the other table has its name or its contents",
    }


def test_latitude_and_longitude_become_one_place(known):
    latitudes = with_column(known, "lat", lambda number: f"{50 + number * 37 % 101 / 97:.4f}")
    longitudes = with_column(known, "lng", lambda number: f"{4 + number * 53 % 103 / 89:.4f}")
    left, right = (one.assign(lng=other["lng"]) for one, other in zip(latitudes, longitudes, strict=True))
    right = right.rename(columns={"lat": "Latitude", "lng": "Longitude"})
    measures = proposed(left, right, matches=known.matches).similarity_map.measures
    assert "geo_closeness" in measures["lat + lng ~ Latitude + Longitude"]


def test_a_code_that_became_a_float_in_both_tables_is_still_a_code(known):
    tables = with_column(known, "branch", lambda number: f"{48_000 + number % 90}.0")
    assert kinds(proposed(*tables, matches=known.matches))["branch"] == "code"


def test_tables_with_nothing_in_common_are_refused(known):
    with pytest.raises(InputError, match="No column can be compared"):
        proposed(known.left[["id", "email"]], known.right[["id"]], matches=known.matches)
