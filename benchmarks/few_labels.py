"""F1 on unseen tables after training on 50, 200 and all of the matches.

    python benchmarks/few_labels.py FOLDER... [--draws 3]

A folder holds train/ and test/, each with left.csv, right.csv and matches.csv. Left records are checked in random
order until that many matches are found. The figure is the mean over the draws, with the default recipe.
"""

import argparse
from pathlib import Path
from statistics import mean

import pandas as pd
from measuring import print_header, print_row

import matching

COUNTS = (50, 200)


def f1(folder: Path, count: int | None, seed: int) -> float:
    left, right, matches = (
        pd.read_csv(folder / f"train/{name}.csv", dtype=str) for name in ("left", "right", "matches")
    )
    checked = None
    if count:
        order = left[["id"]].sample(frac=1, random_state=seed)
        checked = order[order["id"].isin(matches.iloc[:, 0]).cumsum() <= count]
        matches = matches[matches.iloc[:, 0].isin(checked["id"])]
    model = matching.fit(left, right, matches, checked=checked, search={"trials": 1}, seed=seed)
    return model.evaluate(*(folder / f"test/{name}.csv" for name in ("left", "right", "matches"))).f1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--draws", type=int, default=3)
    asked = parser.parse_args()
    print_header("Set", *(f"{count} matches" for count in COUNTS), "All")
    for folder in asked.folders:
        means = [mean(f1(folder, count, seed) for seed in range(asked.draws)) for count in (*COUNTS, None)]
        print_row([folder.name, *(f"{100 * value:.1f}" for value in means)])
