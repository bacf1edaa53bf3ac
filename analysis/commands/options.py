"""The options that several analyses share."""

import click

from analysis.commands.inputs import Command
from analysis.debiasing import METHODS

METHOD = click.Choice(list(METHODS), case_sensitive=False)
METHODS_HELP = "\b\nMethods:\n" + "\n".join(
    f"  {name:<11}{text.partition('. ')[0].removesuffix('.')}" for name, text in METHODS.items()
)

by_option = click.option(
    "--by",
    metavar="COLUMN",
    help="Give a result for each value of this column, and test their difference. A number with "
    "many values, such as age, is cut into four bins.",
)
details_option = click.option("--details", is_flag=True, help="Print every table and every note.")
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print everything as one JSON object."
)


def resampling_options(command: Command) -> Command:
    resamples = click.option(
        "--resamples",
        type=int,
        help="Resamples of the people and contexts.  [default: 1000, or 200 where they are costly]",
    )
    seed = click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
    return resamples(seed(command))
