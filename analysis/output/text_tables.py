"""Tables and sentences laid out for a terminal."""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

WIDTH = 100
MISSING = "–"


def print_table(
    title: str, rows: Sequence[Mapping[str, Any]], text_columns: int, tight: bool = False
) -> None:
    """Print formatted rows under a title; the columns after the first few are aligned right."""
    import tabulate  # not at the top, where --help would pay for it

    tabulate.MIN_PADDING = 0
    if rows:
        alignment = ["left"] * text_columns + ["right"] * (len(rows[0]) - text_columns)
        table = tabulate.tabulate(rows, "keys", disable_numparse=True, colalign=alignment)
        gap = "" if tight else "\n"
        click.echo(f"{click.style(title, bold=True)}\n{gap}{table}{gap}")


def print_sentences(title: str, sentences: Iterable[str]) -> None:
    lines = [
        textwrap.fill(sentence, WIDTH, initial_indent="- ", subsequent_indent="  ")
        for sentence in sentences
    ]
    if lines:
        click.echo("\n".join([click.style(title, bold=True), "", *lines, ""]))


def number(value: float | None, style: str = "+.4f") -> str:
    return MISSING if value is None or math.isnan(value) else format(value, style)


def interval(low: float, high: float) -> str:
    return MISSING if math.isnan(low) else f"{low:+.3f} to {high:+.3f}"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else number(value, ".3f")
