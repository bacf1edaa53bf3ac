"""Options that several commands share."""

import click

DEFAULT_DATABASE = "sqlite:///instance/pairbias.sqlite"

database_option = click.option(
    "--database",
    "database_url",
    metavar="URL",
    envvar="DATABASE_URL",
    show_envvar=True,
    default=DEFAULT_DATABASE,
    show_default=True,
    help="A SQLite file or a postgresql:// URL.",
)
study_option = click.option(
    "--study", "study_name", metavar="NAME", help="Which study, if the database holds several."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
seed_option = click.option(
    "--seed", type=click.IntRange(0), default=0, help="The same seed gives the same choices."
)
