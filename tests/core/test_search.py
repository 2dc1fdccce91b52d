import numpy as np
import pandas as pd
import pytest

from matching.examples import products
from matching.fitting import study
from matching.labels.reading import read_truth
from matching.labels.splits import make_splits
from matching.network.recipe import Recipe
from matching.selection.cross_validation import CrossValidation
from matching.selection.development import choose_candidates, develop
from matching.selection.final_fit import fit_winner, scale_of_ensemble
from matching.selection.search import run_search
from matching.selection.verdict import Trial, choose_winner

SETTINGS = {
    "search": {"trials": 12},
    "network": {"epochs": 5, "ensemble": 1, "learning_rate": 0.03},
    "splits": {"folds": 2},
}
MAP = {"title": ["jaro_winkler", "word_cosine", "rival_trigram_cosine"]}


class Interrupted(Exception):
    pass


@pytest.fixture(scope="module")
def own():
    example = products(150)
    return study(example.left, example.right, example.matches, similarity_map=MAP, **SETTINGS)


@pytest.fixture(scope="module")
def development(own):
    return own.develop()


@pytest.fixture(scope="module")
def searched(own, development):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SAMEWISE_WORKERS", "2")
        return run_search(development, own.settings)


def test_the_search_starts_from_the_default_prunes_and_has_baselines(own, searched):
    assert searched.trials[0].recipe.model_dump() == own.settings.network.model_dump()
    assert [trial.number for trial in searched.trials] == list(range(12))
    assert {trial.result is None for trial in searched.trials} == {True, False}
    assert {trial.recipe.epochs for trial in searched.trials} == {5}
    assert len(searched.baselines) == 2 and searched.finalists[0] == 0


def test_an_interrupted_search_on_one_worker_resumes_to_the_same_result(
    own, development, searched, tmp_path, monkeypatch
):
    def interrupt(trial):
        if trial.number == 2:
            raise Interrupted

    monkeypatch.setenv("SAMEWISE_WORKERS", "1")
    with pytest.raises(Interrupted):
        run_search(development, own.settings, on_trial=interrupt, checkpoints=tmp_path)
    done = {path: path.stat().st_ino for path in tmp_path.glob("*.json")}
    assert run_search(development, own.settings, checkpoints=tmp_path).model_dump() == searched.model_dump()
    assert done and {path: path.stat().st_ino for path in done} == done


def test_rearranging_the_matches_of_test_records_changes_no_trial_and_no_weight(own):
    inputs, settings = own.inputs, own.settings
    settings = settings.model_copy(update={"search": settings.search.model_copy(update={"trials": 2})})
    splits = make_splits(inputs, own.truth, settings.splits)
    tested = splits.test[own.truth.matches.left]
    listed = {name: ids.to_numpy() for name, ids in inputs.pair_ids(own.truth.matches).items()}
    listed["unique_id_r"][tested] = np.roll(listed["unique_id_r"][tested], 1)
    rearranged = read_truth(inputs, matches=pd.DataFrame(listed))
    assert (~own.truth.matches.holds(rearranged.matches)).sum() == tested.sum() > 10

    def trained(truth):
        development = develop(inputs, choose_candidates(inputs, own.similarity_map, truth, splits, settings), 0)
        result = run_search(development, settings)
        matcher = fit_winner(inputs, truth, splits, development, result.winner.recipe, settings).matcher
        return result.model_dump(), matcher.network.weights.tolist(), matcher.decision

    assert trained(rearranged) == trained(own.truth)


@pytest.mark.parametrize(
    ("folds", "validation", "winner", "reason"),
    [
        ((0.99, 0.85), 0.95, 0, "no trial beat it by more than the noise"),
        ((0.95, 0.95), 0.85, 0, "Trial 1 led it in cross-validation, but did worse on the validation split"),
        ((0.95, 0.95), 0.9, 1, "Trial 1 beat the default recipe by 5.00 points"),
    ],
)
def test_a_trial_wins_only_by_a_clear_lead_that_validation_bears_out(folds, validation, winner, reason):
    def trial(number, f1, on_validation):
        figures = dict.fromkeys(("fold_f1", "fold_train_f1", "fold_orphaned_f1"), f1)
        result = CrossValidation(**figures, validation_f1=on_validation, loss=1, threshold=0.5)
        return Trial(number=number, recipe=Recipe(), first_loss=None, result=result)

    verdict = choose_winner([trial(0, (0.9, 0.9), 0.9), trial(1, folds, validation)], {}, 3, {})
    assert verdict.winner_number == winner
    assert reason in verdict.reason


def test_hopeless_pairs_do_not_move_the_scale_of_the_ensemble():
    folds = np.linspace(5, -45, 501)
    ensemble = np.where(folds > -10, (folds - 1) / 2, 3 * folds)
    assert scale_of_ensemble(folds[None], ensemble[None], 50) == pytest.approx((2, 1))
