import click

from webapp.commands.options import database_option


@click.command()
@database_option
def password(database_url: str) -> None:
    """Make and print a new password for the researcher's pages.

    It works at once, also on a running server, and everyone is logged out.
    """
    from webapp.researcher.password import reset_password
    from webapp.storage.database import open_database

    click.echo(reset_password(open_database(database_url)))
    click.echo("Keep it now: only its hash is stored.", err=True)
