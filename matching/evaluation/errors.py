"""Every false positive and false negative, worst first, with its cause."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from matching.decisions.assignment import tie_breaks
from matching.decisions.decision import probability
from matching.evaluation.examination import Examination
from matching.labels.truth import exclusive_sides
from matching.model.results import pair_table
from matching.records.inputs import Inputs
from matching.records.pairs import Pairs
from matching.schema.similarity_map import SimilarityMap

CAUSES = (
    *("never_a_candidate", "lost_to_a_rival", "split_by_clustering", "below_threshold"),
    *("joined_by_clustering", "above_threshold"),
)


@dataclass(frozen=True)
class Errors:
    pairs: Pairs
    true: np.ndarray
    """True for a false negative, and false for a false positive."""
    log_odds: np.ndarray
    causes: np.ndarray
    """Positions in `CAUSES`."""


def find_errors(examination: Examination) -> Errors:
    outcomes, scored = examination.outcomes, examination.scored
    wrong = (outcomes.found != outcomes.true) & (examination.weights(outcomes.pairs) > 0)
    pairs, true = outcomes.pairs[wrong], outcomes.true[wrong]
    log_odds, identity = scored.log_odds_of(pairs), scored.records.identity
    order = np.lexsort((tie_breaks(identity[pairs.left], identity[pairs.right]), np.where(true, log_odds, -log_odds)))
    return Errors(pairs[order], true[order], log_odds[order], _causes(examination, pairs, true, log_odds)[order])


def _causes(examination: Examination, pairs: Pairs, true: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    is_candidate, reaches = examination.scored.candidates.holds(pairs), probability(log_odds) >= examination.threshold
    applies = {
        "never_a_candidate": true & ~is_candidate,
        "lost_to_a_rival": true & _outdone(examination, pairs),
        "split_by_clustering": true & reaches,
        "below_threshold": true,
        "joined_by_clustering": ~(reaches & is_candidate),
        "above_threshold": ~true,
    }
    return np.argmax([applies[cause] for cause in CAUSES], axis=0)


def _outdone(examination: Examination, pairs: Pairs) -> np.ndarray:
    """Whether a record of the pair went to another partner, which rules the pair out or presses it below."""
    scored, links = examination.scored, examination.found
    if not scored.records.two_tables:
        return np.zeros(len(pairs), bool)
    linked, taken = np.zeros((2, len(scored.records)), bool)
    linked[links.left] = linked[links.right] = True
    taken[links.left], taken[links.right] = exclusive_sides(scored.matcher.decision.relation)
    unrivalled = scored.calibrated.combine(scored.calibrated.evidence, np.zeros((2, 1)))
    would_pass = scored.candidates[probability(unrivalled) >= examination.threshold].holds(pairs)
    return pairs.either(taken) | (pairs.either(linked) & would_pass)


def error_table(examination: Examination) -> pa.Table:
    errors = find_errors(examination)
    table = pair_table(examination.inputs, errors.pairs, errors.log_odds)
    table = table.append_column("true_label", pa.array(errors.true.astype(np.int8)))
    table = table.append_column("error_type", pa.array(["false_positive", "false_negative"]).take(table["true_label"]))
    table = table.append_column("cause", pa.array(CAUSES).take(errors.causes))
    return with_records(table, examination.inputs, errors.pairs, examination.scored.matcher.similarity_map)


def with_records(table: pa.Table, inputs: Inputs, pairs: Pairs, similarity_map: SimilarityMap) -> pa.Table:
    """Adds both records as `name_l` and `name_r`: compared columns side by side, and then the others."""
    sources, rows = (inputs.tables[0], inputs.tables[-1]), (pairs.left, pairs.right - inputs.first_position(-1))
    compared = [
        (side, sources[side].find(name) or name)
        for field in similarity_map.fields
        for side in (0, 1)
        for name in field.sides[side]
    ]
    others = [(side, name) for side in (0, 1) for name in sources[side].columns if name != inputs.id_columns[-side]]
    for side, name in dict.fromkeys(compared + others):
        title = f"{name}_{'lr'[side]}"
        while title in table.column_names:
            title = f"record_{title}"
        table = table.append_column(title, sources[side].column(name).take(rows[side]))
    return table
