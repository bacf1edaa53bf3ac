"""What both commands promise in a terminal: plain errors, strict JSON, notes on standard error."""

import atexit
import gc
import json
import pkgutil
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from typing import Any

import click

from analysis.core.errors import InputError
from analysis.core.results import plain


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    """A group that turns a user's mistake into one message and exit status 2."""

    def add_commands_of(self, package: str) -> None:
        """From each module of a package, add the command that has the module's name, if any."""
        for module in pkgutil.iter_modules(import_module(package).__path__):
            if command := getattr(import_module(f"{package}.{module.name}"), module.name, None):
                self.add_command(command)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _refuse_repeated_options(ctx, args)
        return super().parse_args(ctx, args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command:
            inner = click.Context(command, ctx, name, **command.context_settings)
            _refuse_repeated_options(inner, rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        # Or Python would spend a tenth of a second, as it exits, on freeing the libraries' objects.
        atexit.register(gc.freeze)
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


def _refuse_repeated_options(ctx: click.Context, args: list[str]) -> None:
    """click would keep the last value and drop the others without a word."""
    if ctx.resilient_parsing:
        return
    _, _, given = ctx.command.make_parser(ctx).parse_args(list(args))
    for option in given:
        takes_one = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
        if takes_one and given.count(option) > 1:
            raise Refusal(f"{max(option.opts, key=len)} takes one value. Give it only once.")


def print_json(result: Mapping[str, Any]) -> None:
    """Print one strict JSON object. DataFrames become lists of rows, and NaN becomes null."""
    click.echo(json.dumps(plain(result), allow_nan=False))


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(printable(f"Note: {note}"), err=True)


def print_table(
    title: str, rows: Sequence[Mapping[str, Any]], text_columns: int, end: str = "\n"
) -> None:
    """Print formatted rows under a title; the columns after the first few are aligned right."""
    import tabulate  # not at the top, where --help would pay for it

    tabulate.MIN_PADDING = 0
    if rows:
        cells = [[printable(str(cell)) for cell in row.values()] for row in rows]
        alignment = ["left"] * text_columns + ["right"] * (len(rows[0]) - text_columns)
        headings = list(map(printable, rows[0]))
        table = tabulate.tabulate(cells, headings, disable_numparse=True, colalign=alignment)
        click.echo(f"{click.style(printable(title), bold=True)}\n{table}{end}")


def printable(text: str) -> str:
    """A name from a file must not be able to move the cursor or start a line of its own."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
