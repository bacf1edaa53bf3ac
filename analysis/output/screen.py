"""A result on the screen: its answer in sentences, its tables, and its notes."""

import textwrap
from collections.abc import Iterable

import click

from analysis.core.notes import Note
from analysis.core.results import WIDTH
from analysis.core.selection import Selection
from analysis.output.table import Table
from analysis.output.terminal import print_notes, print_table, printable


def show(
    findings: Iterable[str], tables: Iterable[Table], notes: Iterable[Note], footer: str = ""
) -> None:
    """Warnings stand with the findings. The other notes go to standard error."""
    notes = list(notes)
    warnings = [f"Warning: {note}" for note in notes if note.level == "warning"]
    for sentence in [*findings, *warnings]:
        click.echo(_filled(sentence, initial_indent="- ", subsequent_indent="  "))
    for table in tables:
        if rows := [dict(zip(table.headings, row, strict=True)) for row in table.rows]:
            click.echo()
            print_table(table.title, rows, table.text_columns, end="")
            cut = f" {len(rows):,} of {len(table.data):,} rows are shown." * (
                len(rows) < len(table.data)
            )
            if caption := table.caption + cut:
                click.echo(_filled(caption.strip()))
    if any(note.code == "simulated" for note in notes):  # the notes may not be seen with the result
        footer = f"These data are simulated. {footer}".strip()
    if footer:
        click.echo(_filled(footer))
    print_notes(note for note in notes if note.level != "warning" and note.code != "simulated")


def essential(notes: Iterable[Note], selection: Selection) -> list[Note]:
    """What is shown without --details: how the table was read, and whatever limits a figure."""
    return [note for note in notes if note.level != "info" or note in selection.notes]


def _filled(text: str, initial_indent: str = "", subsequent_indent: str = "") -> str:
    return textwrap.fill(
        printable(text),
        WIDTH,
        initial_indent=initial_indent,
        subsequent_indent=subsequent_indent,
        break_on_hyphens=False,
        break_long_words=False,
    )
