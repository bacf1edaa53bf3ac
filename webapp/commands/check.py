import click

import analysis
from webapp.commands.options import DEFAULT_DATABASE, database_option


@click.command()
@click.argument("path", metavar="STUDY")
@database_option
def check(path: str, database_url: str) -> None:
    """Report every mistake in a study file. A change to a design that people saw is one."""
    from webapp.collecting.registry import require_same_design
    from webapp.design.loading import load_study
    from webapp.storage.database import open_database

    hosted = load_study(path)
    try:
        database = open_database(database_url)
    except analysis.InputError as error:
        # Before the first `serve` there is no database, and nothing to compare with.
        if database_url != DEFAULT_DATABASE:
            analysis.print_notes([f"The design was not compared with a stored one. {error}"])
    else:
        with database.reading() as connection:
            require_same_design(connection, hosted, lock=False)
    study = hosted.study
    click.echo(
        f"{study.name} is ready to serve. Items: {len(study.items)}; arms: {len(study.arms)}; "
        f"questions: {study.questions}, with {len(study.attention_checks)} to check attention."
    )
