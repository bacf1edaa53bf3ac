"""The `analysis` command. Each module holds one subcommand and imports its work when run."""

import pkgutil
from importlib import import_module

import click

from analysis.terminal import Commands


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pairbias")
def main() -> None:
    """Measure and remove the sway of position and badges in pairwise comparisons."""


for _module in pkgutil.iter_modules(__path__):
    if _command := getattr(import_module(f"{__name__}.{_module.name}"), _module.name, None):
        main.add_command(_command)
