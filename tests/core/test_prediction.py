from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import matching
from matching import InputError
from matching.blocking.plan import Blocking, Key, Part
from matching.examples import people

IDS = ["unique_id_l", "unique_id_r"]


def in_order(frame):
    return frame.sort_values(list(frame.columns[:2]), ignore_index=True)


def test_a_weight_is_the_log2_odds_and_the_threshold_itself_matches(linker, unseen, links):
    assert list(links.columns) == [*IDS, "match_weight", "match_probability"]
    assert links["match_probability"].to_numpy() == pytest.approx(1 / (1 + 2.0 ** -links["match_weight"].to_numpy()))
    edge = links["match_probability"].nsmallest(20).max()
    assert linker.link(unseen.left, unseen.right, threshold=edge)["match_probability"].min() == edge


def test_links_do_not_depend_on_row_order_workers_or_chunks(linker, unseen, links, monkeypatch):
    monkeypatch.setenv("SAMEWISE_WORKERS", "3")
    monkeypatch.setattr("matching.model.scoring.PAIRS_AT_A_TIME", 999)
    assert_frame_equal(linker.link(unseen.left, unseen.right), links, check_exact=True)
    shuffled = linker.link(unseen.left.sample(frac=1, random_state=0), unseen.right[::-1])
    assert_frame_equal(in_order(shuffled), in_order(links))


def test_clusters_and_their_names_do_not_depend_on_row_order(deduper, unseen):
    records = unseen.one_table()
    assert_frame_equal(in_order(deduper.dedupe(records[::-1])), in_order(deduper.dedupe(records)))


def test_scores_within_one_table_do_not_depend_on_which_record_comes_first(deduper, unseen):
    records, pairs = unseen.one_table(), unseen.matches
    assert_frame_equal(deduper.score(records[::-1], None, pairs), deduper.score(records, None, pairs))


def test_columns_may_come_in_another_order_case_or_spacing(linker, unseen, links):
    right = unseen.right.iloc[:, ::-1].rename(columns=lambda name: name.upper().replace("_", " ")).assign(extra="x")
    assert_frame_equal(linker.link(unseen.left, right), links)


def test_a_missing_column_is_named(linker, unseen):
    with pytest.raises(InputError, match=r"the right table has no column 'email'\. Did you mean 'emial'"):
        linker.link(unseen.left, unseen.right.rename(columns={"email": "emial"}))


def test_the_same_id_in_both_tables_means_nothing(linker, unseen, links, pairs_of):
    found = linker.link(unseen.left, unseen.right.assign(id=unseen.right["id"].str.replace("R", "L")))
    assert pairs_of(found) == {(left, right.replace("R", "L")) for left, right in pairs_of(links)}


def test_a_table_linked_with_itself_pairs_each_record_with_its_copy(linker, unseen, pairs_of):
    assert pairs_of(linker.link(unseen.left, unseen.left)) == {(one, one) for one in unseen.left["id"]}


def test_a_score_does_not_depend_on_the_other_pairs_asked(linker, unseen, links):
    strangers = pd.DataFrame({IDS[0]: unseen.left["id"], IDS[1]: unseen.right["id"]})
    asked = pd.concat([links[IDS], strangers, links[IDS][:3]], ignore_index=True)
    scored = linker.score(unseen.left, unseen.right, asked)
    assert_frame_equal(scored[: len(links)], links.assign(is_match=np.int8(1)), check_exact=True)
    few = linker.score(unseen.left, unseen.right, asked[::-50])
    assert_frame_equal(few, scored[::-50].reset_index(drop=True), check_exact=True)


def test_pairs_to_score_need_no_header(linker, unseen, links, tmp_path):
    links[IDS][:2].to_csv(tmp_path / "pairs.csv", header=False, index=False)
    assert_frame_equal(linker.score(unseen.left, unseen.right, tmp_path / "pairs.csv")[IDS], links[IDS][:2])


def test_a_look_up_does_not_depend_on_its_batch(linker, unseen, tmp_path, f1):
    index = linker.index(unseen.right)
    together = linker.suggest(unseen.left, index)
    assert f1(together[together["match_probability"] >= 0.5], unseen.matches) > 0.9
    index.save(tmp_path / "index")
    alone = [linker.suggest(unseen.left[row : row + 1], index=tmp_path / "index") for row in range(8)]
    expected = together[together[IDS[0]].isin(unseen.left["id"][:8])]
    assert_frame_equal(pd.concat(alone, ignore_index=True), expected, check_exact=True)


@pytest.mark.parametrize(("left", "right"), [(0, 0), (0, 5), (5, 0)])
def test_an_empty_table_gives_an_empty_result(linker, unseen, links, left, right):
    tables = unseen.left[:left], unseen.right[:right]
    assert_frame_equal(linker.link(*tables), links[:0])
    assert linker.suggest(*tables).empty
    assert linker.suggest(tables[0], linker.index(tables[1])).empty


@pytest.mark.parametrize("size", [0, 1])
def test_a_table_of_one_record_or_none_is_its_own_clusters(deduper, unseen, size):
    assert deduper.dedupe(unseen.left[:size])["cluster_id"].tolist() == unseen.left["id"][:size].tolist()


def test_one_record_finds_its_one_partner(linker, unseen, links, pairs_of):
    best = links.nlargest(1, "match_weight")
    sides = [side[side["id"].isin(best[name])] for side, name in zip((unseen.left, unseen.right), IDS, strict=True)]
    assert pairs_of(linker.link(*sides)) == pairs_of(best)


def test_records_with_no_values_match_nothing(linker, deduper, unseen):
    blank = unseen.left[:40].assign(**dict.fromkeys(unseen.left.columns[1:], " "))
    assert linker.link(blank, blank).empty
    assert deduper.dedupe(blank)["cluster_id"].is_unique


def test_a_placeholder_merges_nobody(deduper, unseen):
    sharing = {"email": "none@x.test", "birth_date": "1900-01-01"}
    records = pd.concat([unseen.left.assign(**sharing), unseen.right])
    blanked = pd.concat([unseen.left.assign(**dict.fromkeys(sharing)), unseen.right])
    assert_frame_equal(deduper.dedupe(records), deduper.dedupe(blanked))


@pytest.mark.parametrize("threshold", [None, 0.8])
def test_two_thousand_identical_records_end_as_one_cluster(deduper, unseen, threshold):
    copies = unseen.left.dropna().iloc[[0] * 2000].assign(id=[f"copy{at}" for at in range(2000)])
    clusters = deduper.dedupe(pd.concat([copies, unseen.left]), threshold=threshold)["cluster_id"]
    assert clusters[:2000].nunique() == 1
    without_copies = deduper.dedupe(unseen.left, threshold=threshold)["cluster_id"]
    assert abs(clusters[2000:].nunique() - without_copies.nunique()) <= 1


def test_look_ups_are_screened_and_the_same_in_any_chunks(quick, unseen, f1, monkeypatch):
    known = people(900, seed=3)
    matcher = matching.fit(known.left, known.right, known.matches, **quick).matcher
    initials = [Key(parts=(Part(field=field, cut="prefix", size=1),)) for field in ("last_name", "city", "street")]
    model = matching.Model(replace(matcher, blocking=Blocking(required=initials, screen=matcher.blocking.screen)))
    index = model.index(unseen.right)
    every = model.suggest(unseen.left, index, 1000)
    assert f1(every[every["match_probability"] >= 0.5], unseen.matches) > 0.9
    assert every.groupby(IDS[0]).size().reindex(unseen.left["id"]).min() >= 3
    monkeypatch.setattr("matching.model.index._RECORDS_AT_A_TIME", 64)
    assert_frame_equal(model.suggest(unseen.left, index, 1000), every, check_exact=True)
    monkeypatch.setattr("matching.model.index.lowest_passing", lambda *_: -np.inf)
    assert len(model.suggest(unseen.left, index, 1000)) > 2 * len(every)
