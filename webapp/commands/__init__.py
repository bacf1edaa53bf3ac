"""The `webapp` command. Each module holds one subcommand and imports its work when run."""

from typing import Any

import click

import analysis
from webapp.commands.state import STATE_COMMANDS


class DatabaseCommands(analysis.Commands):
    """A database that fails part-way also gets one message, and no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise  # such as --help, which must not wait for the import below
        except Exception as error:
            from webapp.storage.database import UNAVAILABLE, first_line

            if not isinstance(error, UNAVAILABLE):
                raise
            raise click.ClickException(
                f"The database failed: {first_line(error)}. Check that it is running and that "
                "the disk has room, and try again."
            ) from error


@click.group(cls=DatabaseCommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pairbias")
def main() -> None:
    """Design a study of pairwise choices, serve it, and pay those who took part."""


main.add_commands_of(__name__)
for _command in STATE_COMMANDS:
    main.add_command(_command)
