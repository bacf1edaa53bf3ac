from typing import Any

import click

from analysis.core.notes import where
from analysis.core.results import notes_json
from analysis.output.terminal import print_json
from analysis.simulation import CROWDS


@click.command(context_settings={"show_default": True})
@click.option(
    "--effect",
    default=0.0229,
    help="The smallest effect worth finding: an item's chance with the cue, less its chance "
    "when its rival has it. This swing is twice the lift against no cue. The default is the "
    "stability paper's position effect.",
)
@click.option(
    "--procedure",
    "procedures",
    multiple=True,
    metavar="NAME",
    help="random, fixed, bandwagon, or badge (drawn for each question, a third without); with "
    "--pilot, one of its procedures. Repeat for several.  [default: all]",
)
@click.option(
    "--contrast",
    metavar="A,B",
    help="Plan for a difference of --effect between two swings: those of two procedures, or of "
    "two levels of a pilot's cue. Give `levels` for any two levels drawn for each question.",
)
@click.option("--items", type=int, help="Number of items, without a pilot.  [default: 10]")
@click.option(
    "--questions", type=int, help="Comparisons a person.  [default: 48, or as in the pilot]"
)
@click.option(
    "--crowd",
    type=click.Choice(list(CROWDS)),
    help="How people react to the badge; see `analysis simulate --help`.  [default: shift]",
)
@click.option(
    "--pilot", metavar="FILE", help="A response table to plan from, in place of a simulated crowd."
)
@click.option("--power", default=0.8, help="The wanted chance of detecting the effect.")
@click.option("--alpha", default=0.05, help="The level of the two-sided test.")
@click.option("--attrition", default=0.1, help="Share of recruits who drop out or fail the checks.")
@click.option("--pay", default=50.0, help="Pay a person, in any currency; the paper paid 50 yen.")
@click.option("--fee", default=0.0, help="The recruiter's fee as a share of the pay, such as 0.33.")
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option("--json", "as_json", is_flag=True, help="Print the plan as JSON.")
def power(pilot: str | None, contrast: str | None, as_json: bool, **options: Any) -> None:
    """Say how many participants a design needs, and what they cost."""
    from analysis.core.words import joined, points
    from analysis.effects.power import plan_sample
    from analysis.output import tables
    from analysis.output.screen import show
    from analysis.reading.responses import read_responses

    plan = plan_sample(
        pilot=None if pilot is None else read_responses(pilot, attributes=[]),
        contrast=None if contrast is None else [name.strip() for name in contrast.split(",")],
        **options,
    )
    if as_json:
        print_json({"plans": plan, **notes_json(plan.attrs["notes"])})
        return
    what = "a swing" if contrast is None else "a difference between two swings"
    needs = [
        f"{row.participants:,}{where(row.procedure) * (len(plan) > 1)}" for row in plan.itertuples()
    ]
    findings = [
        f"To detect {what} of {points(options['effect'])}, you need this many usable "
        f"participants: {joined(needs)}.",
        "That is for a two-sided test at {alpha:g} with {power:.0%} power. {attrition:.0%} of "
        "recruits are taken to be unusable. Every recruit is paid {pay:,.2f}, and the recruiter "
        "adds {fee:.0%}.".format(**options),
    ]
    show(findings, [tables.plans(plan)], plan.attrs["notes"])
