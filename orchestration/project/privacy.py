"""Keeping the values of private columns out of messages."""

import re
from collections.abc import Iterable

from orchestration.project.settings import ProjectSettings

_QUOTED = re.compile(r"""(?<!\w)('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!\w)""")


def masked(message: str, settings: ProjectSettings, columns: Iterable[str]) -> str:
    """Messages quote every value, so in a project with private columns all quotes but names are masked."""
    if not settings.private:
        return message
    similarity_map = settings.map()
    names = [*columns, *settings.private, *settings.similarity_map, *similarity_map.outside_code]
    names += [*similarity_map.columns(0), *similarity_map.columns(1), *settings.sources.tables, *settings.truth.lists]
    shown = set(map(repr, names))
    return _QUOTED.sub(lambda quote: quote[0] if quote[0] in shown else "<private>", message)
