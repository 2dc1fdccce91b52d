from dataclasses import replace

import pandas as pd
import pytest

import matching


def test_errors_are_exactly_the_wrong_decisions_worst_first(case, id_pairs):
    errors, known = case.model.errors(**case.given, threshold=0.3), case.known
    assert len(errors) == len(id_pairs(errors)) > 0
    assert id_pairs(errors[errors.error_type == "false_positive"]) == id_pairs(known[known.found & ~known.is_match])
    assert id_pairs(errors[errors.error_type == "false_negative"]) == id_pairs(known[~known.found & known.is_match])
    assert (errors.match_probability - errors.true_label).abs().is_monotonic_decreasing
    scores = case.model.score(case.given["left"], case.given.get("right"), errors, threshold=0.3)
    assert scores.match_weight.tolist() == errors.match_weight.tolist()


def test_the_threshold_is_the_models_own_unless_given(weak_linker, fresh, id_pairs):
    for threshold in (None, 0.85):
        links = weak_linker.link(fresh.left, fresh.right, threshold=threshold)
        errors = weak_linker.errors(fresh.left, fresh.right, fresh.matches, threshold=threshold)
        assert id_pairs(errors) == id_pairs(links) ^ id_pairs(fresh.matches)


@pytest.fixture(scope="module")
def planted(weak_linker, fresh):
    """Two namesakes for Ann Lee, a true pair with nothing in common, and a misspelt one."""

    def extended(table, *rows):
        return pd.concat([table, pd.DataFrame(rows, columns=["id", "first_name", "last_name", "city"])])

    left = extended(
        fresh.left, ("ann", "Ann", "Lee", "Ely"), ("bo", "Bo", "Wu", "Ayr"), ("cy", "Cyril", "Quayle", "Rye")
    )
    right = extended(
        fresh.right,
        *[("namesake", "Ann", "Lee", "Ely"), ("ann", "Anne", "Lee", "Ely")],
        *[("bo", "Xj", "Yq", "Zv"), ("cy", "Sirl", "Quayle", "Rye")],
    )
    pairs = [("ann", "namesake", 0), ("ann", "ann", 1), ("bo", "bo", 1), ("cy", "cy", 1)]
    decision = weak_linker.matcher.decision.model_copy(update={"relation": "one_to_one"})
    model = matching.Model(replace(weak_linker.matcher, decision=decision))
    labels = pd.DataFrame(pairs, columns=["left", "right", "is_match"])
    return lambda threshold: model.errors(left, right, labels=labels, threshold=threshold).set_index("unique_id_r")


def test_each_error_names_its_cause(planted):
    causes = planted(0.05).cause.to_dict()
    assert (
        causes.items() >= {"namesake": "above_threshold", "ann": "lost_to_a_rival", "bo": "never_a_candidate"}.items()
    )
    assert planted(1).cause["cy"] == "below_threshold"


def test_an_error_shows_its_score_and_both_records(planted):
    errors = planted(0.5).reset_index()
    assert list(errors.columns[2:9]) == [
        *("match_weight", "match_probability", "true_label", "error_type", "cause", "first_name_l", "first_name_r")
    ]
    lost = errors.set_index("unique_id_l").loc["bo"]
    assert (lost.last_name_l, lost.last_name_r, lost.true_label) == ("Wu", "Yq", 1)
    assert 0 < lost.match_probability < 0.1


def test_errors_of_clusters_say_when_the_cluster_overruled_the_pair(weak_deduper, taught):
    errors = weak_deduper.errors(taught.one_table(), labels_col="entity", threshold=0.05)
    reaches = (errors.match_probability >= 0.05).groupby(errors.cause).agg(set)
    assert reaches["above_threshold"] == reaches["split_by_clustering"] == {True}
    assert False in reaches["joined_by_clustering"]


def test_compare_lists_the_pairs_that_only_one_model_matches(weak_linker, fresh, id_pairs):
    decision = weak_linker.matcher.decision.model_copy(update={"threshold": 0.999})
    strict, tables = matching.Model(replace(weak_linker.matcher, decision=decision)), (fresh.left, fresh.right)
    comparison = matching.compare(strict, weak_linker, *tables, fresh.matches)
    assert id_pairs(comparison.differences) == id_pairs(strict.link(*tables)) ^ id_pairs(weak_linker.link(*tables))
    assert set(comparison.differences.matched_by) == {"second"}
    assert comparison.second.f1 == weak_linker.evaluate(*tables, fresh.matches).f1
    assert comparison.interval.low < comparison.lead < comparison.interval.high < 0
    assert comparison.verdict.startswith("The second model is better.")


def test_a_model_does_not_differ_from_itself(case):
    comparison = matching.compare(case.model, case.model, **case.given)
    assert (comparison.lead, comparison.interval.low, comparison.interval.high) == (0, 0, 0)
    assert comparison.verdict == "The models make the same decisions."
