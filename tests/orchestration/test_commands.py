import io
import subprocess
import sys

import pytest

import matching
from tests.orchestration.projects import read, samewise

pytestmark = pytest.mark.xdist_group("project")
PAIR = ["unique_id_l", "unique_id_r"]


@pytest.fixture
def tables(trained):
    return ["--left", trained.parent / "left.csv", "--right", trained.parent / "right.csv"]


def imported_by(*arguments):
    program = "import sys; from orchestration.cli import main; main(standalone_mode=False); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", program, *map(str, arguments)], capture_output=True, check=True)
    return set(done.stdout.decode().split())


def test_help_imports_no_library_but_click():
    assert not imported_by("--help") & {"numpy", "pydantic", "pyarrow", "dagster"}


def test_link_finds_the_matches_without_the_training_libraries(trained, tables, tmp_path):
    imported = imported_by("link", trained / "model", *tables, "--out", tmp_path / "links.csv")
    assert not imported & {"dagster", "mlflow", "great_expectations", "optuna", "sklearn"}
    links, true = read(tmp_path / "links.csv"), read(trained.parent / "matches.csv").set_axis(PAIR, axis="columns")
    assert list(links) == [*PAIR, "match_weight", "match_probability"]
    assert 2 * len(links.merge(true)) / (len(links) + len(true)) > 0.9


def test_score_agrees_with_link_at_the_threshold_asked(trained, tables, tmp_path):
    options = [trained / "model", *tables, "--threshold", 0.97]
    samewise("link", *options, "--out", tmp_path / "links.csv")
    samewise("score", *options, "--pairs", trained.parent / "matches.csv", "--out", tmp_path / "scored.csv")
    scored = read(tmp_path / "scored.csv").merge(read(tmp_path / "links.csv"), how="left", indicator=True)
    assert ((scored["is_match"] == "1") == (scored["_merge"] == "both")).all()


def test_suggest_looks_records_up_in_an_index(trained, tmp_path):
    left, right = trained.parent / "left.csv", trained.parent / "right.csv"
    samewise("index", trained / "model", "--right", right, "--out", tmp_path / "index")
    printed = samewise("suggest", trained / "model", "--left", left, "--index", tmp_path / "index", "--count", 1)
    model = matching.load(trained / "model")
    assert read(io.StringIO(printed))[PAIR].equals(model.suggest(left, model.index(right), 1)[PAIR])


def test_an_output_never_replaces_an_input(trained, tables):
    assert "would change the input" in samewise("link", trained / "model", *tables, "--out", tables[1], fails=True)
    arguments = ["--right", tables[3], "--out"]
    assert "would change" in samewise("index", trained / "model", *arguments, trained.parent, fails=True)


def test_a_mistake_gets_a_message_and_no_traceback(trained, tables, tmp_path):
    message = samewise("link", trained, *tables, "--out", tmp_path / "links.csv", fails=True)
    assert message.startswith(f"Error: {trained} is not a samewise model")
    assert "Start with `samewise init`" in samewise("train", tmp_path, fails=True)
    assert "not the demo" in samewise("demo", trained, fails=True)
