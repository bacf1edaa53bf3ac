from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import analysis
from webapp.commands.options import database_option


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@database_option
def restore(file: Path, database_url: str) -> None:
    """Copy a backup into a new database of either kind."""
    from webapp.storage.backup import copy_database, snapshot
    from webapp.storage.database import UNAVAILABLE, Database, first_line, open_database

    with TemporaryDirectory() as folder:
        # Opening the backup of an earlier version migrates it, so a copy is opened instead.
        copy = Path(folder, file.name)
        try:
            snapshot(Database(str(file.absolute())), copy)
        except UNAVAILABLE as error:
            raise analysis.InputError(
                f"{file} cannot be copied: {first_line(error)}. Name a file from `webapp backup`."
            ) from error
        with closing(open_database(str(copy))) as source:
            target = open_database(database_url, create=True)
            copy_database(source, target)
    click.echo(f"Restored {file} into {target}.", err=True)
