"""Cross-validated F1 of the default recipe without each group of measures, beside the baselines.

    python benchmarks/ablation.py FOLDER...

A folder holds left.csv and right.csv with matches.csv or labels.csv, or table.csv with an `entity` column.
"""

import argparse
from pathlib import Path
from typing import Any

from measuring import print_header, print_row

from matching.compute.threads import in_threads
from matching.fitting import study
from matching.network.recipe import Recipe
from matching.selection.baselines import BASELINES, cross_validate_baseline
from matching.selection.cross_validation import cross_validate_recipe
from matching.selection.folds import make_cross_validation
from matching.selection.verdict import LEAN

WITHOUT = {
    "All": (),
    "No edits": ("edits",),
    "No rarity": ("rarity",),
    "No rivals": ("rivals",),
    "No whole record": ("whole_record",),
    "No numbers": ("numbers",),
    "Lean": LEAN,
}


def tables_in(folder: Path) -> dict[str, Any]:
    if (folder / "table.csv").exists():
        return {"left": folder / "table.csv", "labels_col": "entity"}
    files = {name: folder / f"{name}.csv" for name in ("left", "right", "matches", "labels")}
    return {name: file for name, file in files.items() if file.exists()}


def figures(folder: Path) -> list[str]:
    development = study(**tables_in(folder)).develop()
    folds = make_cross_validation(development, development.candidates.splits.development, 5, seed=0)
    results = [
        *in_threads(lambda groups: cross_validate_recipe(folds, Recipe(without=groups), 0), WITHOUT.values()),
        *in_threads(lambda name: cross_validate_baseline(folds, name, 0), BASELINES),
    ]
    return [f"{100 * result.f1:.1f}" for result in results]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    folders = parser.parse_args().folders
    print_header("Set", *WITHOUT, *map(str.capitalize, BASELINES))
    for folder in folders:
        print_row(["/".join([part for part in folder.parts if part != "train"][-2:]), *figures(folder)])
