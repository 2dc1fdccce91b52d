import html
import json
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest

from matching.evaluation.holdout import evaluate_holdout
from matching.examples import people
from matching.fitting import study
from matching.labels.splits import make_splits
from matching.report.run import CheckResult, Promotion, Provenance, ReportSettings, Run
from matching.report.writing import FILES, write_report
from matching.selection.final_fit import fit_winner
from matching.selection.search import run_search

MARKUP = "</script><img src=x onerror=alert(1)>"
FEW = {"first_name": ["jaro_winkler"], "last_name": ["jaro_winkler"], MARKUP: ["discrete"]}


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def example():
    """People whose city is written, and named, as markup."""
    made = people(260, seed=6)
    for table in (made.left, made.right):
        table[MARKUP] = MARKUP + table.city
    return made


@pytest.fixture(scope="session")
def run_of():
    def run(*tables, similarity_map=FEW, trials=1, epochs=5, **truth):
        settings = {"search": {"trials": trials}, "network": {"epochs": epochs, "learning_rate": 0.05, "ensemble": 1}}
        own = study(*tables, similarity_map=similarity_map, splits={"folds": 2, "test": 0.4}, **settings, **truth)
        own = replace(own, splits=make_splits(own.inputs, own.truth, own.settings.splits))
        development, read = own.develop(), (own.inputs, own.truth, own.splits)
        search = run_search(development, own.settings)
        fitted = fit_winner(*read, development, search.winner.recipe, own.settings)
        return Run(
            **{name: getattr(own, name) for name in ("inputs", "truth", "splits", "settings")},
            development=development,
            search=search,
            fitted=fitted,
            holdout=evaluate_holdout(fitted.matcher, own.inputs, own.truth, own.splits.test),
            checks=(CheckResult(stage="sources", name=f"{MARKUP} is filled", outcome="passed"),),
            promotion=Promotion(outcome="promoted", reason="There was no champion.", version=1),
            provenance=Provenance(
                project="people",
                started="2030-01-01T09:00:00+00:00",
                command="samewise train people",
                fingerprints={"left": "f00d"},
                settings={"fields": {"last_name": {"stop_words": ["Hushword"]}}},
                run_ids={"MLflow": "abc123"},
            ),
            report=ReportSettings(),
        )

    return run


@pytest.fixture(scope="session")
def linking(run_of, example):
    return run_of(example.left, example.right, example.matches, trials=4)


@pytest.fixture(scope="session")
def clustering(run_of, example):
    return run_of(example.one_table(), labels_col="entity")


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """The files of a run. `words` is what the page says, with no markup."""

    def write(run):
        metrics = write_report(run, folder := tmp_path_factory.mktemp("report"))
        files = {name: (folder / name).read_text(encoding="utf-8") for name in FILES}
        body, scripts = files["report.html"].split("<main>")[1].split("</main>")
        words = " ".join(html.unescape(re.sub("<[^>]*>", " ", re.sub("</?mark>", "", body))).split())
        embedded = json.loads(scripts.split(">", 1)[1].split("</script>")[0])
        return SimpleNamespace(folder=folder, metrics=metrics, files=files, words=words, embedded=embedded)

    return write


@pytest.fixture(scope="session")
def report(written, linking):
    return written(linking)
