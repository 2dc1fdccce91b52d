"""A shortlist learned from the network, which can judge every candidate, labelled or not."""

from collections.abc import Sequence

import numpy as np

from matching.blocking.plan import Shortlist
from matching.decisions.crowding import sigmoid
from matching.features.layout import Feature
from matching.features.rivals import margin_columns, rival_columns
from matching.selection.development import WHOLE, Development
from matching.selection.folds import fit_linear

_HOPEFUL_EVIDENCE, _EXPECTED_SHARE_LOST = -4.0, 0.0005
_FEWEST_HOPEFUL, _MOST_FITTED = 500, 100_000
_MOST_KEPT = 0.6  # any more, and the time saved is not worth a single match


def learn_shortlist(development: Development, kept_layout: Sequence[Feature], evidence: np.ndarray) -> Shortlist | None:
    """`evidence` is the network's for each candidate, out of fold, and `kept_layout` the columns that it reads."""
    layout, rows = development.candidates.layout, np.flatnonzero(development.is_candidate)
    hopeful = evidence >= _HOPEFUL_EVIDENCE
    if not len(rival_columns(kept_layout)) or hopeful.sum() < _FEWEST_HOPEFUL:
        return None
    figures = development.features[np.ix_(rows, [at for at in rival_columns(layout) if layout[at] in kept_layout])]
    margins = development.margins[WHOLE, rows][:, [layout[at] in kept_layout for at in margin_columns(layout)]]
    some = slice(None, None, len(rows) // _MOST_FITTED + 1)
    terms = np.hstack([figures[some], margins[some]])
    unbounded = Shortlist(weights=fit_linear(terms, hopeful[some], np.ones(len(terms)))[:-1].tolist(), floor=0)
    scores = unbounded.scores(figures, margins)
    floor = float(np.quantile(scores, _EXPECTED_SHARE_LOST, weights=sigmoid(evidence) * hopeful, method="inverted_cdf"))
    return unbounded.model_copy(update={"floor": floor}) if (scores >= floor).mean() <= _MOST_KEPT else None
