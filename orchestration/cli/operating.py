"""Commands that look after a live project: ui, models, promote, rollback and review."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from matching.problems import InputError
from orchestration.cli.options import PATH, out_option, project_argument

if TYPE_CHECKING:
    from orchestration.tracking.registry import Registry

_PORT = click.IntRange(1, 65535)


@click.command()
@click.argument("folders", metavar="DIR...", type=PATH, nargs=-1, required=True)
@click.option("--port", type=_PORT, help="Dagster's port. [the first free one from 3000]")
@click.option("--mlflow-port", type=_PORT, help="MLflow's port. [the first free one from 5000]")
def ui(folders: tuple[Path, ...], port: int | None, mlflow_port: int | None) -> None:
    """Serve Dagster and MLflow on 127.0.0.1, and run the schedules and sensors, until Ctrl-C."""
    from orchestration.project.folder import open_project
    from orchestration.servers.supervising import serve

    serve([open_project(folder) for folder in folders], port, mlflow_port, click.echo)


@click.command()
@project_argument
def models(folder: Path) -> None:
    """List the registered models, newest first. The champion has a star."""
    with _registry(folder) as registry:
        champion, versions = registry.champion(), registry.versions()
    if not versions:
        click.echo(f"No model is registered yet. Run `samewise train {folder}`.")
        return
    click.echo(f"  {'version':<9}{'created (UTC)':<18}{'model':<18}{'test F1':<9}its run's verdict")
    for version in versions:
        star, tags = "*" if champion and version.number == champion.number else " ", version.tags
        click.echo(
            f"{star} {version.number:<9}{version.created:%Y-%m-%d %H:%M}  {tags.get('model_id', ''):<18}"
            f"{tags.get('test_f1', ''):<9}{tags.get('verdict', 'undecided').replace('_', ' ')}"
        )


@click.command()
@project_argument
@click.argument("number", metavar="[VERSION]", type=int, required=False)
@click.option("--force", is_flag=True, help="Promote a version that its run turned down, or never judged.")
def promote(folder: Path, number: int | None, force: bool) -> None:
    """Make a version the champion: by default the newest."""
    with _registry(folder) as registry:
        if number is None and not registry.versions():
            raise InputError(f"No model is registered yet. Run `samewise train {folder}`.")
        version = registry.versions()[0] if number is None else registry.version(number)
        if version.tags.get("verdict") not in ("promoted", "awaiting_approval") and not force:
            reason = version.tags.get("reason", "Its run ended before judging it.")
            raise InputError(f"Version {version.number} did not pass. {reason} To promote it anyway, add --force.")
        registry.promote(version.number)
    click.echo(f"Version {version.number} is now the champion, in {folder / 'model'}.")


@click.command()
@project_argument
def rollback(folder: Path) -> None:
    """Bring back the champion that the present one replaced."""
    with _registry(folder) as registry:
        click.echo(f"Version {registry.roll_back()} is the champion again, in {folder / 'model'}.")


@click.command()
@project_argument
@click.option("--count", type=click.IntRange(1, 10_000), default=200, show_default=True, help="Pairs to review.")
@out_option("The sheet, as .xlsx or .csv. [DIR/review.xlsx]", required=False)
@click.option("--take", type=PATH, help="A filled-in sheet, whose answers become labels.")
def review(folder: Path, count: int, out: Path | None, take: Path | None) -> None:
    """Write a sheet of the pairs most worth labelling, or take a filled-in one back."""
    from orchestration.project.folder import locked, open_project
    from orchestration.project.reviews import take_review, write_review

    if take and out:
        raise InputError("Give --take to take answers back, or --out to write a new sheet, not both.")
    project, out = open_project(folder), out or folder / "review.xlsx"
    with locked(project, _tell):
        if take:
            answers = take_review(project, take)["is_match"]
            click.echo(
                f"Took {len(answers):,} answers, of which {(answers == '1').sum():,} are matches, into"
                f" {folder / project.reviewed.name}. The next run trains on them."
            )
        else:
            click.echo(
                f"Wrote {write_review(project, out, count):,} pairs to {out}. Put 1 or 0 under is_match, or nothing"
                f" if unsure. Then: samewise review {folder} --take {out}"
            )


def _registry(folder: Path) -> "AbstractContextManager[Registry]":
    from orchestration.project.folder import open_project

    project = open_project(folder)
    from orchestration.tracking.registry import open_registry

    return open_registry(project, _tell)


def _tell(message: str) -> None:
    click.echo(message, err=True)


COMMANDS = (ui, models, promote, rollback, review)
