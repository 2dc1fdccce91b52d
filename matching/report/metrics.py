"""A run's figures as plain data: the content of metrics.json, and the rows of figures.csv."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from matching.decisions.decision import decide
from matching.evaluation.intervals import intervals
from matching.evaluation.outcomes import Outcomes
from matching.model.storage import model_id
from matching.report.run import CheckResult, Provenance, Run


def run_metrics(run: Run) -> dict[str, Any]:
    matcher, search = run.fitted.matcher, run.search
    out_of_fold, result = out_of_fold_outcomes(run), search.winner.result
    return {
        "status": "finished",
        "model": {"id": model_id(matcher), "threshold": matcher.decision.threshold, "relation": matcher.relation},
        "promoted": run.promotion.outcome == "promoted",
        "promotion": run.promotion.model_dump(mode="json"),
        "test": figures(run.holdout.outcomes, run.holdout.held_out),
        "validation": figures(out_of_fold, run.splits.validation),
        "train": figures(out_of_fold, run.splits.train),
        "search": {
            "trials": len(search.trials),
            "winner": search.winner_number,
            "cross_validated_f1": result and result.f1,
            "baselines": {name: baseline.f1 for name, baseline in search.baselines.items()},
        },
        "warnings": list(run.fitted.warnings),
        **_record(run.checks, run.provenance),
    }


def stopped_metrics(checks: tuple[CheckResult, ...], provenance: Provenance) -> dict[str, Any]:
    return {"status": "stopped", "model": None, "promoted": False, "test": None, **_record(checks, provenance)}


def figures(outcomes: Outcomes, records: np.ndarray) -> dict[str, float | None]:
    """Precision, recall and F1 over some records, with their intervals and counts. What is undefined is None."""
    metrics, values = outcomes.metrics(records), dict[str, float]()
    for name, interval in intervals(outcomes.by_entity(records)).items():
        values |= {name: getattr(metrics, name), f"{name}_low": interval.low, f"{name}_high": interval.high}
    return {name: None if math.isnan(value) else value for name, value in (values | asdict(metrics)).items()}


def out_of_fold_outcomes(run: Run) -> Outcomes:
    """The decisions on the development records, by networks that did not train on them."""
    fitted, present = run.fitted, np.zeros(len(run.inputs), bool)
    present[run.development.candidates.rows] = True
    matcher = fitted.matcher
    found = decide(
        fitted.pairs, fitted.probabilities, run.inputs.identity, matcher.relation, matcher.decision.threshold
    )
    return Outcomes.of(found.pairs, run.truth.seen_from(run.splits.development), present)


def _record(checks: tuple[CheckResult, ...], provenance: Provenance) -> dict[str, Any]:
    return {
        "checks": [check.model_dump(mode="json") for check in checks],
        **provenance.model_dump(mode="json", include={"project", "started", "fingerprints", "run_ids"}),
    }
