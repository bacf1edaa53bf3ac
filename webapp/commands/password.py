import click

import analysis
from webapp.commands.options import database_option, json_option


@click.command()
@json_option
@database_option
def password(as_json: bool, database_url: str) -> None:
    """Make and print a new password for the researcher's pages.

    It works at once, also on a running server, and everyone is logged out.
    """
    from webapp.researcher.password import reset_password
    from webapp.storage.database import open_database

    new = reset_password(open_database(database_url))
    if as_json:
        analysis.print_json({"password": new})
    else:
        click.echo(new)
    click.echo("Keep it now: only its hash is stored.", err=True)
