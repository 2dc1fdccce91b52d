"""Do 200 pairs chosen by `samewise review` help more than 200 random candidates?

    python benchmarks/review_simulation.py [--seeds 5] [--size 1500] [--count 200]

A first model learns from a few labelled pairs. The generator's truth answers both sets of questions, and each
retrained model is scored on tables of other entities.
"""

import argparse

import numpy as np
import pandas as pd

from matching.evaluation.holdout import evaluate_holdout
from matching.examples import Example, companies, people, products
from matching.labels.reading import read_truth
from matching.labels.splits import SplitSettings, make_splits
from matching.labels.truth import Truth
from matching.model.matcher import Matcher
from matching.model.scoring import score_tables
from matching.proposal.proposing import propose
from matching.records.inputs import Inputs, read_inputs
from matching.records.pairs import Pairs
from matching.selection.development import choose_candidates, develop
from matching.selection.final_fit import fit_recipe
from matching.selection.settings import TrainingSettings
from matching.upkeep.review import choose_for_review

FIRST_MATCHES, FIRST_NON_MATCHES = 50, 50
GENERATORS = {"companies": companies, "people": people, "products": products}


def tables_of(example: Example) -> tuple[Inputs, Truth]:
    inputs = read_inputs(example.left, example.right).in_id_order()
    return inputs, read_truth(inputs, matches=example.matches)


def fit(inputs: Inputs, truth: Truth, seed: int) -> Matcher:
    settings = TrainingSettings(seed=seed, relation="one_to_one", splits=SplitSettings(test=0))
    splits = make_splits(inputs, truth, settings.splits, seed=seed)
    candidates = choose_candidates(inputs, propose(inputs, truth).similarity_map, truth, splits, settings)
    return fit_recipe(develop(inputs, candidates, seed), settings.network, settings).matcher


def simulate(name: str, size: int, count: int, seed: int) -> dict[str, float]:
    rng, (inputs, whole) = np.random.default_rng(seed), tables_of(GENERATORS[name](size, seed=seed))
    other_inputs, other_truth = tables_of(GENERATORS[name](2 * size, seed=1000 + seed))

    def answered(pairs: Pairs) -> pd.DataFrame:
        ids = {column: values.to_pandas() for column, values in inputs.pair_ids(pairs).items()}
        return pd.DataFrame(ids).assign(is_match=whole.label(pairs))

    def drawn(pairs: Pairs, wanted: int) -> Pairs:
        return pairs[rng.permutation(len(pairs))[:wanted]]

    def f1(matcher: Matcher) -> float:
        return 100 * evaluate_holdout(matcher, other_inputs, other_truth, np.ones(len(other_inputs), bool)).metrics.f1

    # The first non-matches are look-alikes, as a person would list them: the candidates of a blocking on all labels.
    settings = TrainingSettings()
    splits, similarity_map = make_splits(inputs, whole, settings.splits), propose(inputs, whole).similarity_map
    alike = choose_candidates(inputs, similarity_map, whole, splits, settings).pairs
    first = Pairs.union(
        drawn(whole.matches, FIRST_MATCHES), drawn(alike[~whole.matches.holds(alike)], FIRST_NON_MATCHES)
    )
    truth = read_truth(inputs, labels=answered(first))
    matcher = fit(inputs, truth, seed)
    scored = score_tables(matcher, inputs)
    chosen = choose_for_review(scored, truth, np.ones(len(inputs), bool), count).pairs
    at_random = drawn(scored.candidates[~first.holds(scored.candidates)], count)
    return {
        "before": f1(matcher),
        "random": f1(fit(inputs, read_truth(inputs, labels=answered(Pairs.union(first, at_random))), seed)),
        "review": f1(fit(inputs, read_truth(inputs, labels=answered(first), reviewed=answered(chosen)), seed)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--size", type=int, default=1500, help="records in each table")
    parser.add_argument("--count", type=int, default=200, help="answers added")
    parser.add_argument("--data", nargs="+", choices=GENERATORS, default=list(GENERATORS))
    asked = parser.parse_args()
    for name in asked.data:
        runs = pd.DataFrame([simulate(name, asked.size, asked.count, seed) for seed in range(asked.seeds)])
        means = ", ".join(f"{column} {value:.1f}" for column, value in runs.mean().items())
        lead = runs["review"] - runs["random"]
        print(f"{name}: F1 {means}; lead {lead.mean():+.1f} ± {lead.sem():.1f}, wins {(lead > 0).sum()}/{len(runs)}")


if __name__ == "__main__":
    main()
