import logging
import os
import sqlite3
import traceback
from contextlib import closing
from pathlib import Path

import pytest
from pydantic import ValidationError

from matching.problems import InputError
from matching.tables import Source, read_table

POSTGRES = os.environ.get("SAMEWISE_TEST_POSTGRES_URL")
PASSWORD_ENV = "SAMEWISE_TEST_POSTGRES_PASSWORD"
needs_postgres = pytest.mark.skipif(not POSTGRES, reason="run under .ci/with-postgres")


def from_postgres(query, password_env=PASSWORD_ENV):
    return read_table(Source(url=POSTGRES, query=query, password_env=password_env))


@needs_postgres
def test_postgres_values_are_spelled_like_those_of_any_source(caplog):
    caplog.set_level(logging.DEBUG)
    table = from_postgres(
        "select '007' as id, 12345678901234567890::numeric as long, 48213::float as code, 12.50 as price,"
        " date '1601-05-03' as born, null as gap, 'Zoë: 5%' as name where 'a' like 'a%';"
    )
    assert list(table.cells.to_pylist()[0].values()) == [
        *("007", "12345678901234567890", "48213", "12.5", "1601-05-03", None, "Zoë: 5%")
    ]
    assert os.environ[PASSWORD_ENV] not in caplog.text


@needs_postgres
@pytest.mark.parametrize("count", [0, 45_000])
def test_every_row_of_a_query_arrives(count):
    table = from_postgres(f"select generate_series(1, {count}) as id")
    assert table.column("id").to_pylist() == [str(number + 1) for number in range(count)]


@needs_postgres
def test_a_wrong_password_is_refused_without_being_shown(monkeypatch):
    secret = "not the password"
    monkeypatch.setenv("WRONG", secret)
    with pytest.raises(InputError, match="authentication failed") as refusal:
        from_postgres("select 1", password_env="WRONG")
    assert secret not in "".join(traceback.format_exception(refusal.value))


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "crm.db")) as connection:
        connection.executescript("create table people (id, code); insert into people values ('007', 48213.0);")
    return lambda query, **more: read_table(Source(url="sqlite:///crm.db", query=query, **more).resolved(tmp_path))


def test_a_query_cannot_change_the_database(sqlite):
    with pytest.raises(InputError):
        sqlite("delete from people")
    with pytest.raises(InputError):
        sqlite("drop table people")
    assert sqlite("select * from people").cells.to_pylist() == [{"id": "007", "code": "48213"}]


def test_a_wrong_query_or_an_unset_password_is_explained(sqlite):
    with pytest.raises(InputError, match="no such table: peple"):
        sqlite("select * from peple")
    with pytest.raises(InputError, match=r"`password_env`.* is not set"):
        sqlite("select * from people", password_env="SAMEWISE_NOT_SET")


def test_a_missing_database_file_is_not_created(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_table(Source(url=f"sqlite:///{tmp_path}/crm.db", query="select 1"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("url", ["postgresql://jo:s3/cret@db.test/crm", "postgresql://jo@db.test/crm?password=s3/cret"])
def test_a_password_in_the_address_is_refused_without_being_shown(url):
    with pytest.raises(ValidationError, match="password_env") as refusal:
        Source(url=url, query="select 1")
    assert "cret" not in str(refusal.value)


@pytest.mark.parametrize(
    "given", [{}, {"url": "sqlite://"}, {"path": "a", "query": "b"}, {"path": "a", "encoding": "x"}, {"pth": "a"}]
)
def test_an_incomplete_or_contradictory_source_is_refused(given):
    with pytest.raises(ValidationError):
        Source.model_validate(given)


def test_a_bare_path_is_a_source_that_resolves_against_a_folder():
    assert Source.model_validate("data/a.csv").resolved(Path("/project")).path == Path("/project/data/a.csv")
    assert Source.model_validate(Path("/a.csv")).resolved(Path("/project")).path == Path("/a.csv")
