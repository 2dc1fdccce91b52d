from dataclasses import replace

import numpy as np
import pytest

import matching
from matching.examples import people

MAP = {
    "last_name": ["jaro_winkler", "rival_jaro_winkler"],
    "first_name": ["levenshtein"],
    "birth_date": ["levenshtein"],
    "<b>colour": ["discrete"],
    "*": ["trigram_cosine"],
}


@pytest.fixture(scope="module")
def example():
    made, rng = people(250, seed=5), np.random.default_rng(0)
    for table in (made.left, made.right):
        table["<b>colour"] = rng.choice(["red", "green", "blue\x1b[2J"], len(table))
    return made


@pytest.fixture(scope="module", params=["two tables", "one table"])
def applied(request, example):
    """A model, and the tables to give it."""
    tables = (example.left, example.right) if request.param == "two tables" else (example.one_table(), None)
    settings = {
        "search": {"trials": 1},
        "network": {"epochs": 6, "learning_rate": 0.05, "ensemble": 2},
        "splits": {"folds": 2},
    }
    return matching.fit(*tables, example.matches, similarity_map=MAP, **settings), tables


def test_a_waterfall_adds_up_to_the_weight_that_score_gives(applied, example):
    model, tables = applied
    pairs = example.matches[:4].assign(right_id=example.matches.right_id[[0, 1, 3, 2]].tolist())
    for scored in model.score(*tables, pairs).itertuples():
        explanation = model.explain(*tables, pair=(scored.unique_id_l, scored.unique_id_r))
        assert explanation.table().contribution.sum() == pytest.approx(scored.match_weight, abs=1e-3)
        assert explanation.match_probability == scored.match_probability
        assert explanation.is_match == scored.is_match == (scored.Index < 2)
        assert "limit of certainty" not in dict(explanation.steps) or abs(scored.match_weight) > 43
        assert np.sign(dict(explanation.steps)["whole record"]) == (1 if scored.is_match else -1)


def test_a_capped_weight_still_adds_up(applied, example):
    model, tables = applied
    decision = model.matcher.decision
    steep = decision.model_copy(update={"calibration": decision.calibration.model_copy(update={"slope": 100})})
    explanation = matching.Model(replace(model.matcher, decision=steep)).explain(*tables, pair=("L001", "R001"))
    assert explanation.table().contribution.sum() == pytest.approx(-30 / np.log(2))
    assert explanation.steps[-1][0] == "limit of certainty"


def test_the_text_and_the_chart_show_every_step_and_keep_values_as_text(applied, example):
    model, tables = applied
    blue = example.left[example.left["<b>colour"].str.startswith("blue")].iloc[0]
    explanation = model.explain(*tables, pair=(blue.id, "R001"))
    text, chart = repr(explanation), explanation.chart()
    assert blue.last_name in text and "blue [2J" in text
    assert len(text.splitlines()) == len(explanation.steps) + 4
    assert sum(chart.data[0].x) == pytest.approx(explanation.match_weight, abs=1e-3)
    assert "&lt;b&gt;colour" in chart.layout.yaxis.ticktext


def test_a_random_field_matters_least_and_a_telling_measure_raises_the_weight(applied):
    model, tables = applied
    reliance = model.reliance(*tables)
    assert reliance.importance.field.iloc[-1] == "<b>colour"
    curve = reliance.partial_dependence.query("measure == 'trigram_cosine'")
    assert curve.match_weight.is_monotonic_increasing and np.ptp(curve.match_weight) > 2
    assert len(reliance.dependence_chart().data) == 6
    assert sum(reliance.importance_chart().data[0].x) == pytest.approx(1)


def test_importance_does_not_depend_on_row_order(applied):
    model, tables = applied
    backwards = [None if table is None else table[::-1] for table in tables]
    assert model.reliance(*backwards).importance.bits.tolist() == pytest.approx(
        model.reliance(*tables).importance.bits.tolist(), rel=1e-4
    )


@pytest.mark.parametrize(("pair", "message"), [(("L001", "nobody"), "no id 'nobody'"), ("L001", "Give two ids")])
def test_a_pair_that_is_none_is_refused(applied, pair, message):
    with pytest.raises(matching.InputError, match=message):
        applied[0].explain(*applied[1], pair=pair)
