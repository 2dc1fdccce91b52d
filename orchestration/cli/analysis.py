"""The commands that judge and explain a model: evaluate, errors, explain, compare and refute."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from matching.problems import InputError
from orchestration.cli.options import (
    PATH,
    Labels,
    ModelFolder,
    Tables,
    allow_code_option,
    check_out,
    cluster_options,
    load_model,
    model_options,
    out_option,
    table_options,
    threshold_option,
    truth_options,
    write_out,
)

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_ERRORS_SHOWN = 10
_json_option = click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")


@click.command()
@model_options
@table_options()
@truth_options
@threshold_option
@click.option("--exhaustive", is_flag=True, help="Score every pair, also those that blocking skips.")
@click.option("--satisfiability-weight", type=float, help="The axioms' share of the loss. [the model's own]")
@click.option("--batch-size", type=int, default=32_768, show_default=True, help="Pairs to score at a time.")
@click.option("--curves", type=PATH, help="A table to write the precision-recall and ROC curves to.")
@click.option("--calibration", type=PATH, help="A table to write predicted and observed shares of matches to.")
@_json_option
@cluster_options
def evaluate(
    model: ModelFolder,
    tables: Tables,
    truth: Labels,
    curves: Path | None,
    calibration: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Measure a model against known matches."""
    _check_outs([curves, calibration], [model.path, *tables.paths, *truth.paths])
    evaluation = model.load().evaluate(**_labelled(tables, truth), **options)
    for out, table in ((curves, evaluation.curves), (calibration, evaluation.calibration)):
        if out:
            write_out(table(), out)
    click.echo(json.dumps(evaluation.to_dict(), indent=1) if as_json else evaluation)


@click.command()
@model_options
@table_options()
@truth_options
@threshold_option
@out_option("The table of every error, with both records. Without it, the worst are printed.", required=False)
@cluster_options
def errors(model: ModelFolder, tables: Tables, truth: Labels, threshold: float | None, out: Path | None) -> None:
    """List the false positives and false negatives, worst first."""
    _check_outs([out], [model.path, *tables.paths, *truth.paths])
    found = model.load().errors(**_labelled(tables, truth), threshold=threshold)
    if out:
        write_out(found, out, for_people=True)
    elif len(found):
        click.echo(found.loc[: _ERRORS_SHOWN - 1, :"cause"].to_string(index=False, float_format="{:.3f}".format))
    click.echo(
        f"Errors: {len(found):,}." + (f" Wrote {out}." if out else " Write them all with --out." * bool(len(found)))
    )
    for (kind, cause), count in found.groupby(["error_type", "cause"]).size().items():
        click.echo(f"{count:>9,}  {kind}: {cause}".replace("_", " "))


@click.command()
@model_options
@table_options()
@truth_options
@click.option("--pair", nargs=2, metavar="ID ID", help="The pair to explain. Without it, the model is explained.")
@threshold_option
@out_option("The table of a pair's steps or, for the model, of the importance of fields.", required=False)
@click.option("--dependence", type=PATH, help="The table of the model's partial dependence on each measure.")
@click.option("--chart", type=PATH, help="An .html page of the charts, which works offline.")
@cluster_options
def explain(
    model: ModelFolder,
    tables: Tables,
    truth: Labels,
    pair: tuple[str, str] | None,
    threshold: float | None,
    out: Path | None,
    dependence: Path | None,
    chart: Path | None,
) -> None:
    """Show why a pair got its score, or what the model relies on."""
    inputs = [model.path, *tables.paths, *truth.paths]
    _check_outs([out, dependence], inputs)
    if chart and (chart.suffix.lower() != ".html" or chart.resolve() in map(Path.resolve, inputs)):
        raise InputError(f"Cannot write a chart to {chart}. Name a file that ends in .html and is not an input.")
    if pair and dependence:
        raise InputError("--dependence describes the whole model. Leave out either it or --pair.")
    if pair:
        explanation = model.load().explain(*tables.sources(), pair=pair, threshold=threshold, ids=tables.ids)
        text, written, charts = repr(explanation), {out: explanation.table()}, [explanation.chart]
    else:
        reliance = model.load().reliance(**_labelled(tables, truth if truth.paths or truth.labels_col else None))
        text, written = repr(reliance), {out: reliance.importance, dependence: reliance.partial_dependence}
        charts = [reliance.importance_chart, reliance.dependence_chart]
    for path, table in written.items():
        if path:
            write_out(table, path, for_people=True)
    if chart:
        _write_charts([draw() for draw in charts], chart)
    click.echo(text)


@click.command()
@click.argument("first", type=PATH)
@click.argument("second", type=PATH)
@allow_code_option
@table_options()
@truth_options
@out_option("The table of the pairs on which the models differ, with both records.", required=False)
@_json_option
@cluster_options
def compare(
    first: Path, second: Path, allow_code: bool, tables: Tables, truth: Labels, out: Path | None, as_json: bool
) -> None:
    """Set two models side by side on the same labelled data."""
    import matching

    _check_outs([out], [first, second, *tables.paths, *truth.paths])
    one, other = (load_model(path, allow_code=allow_code) for path in (first, second))
    comparison = matching.compare(one, other, **_labelled(tables, truth))
    if out:
        write_out(comparison.differences, out, for_people=True)
    click.echo(json.dumps(comparison.to_dict(), indent=1) if as_json else comparison)
    if not (out or as_json) and len(comparison.differences):
        shown = comparison.differences.loc[: _ERRORS_SHOWN - 1, :"true_label"]
        click.echo(shown.to_string(index=False, float_format="{:.3f}".format) + "\nWrite them all with --out.")


@click.command()
@model_options
@table_options()
@truth_options
@click.option("--field", required=True, help="A field of the model's similarity map.")
@click.option("--measure", "measures", multiple=True, help="A measure to use, once for each. [all of the field's]")
@click.option("--axiom-threshold", "threshold", type=float, help="How true the axioms must stay. [0.95]")
@click.option("--scale", type=float, help="The weight of the penalty for breaking them. [1]")
@click.option("--alpha", type=float, help="The penalty's ELU alpha. [0.1]")
@out_option("A folder for the diagnostic model, which can be evaluated but is never promoted.", required=False)
@cluster_options
def refute(model: ModelFolder, tables: Tables, truth: Labels, out: Path | None, **claim: Any) -> None:
    """Ask whether a field is needed, by training the model's recipe against it."""
    import matching

    if out and out.exists():
        raise InputError(f"{out} exists, and a diagnostic must never take a model's place. Name a new folder.")
    matcher = model.load().matcher
    refutation = matching.refute(
        **_labelled(tables, truth),
        **{name: value for name, value in claim.items() if value is not None},
        similarity_map=matcher.similarity_map,
        network=matcher.network.recipe,
        relation=matcher.relation,
    )
    if out:
        matching.Model(refutation.matcher).save(out)
    click.echo(refutation)


def _labelled(tables: Tables, truth: Labels | None) -> dict[str, Any]:
    left, right = tables.sources()
    return {"left": left, "right": right, "ids": tables.ids} | (truth.keywords(tables) if truth else {})


def _check_outs(outs: Sequence[Path | None], inputs: Sequence[Path]) -> None:
    named = [out for out in outs if out]
    if len({out.resolve() for out in named}) < len(named):
        raise InputError(f"{named[0]} is named for two outputs. Give each its own file.")
    for out in named:
        check_out(out, inputs)


def _write_charts(figures: Sequence["Figure"], path: Path) -> None:
    from matching.tables.atomic import atomic_file

    options = {"full_html": False, "config": {"displayModeBar": False}}
    parts = [figure.to_html(include_plotlyjs=at == 0, **options) for at, figure in enumerate(figures)]
    with atomic_file(path) as draft:
        draft.write_text('<!doctype html><meta charset="utf-8"><title>samewise</title>' + "".join(parts), "utf-8")


COMMANDS = (evaluate, errors, explain, compare, refute)
