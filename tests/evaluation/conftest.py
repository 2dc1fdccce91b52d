from itertools import combinations, product
from types import SimpleNamespace

import pandas as pd
import pytest

import matching
from matching.examples import people


@pytest.fixture(scope="session")
def weak():
    """Settings that give a model too little to go by, so that it makes errors of every kind."""
    return {
        "similarity_map": {"first_name": ["jaro_winkler"], "last_name": ["jaro_winkler"], "city": ["discrete"]},
        "search": {"trials": 1},
        "network": {"epochs": 5, "learning_rate": 0.05, "ensemble": 1},
        "splits": {"folds": 2},
    }


@pytest.fixture(scope="session")
def taught():
    return people(250, seed=1)


@pytest.fixture(scope="session")
def fresh():
    return people(120, seed=2)


@pytest.fixture(scope="session")
def weak_linker(taught, weak):
    return matching.fit(taught.left, taught.right, taught.matches, **weak)


@pytest.fixture(scope="session")
def id_pairs():
    return lambda frame: {frozenset(pair) for pair in zip(frame.iloc[:, 0], frame.iloc[:, 1], strict=True)}


@pytest.fixture(scope="session")
def weak_deduper(taught, weak):
    return matching.fit(taught.one_table(), labels_col="entity", **weak)


@pytest.fixture(scope="session", params=["matches", "labels", "checked", "entities", "checked in one table"])
def case(request, fresh, weak_linker, weak_deduper, id_pairs):
    """A model, its arguments, and by brute force every pair whose label is known, with the model's decision."""
    kind, true, table = request.param, id_pairs(fresh.matches), fresh.one_table()
    if kind in ("entities", "checked in one table"):
        table.loc[::7, "entity"] = None
        model, given, pairs = weak_deduper, {"left": table}, list(combinations(table.id, 2))
        clusters = model.dedupe(table, threshold=0.3).groupby("cluster_id").unique_id
        found = {frozenset(pair) for _, members in clusters for pair in combinations(members, 2)}
    else:
        model, given = weak_linker, {"left": fresh.left, "right": fresh.right}
        pairs = list(product(fresh.left.id, fresh.right.id))
        found = id_pairs(model.link(**given, threshold=0.3))
    known = pd.DataFrame(pairs, columns=["one", "other"])
    known["is_match"], known["found"] = ([frozenset(pair) in listed for pair in pairs] for listed in (true, found))
    if kind == "entities":
        labelled = table.id[table.entity.notna()]
        known, given["labels_col"] = known[known.one.isin(labelled) & known.other.isin(labelled)], "entity"
    elif kind == "labels":
        known = given["labels"] = known[(known.index % 3 > 0)]
    else:
        given["matches"] = fresh.matches
    if kind.startswith("checked"):
        given["checked"] = checked = fresh.left[["id"]][:70]
        known = known[known.one.isin(checked.id) | known.other.isin(checked.id)]
    return SimpleNamespace(kind=kind, model=model, given=given, known=known)
