"""The `webapp` command. Each module holds one subcommand and imports its work when run."""

import errno
from typing import Any

import click

import analysis
from webapp.commands.state import STATE_COMMANDS

_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)


class Failure(click.ClickException):
    exit_code = 2


class DatabaseCommands(analysis.Commands):
    """A database or a disk that fails part-way also gets one message, and no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise  # such as --help, which must not wait for the import below
        except Exception as error:
            from webapp.storage.database import UNAVAILABLE, first_line

            if isinstance(error, OSError) and error.errno in _CANNOT_WRITE:
                raise Failure(
                    f"Writing failed: {error.strerror}. Make room on the disk, or write elsewhere."
                ) from error
            if not isinstance(error, UNAVAILABLE):
                raise
            raise Failure(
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
