"""An exported model with the profile of its training data, and the one in the project's `model` folder."""

from dataclasses import dataclass
from pathlib import Path

from matching.model.matcher import Matcher
from matching.model.storage import DESCRIPTION, load_matcher, refuse_to_replace, save_matcher
from matching.problems import InputError, some
from matching.tables.atomic import atomic_folder
from matching.upkeep.profile import Profile
from orchestration.project.folder import Project

_PROFILE = "profile.json"


@dataclass(frozen=True)
class Export:
    matcher: Matcher
    profile: Profile

    def write(self, folder: Path) -> None:
        save_matcher(self.matcher, folder)
        (folder / _PROFILE).write_text(self.profile.model_dump_json(indent=1), encoding="utf-8")


def read_export(folder: Path) -> Export:
    """Reading runs no outside code. Scoring may, so see `require_known_code` first."""
    matcher = load_matcher(folder, allow_code=True)
    try:
        return Export(matcher, Profile.model_validate_json((folder / _PROFILE).read_bytes()))
    except (OSError, ValueError):
        raise InputError(f"The model in {folder} has no readable {_PROFILE}. Restore a copy, or train again.") from None


def whole_export(project: Project) -> Export | None:
    """The champion, unless it is missing or damaged."""
    try:
        return read_export(project.model)
    except InputError:
        return None


def live_export(project: Project) -> Export:
    if not project.model.exists():
        raise InputError(f"{project.name} has no champion yet. Run `samewise train`, or see `samewise models`.")
    export = read_export(project.model)
    require_known_code(project, export.matcher)
    return export


def require_known_code(project: Project, matcher: Matcher) -> None:
    """A project runs only the outside measures that its own file names."""
    if unknown := sorted({*matcher.similarity_map.outside_code} - {*project.settings.map().outside_code}):
        raise InputError(f"The champion runs {some(unknown)}, which samewise.yaml does not name.")


def install(project: Project, export: Export) -> None:
    if not (project.model / _PROFILE).exists():
        refuse_to_replace(project.model, DESCRIPTION, "a model")
    with atomic_folder(project.model) as draft:
        export.write(draft)
