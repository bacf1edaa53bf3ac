"""`open`, `pause` and `close`, which differ only in the state that they set."""

from typing import Literal

import click

from webapp.commands.options import database_option, study_option


def _command(name: str, state: Literal["open", "paused", "closed"], summary: str) -> click.Command:
    @click.command(name, help=summary)
    @study_option
    @database_option
    def change_state(study_name: str | None, database_url: str) -> None:
        from webapp.collecting.registry import set_state, stored_study
        from webapp.storage.database import open_database

        database = open_database(database_url)
        study = stored_study(database, study_name)
        set_state(database, study.name, state)
        click.echo(f"{study.name} is {state}.")

    return change_state


STATE_COMMANDS = [
    _command("open", "open", "Admit real participants."),
    _command("pause", "paused", "Ask newcomers to come back later. Those under way finish."),
    _command("close", "closed", "Tell newcomers that the study is over. Those under way finish."),
]
