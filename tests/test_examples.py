import pandas as pd
import pytest
from rapidfuzz import fuzz, process

from matching.examples import companies, people, products
from matching.problems import InputError

each_generator = pytest.mark.parametrize("generate", [companies, people, products])


@each_generator
def test_a_seed_fixes_the_tables(generate):
    first, again, other = generate(50, seed=1), generate(50, seed=1), generate(50, seed=2)
    assert first.left.equals(again.left) and first.right.equals(again.right) and first.matches.equals(again.matches)
    assert not first.left.equals(other.left)


@each_generator
@pytest.mark.parametrize(("size", "partners"), [(1, 1), (2, 1), (200, 140)])
def test_seven_in_ten_records_have_exactly_one_partner(generate, size, partners):
    example = generate(size)
    assert len(example.matches) == partners
    for table, matched in ((example.left, example.matches["left_id"]), (example.right, example.matches["right_id"])):
        assert len(table) == table["id"].nunique() == size
        assert matched.is_unique and matched.isin(table["id"]).all()


@each_generator
def test_partners_are_usually_but_not_always_the_most_alike(generate):
    example = generate(400)
    left, right = (
        table.set_index("id").fillna("").agg(" ".join, axis="columns").str.lower()
        for table in (example.left, example.right)
    )
    scores = process.cdist(right[example.matches["right_id"]].tolist(), left.tolist(), scorer=fuzz.token_sort_ratio)
    assert 0.6 < (left.index[scores.argmax(axis=1)] == example.matches["left_id"]).mean() < 1


@each_generator
def test_one_table_puts_partners_and_nobody_else_in_one_entity(generate):
    example = generate(100)
    table = example.one_table()
    assert list(table.columns) == [*example.left.columns, "entity"]
    groups = {tuple(ids) for _, ids in table.groupby("entity")["id"] if len(ids) > 1}
    assert groups == set(example.matches.itertuples(index=False, name=None))


def test_neither_ids_nor_row_order_give_partners_away():
    numbers = companies(1_000).matches.apply(lambda ids: pd.to_numeric(ids.str[1:]))
    assert abs(numbers["left_id"].corr(numbers["right_id"])) < 0.15


def test_the_vocabulary_grows_with_the_size_but_more_slowly():
    few, many = (people(size).left["last_name"].nunique() for size in (500, 5_000))
    assert 3 * few < many < 9 * few


def test_an_example_without_records_is_refused():
    with pytest.raises(InputError, match="at least 1"):
        companies(0)
