"""What both commands promise in a terminal: plain errors, strict JSON, notes on standard error."""

import json
import math
import pkgutil
from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import Any

import click

from analysis.core.errors import InputError


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    """A group that turns a user's mistake into one message and exit status 2."""

    def add_commands_of(self, package: str) -> None:
        """From each module of a package, add the command that has the module's name, if any."""
        for module in pkgutil.iter_modules(import_module(package).__path__):
            if command := getattr(import_module(f"{package}.{module.name}"), module.name, None):
                self.add_command(command)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise Refusal(str(error)) from error
        except OSError as error:
            if error.filename is None:
                raise
            raise Refusal(
                f"{error.filename}: {error.strerror}. Check the path and its permissions."
            ) from error


def print_json(result: Mapping[str, Any]) -> None:
    """Print one strict JSON object. DataFrames become lists of rows, and NaN becomes null."""
    click.echo(json.dumps(_plain(result), allow_nan=False))


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"Note: {note}", err=True)


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if hasattr(value, "columns"):
        return _plain(value.to_dict("records"))
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    return value
