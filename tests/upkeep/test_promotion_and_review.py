from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import matching
from matching.evaluation.holdout import evaluate_holdout
from matching.evaluation.outcomes import Outcomes
from matching.examples import companies
from matching.labels.reading import read_truth
from matching.problems import InputError
from matching.records.pairs import Pairs
from matching.tables import read_table
from matching.tables.writing import write_table
from matching.upkeep.promotion import PromotionSettings, beats_chance, compare, judge
from matching.upkeep.review import choose_for_review, read_answers, review_sheet

pytestmark = pytest.mark.xdist_group("project")
EXAMPLE = companies(250)


@pytest.fixture(scope="module")
def model():
    quick = {"search": {"trials": 1}, "network": {"epochs": 8}, "splits": {"folds": 2}}
    return matching.fit(EXAMPLE.left, EXAMPLE.right, EXAMPLE.matches, **quick)


@pytest.fixture(scope="module")
def inputs(model):
    return model.read(EXAMPLE.left, EXAMPLE.right)


@pytest.fixture(scope="module")
def holdout(model, inputs):
    return evaluate_holdout(model.matcher, inputs, read_truth(inputs, matches=EXAMPLE.matches), np.ones(500, bool))


def missing(holdout, count):
    """As if the model had found every match but so many."""
    outcomes = Outcomes.of(holdout.outcomes.truth.matches[count:], holdout.outcomes.truth)
    return replace(holdout, outcomes=outcomes, metrics=outcomes.metrics(holdout.held_out))


@pytest.mark.parametrize(
    ("missed", "settings", "outcome"),
    [
        (0, {}, "promoted"),
        (5, {}, "promoted"),
        (30, {}, "turned_down"),
        (5, {"min_recall": 0.98}, "turned_down"),
        (5, {"approval": True}, "awaiting_approval"),
        (30, {"approval": True}, "turned_down"),
    ],
)
def test_a_challenger_must_clear_the_floors_and_not_be_worse(holdout, missed, settings, outcome):
    challenger = missing(holdout, missed)
    comparison = compare(challenger, missing(holdout, 5))
    assert comparison.champion_f1 == pytest.approx(340 / 345)
    assert judge(challenger, PromotionSettings(**settings), learned=True, rival=comparison).outcome == outcome


def test_a_diagnostic_model_is_never_promoted_and_an_unmeasured_lead_needs_a_person(holdout):
    context = replace(holdout.scored.context, matcher=replace(holdout.scored.matcher, diagnostic=True))
    diagnostic = replace(holdout, scored=replace(holdout.scored, context=context))
    assert judge(diagnostic, PromotionSettings(), learned=True, rival=None).outcome == "turned_down"
    assert judge(holdout, PromotionSettings(), learned=True, rival="No column.").outcome == "awaiting_approval"


def test_saying_yes_to_every_labelled_pair_does_not_beat_chance(holdout):
    pairs = holdout.outcomes.truth.matches
    truth = replace(holdout.outcomes.truth, kind="labels", matches=pairs[:150], non_matches=pairs[150:])
    assert [beats_chance(truth, found) for found in (pairs, pairs[::2], Pairs.none(), pairs[:140])] == [False] * 3 + [
        True
    ]


def test_a_label_that_looks_wrong_is_asked_again_and_the_rest_are_unlabelled_and_allowed(holdout, inputs):
    labels = EXAMPLE.matches[:60].assign(is_match=[0] + [1] * 59)
    truth, allowed = read_truth(inputs, labels=labels), np.arange(500) % 5 != 0
    allowed[[*truth.non_matches.left, *truth.non_matches.right]] = True
    chosen = choose_for_review(holdout.scored, truth, allowed, 20)
    assert truth.non_matches.keys[0] in chosen.pairs.keys[chosen.suspect]
    assert len(set(chosen.pairs.keys)) == 20
    assert (chosen.labels[~chosen.suspect] == -1).all()
    assert chosen.pairs.both(allowed).all()
    assert chosen.probabilities[1:].min() < 0.5 < chosen.probabilities[1:].max()


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_ids_come_back_from_a_sheet_unchanged_and_text_is_no_formula(model, tmp_path, suffix):
    left = EXAMPLE.left.assign(id=[f"{at:05}" for at in range(250)])
    inputs = model.read(left, EXAMPLE.right.assign(id="=" + EXAMPLE.right["id"]))
    truth = read_truth(inputs, labels=pd.DataFrame({"a": ["00000"], "b": ["=R001"], "is_match": [0]}))
    scored, path = evaluate_holdout(model.matcher, inputs, truth, np.ones(500, bool)).scored, tmp_path / f"s.{suffix}"
    sheet = review_sheet(inputs, scored, choose_for_review(scored, truth, np.ones(500, bool), 3)).to_pandas()
    write_table(sheet.assign(is_match="y"), path, for_people=True)
    assert suffix == "xlsx" or path.read_text().count("'=R") == 3
    answers = read_answers(inputs, read_table(path, from_people=True))
    assert len(answers.merge(sheet.assign(is_match="1"))) == 3
    with pytest.raises(InputError, match="both ways"):
        read_answers(inputs, read_table(pd.concat([answers, answers.assign(is_match="0")])))
