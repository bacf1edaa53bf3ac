import click

import analysis
from webapp.commands.options import database_option, study_option


@click.command()
@click.argument("names", metavar="[ID]...", nargs=-1)
@click.option("--undo", is_flag=True, help="Count these runs as real after all.")
@study_option
@database_option
def trial(names: tuple[str, ...], undo: bool, study_name: str | None, database_url: str) -> None:
    """Try a study out: whoever joins is a trial run, until `webapp open`.

    Trial runs freeze nothing, fill no place, and are neither analysed nor paid. With IDs (worker
    ids, participant ids or personal codes), mark those runs as trial runs instead.
    """
    from webapp.collecting.registry import mark_trial_run, set_state, stored_study
    from webapp.payments.ledger import find_participant
    from webapp.storage.database import open_database

    if undo and not names:
        raise analysis.InputError(
            "Name the runs that were real. To end a trial, run `webapp open`."
        )
    database = open_database(database_url)
    if not names:
        study = stored_study(database, study_name)
        set_state(database, study.name, "trial")
        click.echo(f"{study.name} is on trial. Run `webapp open` before you recruit.")
        return
    study_name = study_name and stored_study(database, study_name).name
    people = dict.fromkeys(find_participant(database, name, study_name) for name in names)
    if bots := [person.pseudonym for person in people if person.run == "bot"]:
        raise analysis.InputError(f"{bots[0]} is a bot, so nothing was changed. Name only people.")
    mark_trial_run(database, [person.pseudonym for person in people], trial_run=not undo)
    for person in people:
        click.echo(f"{person.pseudonym} in {person.study} is a {'real' if undo else 'trial'} run.")
