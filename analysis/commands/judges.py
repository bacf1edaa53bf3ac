from dataclasses import replace
from typing import TYPE_CHECKING

import click

from analysis.commands.inputs import response_files
from analysis.commands.options import details_option, json_option

if TYPE_CHECKING:
    from analysis.core.selection import Selection

ROWS_SHOWN = 20


@click.command()
@response_files
@details_option
@json_option
def judges(responses: "Selection", details: bool, as_json: bool) -> None:
    """Show how each participant answered: side habit, ties, agreement and consistency.

    Where there are only a few judges, as with language models, each gets their own effects.
    """
    from analysis.output import tables
    from analysis.output.screen import show
    from analysis.quality.judges import assess_judges

    result = assess_judges(responses)
    if as_json:
        click.echo(result.to_json())
        return
    table = result.judges.sort_values("flags", key=lambda flags: -flags.map(len), kind="stable")
    shown = [replace(tables.judges(table), most_rows=len(table) if details else ROWS_SHOWN)]
    if details:
        shown += [tables.judge_effects(result.effects), tables.tests(result.tests)]
    cut = not details and len(table) > ROWS_SHOWN
    show(result.findings, shown, result.notes, "The flagged come first; --details lists all." * cut)
