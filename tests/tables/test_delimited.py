import csv
import gzip
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from matching.problems import InputError
from matching.tables.limits import MAX_COLUMNS, MAX_VALUE_LENGTH

CLEAN = 'id,name,city\n007,"Müller, Jo",Köln\n12345678901234567890,Null,\n'
EXPECTED = {"id": ["007", "12345678901234567890"], "name": ["Müller, Jo", "Null"], "city": ["Köln", None]}
TABS = "id\tname\tcity\n007\tMüller, Jo\tKöln\n12345678901234567890\tNull\t\n"

SAME_TABLE = {
    "clean": CLEAN,
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": TABS,
    "semicolons": TABS.replace("\t", ";"),
    "pipes": TABS.replace("\t", "|"),
    "excel's hint": "sep=;\n" + TABS.replace("\t", ";"),
    "a title": "Customers\n" + CLEAN,
    "a padded title": "Kunden für 2024,,\n,,\n" + CLEAN,
    "notes": "Exported by:,Jo\nDate,2024-01-31\n" + CLEAN,
    "a comment": "# exported, with care\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n  \n\n"),
    "empty columns": "".join(f"\t{line}\t\n" for line in TABS.splitlines()),
    "separators after the records only": CLEAN.replace("Köln\n", "Köln,,\n"),
    "a short row": CLEAN.replace("Null,", "Null"),
    "blank cells": CLEAN.replace("Null,", "Null, \u00a0"),
    "spaces after separators": 'id, name, city\n007, "Müller, Jo", Köln\n12345678901234567890, Null, \n',
    "single quotes": "'id','name','city'\n'007','Müller, Jo','Köln'\n'12345678901234567890','Null',''\n",
    "a database's null": TABS.replace("Null\t", "Null\t\\N"),
    "stata's null": CLEAN.replace("Null,", "Null,."),
    "a sql console": CLEAN.replace("city\n", "city\n--,----,----\n") + "\n(2 rows affected)\n",
}


@pytest.mark.parametrize("spelling", SAME_TABLE)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, spelling):
    assert read(SAME_TABLE[spelling]).cells.to_pydict() == EXPECTED


@pytest.mark.parametrize("name", ["people.csv.gz", "PEOPLE.CSV.GZ"])
def test_a_gzipped_file_reads_like_a_plain_one(read, name):
    assert read(gzip.compress(CLEAN.encode("utf-16")), name).cells.to_pydict() == EXPECTED


def test_a_cut_off_download_is_refused(read):
    with pytest.raises(InputError, match="whole"):
        read(gzip.compress(CLEAN.encode())[:-20], "people.csv.gz")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_after_megabytes_of_ascii_is_still_right(read, encoding):
    table = read(("id,name\n" + "1,plain name\n" * 200_000 + "2,Zoë\n").encode(encoding))
    assert table.column("name")[-1].as_py() == "Zoë"


def test_a_file_that_changes_its_encoding_is_refused(read):
    with pytest.raises(InputError, match="`encoding`"):
        read("id,name\n1,Zoë\n".encode() + b"1,plain name\n" * 200_000 + "2,Zoë\n".encode("cp1252"))


def test_settings_overrule_the_encoding_and_the_separator(read):
    table = read("id:name\n1:Иван, Ли\n".encode("cp1251"), encoding="windows-1251", separator=":")
    assert table.cells.to_pydict() == {"id": ["1"], "name": ["Иван, Ли"]}


def test_words_that_look_like_nulls_stay_names(read):
    names = ["NA", "NULL", "null", "None", "NaN", "Na"]
    table = read("id,name\n" + "".join(f"{number},{name}\n" for number, name in enumerate(names)))
    assert table.column("name").to_pylist() == names


def test_where_text_is_quoted_as_r_does_only_an_unquoted_na_is_null(read):
    table = read('"","id","name"\n"1","a","NA"\n"2","b",NA\n')
    assert table.cells.to_pydict() == {"column_1": ["1", "2"], "id": ["a", "b"], "name": ["NA", None]}


def test_row_names_without_a_heading_do_not_shift_the_columns(read):
    assert read('"id"\t"name"\n"1"\t"a"\t"Jo"\n').cells.to_pylist() == [{"column_1": "1", "id": "a", "name": "Jo"}]


def test_a_word_that_also_stands_among_numbers_is_the_files_null(read):
    assert read("id,name,age\n1,NULL,30\n2,NA,NULL\n").column("name").to_pylist() == [None, "NA"]


@pytest.mark.parametrize(
    ("content", "titles"),
    [
        ('id,title\n1,27" screen\n2,b\n', ['27" screen', "b"]),
        ('id\ttitle\n1\t"Bud\n2\t"Al" Smith\n', ['"Bud', '"Al" Smith']),
        ('"id","title"\n1,"27\\" screen, flat"\n2,\\N\n', ['27" screen, flat', None]),
        ('id,title\n1,"one, two\nthree, four"\n2,b\n', ["one, two\nthree, four", "b"]),
    ],
)
def test_quotes_and_line_ends_inside_values_are_kept(read, content, titles):
    assert read(content).column("title").to_pylist() == titles


def test_a_stray_quote_late_in_a_database_dump_swallows_no_records(read):
    table = read("id\tname\n" + "1\tJo\n" * 2_000 + '2\t"Bud\n3\tAl\n')
    assert table.column("name").to_pylist()[-2:] == ['"Bud', "Al"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,name\n1,Jo\n2,"Al\n3,Bo\n', "Row 3 of people.csv has a quote"),
        ("id,name\n1,Jo\n2,Smith, Al\n3,Bo\n", "Row 3 of people.csv has 3 values, but the header has 2"),
        ("id,name,name\n1,a,b\n", "more than one column named 'name'"),
        ("", "is empty"),
        (CLEAN.encode("utf-16-le"), "`encoding`"),
        ("id,name\n1,a\n2," + "x" * (MAX_VALUE_LENGTH + 1), "'name' of people.csv, at row 3, holds a value of more"),
        ("x" * 17_000_000, "has a line of more than"),
        (",".join(f"c{number}" for number in range(MAX_COLUMNS + 1)), "the limit is 2,000"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_read_safely_is_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("content", ["id,name", "id;name\r\n", "id,name\n\n,\n"])
def test_a_header_alone_is_an_empty_table(read, content):
    assert read(content).cells.to_pydict() == {"id": [], "name": []}


def test_rows_are_numbered_as_a_spreadsheet_shows_them(read):
    table = read('Title\n\nid,name\n1,"two\nlines"\n\n2,b\n3,c\n')
    assert table.describe_rows([0, 1]) == "rows 4, 6"
    assert table.take([2, 1]).describe_rows([0]) == "row 7"


values = st.text(st.sampled_from("ab0 ,;|\t\n\"'\\éß名я😀"), max_size=6).filter(lambda text: text.strip() or not text)


@settings(
    derandomize=True, max_examples=200, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(
    rows=st.lists(st.tuples(values, values), max_size=6),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_whatever_the_csv_module_writes_is_read_back(read, rows, separator, quoting, encoding):
    text = io.StringIO()
    records = [(f"0{number}", *row) for number, row in enumerate(rows)]
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("id", "name", "city"), *records])
    table = read(text.getvalue().encode(encoding))
    assert table.cells.to_pylist() == [
        {"id": i, "name": name or None, "city": city or None} for i, name, city in records
    ]
