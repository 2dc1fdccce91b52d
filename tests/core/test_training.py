import numpy as np
import pandas as pd
import pytest

import matching
from matching import InputError
from matching.examples import people, products
from matching.fitting import study


def test_a_model_links_records_it_has_never_seen(links, unseen, f1):
    assert f1(links, unseen.matches) > 0.9


def test_a_model_does_not_depend_on_row_order_or_workers(known, linker, quick, monkeypatch):
    monkeypatch.setenv("SAMEWISE_WORKERS", "1")
    shuffled = [frame.sample(frac=1, random_state=0) for frame in (known.left, known.right, known.matches)]
    assert matching.fit(*shuffled, **quick).id == linker.id


def test_fifty_checked_records_give_a_useful_model(known, unseen, quick, f1):
    matches = known.matches[:50]
    model = matching.fit(known.left, known.right, matches, checked=matches[["left_id"]], search=quick["search"])
    assert f1(model.link(unseen.left, unseen.right), unseen.matches) > 0.85
    assert model.matcher.relation == "many_to_many"


def test_a_list_that_lacks_half_its_matches_is_called_incomplete(known, quick):
    with pytest.warns(UserWarning, match="look incomplete"):
        matching.fit(known.left, known.right, known.matches[::2], **quick)


def test_the_precision_asked_for_holds_on_new_tables(quick, pairs_of):
    known, unseen = products(600, seed=1), products(600, seed=2)
    strict, loose = (
        matching.fit(known.left, known.right, known.matches, decision={"precision": wanted}, **quick)
        for wanted in (0.97, 0.5)
    )
    found = pairs_of(strict.link(unseen.left, unseen.right))
    assert len(found & pairs_of(unseen.matches)) >= 0.94 * len(found) > 0
    assert strict.threshold > loose.threshold


def test_frames_without_ids_are_matched_by_their_index(known, quick, f1):
    left, right = (side.sample(frac=1, random_state=0) for side in (known.left, known.right))
    rows = [pd.Series(side.index, side.pop("id")) for side in (left, right)]
    matches = pd.DataFrame({"l": known.matches["left_id"].map(rows[0]), "r": known.matches["right_id"].map(rows[1])})
    assert f1(matching.fit(left, right, matches, **quick).link(left, right), matches.astype(str)) > 0.9


def test_wide_sparse_tables_with_values_in_the_wrong_column_are_matched(known, unseen, quick, f1):
    def scattered(frame, seed):
        rng = np.random.default_rng(seed)
        frame, moved = frame.copy(), rng.random(len(frame)) < 0.3
        frame.loc[moved, ["first_name", "last_name"]] = frame.loc[moved, ["last_name", "first_name"]].to_numpy()
        sparse = np.where(rng.random((30, len(frame))) < 0.03, rng.choice(list("abcdef"), (30, len(frame))), None)
        return frame.assign(**{f"extra {at}": values for at, values in enumerate(sparse)})

    model = matching.fit(scattered(known.left, 0), scattered(known.right, 1), known.matches, **quick)
    assert f1(model.link(scattered(unseen.left, 2), scattered(unseen.right, 3)), unseen.matches) > 0.88


def test_text_without_spaces_blocks_and_matches(table, quick, f1):
    def example(seed):
        letters = np.random.default_rng(seed).integers(0x4E00, 0x4F00, (200, 9))
        names = ["".join(map(chr, row)) for row in letters]
        damaged = ["新" + name[:4] + name[5:8] for name in names]
        left, right = table("L", name=names), table("R", name=damaged)
        return left, right, pd.DataFrame({"l": left["id"], "r": right["id"]})

    left, right, matches = example(1)
    assert f1(matching.fit(*example(0), **quick).link(left, right), matches) > 0.97


def test_too_few_labels_are_refused_with_what_is_needed(known, quick):
    for matches in (known.matches[:5], known.matches[:0]):
        with pytest.raises(InputError, match=r"needs 10\. Label more matches"):
            matching.fit(known.left, known.right, matches, **quick)


@pytest.mark.parametrize(("answer", "message"), [(1, "all of one class"), (0, "Label more matches")])
def test_labels_of_one_class_are_refused(known, quick, answer, message):
    with pytest.raises(InputError, match=message):
        matching.fit(known.left, known.right, labels=known.matches.assign(is_match=answer), **quick)


@pytest.mark.parametrize("size", [0, 1])
def test_an_empty_or_tiny_table_cannot_be_trained_on(quick, size):
    example = people(1)
    with pytest.raises(InputError, match=r"No column can be compared|Label more matches"):
        matching.fit(example.left[:size], example.right, example.matches[:size], **quick)


@pytest.mark.parametrize("seed", [1, 3])
def test_a_briefly_trained_model_decides_as_well_as_its_folds_did(seed):
    example = people(250)
    similarity_map = {"first_name": ["jaro_winkler"], "last_name": ["jaro_winkler"], "*": ["trigram_cosine"]}
    brief = {"search": {"trials": 1}, "network": {"epochs": 2, "ensemble": 1}, "splits": {"folds": 2}, "seed": seed}
    fitted = study(example.left, example.right, example.matches, similarity_map=similarity_map, **brief).fit()
    f1 = matching.Model(fitted.matcher).evaluate(example.left, example.right, example.matches).f1
    assert f1 > fitted.out_of_fold.f1 - 0.1 > 0.4
