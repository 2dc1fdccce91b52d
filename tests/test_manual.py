"""The commands and code of the README and the tutorial, run as they are written."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from matching.examples import companies
from tests.orchestration.projects import read, samewise

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("MLFLOW_TRACKING_URI", "DAGSTER_HOME"):
        monkeypatch.delenv(name, raising=False)


def follow(page):
    """Runs every block but `./run test`, which is running this. `./run` passes other commands to samewise."""
    names = {}
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(), re.S):
        if language == "python":
            exec(block, names)
            continue
        for program, *arguments in (shlex.split(line, comments=True) for line in block.splitlines()):
            assert program in ("samewise", "./run")
            if arguments != ["test"]:
                samewise(*arguments)
    return names


def f1(links, matches):
    found, true = (set(map(tuple, frame.iloc[:, :2].to_numpy())) for frame in (links, matches))
    return 2 * len(found & true) / (len(found) + len(true))


def test_the_readme_runs():
    example = companies(120)
    for name in ("left", "right", "matches"):
        getattr(example, name).to_csv(f"{name}.csv", index=False)
    names = follow("README.md")
    assert json.loads(Path("samewise-demo/metrics.json").read_text())["test"]["f1"] > 0.93
    assert f1(read("samewise-demo/links.csv"), read("samewise-demo/demo-data/matches.csv")) > 0.95
    assert f1(read("links.csv"), example.matches) > 0.9
    assert f1(names["links"], example.matches) > 0.9


def test_the_tutorial_runs():
    follow("docs/tutorial.md")
    assert f1(read("links.csv"), read("matches.csv")) > 0.93
    assert "error_type" in pd.read_excel("errors.xlsx")
    assert len(pd.read_excel("orders/review.xlsx")) == 20
    clusters = read("clusters.csv").merge(read("contacts.csv"), left_on="unique_id", right_on="id")
    assert clusters.groupby("entity")["cluster_id"].nunique().eq(1).mean() > 0.93


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
