import numpy as np
import pandas as pd
import pytest

import matching


@pytest.fixture(scope="module")
def refute():
    """A match has the same `name`, but for one letter. `colour` is drawn at random for each record."""
    rng, ids = np.random.default_rng(0), np.arange(200).astype(str)
    letters, tables = rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (260, 12)), []
    for rows in (letters[:200], letters[60:]):
        names = ["".join(np.delete(row, rng.integers(12))) for row in rows]
        colours = rng.choice(["red", "green", "blue", "white", "black"], 200)
        tables.append(pd.DataFrame({"id": ids, "name": names, "colour": colours, "planet": "Earth"}))
    tables.append(pd.DataFrame({"left": ids[60:], "right": ids[:140]}))
    options = {
        "similarity_map": {"name": ["levenshtein", "jaro"], "colour": ["discrete"], "planet": ["notmissing"]},
        "splits": {"folds": 2},
        "network": {"epochs": 8, "learning_rate": 0.05, "ensemble": 1},
    }
    return lambda **claim: (matching.refute(*tables, **options, **claim), tables)


def test_a_necessary_field_is_needed_and_a_useless_one_is_not(refute):
    necessary, useless = (refute(field=field)[0] for field in ("name", "colour"))
    assert (necessary.outcome, useless.outcome) == ("needed", "not_needed")
    assert useless.verdict.startswith("'colour' is not needed")


def test_with_a_firm_penalty_the_axioms_hold_and_only_the_useless_claim_falls(refute):
    necessary, useless = (refute(field=field, scale=5)[0] for field in ("name", "colour"))
    assert useless.claim < 0.5 < 0.8 < necessary.claim
    assert min(necessary.satisfiability, useless.satisfiability) > 0.75


def test_a_diagnostic_can_be_evaluated_and_stays_marked_when_saved(refute, tmp_path):
    refutation, tables = refute(field="colour", scale=5)
    matching.Model(refutation.matcher).save(tmp_path / "model")
    loaded = matching.load(tmp_path / "model")
    evaluation = loaded.evaluate(*tables)
    assert loaded.matcher.diagnostic
    assert min(evaluation.f1, evaluation.satisfiability) > 0.7


def test_a_claim_that_is_true_of_every_pair_gets_no_verdict(refute):
    refutation, _ = refute(field="planet")
    assert (refutation.outcome, refutation.claim) == ("inconclusive", pytest.approx(1, abs=1e-3))


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({"field": "color"}, "Did you mean 'colour'"),
        ({"field": "name", "measures": ["levenstein"]}, "Did you mean 'levenshtein'"),
        ({"field": "name", "threshold": 95}, "threshold"),
    ],
)
def test_a_mistaken_claim_is_refused(refute, claim, message):
    with pytest.raises(matching.InputError, match=message):
        refute(**claim)
