from datetime import UTC, datetime
from pathlib import Path

import click

import analysis
from webapp.commands.options import database_option, json_option


@click.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write. The default is instance/backup-<time>.sqlite.",
)
@json_option
@database_option
def backup(output: Path | None, as_json: bool, database_url: str) -> None:
    """Copy the database to a SQLite file. The server can keep running."""
    from webapp.storage.backup import write_backup
    from webapp.storage.database import open_database

    path = output or Path(f"instance/backup-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.sqlite")
    write_backup(open_database(database_url), path)
    if as_json:
        analysis.print_json({"file": str(path)})
    else:
        click.echo(path)
