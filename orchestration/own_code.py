"""A user's own measures, which live in the project folder."""

import sys
from pathlib import Path


def make_importable(folder: Path) -> None:
    """Last on the path, so that a stray file there cannot stand in for a library."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
