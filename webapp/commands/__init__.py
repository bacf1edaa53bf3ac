"""The `webapp` command. Each module holds one subcommand and imports its work when run."""

import pkgutil
from importlib import import_module

import click

import analysis
from webapp.commands.state import STATE_COMMANDS


@click.group(cls=analysis.Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pairbias")
def main() -> None:
    """Design a study of pairwise choices, serve it, and pay those who took part."""


for _module in pkgutil.iter_modules(__path__):
    if _command := getattr(import_module(f"{__name__}.{_module.name}"), _module.name, None):
        main.add_command(_command)
for _command in STATE_COMMANDS:
    main.add_command(_command)
