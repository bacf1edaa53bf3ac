import click

import analysis
from webapp.commands.options import database_option, json_option, study_option


@click.command()
@click.argument("names", metavar="ID...", nargs=-1, required=True)
@click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
@study_option
@json_option
@database_option
def erase(
    names: tuple[str, ...], yes: bool, study_name: str | None, as_json: bool, database_url: str
) -> None:
    """Delete all that is stored about a participant, for good.

    ID is a worker id, a participant id or a personal completion code. Pay them first: afterwards
    nothing shows that they took part.
    """
    from webapp.collecting.registry import stored_study
    from webapp.erasure import erase_participants
    from webapp.payments.ledger import find_participant
    from webapp.storage.database import open_database

    database = open_database(database_url)
    study_name = study_name and stored_study(database, study_name).name
    people = list(dict.fromkeys(find_participant(database, name, study_name) for name in names))
    for person in people:
        worker = f", worker {person.worker_id}" if person.worker_id else ""
        state = "finished" if person.completed_at else "unfinished"
        click.echo(f"{person.pseudonym} in {person.study}{worker}, {state}", err=True)
    if not yes:
        try:
            click.confirm("Erase for good?", abort=True, err=True)
        except click.Abort:
            raise analysis.InputError(
                "Nothing was erased. Answer y, or add --yes to erase without being asked."
            ) from None
    erase_participants(database, people)
    if as_json:
        analysis.print_json({"erased": [person.pseudonym for person in people]})
    else:
        click.echo(f"Erased {len(people)} participant{'s' * (len(people) > 1)}.")
    analysis.print_notes(["Earlier backups, exports and payment lists still hold their data."])
