from dataclasses import replace
from typing import TYPE_CHECKING

import click

from analysis.commands.inputs import response_files
from analysis.commands.options import by_option, details_option, json_option
from analysis.core.errors import NotEstimableError
from analysis.core.notes import distinct
from analysis.core.results import notes_json
from analysis.output.terminal import print_json

if TYPE_CHECKING:
    from analysis.core.selection import Selection

ITEMS_SHOWN = 12


@click.command()
@response_files
@by_option
@details_option
@click.option(
    "--all-items",
    is_flag=True,
    help=f"As --details, with every item's effect and not only the {ITEMS_SHOWN} clearest.",
)
@json_option
def effects(
    responses: "Selection", by: str | None, details: bool, all_items: bool, as_json: bool
) -> None:
    """Estimate how far position and other cues swayed the choices.

    An effect is a swing: an item's chance of being chosen when it has the cue, less its chance when
    its rival has it. Intervals hold for new participants and for new contexts, such as prompts.
    """
    from analysis.effects.results import EffectAnalysis
    from analysis.output import tables
    from analysis.output.screen import essential, show
    from analysis.quality.exclusions import Quality

    found = EffectAnalysis(responses, by)
    # Its refits come before the fits that are kept, so that both are not in memory at once.
    quality = Quality(found, intervals=details or all_items or as_json)
    if found.swings.empty:
        cause = "Neither sides nor any other cue were recorded, so there is no effect to give."
        raise NotEstimableError(
            " ".join([cause, *found.warnings, "`analysis debias` ranks the items."])
        )
    if as_json:
        notes = distinct([*found.warnings, *quality.warnings, *found.notes])
        print_json(found.to_dict() | {"quality": quality.to_dict()} | notes_json(notes))
        return
    shown = [tables.effects(found.swings)]
    if details or all_items:
        effects_listed = len(found.effects) * ITEMS_SHOWN
        shown += [
            tables.other_scales(found.effects),
            tables.judge_effects(found.judges),
            replace(
                tables.item_effects(found.items),
                most_rows=len(found.items) if all_items else effects_listed,
            ),
            tables.directions(found.directions),
            tables.tests(found.tests),
            tables.arms(quality.arms),
            tables.attrition(quality.tests),
            tables.sensitivity(quality.sensitivity),
        ]
        findings, notes = [*found.findings, *quality.findings], found.notes
        footer = responses.coverage
    else:
        findings = [*found.headlines, *quality.concerns()]
        notes = essential(found.swings.attrs["notes"], responses)
        footer = f"{responses.coverage} --details adds each item, further tests and data quality."
    show(findings, shown, distinct([*notes, *quality.warnings]), footer)
