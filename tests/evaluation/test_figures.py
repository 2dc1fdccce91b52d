import json
import math
import tracemalloc
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.calibration import calibration_curve

import matching
from matching.blocking.plan import Blocking
from matching.evaluation.clusters import b_cubed
from matching.evaluation.curves import ScoreCounts
from matching.evaluation.evaluating import as_text
from matching.evaluation.intervals import intervals
from matching.evaluation.sweep import product_pairs
from matching.examples import people
from matching.labels.reading import read_truth
from matching.network.architecture import Outputs
from matching.network.logic import satisfiability
from matching.records.inputs import read_inputs


def test_counts_and_figures_agree_with_scikit_learn_on_the_whole_product(case):
    evaluation, true, found = case.model.evaluate(**case.given, threshold=0.3), case.known.is_match, case.known.found
    counts = [evaluation[name] for name in ("true_negatives", "false_positives", "false_negatives", "true_positives")]
    assert counts == metrics.confusion_matrix(true, found).ravel().tolist()
    assert 0.5 < evaluation.intervals["f1"].low < evaluation.f1 < evaluation.intervals["f1"].high
    for name in ("accuracy", "precision", "recall", "f1"):
        assert evaluation[name] == pytest.approx(getattr(metrics, f"{name}_score")(true, found))
    assert evaluation.mcc == pytest.approx(metrics.matthews_corrcoef(true, found))


def test_the_exhaustive_mode_ranks_every_pair_as_score_does(case):
    evaluation = case.model.evaluate(**case.given, exhaustive=True, batch_size=5000)
    chances = case.model.score(case.given["left"], case.given.get("right"), case.known).match_probability
    assert evaluation.average_precision == pytest.approx(metrics.average_precision_score(case.known.is_match, chances))
    assert evaluation.roc_auc == pytest.approx(metrics.roc_auc_score(case.known.is_match, chances))


def test_the_parts_of_a_split_add_up_to_the_whole(case):
    whole = case.model.evaluate(**case.given)
    parts = [case.model.evaluate(**case.given, only=part) for part in matching.split(**case.given, test=0.4)]
    # In one table, a pair counts a half for each of its checked records.
    names = ["true_positives", "false_positives", "true_negatives"] if case.kind != "checked in one table" else []
    assert [sum(part[name] for part in parts) for name in names] == [whole[name] for name in names]
    assert all(0 < part.true_positives < whole.true_positives for part in parts)


def test_skipped_pairs_are_non_matches_until_every_pair_is_scored(weak_linker, fresh):
    blind = matching.Model(replace(weak_linker.matcher, blocking=Blocking(required=())))
    blocked, every = (blind.evaluate(fresh.left, fresh.right, fresh.matches, exhaustive=on) for on in (False, True))
    assert blocked.missed_by_blocking == blocked.false_negatives > 20
    assert blocked.curves().iloc[-1].tolist() == [0, 84 / 120**2, 1, 1]
    assert every.missed_by_blocking == 0
    assert every.true_positives > blocked.true_positives + 10


def test_loss_and_satisfiability_are_those_of_all_pairs_at_once_for_any_batch_size(weak_linker, fresh):
    tables = fresh.left, fresh.right, fresh.matches
    examination = weak_linker.examine(*weak_linker.read_labelled(*tables))
    pairs, network = product_pairs(examination.inputs, slice(0, 120**2)), weak_linker.matcher.network
    features, labels = examination.scored.features_of(pairs), examination.truth.matches.holds(pairs)
    outputs = Outputs(*(torch.tensor(run(features))[None] for run in (network.logits, network.field_logits)))
    truth = satisfiability(outputs, torch.tensor(labels * 1.0), torch.ones(1, len(pairs))).item()
    loss = 0.75 * metrics.log_loss(labels, outputs.record[0].double().sigmoid()) + 0.25 * (1 - truth)
    for size in (700, 20_000):
        evaluation = weak_linker.evaluate(*tables, exhaustive=True, satisfiability_weight=0.25, batch_size=size)
        assert (evaluation.satisfiability, evaluation.loss) == pytest.approx((truth, loss), rel=1e-4)
    assert weak_linker.evaluate(*tables).satisfiability is None


def test_scoring_every_pair_takes_no_memory_for_the_product(weak_linker):
    example = people(700, seed=3)
    tracemalloc.start()
    weak_linker.evaluate(example.left, example.right, example.matches, exhaustive=True, batch_size=8192)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 700 * 700 * 9 * 4  # the bytes of all pairs' nine features


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.tuples(st.integers(-8, 8), st.booleans(), st.sampled_from([0.5, 1.0])), max_size=30))
def test_curves_agree_with_scikit_learn_with_ties_and_weights(rows):
    scores, labels, weights = map(np.array, zip(*rows, (1, True, 1.0), (2, False, 1.0), strict=True))
    counts = ScoreCounts.of(scores[:3], labels[:3], weights[:3]) + ScoreCounts.of(scores[3:], labels[3:], weights[3:])
    assert counts.average_precision == pytest.approx(
        metrics.average_precision_score(labels, scores, sample_weight=weights)
    )
    assert counts.roc_auc == pytest.approx(metrics.roc_auc_score(labels, scores, sample_weight=weights))
    rate, recall, _ = metrics.roc_curve(labels, scores, sample_weight=weights, drop_intermediate=False)
    precision = metrics.precision_recall_curve(labels, scores, sample_weight=weights)[0]
    for name, expected in (("false_positive_rate", rate[1:]), ("recall", recall[1:]), ("precision", precision[-2::-1])):
        assert counts.curve()[name] == pytest.approx(expected)


def test_many_distinct_scores_are_rounded_and_keep_their_figures():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 3, 250_000)
    chances = 1 / (1 + np.exp(-scores))
    labels = rng.random(len(scores)) < chances
    counts = ScoreCounts.of(scores, labels, np.ones(len(scores)))
    observed, predicted = calibration_curve(labels, chances, n_bins=10)
    assert len(counts.scores) < 30_000
    assert counts.average_precision == pytest.approx(metrics.average_precision_score(labels, scores), abs=1e-4)
    assert counts.calibration()["observed"] == pytest.approx(observed, abs=1e-3)
    assert counts.calibration()["predicted"] == pytest.approx(predicted, abs=1e-3)


def test_b_cubed_by_hand_leaves_out_records_with_no_entity():
    inputs = read_inputs(pd.DataFrame({"id": list("abcdef"), "entity": ["x", "x", "y", "y", "y", None]}))
    result = b_cubed(np.array([0, 0, 0, 3, 3, 3]), read_truth(inputs, labels_col="entity"))
    assert result.precision == pytest.approx((2 / 3 + 2 / 3 + 1 / 3 + 1 + 1) / 5)
    assert result.recall == pytest.approx((1 + 1 + 1 / 3 + 2 / 3 + 2 / 3) / 5)


def test_a_few_large_entities_without_an_error_prove_little():
    lone, large = (intervals(np.tile([size, 0.0, 0], (count, 1))) for count, size in ((1000, 1), (10, 100)))
    assert lone["precision"].low == pytest.approx(0.9975, abs=0.001)  # Jeffreys' interval for 1,000 of 1,000
    assert large["precision"].low == pytest.approx(0.783, abs=0.03)  # and for 10 of 10


def test_figures_are_printed_in_full_and_never_rounded_to_perfect():
    assert [as_text(figure) for figure in (249_999_648_900, 2.5, 1, 0.9999999)] == [
        "249,999,648,900",
        "2.5",
        "1",
        "0.9999",
    ]


def test_the_product_of_one_table_lists_each_pair_once():
    pairs = product_pairs(read_inputs(pd.DataFrame({"id": list("abcde")})), slice(2, 10))
    assert list(zip(pairs.left, pairs.right, strict=True)) == list(combinations(range(5), 2))[2:]


@pytest.mark.parametrize("exhaustive", [False, True])
def test_what_is_undefined_is_reported_as_undefined(weak_linker, fresh, exhaustive):
    tables = fresh.left[:0], fresh.right, fresh.matches[:0]
    evaluation = weak_linker.evaluate(*tables, exhaustive=exhaustive, satisfiability_weight=0)
    assert all(map(math.isnan, (evaluation.f1, evaluation.mcc, evaluation.roc_auc, evaluation.loss)))
    assert json.loads(json.dumps(evaluation.to_dict(), allow_nan=False))["precision"] is None
    assert (len(evaluation.curves()), len(evaluation.calibration()), len(weak_linker.errors(*tables))) == (0, 0, 0)


def test_a_product_too_large_to_score_is_refused_at_once(weak_linker):
    ids = pd.DataFrame({"id": np.arange(50_000).astype(str)})
    with pytest.raises(matching.InputError, match="2,500,000,000 pairs"):
        weak_linker.evaluate(ids, ids, pd.DataFrame({"left": ["1"], "right": ["1"]}), exhaustive=True)


@pytest.mark.parametrize("option", [{"batch_size": 0}, {"satisfiability_weight": 2}, {"threshold": 85}], ids=str)
def test_an_option_out_of_range_is_refused(weak_linker, fresh, option):
    with pytest.raises(matching.InputError, match=next(iter(option))):
        weak_linker.evaluate(fresh.left, fresh.right, fresh.matches, **option)
