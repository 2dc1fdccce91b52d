import numpy as np
import pandas as pd
import pytest

import matching
from matching.examples import people
from matching.features.layout import feature_layout
from matching.features.matrix import similarities
from matching.features.rarity import count_rarity
from matching.records.inputs import read_inputs
from matching.records.pairs import Pairs
from matching.records.prepared import prepare


@pytest.fixture(scope="session")
def quick():
    """Settings for a fit that takes a moment."""
    return {"search": {"trials": 1}, "network": {"epochs": 6, "ensemble": 2}, "splits": {"folds": 2}}


@pytest.fixture(scope="session")
def known():
    return people(300, seed=1)


@pytest.fixture(scope="session")
def unseen():
    return people(300, seed=2)


@pytest.fixture(scope="session")
def linker(known, quick):
    return matching.fit(known.left, known.right, known.matches, **quick)


@pytest.fixture(scope="session")
def deduper(known, quick):
    return matching.fit(known.one_table(), labels_col="entity", **quick)


@pytest.fixture(scope="session")
def links(linker, unseen):
    return linker.link(unseen.left, unseen.right)


@pytest.fixture(scope="session")
def pairs_of():
    return lambda frame: set(zip(frame.iloc[:, 0], frame.iloc[:, 1], strict=True))


@pytest.fixture(scope="session")
def f1(pairs_of):
    return lambda found, true: 2 * len(pairs_of(found) & pairs_of(true)) / (len(found) + len(true))


@pytest.fixture(scope="session")
def table():
    """A table of the given columns, whose ids are a prefix and the row number."""

    def make(prefix, count=None, **columns):
        count = len(next(iter(columns.values()))) if count is None else count
        return pd.DataFrame({"id": [f"{prefix}{row}" for row in range(count)], **columns})

    return make


@pytest.fixture(scope="session")
def compare(table):
    """Each measure's figures for the n-th left record with the n-th right one. A list is the one column `x`."""

    def figures(left, right, measures, **settings):
        sides = [side if isinstance(side, dict) else {"x": side} for side in (left, right)]
        similarity_map = matching.SimilarityMap(
            dict.fromkeys(sides[0], ("discrete",)) | {"x": measures}, fields={"x": settings}
        )
        records = prepare(read_inputs(table("L", **sides[0]), table("R", **sides[1])), similarity_map)
        layout, rows = feature_layout(similarity_map, symmetric=False), np.arange(records.left_count)
        rarity = count_rarity(records, layout, len(records.distinct_rows))
        matrix = similarities(records, Pairs.of(rows, rows + len(rows)), layout, rarity)
        return {
            item.name.removeprefix("x: "): matrix[:, at].tolist() for at, item in enumerate(layout) if item.key == "x"
        }

    return figures
