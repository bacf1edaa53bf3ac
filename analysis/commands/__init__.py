"""The `analysis` command. Each module holds one subcommand and imports its work when run."""

import click

from analysis.output.terminal import Commands


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pairbias")
def main() -> None:
    """Measure and remove the sway of position and badges in pairwise comparisons."""


main.add_commands_of(__name__)
