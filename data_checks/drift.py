"""New tables set against the profile of those that the champion was trained on."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from data_checks.findings import Finding
from data_checks.suite import Rule, run_suite, within
from matching.upkeep.profile import ColumnProfile, DriftSettings, ScoreProfile, TableProfile

_LENGTH_RATIO, _FEWER_ROWS, _MORE_ROWS = 1.33, 0.98, 2
_TOO_SPARSE_TO_JUDGE = 0.05
_WAY_OUT = (
    "Mend the export. If the change is meant, train once with --accept-drift, or loosen `drift` in samewise.yaml."
)


@dataclass(frozen=True)
class _Figure:
    name: str
    now: float
    then: float
    format: str
    usual: tuple[float, float]
    lowest: float = 0
    """Under this the run stops."""


def check_drift(
    name: str, now: TableProfile, then: TableProfile, settings: DriftSettings, *, rows: bool = True, stops: bool = True
) -> list[Finding]:
    """Production tables have a size of their own, so `rows` is off for them."""
    usual_rows = (_FEWER_ROWS * then.rows, _MORE_ROWS * then.rows)
    count = _Figure(f"number of rows of {name}", now.rows, then.rows, ",", usual_rows, settings.fewest_rows * then.rows)
    figures = [count] if rows else []
    for column in (column for column in now.columns if column in then.columns):
        figures += _column_figures(f"{column!r} of {name}", now.columns[column], then.columns[column], settings)
    return _check("drift", figures, stops)


def check_scores(now: ScoreProfile, then: ScoreProfile, settings: DriftSettings) -> list[Finding]:
    """Both profiles are of the champion's own scores."""
    figures = [
        _share("share of records that the champion matches", now.matched, then.matched, settings),
        _share("share of the champion's likely pairs that are doubtful", now.doubtful, then.doubtful, settings),
    ]
    return _check("score_drift", figures, stops=False)


def _column_figures(name: str, now: ColumnProfile, then: ColumnProfile, settings: DriftSettings) -> Iterator[_Figure]:
    kept = settings.least_filled
    judged = then.filled >= _TOO_SPARSE_TO_JUDGE
    yield _share(f"share of filled values in {name}", now.filled, then.filled, settings, kept * judged)
    if not (judged and now.filled):
        return
    usual = (then.length / _LENGTH_RATIO, then.length * _LENGTH_RATIO)
    yield _Figure(f"mean length of {name}", now.length, then.length, ".1f", usual)
    yield _share(f"share of numbers and dates in {name}", now.typed, then.typed, settings, kept * (then.typed > 0.8))


def _share(name: str, now: float, then: float, settings: DriftSettings, kept: float = 0) -> _Figure:
    return _Figure(name, now, then, ".0%", (then - settings.mild_shift, then + settings.mild_shift), kept * then)


def _check(topic: str, figures: list[_Figure], stops: bool) -> list[Finding]:
    rules = []
    for at, figure in enumerate(figures):
        name = f"The {figure.name} is as before"
        found = (
            f"The {figure.name} is {figure.now:{figure.format}}, and was {figure.then:{figure.format}} when the"
            " champion was trained."
        )
        if stops and figure.now < figure.lowest:
            rules.append(Rule(topic, name, within(str(at), figure.lowest), f"{found} {_WAY_OUT}"))
        else:
            rules.append(Rule(topic, name, within(str(at), *figure.usual), found, "warning"))
    frame = pd.DataFrame([{str(at): float(figure.now) for at, figure in enumerate(figures)}])
    return run_suite(frame, rules) if rules else []
