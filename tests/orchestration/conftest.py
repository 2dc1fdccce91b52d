import pytest

from tests.orchestration.projects import copy_of, new_project, samewise


@pytest.fixture(scope="session", autouse=True)
def no_team_servers():
    with pytest.MonkeyPatch.context() as patch:
        for name in ("MLFLOW_TRACKING_URI", "DAGSTER_HOME", "SAMEWISE_INDEX", "SAMEWISE_PROJECTS"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def trained(tmp_path_factory, no_team_servers):
    """A project after one run. Tests only read it."""
    project = new_project(tmp_path_factory.mktemp("trained"))
    samewise("train", project)
    return project


@pytest.fixture
def project(trained, tmp_path):
    """A copy of it to change."""
    return copy_of(trained, tmp_path / "copy")
