"""Small projects, and the command line run on them in this process."""

import json
import shutil

import pandas as pd
import yaml
from click.testing import CliRunner

from matching.examples import companies
from orchestration.cli import main
from orchestration.pipeline.history import History
from orchestration.project.folder import open_project
from orchestration.tracking.connection import connect

QUICK = {"search": {"trials": 2}, "network": {"epochs": 16, "ensemble": 1}, "splits": {"folds": 2}}
SMALL_MAP = {
    "name ~ company_name": ["jaro_winkler", "trigram_cosine", "rival_trigram_cosine"],
    "street ~ address": ["trigram_cosine"],
    "postcode": ["levenshtein"],
}


def samewise(*arguments, fails=False):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.stderr if fails else result.output


def new_project(root, name="firms"):
    """A folder with three files of companies, and a project on them inside it."""
    root.mkdir(exist_ok=True)
    example, options = companies(250), []
    for table in ("left", "right", "matches"):
        getattr(example, table).to_csv(root / f"{table}.csv", index=False)
        options += [f"--{table}", root / f"{table}.csv"]
    samewise("init", root / name, *options)
    configure(root / name, **QUICK, similarity_map=SMALL_MAP, fields={})
    return root / name


def copy_of(project, root):
    shutil.copytree(project.parent, root)
    return root / project.name


def configure(project, **settings):
    path = project / "samewise.yaml"
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | settings, sort_keys=False))


def change_the_model(project, **settings):
    """So that the next run makes another model than the champion, and one that is just as good."""
    configure(project, decision={"threshold": metrics(project)["model"]["threshold"] + 1e-9}, **settings)


def read(path):
    return pd.read_csv(path, dtype=str)


def edit(path, change):
    change(read(path)).to_csv(path, index=False)


def metrics(project):
    return json.loads((project / "metrics.json").read_text())


def live_id(project):
    return json.loads((project / "model" / "model.json").read_text())["id"]


def records(project):
    """Newest first."""
    return list(History(open_project(project)).records())


def mlflow_of(project):
    connection = connect(open_project(project))
    return connection.client, [connection.experiment_id]


def champion_id(project):
    version = mlflow_of(project)[0].get_model_version_by_alias(project.name, "champion")
    return version.tags["model_id"]
