from typing import Any

import click

from analysis.output.terminal import print_json, print_notes
from analysis.output.text_tables import print_sentences, print_table
from analysis.simulation import CROWDS


@click.command(context_settings={"show_default": True})
@click.option(
    "--effect",
    default=0.0229,
    help="The smallest effect worth finding: an item's chance with the cue less its chance "
    "without. The default is the paper's position effect.",
)
@click.option(
    "--procedure",
    "procedures",
    multiple=True,
    metavar="NAME",
    help="random, fixed, bandwagon, or badge (drawn for each question, a third without); with "
    "--pilot, one of its procedures. Repeat for several.  [default: all]",
)
@click.option("--items", default=10, help="Number of items.")
@click.option("--questions", default=48, help="Comparisons a person.")
@click.option(
    "--crowd",
    type=click.Choice(list(CROWDS)),
    default="shift",
    help="How people react to the badge; see `analysis simulate --help`.",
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
def power(pilot: str | None, as_json: bool, **options: Any) -> None:
    """Say how many participants a design needs, and what they cost."""
    from analysis.effects.power import plan_sample
    from analysis.reading.responses import read_responses

    plan = plan_sample(pilot=None if pilot is None else read_responses(pilot), **options)
    if as_json:
        print_json({"plans": plan, "notes": plan.attrs["notes"]})
        return
    rows = [
        {
            "Procedure": row.procedure,
            "Cue": row.cue,
            "Usable people": f"{row.participants:,}",
            "Arms": f"{row.arms} × {row.per_arm:,}",
            "Power": f"{row.power:.0%}",
            "Standard error": f"{row.se:.4f}",
            "Recruit": f"{row.recruited:,}",
            "Cost": f"{row.cost:,.2f}",
        }
        for row in plan.itertuples()
    ]
    print_table(f"To detect an effect of {options['effect']:g}", rows, 2)
    design = "{questions:,} comparisons a person among {items:,} items"
    assumptions = [
        "A two-sided test at {alpha:g} with {power:.0%} power"
        + ("." if pilot else f", and {design}."),
        "{attrition:.0%} of recruits are unusable. Every recruit is paid {pay:,.2f}, and the "
        "recruiter adds {fee:.0%}.",
    ]
    print_sentences("Assumptions", [sentence.format(**options) for sentence in assumptions])
    print_notes(plan.attrs["notes"])
