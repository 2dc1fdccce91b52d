"""Commands that make and train a project: demo, init and train."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from orchestration.cli.options import (
    PATH,
    Labels,
    Tables,
    cluster_options,
    project_argument,
    table_options,
    truth_options,
)

if TYPE_CHECKING:
    from orchestration.project.folder import Project

trials_option = click.option("--trials", type=click.IntRange(1), help="Recipes to try. [20, or as in samewise.yaml]")


@click.command()
@click.argument("folder", metavar="[DIR]", type=PATH, required=False)
@trials_option
@click.pass_context
def demo(context: click.Context, folder: Path | None, trials: int | None) -> None:
    """Generate messy tables of companies, then init, train and link."""
    from orchestration.cli.predicting import link
    from orchestration.project.demo import DEMO_FOLDER, demo_project

    folder = folder or DEMO_FOLDER
    project = demo_project(folder)
    click.echo(f"The demo's tables are in {folder / 'demo-data'}, and its settings in {folder / project.file.name}.")
    context.invoke(train, folder=folder, trials=trials)
    tables = {side: folder / "demo-data" / f"{side}.csv" for side in ("left", "right")}
    context.invoke(link, path=folder / "model", out=folder / "links.csv", **tables)
    click.echo(f"Next: open the report, or see the run in Dagster and MLflow with `samewise ui {folder}`.")


@click.command()
@project_argument
@table_options()
@truth_options
def init(folder: Path, tables: Tables, truth: Labels) -> None:
    """Start a project, with settings proposed from the data."""
    sources, labels = tables.sources(), truth.keywords(tables)
    from orchestration.project.creation import create_project

    project, proposal = create_project(folder, *sources, labels, ids=tables.ids)
    fields = ", ".join(f"{field.key} ({field.kind})" for field in proposal.similarity_map.fields)
    ids = ", ".join(source.id or "row numbers" for source in project.settings.sources.tables.values())
    click.echo(f"Wrote {folder / project.file.name}.\nIds: {ids}\nCompared: {fields}")
    for column, reason in proposal.left_out.items():
        click.echo(f"Left out: {column}, because {reason}")
    click.echo(f"Next: samewise train {folder}")


@click.command()
@project_argument
@trials_option
@click.option("--accept-drift", is_flag=True, help="Train even if the data has changed enough to stop the run.")
@click.option("--require-approval", is_flag=True, help="Register the model, but leave its promotion to a person.")
@cluster_options
def train(folder: Path, trials: int | None, **options: Any) -> None:
    """Run the Dagster job: check, search, test, register, promote and report."""
    from orchestration.project.folder import open_project
    from orchestration.tracking.database import created_meanwhile, database_in

    project = open_project(folder)
    with created_meanwhile(database_in(project.store)):
        from orchestration.pipeline.launching import run_job
        from orchestration.pipeline.session import RunOptions

        made = run_job(project, RunOptions(trials=trials or 0, **options))
    _summarise(folder, project, made["report"]["metrics"])
    if "file" in made.get("predictions", {}):
        click.echo(f"Predictions: {made['predictions']['rows']:,} rows in {made['predictions']['file']}")


def _summarise(folder: Path, project: "Project", metrics: dict[str, Any]) -> None:
    def percent(name: str) -> str:
        return "undefined" if metrics["test"][name] is None else f"{metrics['test'][name]:.1%}"

    checks = [check["detail"] for check in metrics["checks"] if check["outcome"] == "warning"]
    for warning in dict.fromkeys([*checks, *metrics["warnings"]]):
        click.echo(f"Warning: {warning}", err=True)
    promotion = metrics["promotion"]
    outcome = {
        "promoted": f"is now the champion, in {folder / project.model.name}",
        "turned_down": "was turned down",
        "awaiting_approval": f"awaits `samewise promote {folder}`",
    }[promotion["outcome"]]
    click.echo(
        f"Test F1 {percent('f1')} (95% interval {percent('f1_low')} to {percent('f1_high')}),"
        f" precision {percent('precision')}, recall {percent('recall')}.\n"
        f"Version {promotion['version']} {outcome}. {promotion['reason']}\n"
        f"Report: {folder / 'report.html'}"
    )


COMMANDS = (demo, init, train)
