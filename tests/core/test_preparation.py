import unicodedata

import numpy as np
import pytest

from matching import SimilarityMap
from matching.records.inputs import read_inputs
from matching.records.prepared import prepare


@pytest.fixture
def cleaned(table):
    def values(*, key="x", kind="name", **columns):
        measures = dict.fromkeys([key, *(name for name in columns if name not in key)], ("discrete",))
        records = prepare(read_inputs(table("r", **columns)), SimilarityMap(measures, fields={key: {"type": kind}}))
        return records.columns[0].text.strings(np.arange(len(records))).tolist()

    return values


@pytest.mark.parametrize(
    ("kind", "left", "right"),
    [
        ("name", "  JOSÉ\tMüller ", "jose muller"),
        ("name", "José", unicodedata.normalize("NFD", "José")),
        ("name", "Straße", "STRASSE"),
        ("name", "O’Brien", "o'brien"),
        ("text", "ＡＢＣ\u00a0１２", "abc 12"),
        ("text", "ИВАНОВ", "иванов"),
        ("text", "ｶﾞｽ", "ガス"),
        ("code", "AB-12 34", "ab1234"),
        ("code", "٤٨٢", "482"),
        ("number", "1,234.50", "1234.5"),
        ("money", "1.234,50 €", "$1,234.50"),
        ("date", "31/12/1650", "1650-12-31"),
        ("number", "about 3", "About 3"),
        *((kind, "48213.0", "48213") for kind in ("name", "text", "code", "category", "number")),
        *(("name", word, word) for word in ("Null", "Nan", "None", "NA")),
    ],
)
def test_two_spellings_of_one_value_agree(compare, kind, left, right):
    assert compare([left], [right], ["discrete"], type=kind)["discrete"] == [1]


@pytest.mark.parametrize(
    ("kind", "left", "right"),
    [
        ("name", "мой", "мои"),
        ("name", "かす", "がす"),
        ("name", "कमल", "कमाल"),
        ("name", "ป่า", "ป้า"),
        ("name", "王伟", "王芳"),
        ("code", "007", "7"),
        ("code", "48213.0", "482130"),
        ("text", "1.000", "1"),
        ("number", "-5", "5"),
        ("number", "12345678901234567890", "12345678901234567891"),
    ],
)
def test_different_values_stay_different_and_present(compare, kind, left, right):
    found = compare([left], [right], ["discrete", "notmissing"], type=kind)
    assert (found["discrete"], found["notmissing"]) == ([0], [1])


def test_stop_words_and_replacements_take_whole_words(compare):
    rules = {"stop_words": ["Ltd"], "replacements": {"St": "Street"}}
    found = compare(["Acme LTD", "1 Main St", "Stan"], ["acme", "1 main street", "Streetan"], ["discrete"], **rules)
    assert found["discrete"] == [1, 1, 0]


def test_joined_columns_skip_gaps_and_float_tails(cleaned):
    values = cleaned(key="no + road", no=["12.0", None, None], road=["Elm Rd", "Oak Rd", None])
    assert values == ["12 elm rd", "oak rd", ""]


@pytest.mark.parametrize(("kind", "placeholder"), [("name", "none@x.test"), ("date", "1900-01-01")])
def test_a_placeholder_is_missing(cleaned, kind, placeholder):
    real = [str(day) for day in np.datetime64("1980-01-01") + np.arange(400)]
    values = cleaned(kind=kind, x=[placeholder] * 200 + real, y=[f"n{row}" for row in range(600)])
    assert values == [""] * 200 + real


def test_a_second_and_rarer_placeholder_is_missing_too(cleaned):
    real = [f"a{row}@x.test" for row in range(400)]
    values = cleaned(x=["none@x.test"] * 600 + ["n/a"] * 60 + real, y=[f"n{row}" for row in range(1060)])
    assert values == [""] * 660 + real


def test_common_surnames_are_no_placeholders(cleaned):
    surnames = [f"s{rank}" for rank in range(1, 3000) for _ in range(max(600 // (rank + 3), 1))]
    assert cleaned(x=surnames, y=[f"n{row}" for row in range(len(surnames))]) == surnames


def test_the_name_of_an_entity_with_many_records_is_no_placeholder(cleaned):
    others = [f"n{row}" for row in range(400)]
    assert cleaned(x=["acme"] * 200 + others, y=["1 elm rd"] * 200 + others)[:200] == ["acme"] * 200
