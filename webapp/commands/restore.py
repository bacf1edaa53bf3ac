from pathlib import Path

import click

from webapp.commands.options import database_option


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@database_option
def restore(file: Path, database_url: str) -> None:
    """Copy a backup into a new database of either kind."""
    from webapp.storage.backup import copy_database
    from webapp.storage.database import open_database

    source = open_database(str(file.absolute()))
    target = open_database(database_url, create=True)
    copy_database(source, target)
    click.echo(f"Restored {file} into {target}.", err=True)
