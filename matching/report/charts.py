"""The report's charts. What was used to choose is grey or black, and what was used to test is blue."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from matching.evaluation.curves import ScoreCounts
from matching.explanation.charts import BLUE, GREY, INK, ORANGE, Chart, axis, chart
from matching.explanation.contributions import BITS
from matching.report.choice import Choice
from matching.selection.cross_validation import CrossValidation

Figures = Sequence[dict[str, float | None]]
_PERCENT: dict[str, Any] = {"tickformat": ".1~%", "hoverformat": ".1%"}
_BINS = 30


def _line(name: str, x: Sequence[Any], y: Sequence[Any], color: str, **style: Any) -> dict[str, Any]:
    return {"name": name, "x": list(x), "y": list(y), "mode": "lines", "line": {"color": color, "width": 2}, **style}


def _upright(x: float) -> dict[str, Any]:
    return {
        "type": "line",
        "x0": x,
        "x1": x,
        "y0": 0,
        "y1": 1,
        "yref": "paper",
        "line": {"color": INK, "width": 1, "dash": "dot"},
    }


def search_progress(choice: Choice) -> Chart:
    numbers, winner = sorted(choice.results), choice.run.search.winner_number
    scores = [choice.results[number].score for number in numbers]
    traces = [
        _line("Trial", numbers, scores, GREY, mode="markers", marker={"size": 8}),
        _line(
            "Best so far",
            numbers,
            np.maximum.accumulate(scores).tolist(),
            GREY,
            line={"color": GREY, "shape": "hv", "width": 1},
        ),
        _line("Winner", [winner], [choice.winner.score], INK, mode="markers", marker={"size": 11, "symbol": "diamond"}),
    ]
    return chart(traces, x=axis("Trial", dtick=1 + numbers[-1] // 10), y=axis("Score", **_PERCENT))


def losses(result: CrossValidation) -> Chart:
    traces = [
        _line(name, range(1, len(values) + 1), values, color)
        for name, values, color in (("Train", result.train_losses, GREY), ("Held out", result.held_out_losses, INK))
    ]
    return chart(traces, x=axis("Epoch"), y=axis("Loss", rangemode="tozero"))


def learning(choice: Choice) -> Chart:
    sizes, results = [round(share * choice.training_matches) for share in choice.curve], choice.curve.values()
    spread = {"array": [float(np.std(result.fold_f1, ddof=1)) for result in results], "color": GREY, "thickness": 1}
    trace = _line("F1", sizes, [result.f1 for result in results], INK, mode="lines+markers", error_y=spread)
    return chart(
        [trace],
        x=axis("Labelled matches", tickvals=sizes, tickformat=",d", rangemode="tozero"),
        y=axis("Cross-validated F1", **_PERCENT),
    )


def precision_recall(test: Figures, development: Figures, at: int) -> Chart:
    def curve(name: str, rows: Figures, color: str, **style: Any) -> dict[str, Any]:
        return _line(name, [row["recall"] for row in rows], [row["precision"] for row in rows], color, **style)

    traces = [
        curve("Used to choose", development, GREY),
        curve("Test", test, BLUE),
        curve("This threshold", test[at : at + 1], ORANGE, mode="markers", marker={"size": 11}),
    ]
    return chart(traces, x=axis("Recall", **_PERCENT), y=axis("Precision", **_PERCENT))


def by_threshold(thresholds: Sequence[float], test: Figures, at: int) -> Chart:
    traces = [
        _line(name, thresholds, [row[key] for row in test], color)
        for name, key, color in (
            ("Wrong links", "false_positives", ORANGE),
            ("Missed matches", "false_negatives", BLUE),
        )
    ]
    x, y = axis("Threshold", range=[0, 1.01]), axis("Test pairs", rangemode="tozero")
    return chart(traces, x=x, y=y, shapes=[_upright(thresholds[at])])


def calibration(counts: ScoreCounts) -> Chart:
    bins = counts.calibration()
    dots = {
        "mode": "markers",
        "marker": {"size": np.minimum(5 + 2 * np.log2(1 + bins["pairs"]), 20).tolist(), "opacity": 0.8},
        "text": [f"{pairs:g} pairs" for pairs in bins["pairs"]],
        "cliponaxis": False,
    }
    traces = [
        _line("Ideal", [0, 1], [0, 1], GREY, line={"color": GREY, "width": 1, "dash": "dot"}),
        _line(
            "Test pairs (larger dot, more pairs)", bins["predicted"].tolist(), bins["observed"].tolist(), BLUE, **dots
        ),
    ]
    scale = {"range": [-0.05, 1.05], "dtick": 0.25, **_PERCENT}
    return chart(traces, x=axis("Predicted probability", **scale), y=axis("Share that match", **scale))


def score_distribution(counts: ScoreCounts, threshold: float) -> Chart:
    edges = np.histogram_bin_edges(counts.scores * BITS, _BINS)
    traces = [
        {
            "type": "bar",
            "name": name,
            "x": ((edges[1:] + edges[:-1]) / 2).round(1).tolist(),
            "y": np.histogram(counts.scores * BITS, edges, weights=weights)[0].tolist(),
            "marker": {"color": color, "opacity": 0.7},
        }
        for name, weights, color in (("Non-matches", counts.non_matches, ORANGE), ("Matches", counts.matches, BLUE))
    ]
    shapes = [_upright(float(np.log2(threshold / (1 - threshold))))] if threshold < 1 else []
    x, y = axis("Match weight (dotted: the threshold)"), axis("Test candidates", type="log", dtick=1)
    return chart(traces, x=x, y=y, barmode="overlay", bargap=0.08, shapes=shapes)
