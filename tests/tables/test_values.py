import datetime as dt

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matching.tables.dates import detect_date_order, parse_dates, share_of_dates
from matching.tables.numbers import detect_decimal, parse_numbers, share_of_numbers
from matching.tables.values import AmbiguousValues

EPOCH = dt.date(1970, 1, 1)


def column(*values):
    return pa.chunked_array([values[:1], values[1:]], pa.string())


def numbers(*values, **options):
    return parse_numbers(column(*values), where="'price' in left.csv", **options).text.to_pylist()


def dates(*values, **options):
    return parse_dates(column(*values), where="'born' in left.csv", **options).text.to_pylist()


@pytest.mark.parametrize(
    "written",
    [
        *("-1234.5", "-1234,50", "-1,234.50", "-1.234,5", "-1\u202f234,5", "-1’234.5", "−1234.5", "1234.5-"),
        *("($1,234.50)", "-$1234.5", "$-1234.5", "-1.234,50 €", "EUR -1.234,50", "-1 234,50 kr", "-1.2345E+03"),
        *("-01234.500", "－１２３４.５"),
    ],
)
def test_every_spelling_of_a_number_gives_the_same_value(written):
    parsed = parse_numbers(column(written), where="")
    assert (parsed.values.tolist(), parsed.text.to_pylist(), parsed.unreadable) == ([-1234.5], ["-1234.5"], 0)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["1.234", "2,5"], ["1234", "2.5"]),
        (["1,234", "2.5"], ["1234", "2.5"]),
        (["1,234", "12,34,567"], ["1234", "1234567"]),
        (["1,234", "0,125"], ["1.234", "0.125"]),
        (["52.120", "13.405"], ["52.12", "13.405"]),
        (["1907.0", ".5", "-0.0", "12,- €"], ["1907", "0.5", "0", "12"]),
        (["12345678901234567890", "012345678901234567891"], ["12345678901234567890", "12345678901234567891"]),
    ],
)
def test_a_columns_own_values_settle_its_decimal_mark(written, expected):
    assert numbers(*written) == expected


@pytest.mark.parametrize("written", [["1,234", "850"], ["1.250", "850"], ["€1.234"], ["1.234 EUR"]])
def test_thousands_or_decimals_is_never_guessed(written):
    with pytest.raises(AmbiguousValues, match=rf"'price' in left.csv .*'{written[0]}'.*`decimal`"):
        numbers(*written)
    assert detect_decimal(column(*written)) is None


def test_a_setting_overrules_the_values_and_the_usual_convention_does_not():
    assert numbers("1,234", usual=".") == numbers("1.234", usual=",") == numbers("1.234", decimal=",") == ["1234"]
    assert numbers("1,234", "2,5", usual=".") == ["1.234", "2.5"]
    assert dates("03/08/1935", usual="month_first") == dates("03/08/1935", order="month_first") == ["1935-03-08"]
    assert dates("03/08/1935", "23/08/1935", usual="month_first") == ["1935-08-03", "1935-08-23"]


def test_a_year_in_brackets_is_not_a_negative_amount():
    assert numbers("(1994)", "(1995).", "1996,", "(12)", "($1994)") == ["1994", "1995", "1996", "-12", "-1994"]


def test_bad_numbers_stay_text_and_are_counted():
    parsed = parse_numbers(column("12.5", "on request", None, "NA", "on request", "1e999"), where="")
    assert parsed.text.to_pylist() == ["12.5", "on request", None, None, "on request", "1e999"]
    assert (parsed.unreadable, np.isnan(parsed.values).sum()) == (3, 5)


@pytest.mark.parametrize(
    "written",
    [
        *("1935-08-23", "1935/8/23", "19350823", "23/08/1935", "8/23/35", "23.08.1935", "23. 8. 1935", "1935年8月23日"),
        *("23 Aug 1935", "23-AUG-35", "23aug1935", "August 23, 1935", "Friday, the 23rd of August 1935"),
        *("23 août 1935", "23 de agosto de 1935", "1935-08-23T23:30:00.123-05:00", "8/23/1935 11:30 PM"),
        *("1935-08-23 00:00:00 UTC", "23AUG1935:10:00:00"),
    ],
)
def test_every_spelling_of_a_date_gives_the_same_day(written):
    parsed = parse_dates(column(written), where="")
    assert (parsed.text.to_pylist(), parsed.values[0]) == (["1935-08-23"], (dt.date(1935, 8, 23) - EPOCH).days)


def test_a_year_or_a_month_alone_is_not_passed_off_as_a_day():
    parsed = parse_dates(column("1971", "Feb 1970"), where="")
    assert (parsed.text.to_pylist(), parsed.values.tolist()) == (["1971", "1970-02"], [365, 31])


def test_mistyped_dates_stay_text_and_do_not_unsettle_the_column():
    typos = ["1987-43-12", "1987-02-30", "1987-00-10", "1987-13-01"]
    parsed = parse_dates(column(*["1987-03-12"] * 25, *typos, "03/04/1987"), where="")
    assert (parsed.text.to_pylist()[24:], parsed.unreadable) == (["1987-03-12", *typos, "03/04/1987"], 5)
    assert detect_date_order(column(*(f"{day}/01/1990" for day in range(10, 20)), "01/21/1990")) == "day_first"


@pytest.mark.parametrize("written", [["03/08/1935", "04/04/1935"], ["03/08/1935", "23/08/1935", "08/23/1935"]])
def test_day_or_month_first_is_never_guessed(written):
    with pytest.raises(AmbiguousValues, match=r"'born' in left.csv .*'03/08/1935'.*`date_order`"):
        dates(*written)
    assert detect_date_order(column(*written)) is None


def test_dates_with_points_put_the_day_first():
    assert dates("03.08.1935") == ["1935-08-03"]


def test_shares_count_filled_values_and_never_raise():
    mixed = column("1,234", "1935", "19350823", "19351323", "03/08/1935", "Jo", None, "NA")
    assert (share_of_numbers(mixed), share_of_dates(mixed)) == (4 / 6, 2 / 6)


@pytest.mark.parametrize("empty", [pa.chunked_array([], pa.string()), column(), column(None, " ")])
def test_an_empty_column_gives_an_empty_result(empty):
    for parsed in (parse_numbers(empty, where=""), parse_dates(empty, where="")):
        assert (parsed.text.null_count, np.isnan(parsed.values).sum(), parsed.unreadable) == (len(empty), len(empty), 0)
    assert share_of_numbers(empty) == share_of_dates(empty) == 0


@settings(derandomize=True, deadline=None)
@given(st.lists(st.dates(dt.date(1000, 1, 1))), st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %B %Y"]))
def test_dates_agree_with_the_standard_library(days, style):
    days = [*days, dt.date(1601, 5, 31)]
    parsed = parse_dates(column(*(day.strftime(style) for day in days)), where="")
    assert parsed.values.tolist() == [(day - EPOCH).days for day in days]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(-(10**12), 10**12), min_size=1), st.sampled_from([",.", ".,", " ,", "'."]))
def test_amounts_survive_any_pair_of_marks(cents, marks):
    written = (f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents)
    assert parse_numbers(column(*written), where="").values.tolist() == [amount / 100 for amount in cents]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.text("0123.,-+e ()$/٣may", max_size=10)))
def test_no_text_crashes_a_parser(values):
    for parsed in (
        parse_numbers(column(*values), usual=".", where=""),
        parse_dates(column(*values), usual="day_first", where=""),
    ):
        assert np.isnan(parsed.values).sum() == parsed.unreadable + parsed.text.null_count
