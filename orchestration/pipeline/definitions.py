"""Dagster's definitions for any number of projects."""

import logging
from collections.abc import Iterator
from pathlib import Path

import dagster as dg

from matching.problems import InputError
from orchestration.pipeline import checking, production, releasing, training
from orchestration.pipeline.assets import as_asset, resource_key
from orchestration.pipeline.session import RunOptions, Session, open_session
from orchestration.pipeline.triggers import champion_sensor, input_sensor, job_name, retraining_schedule
from orchestration.project.folder import Project, open_project


def definitions(*folders: str | Path) -> dg.Definitions:
    """Each project's assets, job and triggers, under its name. One broken project does not take the others down."""
    projects = []
    for folder in folders:
        try:
            projects.append(open_project(Path(folder)))
        except InputError as error:
            if len(folders) == 1:
                raise
            logging.getLogger(__name__).error("The project in %s is left out. %s", folder, error)
    require_distinct_names(projects)
    # A process for each step would spend most of the run on imports.
    return dg.Definitions.merge(dg.Definitions(executor=dg.in_process_executor), *map(_definitions_of, projects))


def require_distinct_names(projects: list[Project]) -> None:
    folders: dict[str, Path] = {}
    for project in projects:
        if project.name in folders:
            raise InputError(
                f"{folders[project.name]} and {project.folder} are both called {project.name}."
                " Give one another `name` in its samewise.yaml."
            )
        folders[project.name] = project.folder


def _definitions_of(project: Project) -> dg.Definitions:
    settings = project.settings
    steps = [*checking.STEPS, *training.STEPS, *releasing.STEPS, *([production.STEP] if settings.production else [])]
    assets = [as_asset(project.name, step) for step in steps]

    @dg.resource(config_schema=RunOptions.to_fields_dict(), description="The settings of one run of the project.")
    def session(context: dg.InitResourceContext) -> Iterator[Session]:
        with open_session(project.folder, context) as opened:
            yield opened

    job = dg.define_asset_job(
        job_name(project),
        selection=assets,
        description="Checks the sources, searches, tests, registers the model and decides whether it goes live.",
        config={"resources": {resource_key(project.name): {"config": RunOptions().model_dump()}}},
    )
    return dg.Definitions(
        assets=assets,
        jobs=[job],
        resources={resource_key(project.name): session},
        schedules=[retraining_schedule(project, settings.schedule)] if settings.schedule else [],
        sensors=[champion_sensor(project), *([input_sensor(project, settings.watch)] if settings.watch else [])],
    )
