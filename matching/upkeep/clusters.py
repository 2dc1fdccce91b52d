"""Cluster ids that stay the same as records arrive."""

from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd
import pyarrow as pa

from matching.problems import InputError
from matching.tables import Table


@dataclass(frozen=True)
class KeptClusters:
    clusters: pa.Table
    """`unique_id` and `cluster_id`."""
    changes: pd.DataFrame
    """`change` (merge or split), `previous_cluster_id`, `cluster_id`, and the `records` that the two share."""

    @property
    def merges(self) -> int:
        """Clusters that hold records of several earlier ones."""
        return self.changes["cluster_id"][self.changes["change"] == "merge"].nunique()

    @property
    def splits(self) -> int:
        """Earlier clusters whose records are now in several."""
        return self.changes["previous_cluster_id"][self.changes["change"] == "split"].nunique()


def keep_cluster_ids(clusters: pa.Table, previous: Table) -> KeptClusters:
    """Each earlier id goes to the cluster that holds most of its records. No other cluster gets an earlier id."""
    now, before = clusters.to_pandas(), _read(previous)
    overlaps = now.merge(before).groupby(["previous_cluster_id", "cluster_id"]).size().reset_index(name="records")
    merged = overlaps["cluster_id"].duplicated(keep=False)
    split = overlaps["previous_cluster_id"].duplicated(keep=False)
    inherited = pd.concat([overlaps[~merged & ~split], _settle(overlaps[merged | split])])
    fresh = now["cluster_id"].drop_duplicates()
    fresh = fresh[~fresh.isin(inherited["cluster_id"])].sort_values()
    names = pd.concat([inherited.set_index("cluster_id")["previous_cluster_id"], _unused(fresh, before)])
    changes = pd.concat([overlaps[merged].assign(change="merge"), overlaps[split].assign(change="split")])
    changes = changes.assign(cluster_id=changes["cluster_id"].map(names))
    renamed = pa.array(now["cluster_id"].map(names), pa.string())
    return KeptClusters(
        pa.table({"unique_id": clusters["unique_id"], "cluster_id": renamed}),
        changes[["change", "previous_cluster_id", "cluster_id", "records"]].reset_index(drop=True),
    )


def _read(previous: Table) -> pd.DataFrame:
    columns = {"unique_id": previous.column("unique_id"), "previous_cluster_id": previous.column("cluster_id")}
    before = pa.table(columns).to_pandas()
    if len(bad := np.flatnonzero(before.isna().any(axis=1) | before["unique_id"].duplicated(keep=False))):
        raise InputError(
            f"{previous.name} has an empty cell or a repeated unique_id in {previous.describe_rows(bad)}."
            " Give the clusters as `dedupe` wrote them."
        )
    return before


def _settle(contested: pd.DataFrame) -> pd.DataFrame:
    """The largest overlaps first, with each earlier id and each cluster used once."""
    ranked = contested.sort_values("records", ascending=False, kind="stable")
    given, named, kept = set(), set(), []
    for at, (old, new) in enumerate(zip(ranked["previous_cluster_id"], ranked["cluster_id"], strict=True)):
        if old not in given and new not in named:
            given.add(old)
            named.add(new)
            kept.append(at)
    return ranked.iloc[kept]


def _unused(fresh: pd.Series, before: pd.DataFrame) -> pd.Series:
    """A new cluster keeps its own name, that of one of its records, with a suffix where that was in use."""
    names = pd.Series(fresh.to_numpy(), index=fresh.to_numpy(), dtype="str")
    clashing = names[names.isin(before["previous_cluster_id"])]
    taken = {*before["previous_cluster_id"], *names} if len(clashing) else set()
    for name in clashing:
        names[name] = next(f"{name}-{number}" for number in count(2) if f"{name}-{number}" not in taken)
        taken.add(names[name])
    return names
