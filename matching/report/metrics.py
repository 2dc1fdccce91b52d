"""A run's figures as plain data: the content of metrics.json and of figures.csv."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from matching.model.storage import model_id
from matching.report.run import CheckResult, Provenance, Run
from matching.report.samples import Samples

_BASES = {"train": "out of fold", "validation": "out of fold", "test": "final model"}
_COLUMNS = (
    *(f"{name}{end}" for name in ("precision", "recall", "f1") for end in ("", "_low", "_high")),
    *("true_positives", "false_positives", "false_negatives"),
)


def run_metrics(run: Run, samples: Samples) -> dict[str, Any]:
    matcher, search, result = run.fitted.matcher, run.search, run.search.winner.result
    return {
        "status": "finished",
        "model": {"id": model_id(matcher), "threshold": matcher.decision.threshold, "relation": matcher.relation},
        "promoted": run.promotion.outcome == "promoted",
        "promotion": run.promotion.model_dump(mode="json"),
        **{split: getattr(samples, split).figures for split in reversed(_BASES)},
        "search": {
            "trials": len(search.trials),
            "winner": search.winner_number,
            "cross_validated_f1": result and result.f1,
            "baselines": {name: baseline.f1 for name, baseline in search.baselines.items()},
        },
        "warnings": list(run.fitted.warnings),
        **_record(run.checks, run.provenance),
    }


def stopped_metrics(checks: Sequence[CheckResult], provenance: Provenance) -> dict[str, Any]:
    return {"status": "stopped", "model": None, "promoted": False, "test": None, **_record(checks, provenance)}


def figures_csv(metrics: dict[str, Any]) -> str:
    """A row for each split that was measured. An undefined figure is an empty cell."""
    text = io.StringIO()
    writer = csv.DictWriter(text, ["split", "basis", *_COLUMNS], lineterminator="\n")
    writer.writeheader()
    writer.writerows(
        {"split": split, "basis": basis, **metrics[split]} for split, basis in _BASES.items() if metrics.get(split)
    )
    return text.getvalue()


def _record(checks: Sequence[CheckResult], provenance: Provenance) -> dict[str, Any]:
    return {
        "checks": [check.model_dump(mode="json") for check in checks],
        **provenance.model_dump(mode="json", include={"project", "started", "fingerprints", "run_ids"}),
    }
