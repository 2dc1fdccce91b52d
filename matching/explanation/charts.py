"""Charts as Plotly's plain data, in one style. The report embeds them as they are, and `figure` wraps them."""

import html
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

Chart = dict[str, Any]
BLUE, ORANGE, GREY, INK, RULE = "#22619e", "#c4571f", "#8d96a0", "#1d252d", "#e6e9ec"
_PANELS_IN_A_ROW = 3


def chart(
    traces: list[dict[str, Any]], *, x: dict[str, Any], y: dict[str, Any], height: int = 270, **layout: Any
) -> Chart:
    return {
        "data": traces,
        "layout": {
            "height": height,
            "margin": {"l": 10, "r": 14, "t": 28, "b": 10},
            "font": {"family": "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif", "size": 12, "color": INK},
            "paper_bgcolor": "white",
            "plot_bgcolor": "white",
            "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
            "xaxis": x,
            "yaxis": y,
            **layout,
        },
    }


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "standoff": 8, "font": {"size": 12}},
        "gridcolor": RULE,
        "zeroline": False,
        "automargin": True,
        **options,
    }


def names_axis(names: Sequence[str]) -> dict[str, Any]:
    """Names down the side, first on top, for traces placed at 0, 1, 2 and so on."""
    return axis(
        tickvals=list(range(len(names))),
        ticktext=[as_text(name) for name in names],
        autorange="reversed",
        showgrid=False,
        ticklabelstandoff=6,
    )


def as_text(name: str) -> str:
    """Plotly reads labels as HTML, and a column's name is the user's text."""
    return html.escape(name if len(name) <= 48 else name[:47] + "…", quote=False)


def figure(data: Chart) -> "Figure":
    from plotly.graph_objects import Figure

    return Figure(data)


def waterfall_chart(steps: Sequence[tuple[str, float]]) -> Chart:
    names, sizes = [name for name, _ in steps] + ["match weight"], [size for _, size in steps]
    bars = {
        "type": "waterfall",
        "orientation": "h",
        "measure": ["absolute", *["relative"] * (len(sizes) - 1), "total"],
        "x": [*sizes, 0],
        "y": list(range(len(names))),
        "text": [f"{size:+.2f}" for size in (*sizes, sum(sizes))],
        "hoverinfo": "text",
        "connector": {"line": {"color": GREY, "width": 1}},
        **{
            kind: {"marker": {"color": color}}
            for kind, color in (("increasing", BLUE), ("decreasing", ORANGE), ("totals", GREY))
        },
    }
    return chart([bars], x=axis("Match weight (log2 odds)"), y=names_axis(names), height=90 + 32 * len(names))


def importance_chart(shares: Mapping[str, float], title: str = "Share of the evidence") -> Chart:
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": list(shares.values()),
        "y": list(range(len(shares))),
        "text": [f"{share:.0%}" for share in shares.values()],
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "skip",
        "marker": {"color": BLUE},
    }
    x = axis(title, tickformat=".0%", range=[0, 1.12 * max(shares.values())])
    return chart([bars], x=x, y=names_axis(list(shares)), height=80 + 24 * len(shares), bargap=0.35)


def dependence_chart(table: "pd.DataFrame") -> Chart:
    """A panel for each field, with a line for each of its measures."""
    fields = table.groupby("field", sort=False)
    rows, traces, layout = math.ceil(len(fields) / _PANELS_IN_A_ROW), list[dict[str, Any]](), dict[str, Any]()
    measures = list(dict.fromkeys(table["measure"]))
    for panel, (field, curves) in enumerate(fields, 1):
        number = str(panel) if panel > 1 else ""
        layout[f"xaxis{number}"] = axis(as_text(str(field)))
        layout[f"yaxis{number}"] = axis("Mean match weight", **({"matches": "y"} if number else {}))
        for measure, curve in curves.groupby("measure", sort=False):
            traces.append(
                {
                    "x": curve["value"].tolist(),
                    "y": curve["match_weight"].tolist(),
                    "mode": "lines",
                    "name": as_text(str(measure)),
                    "legendgroup": str(measure),
                    "showlegend": all(trace["legendgroup"] != measure for trace in traces),
                    "line": {"color": f"hsl({measures.index(measure) * 137 % 360},55%,42%)"},
                    "xaxis": f"x{number}",
                    "yaxis": f"y{number}",
                }
            )
    grid = {"rows": rows, "columns": min(len(fields), _PANELS_IN_A_ROW), "pattern": "independent"}
    return chart(
        traces, x={}, y={}, height=60 + 300 * rows, grid=grid, legend={}, hoverlabel={"namelength": -1}, **layout
    )
