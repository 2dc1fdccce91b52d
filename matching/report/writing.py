"""The files that a run leaves for its reader."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import jinja2
from plotly.offline import get_plotlyjs

from matching.report import wording
from matching.report.content import report_content
from matching.report.metrics import figures_csv, run_metrics, stopped_metrics
from matching.report.run import CheckResult, Provenance, Run
from matching.report.samples import samples_of
from matching.tables.atomic import atomic_file

REPORT, METRICS, FIGURES, SUMMARY = FILES = ("report.html", "metrics.json", "figures.csv", "summary.md")


def write_report(run: Run, folder: Path) -> dict[str, Any]:
    """Write each of `FILES` into the folder, and return the content of metrics.json."""
    samples = samples_of(run)
    metrics, content = run_metrics(run, samples), report_content(run, samples)
    content |= {"model": metrics["model"], "checks": run.checks, "provenance": run.provenance, "plotly": get_plotlyjs()}
    _write(folder, metrics, "report", content)
    return metrics


def write_stopped_report(checks: Sequence[CheckResult], provenance: Provenance, folder: Path) -> dict[str, Any]:
    """The same files for a run that a failed check stopped, so that none describes an earlier run."""
    metrics = stopped_metrics(checks, provenance)
    _write(folder, metrics, "stopped", {"checks": checks, "provenance": provenance})
    return metrics


def _write(folder: Path, metrics: dict[str, Any], template: str, content: dict[str, Any]) -> None:
    texts = {
        REPORT: _templates(autoescape=True).get_template(f"{template}.html").render(content),
        METRICS: json.dumps(metrics, indent=1, allow_nan=False) + "\n",
        FIGURES: figures_csv(metrics),
        SUMMARY: _templates(finalize=wording.markdown_text).get_template(f"{template}.md").render(content),
    }
    # No file takes its place until all are written, so a failure leaves those of the last run together.
    with ExitStack() as stack:
        for name, text in texts.items():
            stack.enter_context(atomic_file(folder / name)).write_text(text, encoding="utf-8")


def _templates(**escaping: Any) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("matching.report"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **escaping,
    )
    formats = (wording.percent, wording.score, wording.points, wording.counted, wording.in_a_thousand)
    templates.filters |= {function.__name__: function for function in formats} | {"number": wording.count}
    return templates
