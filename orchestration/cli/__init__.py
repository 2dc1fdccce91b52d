"""The `samewise` command."""

import atexit
import gc
from typing import Any

import click

from matching.problems import InputError
from orchestration.cli import analysis, operating, predicting, training
from orchestration.faults import as_fault


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except Exception as error:
            if not isinstance(error, BrokenPipeError) and (fault := as_fault(error)):
                raise click.ClickException(str(fault)) from None
            raise


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="samewise")
def main() -> None:
    """Entity matching: link two tables, or de-duplicate one. Start with `samewise demo`."""
    # The libraries make millions of lasting objects. Searching those for garbage costs seconds, most of all at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


for command in (
    *training.COMMANDS,
    *predicting.COMMANDS,
    *analysis.COMMANDS,
    *operating.COMMANDS,
):
    main.add_command(command)
