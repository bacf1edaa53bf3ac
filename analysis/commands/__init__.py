"""The `analysis` command. Each module holds one subcommand and imports its work when run."""

import os

import click

from analysis.output.terminal import Commands


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pairbias")
def main() -> None:
    """Measure and remove the sway of position and other cues in pairwise comparisons."""
    # Threads only slow this work, as `core.threads` explains. Set before numpy is imported, these
    # keep it from starting any.
    for library in ("OPENBLAS", "MKL", "OMP"):
        os.environ[f"{library}_NUM_THREADS"] = "1"


main.add_commands_of(__name__)
