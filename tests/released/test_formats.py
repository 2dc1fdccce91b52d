"""What users stored with a release must open in every later one. Never regenerate these files: add a folder."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import matching
from matching.model.storage import FORMAT_VERSION
from orchestration.project.folder import open_project

FOLDERS = sorted(Path(__file__).parent.glob("format-*"))


def test_the_present_format_has_its_files():
    assert FOLDERS[-1].name == f"format-{FORMAT_VERSION}"


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_released_model_gives_the_scores_that_it_gave(folder):
    then = pd.read_csv(folder / "suggestions.csv")
    now = matching.load(folder / "model").suggest(folder / "left.csv", folder / "right.csv", 2)
    assert now["unique_id_r"].tolist() == then["unique_id_r"].tolist()
    assert now["match_weight"].tolist() == pytest.approx(then["match_weight"].tolist(), abs=0.01)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_released_project_file_opens(folder, tmp_path):
    settings = open_project(shutil.copytree(folder, tmp_path / "copy") / "firms").settings
    assert "jaro_winkler" in settings.similarity_map["name ~ company_name"]
    assert settings.sources.tables["right"].id == "id"
