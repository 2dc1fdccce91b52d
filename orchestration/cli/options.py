"""The options that commands share. Each group reaches its command as one value.

Nothing heavy is imported until a command runs, so that `--help` answers at once.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from matching.problems import InputError

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from matching.api import Model
    from matching.labels.truth import Truth
    from matching.records.inputs import Inputs
    from matching.tables import Source

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
PATH = click.Path(path_type=Path)


@dataclass(frozen=True)
class Tables:
    """`--left` and `--right`, or `--table`, with their id columns and encoding."""

    left: Path | None
    right: Path | None
    table: Path | None
    id: str | None
    left_id: str | None
    right_id: str | None
    encoding: str | None

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.left, self.right, self.table) if path]

    @property
    def ids(self) -> tuple[str | None, str | None]:
        return self.left_id or self.id, self.right_id or self.id

    def source(self, path: Path) -> "Source":
        from matching.settings_base import validated
        from matching.tables import Source

        return validated(Source, {"path": path, "encoding": self.encoding}, "The options")

    def sources(self) -> "tuple[Source, Source | None]":
        """Two tables, or one and None."""
        if self.table and not (self.left or self.right):
            return self.source(self.table), None
        if self.left and self.right and not self.table:
            return self.source(self.left), self.source(self.right)
        raise InputError("Give two tables as --left and --right, or one as --table.")


@dataclass(frozen=True)
class Labels:
    """The truth, given in one of its ways."""

    matches: Path | None
    labels: Path | None
    labels_col: str | None
    checked: Path | None

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.matches, self.labels, self.checked) if path]

    def keywords(self, tables: Tables) -> dict[str, Any]:
        """As `read_truth` and the methods of a model take them."""
        if sum(given is not None for given in (self.matches, self.labels, self.labels_col)) != 1:
            raise InputError("Give the truth in exactly one way: as --matches, as --labels or as --labels-col.")
        given = {name: value for name, value in vars(self).items() if value is not None}
        return {name: tables.source(value) if isinstance(value, Path) else value for name, value in given.items()}

    def read(self, tables: Tables, inputs: "Inputs") -> "Truth":
        from matching.labels.reading import read_truth

        return read_truth(inputs, **self.keywords(tables))


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    allow_code: bool

    def load(self) -> "Model":
        return load_model(self.path, allow_code=self.allow_code)


def load_model(path: Path, *, allow_code: bool) -> "Model":
    """With `allow_code`, a user's own measures are also looked for beside the model: in its project."""
    from matching.api import load
    from orchestration.own_code import make_importable

    if allow_code:
        make_importable(path.absolute().parent)
    return load(path, allow_code=allow_code)


def check_out(out: Path, inputs: Iterable[Path]) -> None:
    """Call before long work: refuses an output that cannot be written, or that would change an input."""
    from matching.tables.writing import check_output

    check_output(out, inputs)


def write_out(table: "pd.DataFrame | pa.Table", out: Path, *, for_people: bool = False) -> None:
    from matching.tables.writing import write_table

    write_table(table, out, for_people=for_people)


def _grouped(name: str, kind: type, *options: Decorator) -> Decorator:
    """Options that reach the command as the one argument `name`. A field with no option is None."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def grouping(**given: Any) -> Any:
            group = kind(**{field.name: given.pop(field.name, None) for field in fields(kind)})
            return command(**given, **{name: group})

        for option in reversed(options):
            option(grouping)
        return grouping

    return decorate


def table_options(*names: str, required: bool = False) -> Decorator:
    """Gives the command `tables: Tables`. By default it takes two tables or one; `names` narrows that."""
    names = names or ("left", "right", "table")
    described = {"left": "The left table.", "right": "The right table.", "table": "One table, with duplicates."}
    sides = [name for name in ("left", "right") if name in names]
    return _grouped(
        "tables",
        Tables,
        *(click.option(f"--{name}", type=PATH, required=required, help=described[name]) for name in names),
        click.option("--id", metavar="COLUMN", help="The id column, if it is not found by itself."),
        *(
            click.option(f"--{side}-id", metavar="COLUMN", help=f"The id column of the {side} table alone.")
            for side in (sides if len(sides) == 2 else ())
        ),
        click.option("--encoding", metavar="NAME", help="Of text files that are not UTF-8, UTF-16 or Windows-1252."),
    )


truth_options = _grouped(
    "truth",
    Labels,
    click.option("--matches", type=PATH, help="Every true pair: two columns of ids."),
    click.option("--labels", type=PATH, help="Some pairs: two columns of ids, and is_match."),
    click.option("--labels-col", metavar="COLUMN", help="A column that is equal for one entity, and empty if unknown."),
    click.option("--checked", type=PATH, help="The ids of the left records whose matches are all in --matches."),
)
project_argument = click.argument("folder", metavar="DIR", type=PATH)
allow_code_option = click.option("--allow-code", is_flag=True, help="Run the outside measures that the model names.")
model_options = _grouped("model", ModelFolder, click.argument("path", metavar="MODEL", type=PATH), allow_code_option)
threshold_option = click.option("--threshold", type=float, help="The lowest probability of a match. [the model's own]")


def cluster_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """With `--scheduler`, the command runs within `on_cluster`."""

    @click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler, whose workers then do the heavy work.")
    @click.option("--shared-folder", type=PATH, help="A folder that all workers see. [a temporary one on this machine]")
    @wraps(command)
    def spreading(scheduler: str | None, shared_folder: Path | None, **given: Any) -> Any:
        if scheduler is None:
            if shared_folder:
                raise InputError("--shared-folder is for the workers of a cluster. Give its --scheduler too.")
            return command(**given)
        from matching.compute.cluster import on_cluster

        with on_cluster(scheduler, folder=shared_folder):
            return command(**given)

    return spreading


def out_option(description: str, *, required: bool = True) -> Decorator:
    return click.option("--out", type=PATH, required=required, help=description)
