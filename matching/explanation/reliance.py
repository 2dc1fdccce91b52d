"""What a model relies on: the importance of fields, and partial dependence on each measure."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from matching.decisions.assignment import tie_breaks
from matching.decisions.decision import probability
from matching.explanation.charts import dependence_chart, figure, importance_chart
from matching.explanation.contributions import BITS, WHOLE, field_contributions, player_names
from matching.model.scoring import Scored
from matching.problems import InputError
from matching.records.pairs import Pairs
from matching.schema.similarity_map import WHOLE_RECORD

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

_PAIRS_OF_A_KIND, _ORDERS = 120, 8
_GRID = np.linspace(0, 1, 11).round(1)


@dataclass(frozen=True, repr=False)
class Reliance:
    importance: "pd.DataFrame"
    """`field`, its mean absolute contribution in `bits`, and its `share` of all fields', largest first."""
    partial_dependence: "pd.DataFrame"
    """`field`, `measure`, `value`, and the mean `match_weight` and `match_probability` with the measure set to it."""

    def importance_chart(self) -> "Figure":
        return figure(importance_chart(dict(zip(self.importance["field"], self.importance["share"], strict=True))))

    def dependence_chart(self) -> "Figure":
        return figure(dependence_chart(self.partial_dependence))

    def __repr__(self) -> str:
        curves = self.partial_dependence.groupby(["field", "measure"])["match_weight"]
        rises = (curves.last() - curves.first()).sort_values(key=abs, ascending=False).rename("bits from 0 to 1")
        tables = (self.importance, rises.reset_index().head(10))
        importance, measures = (table.to_string(index=False, float_format="{:.2f}".format) for table in tables)
        return f"Importance of fields\n{importance}\n\nMeasures that move the match weight most\n{measures}"


def telling_pairs(scored: Scored, matches: Pairs) -> Pairs:
    """A sample of matches and of their nearest rivals, the other candidates with the highest scores."""
    others = np.flatnonzero(~matches.holds(scored.candidates))
    if len(others) > (wanted := max(len(matches), _PAIRS_OF_A_KIND)):
        others = others[scored.log_odds[others] >= np.partition(scored.log_odds[others], -wanted)[-wanted]]
    identity = scored.records.identity
    drawn = [
        pairs[np.argsort(tie_breaks(identity[pairs.left], identity[pairs.right]))[:_PAIRS_OF_A_KIND]]
        for pairs in (matches, scored.candidates[others])
    ]
    return Pairs.union(*drawn)


def field_importance(scored: Scored, pairs: Pairs) -> list[tuple[str, float]]:
    """Each field's mean absolute contribution to the match weight, in bits, largest first."""
    sizes = np.abs(field_contributions(scored.matcher, scored.features_of(pairs), orders=_ORDERS)).mean(axis=0)
    return sorted(zip(player_names(scored.matcher), sizes.tolist(), strict=True), key=lambda item: -item[1])


def partial_dependence(scored: Scored, pairs: Pairs) -> pa.Table:
    """The pairs' mean score with one measure set to each value, and all else, rivals included, as it is."""
    matcher, calibrated = scored.matcher, scored.calibrated
    features, pressures, rows = scored.features_of(pairs), np.tile(scored.pressures_on(pairs), len(_GRID)), []
    for key, measures in matcher.similarity_map.measures.items():
        for measure in measures:
            changed = np.tile(features, (len(_GRID), 1))
            columns = [(item.key, item.measure.name) == (key, measure) for item in matcher.layout]
            changed[:, columns] = np.repeat(_GRID, len(pairs))[:, None]
            log_odds = calibrated.combine(calibrated.calibration.evidence(matcher.network.logits(changed)), pressures)
            rows += [
                {
                    "field": WHOLE if key == WHOLE_RECORD else key,
                    "measure": measure,
                    "value": value,
                    "match_weight": float(own.mean()) * BITS,
                    "match_probability": probability(own).mean(),
                }
                for value, own in zip(_GRID, log_odds.reshape(len(_GRID), -1), strict=True)
            ]
    return pa.Table.from_pylist(rows)


def reliance(scored: Scored, matches: Pairs) -> Reliance:
    if not len(pairs := telling_pairs(scored, matches)):
        raise InputError("The tables have no candidate pair to measure the model on. Give tables with some matches.")
    names, bits = zip(*field_importance(scored, pairs), strict=True)
    importance = pa.table({"field": names, "bits": bits, "share": np.array(bits) / sum(bits)})
    return Reliance(importance.to_pandas(), partial_dependence(scored, pairs).to_pandas())
