"""The options that `debias` and `stability` share."""

import click

from analysis.commands.inputs import Command
from analysis.debiasing import METHODS

METHOD = click.Choice(list(METHODS), case_sensitive=False)
METHODS_HELP = "\b\nMethods:\n" + "\n".join(f"  {name:<11}{text}" for name, text in METHODS.items())


def resampling_options(command: Command) -> Command:
    resamples = click.option(
        "--resamples",
        type=int,
        help="Resamples of the participants.  [default: 1000, or 200 where they are costly]",
    )
    seed = click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
    return resamples(seed(command))
