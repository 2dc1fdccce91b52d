from math import exp, log, pi, sqrt

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matching.examples import companies
from matching.features.layout import feature_layout
from matching.features.matrix import similarities
from matching.features.rarity import count_rarity
from matching.features.rivals import Rivals
from matching.records.inputs import read_inputs
from matching.records.pairs import Pairs
from matching.records.prepared import prepare
from matching.schema.measures import MEASURES
from matching.schema.similarity_map import SimilarityMap

WORKED = [
    ("basic_ratio", "kitten", "sitting", 2 * 4 / 13),
    ("indel", "kitten", "sitting", 2 * 4 / 13),
    ("levenshtein", "kitten", "sitting", 1 - 3 / 7),
    ("lcsseq", "kitten", "sitting", 4 / 7),
    ("hamming", "karolin", "kathrin", 4 / 7),
    ("damerau_levenshtein", "ca", "abc", 1 - 2 / 3),
    ("osa", "ca", "abc", 0),
    ("osa", "form", "from", 3 / 4),
    ("jaro", "martha", "marhta", (1 + 1 + 5 / 6) / 3),
    ("jaro_winkler", "martha", "marhta", 17 / 18 + 0.3 / 18),
    ("prefix", "marta", "marble", 3 / 6),
    ("postfix", "walking", "sing", 3 / 7),
    ("partial_ratio", "abcd", "xx abxd yy", 3 / 4),
    ("token_sort_ratio", "bb aa", "aa bb cc", 2 * 5 / 13),
    ("token_set_ratio", "bb aa", "aa bb cc", 1),
    ("token_set_ratio", "aa bx", "by aa", 2 * 4 / 10),
    ("token_ratio", "aa bx", "by aa", 2 * 4 / 10),
    ("partial_token_sort_ratio", "bb aa", "aa bb cc", 1),
    ("partial_token_set_ratio", "aa xx", "yy aa", 1),
    ("partial_token_ratio", "abcd", "xxabxdyy", 3 / 4),
    ("discrete", "Ada", "ada", 1),
    ("discrete", "ada", "adam", 0),
    ("notmissing", "ada", "bob", 1),
    ("notzero", "3", "4", 1),
    ("notzero", "0", "4", 0),
    ("length_ratio", "ada", "adam", 3 / 4),
    ("euclidean", "2", "5", 1 / 4),
    ("gaussian", "2", "4", exp(-2)),
    ("number_ratio", "80", "100", 0.8),
    ("number_ratio", "-80", "100", 0),
    ("relative_closeness", "99", "100", 1 - log(101) / log(10_001)),
    ("number_order", "0", "7", 1),
    ("number_order", "7", "7", 0.5),
    ("number_order", "7", "0", 0),
    ("day_closeness", "2024-02-28", "2024-03-01", 1 - log(3) / log(36_526)),
    ("date_order", "2024-02-28", "2024-03-01", 0.5 + 0.5 * sqrt(log(3) / log(36_526))),
    ("same_year", "1650-01-01", "1650-12-31", 1),
    ("same_year", "1650-12-31", "1651-01-01", 0),
    ("same_day_of_year", "2023-03-01", "2024-03-01", 1),
    ("same_day_of_year", "2023-03-01", "2024-02-29", 0),
    ("geo_closeness", "10.00, 5.00", "11.00, 5.00", 1 - log(1 + 6_371_009 * pi / 180) / log(1 + 6_371_009 * pi)),
    ("geo_closeness", "0.00, 179.50", "0.00, -179.50", 1 - log(1 + 6_371_009 * pi / 180) / log(1 + 6_371_009 * pi)),
]
# Among four distinct records, what two of them hold has the rarity 1 - log 2 / log(4 + 2), and what one holds has 1.
SHARED = 1 - log(2) / log(6)
TOKENS = {  # Two values, the tokens that they share, and those that only the left and only the right has.
    "word": ("red fox", "red old hen", 1, 1, 2),
    "trigram": ("abcd", "abcxy", 2, 2, 3),
    "code": ("ab-12 cd34", "ab12 ef56 gh78", 1, 1, 2),
    "digits": ("v7.0 x12", "7 y34 z56", 1, 1, 2),
}
SEARCHES = [
    ("words_found", "red fox", "red hen", SHARED / (SHARED + 1)),
    ("words_found", "fox red", "red fox den", 1),
    ("rarest_word_found", "red fox", "red hen", 0),
    ("rarest_word_found", "red", "red hen", 1),
    ("rarest_number_found", "red 12", "red 13", 0),
    ("rarest_number_found", "fox 12", "hen 12", 1),
    ("few_words_missed", "red fox den", "red", 1 / 3),
    ("best_code_found", "abcd-1234", "tv abcd1234 black", 1),
    ("best_code_found", "abcd-1234", "tv abcd9999 black", (4 / 8) ** 2 * 4 / 8),
    ("codes_found", "ab-12 cd-34", "ab12", 1 / 2),
    ("codes_found", "ab-12 47.82", "ab12", 1),
    ("first_words_found", "acme red kettle large", "large acme kettle", 2 / 3),
]
NEAR_CODES = [
    ("no_near_code", "phone kx-tg6641", "kxtg6741 phone", 1 - 7 / 8),
    ("no_near_code", "phone pd347", "penpd345 phone", 1 - 4 / 8),
    ("no_near_code", "kx-tg6641 kxtg6741", "kxtg6741 kx tg6641", 1),
    ("no_near_code", "phone 47.82", "phone 47.83", 1),
    ("no_code_branched", "phone kx-tg6641", "kxtg6741 phone", 1 - 5 / 8),
    ("no_code_extended", "dock ih16", "dock ih16gxc", 1 - 4 / 7),
    ("no_code_extended", "dock ih16 gxc", "dock ih16gxc", 1),
]
KINDS = {"number": "number", "date": "date", "place": "coordinates"}
VALUES = {
    "text": st.text("ab 19.-éЖ漢\t?", max_size=12),
    "number": st.one_of(st.floats(allow_nan=False).map(repr), st.integers().map(str), st.just("about 3")),
    "date": st.one_of(st.dates().map(str), st.just("spring")),
    "coordinates": st.tuples(st.floats(-90, 90), st.floats(-180, 180)).map(lambda at: f"{at[0]:.4f}, {at[1]:.4f}"),
}


@pytest.mark.parametrize(("name", "left", "right", "expected"), WORKED)
def test_a_measure_gives_the_value_worked_out_by_hand(compare, name, left, right, expected):
    assert compare([left], [right], [name])[name] == pytest.approx([expected], abs=1e-5)


def test_edit_measures_read_only_the_start_of_a_very_long_value(compare):
    left, right = "a" * 1999 + "b" + "x" * 90_000, "a" * 1999 + "c" + "y" * 90_000
    assert compare([left], [right], ["damerau_levenshtein"])["damerau_levenshtein"] == pytest.approx([1999 / 2000])


@pytest.mark.parametrize("kind", TOKENS)
def test_tokens_count_by_their_rarity(compare, kind):
    left, right, shared, left_only, right_only = TOKENS[kind]
    names = [f"{kind}_cosine", f"rarest_shared_{kind}", f"{kind}_coverage", f"no_rare_{kind}_lost"]
    found = compare([left, "q"], [right, "w"], names)
    common = shared * SHARED**2
    expected = {
        f"{kind}_cosine": common / sqrt((common + left_only) * (common + right_only)),
        f"rarest_shared_{kind}": SHARED,
        f"{kind}_coverage (left)": common / (common + left_only),
        f"{kind}_coverage (right)": common / (common + right_only),
        f"no_rare_{kind}_lost (left)": 0,
    }
    assert {name: found[name][0] for name in expected} == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("name", "left", "right", "expected"), SEARCHES)
def test_a_search_finds_the_share_worked_out_by_hand(compare, name, left, right, expected):
    assert compare([left, "q"], [right, "w"], [name])[f"{name} (left)"][0] == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(("name", "one", "other", "expected"), NEAR_CODES)
def test_a_code_that_is_almost_held_counts_against_a_pair_from_either_side(compare, name, one, other, expected):
    assert compare([one, other], [other, one], [name])[name] == pytest.approx([expected] * 2)


def test_agreeing_on_a_common_value_counts_for_less(compare):
    left, right = {"x": ["ng", "lee", "lee"], "y": list("abc")}, {"x": ["ng", "lee", "wu"], "y": list("def")}
    found = compare(left, right, ["value_rarity", "commonness"])
    assert found["value_rarity"] == pytest.approx([1 - log(2) / log(8), 1 - log(3) / log(8), 0])
    assert found["commonness (right)"] == pytest.approx([log(2) / log(8), log(3) / log(8), 0])


def test_a_value_in_the_wrong_column_is_found(compare):
    left, right = {"x": ["ada", "ada"], "y": ["king", "king"]}, {"x": ["king", "bob"], "y": ["ada", "king"]}
    found = compare(left, right, ["found_elsewhere", "words_found"])
    assert found["found_elsewhere (left)"] == found["words_found (left)"] == [1, 0]


def test_a_rival_measure_is_the_lead_over_the_best_other_candidate():
    layout = [
        item
        for item in feature_layout(SimilarityMap({"x": ["rival_jaro"]}), symmetric=False)
        if item.measure.name == "rival_jaro"
    ]
    pairs, figures = Pairs.of(np.array([0, 0]), np.array([1, 2])), np.array([[0.75], [0.5]], np.float32)
    rivals = Rivals.none(3, layout)
    rivals.enter(pairs, figures)
    assert rivals.margins(pairs, figures, np.ones(2, bool), layout).tolist() == [[0.75, 0.5], [0.25, 0.5]]


@pytest.mark.parametrize("kind", VALUES)
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_every_measure_lies_from_0_to_1_and_is_0_for_a_missing_value(compare, kind, data):
    names = [name for name, measure in MEASURES.items() if KINDS.get(measure.family, kind) == kind]
    left, right = (data.draw(st.lists(VALUES[kind], min_size=4, max_size=4)) for _ in range(2))
    blank = data.draw(st.sampled_from([None, "", "  ", "\u00a0", "???"]))
    found = compare([*left, blank, blank], [*right, right[0], blank], names, type=kind, decimal=".")
    for name, figures in found.items():
        assert all(0 <= figure <= 1 for figure in figures), name
        assert figures[-1] == 0, name
        assert figures[-2] == 0 or name.endswith("(right)"), name


def test_a_whole_product_of_pairs_gets_the_figures_that_its_pairs_get_one_by_one():
    example = companies(40)
    edits = [name for name, measure in MEASURES.items() if measure.family == "edit"]
    similarity_map = SimilarityMap({"name ~ company_name": edits, "city": edits})
    records = prepare(read_inputs(example.left, example.right), similarity_map)
    layout = feature_layout(similarity_map, symmetric=False)
    rarity, product = count_rarity(records, layout, 80), Pairs.of(*(np.mgrid[:40, 40:80].reshape(2, -1)))
    by_row = [similarities(records, product[product.left == row], layout, rarity) for row in range(40)]
    assert np.array_equal(similarities(records, product, layout, rarity), np.vstack(by_row))
