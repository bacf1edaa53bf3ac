import click

import analysis
from webapp.commands.options import database_option


@click.command()
@click.argument("path", metavar="STUDY")
@database_option
def check(path: str, database_url: str) -> None:
    """Report every mistake in a study file. A change to a design that people saw is one."""
    from webapp.collecting.registry import require_same_design
    from webapp.design.loading import load_study
    from webapp.storage.database import open_database

    hosted = load_study(path, strict=True)
    notes = list(hosted.notes)
    try:
        database = open_database(database_url)
    except analysis.InputError as error:
        notes.append(f"The design was not compared with one that people have seen. {error}")
    else:
        with database.reading() as connection:
            require_same_design(connection, hosted, lock=False)
    study, contexts = hosted.study, len(hosted.stimuli.contexts)
    click.echo(
        f"{study.name} is ready to serve. Items: {len(hosted.ranks):,}; "
        + (f"contexts: {contexts:,}; " if contexts > 1 else "")
        + f"arms: {len(study.arms)}; questions: {study.questions}, with "
        f"{len(study.check_trials)} to check attention."
    )
    analysis.print_notes(notes)
