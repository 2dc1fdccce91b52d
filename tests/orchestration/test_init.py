import pandas as pd
import pytest

from matching.examples import people
from matching.problems import InputError
from orchestration.project.folder import open_project
from orchestration.project.sources import read_sources
from orchestration.project.splits import count_test_use, current_splits
from tests.orchestration.projects import configure, new_project, samewise


@pytest.fixture
def fresh(tmp_path):
    return new_project(tmp_path)


def test_init_proposes_a_project_with_paths_relative_to_it(fresh):
    settings = open_project(fresh).settings
    assert (str(settings.sources.left.path), settings.sources.left.id) == ("../left.csv", "id")
    assert str(settings.truth.matches.path) == "../matches.csv"


def test_init_never_overwrites_a_project(fresh):
    before = (fresh / "samewise.yaml").read_text()
    arguments = ["--table", fresh.parent / "left.csv", "--labels-col", "id"]
    assert "is a project already" in samewise("init", fresh, *arguments, fails=True)
    assert (fresh / "samewise.yaml").read_text() == before


def test_a_failed_init_leaves_nothing(fresh, tmp_path):
    arguments = ["--table", tmp_path / "left.csv", "--labels-col", "entity"]
    assert "has no column 'entity'" in samewise("init", tmp_path / "other", *arguments, fails=True)
    assert not (tmp_path / "other").exists()


def test_awkward_column_names_survive_the_project_file(tmp_path):
    table = people(60).one_table()
    names = ["no", "a: b # c", "2020", 'it\'s "größe"']
    table = table.rename(columns=dict(zip(table.columns[1:], names, strict=False)))
    table.assign(**{"x\nseed: 7": "same"}).to_parquet(tmp_path / "people.parquet")
    samewise("init", tmp_path / "2 é", "--table", tmp_path / "people.parquet", "--labels-col", "entity")
    settings = open_project(tmp_path / "2 é").settings
    assert set(names) <= set(settings.similarity_map)
    assert (settings.seed, settings.name) == (0, "project_2_e")
    assert "because it holds one value only" in (tmp_path / "2 é" / "samewise.yaml").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("privat: [name]", "'privat' is not a setting. Did you mean 'private'?"),
        ("promotion: {min_f1: 90}", "at promotion.min_f1"),
        ("search: {trials: 3}", "'search' is given twice"),
        ("schedule: {cron: daily}", "not a cron schedule"),
        ("schedule: {cron: '0 3 * * *', timezone: Berlin}", "not a time zone"),
        ("private: [name", "is not valid YAML: line"),
        ("production: {table: t.csv, out: o.csv}", "needs `left` and `right`"),
    ],
)
def test_a_mistake_in_the_project_file_is_named(fresh, line, message):
    with (fresh / "samewise.yaml").open("a") as file:
        file.write(line)
    assert message in samewise("train", fresh, fails=True)


def test_a_newer_format_is_refused(fresh):
    configure(fresh, format=2, something_new=True)
    with pytest.raises(InputError, match="Upgrade samewise"):
        open_project(fresh)


def test_only_the_network_keys_that_were_written_are_held_fixed(fresh):
    settings = open_project(fresh).settings.training(trials=7)
    assert (settings.network.model_fields_set, settings.search.trials) == ({"epochs", "ensemble"}, 7)


def test_new_shares_deal_the_splits_afresh_until_a_model_has_been_tested(fresh):
    def test_share():
        project = open_project(fresh)
        return current_splits(project, *read_sources(project).labelled()).splits.test.mean()

    configure(fresh, splits={"test": 0.4})
    assert test_share() == pytest.approx(0.4, abs=0.01)
    count_test_use(open_project(fresh), "a run")
    assert test_share() == pytest.approx(0.2, abs=0.01)


def test_a_sql_source_has_the_fingerprint_of_the_same_rows_in_a_file(fresh):
    from_file = read_sources(open_project(fresh)).fingerprints()
    left = pd.read_csv(fresh.parent / "left.csv", dtype=str)
    left[::-1].to_sql("firms", f"sqlite:///{fresh / 'crm.db'}", index=False)
    configure(
        fresh, sources={"left": {"url": "sqlite:///crm.db", "query": "select * from firms"}, "right": "../right.csv"}
    )
    assert read_sources(open_project(fresh)).fingerprints() == from_file
