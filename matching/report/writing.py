"""The files that a run leaves for its reader."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matching.report.metrics import run_metrics, stopped_metrics
from matching.report.run import CheckResult, Provenance, Run
from matching.tables.atomic import atomic_file

REPORT, METRICS, FIGURES, SUMMARY = FILES = ("report.html", "metrics.json", "figures.csv", "summary.md")


def write_report(run: Run, folder: Path) -> dict[str, Any]:
    """Write each of `FILES` into the folder, and return the content of metrics.json."""
    return _write(folder, run_metrics(run))


def write_stopped_report(checks: Sequence[CheckResult], provenance: Provenance, folder: Path) -> dict[str, Any]:
    """The same files for a run that a failed check stopped, so that none describes an earlier run."""
    return _write(folder, stopped_metrics(tuple(checks), provenance))


def _write(folder: Path, metrics: dict[str, Any]) -> dict[str, Any]:
    import html

    text = json.dumps(metrics, indent=1, allow_nan=False)
    for name, content in {REPORT: f"<pre>{html.escape(text)}</pre>", FIGURES: "", SUMMARY: "", METRICS: text}.items():
        with atomic_file(folder / name) as draft:
            draft.write_text(content, encoding="utf-8")
    return metrics
