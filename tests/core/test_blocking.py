import numpy as np
import pytest

import matching
from matching import InputError, SimilarityMap
from matching.blocking.candidates import find_candidates
from matching.blocking.plan import Blocking, Key, Neighbours, Part
from matching.examples import products
from matching.features.layout import feature_layout
from matching.features.rarity import count_rarity
from matching.fitting import study
from matching.model.scoring import score_tables
from matching.records.inputs import read_inputs
from matching.records.pairs import Pairs
from matching.records.prepared import prepare
from matching.tables import read_table


def candidates(tables, *blockers, kind="category"):
    similarity_map = SimilarityMap({"x": ["discrete"], "id": ["discrete"]}, fields={"x": {"type": kind}})
    records = prepare(read_inputs(*tables), similarity_map)
    rarity = count_rarity(records, feature_layout(similarity_map, symmetric=False), len(records))
    found = find_candidates(records, similarity_map, Blocking(required=blockers), rarity)
    return list(zip(found.left.tolist(), found.right.tolist(), strict=True))


def key(**part):
    return Key(parts=(Part(field="x", **part),))


def test_a_key_pairs_equal_values_across_the_tables_and_never_missing_ones(table):
    tables = table("L", x=["a", "a", None]), table("R", x=["a", "b", None])
    assert candidates(tables, key()) == [(0, 3), (1, 3)]


def test_shifted_windows_keep_the_dates_that_a_boundary_parts(table):
    days = table("r", x=[str(day) for day in np.datetime64("2024-01-01") + np.arange(20)])
    found = candidates([days], *(key(cut="window", size=4, shifted=shifted) for shifted in (False, True)), kind="date")
    assert {(day, day + 1) for day in range(19)} <= set(found)
    assert max(right - left for left, right in found) == 3


@pytest.mark.parametrize("blocker", [key(), Neighbours(field="x")])
def test_one_common_value_keeps_the_work_linear(table, blocker):
    found = candidates([table("r", x=["london"] * 5000 + ["leeds"] * 2)], blocker)
    assert (5000, 5001) in found
    assert len(found) < 30 * 5000


def test_learned_blocking_keeps_the_matches_of_new_tables(linker, unseen):
    inputs = linker.read(unseen.left, unseen.right)
    found = score_tables(linker.matcher, inputs).candidates
    matches = Pairs.of(*inputs.pair_ends(read_table(unseen.matches)))
    assert found.holds(matches).mean() >= 0.99
    assert len(found) < 300 * 300 / 4


def test_large_tables_run_spare_keys_only_beside_text_neighbours():
    text, other_text, spare = Neighbours(field="x"), Neighbours(field="y"), key(cut="first_word")
    assert Blocking(required=(key(),), spare=(spare, text)).blockers(1000) == (key(), spare, text)
    assert Blocking(required=(key(),), spare=(spare, text)).blockers(10**6) == (key(),)
    assert Blocking(required=(text,), spare=(spare, other_text)).blockers(10**6) == (text, spare)


def test_a_shortlist_drops_most_pairs_of_large_tables_and_changes_no_score(quick, tmp_path, monkeypatch):
    known, unseen = products(800, seed=1), products(800, seed=2)
    matching.fit(known.left, known.right, known.matches, **quick).save(tmp_path)
    model = matching.load(tmp_path)
    inputs = model.read(unseen.left, unseen.right)
    every = score_tables(model.matcher, inputs)
    monkeypatch.setattr(Blocking, "shortlist_for", lambda blocking, record_count: blocking.shortlist)
    few = score_tables(model.matcher, inputs)
    assert len(few.candidates) < len(every.candidates) / 2
    assert few.candidates.holds(every.decided(model.threshold).pairs).mean() >= 0.995
    assert np.array_equal(few.logits, every.logits[every.candidates.find(few.candidates)])


def test_a_key_of_the_users_own_adds_all_its_pairs(known):
    own = study(known.left, known.right, known.matches, blocking={"keys": [["first_name"]], "neighbours": 1})
    found = own.inputs.pair_ids(own.develop().candidates.pairs)
    sides = [side.dropna(subset="first_name") for side in (known.left, known.right)]
    namesakes = sides[0].merge(sides[1], on="first_name")
    wanted = set(zip(namesakes["id_x"], namesakes["id_y"], strict=True))
    assert wanted and wanted <= set(zip(*(ids.to_pylist() for ids in found.values()), strict=True))


@pytest.mark.parametrize(
    ("blocking", "message"),
    [
        ({"keys": [["frist_name"]]}, "Did you mean 'first_name'"),
        ({"keys": [[]]}, "blocking.keys"),
        ({"neighbours": 0}, "blocking.neighbours"),
        ({"neighbours": 10**9}, "blocking.neighbours"),
    ],
)
def test_a_mistake_in_the_blocking_settings_is_named(known, blocking, message):
    with pytest.raises(InputError, match=message):
        study(known.left, known.right, known.matches, blocking=blocking).develop()


def test_too_many_candidates_are_refused_before_any_is_made(table):
    with pytest.raises(InputError, match="1,000,000,000 candidate pairs or more, past the limit"):
        candidates([table("r", x=["a"] * 1000)], Neighbours(field="x", count=1_000_000))
