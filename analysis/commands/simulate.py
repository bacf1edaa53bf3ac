from pathlib import Path

import click

from analysis.output.files import protect_inputs
from analysis.output.terminal import print_json, print_notes
from analysis.simulation import CROWDS

OUTPUT = click.Path(dir_okay=False, allow_dash=True, path_type=Path)


def _parse_arms(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, int]:
    arms = {}
    for value in values:
        name, _equals, size = value.partition("=")
        if not size.isdecimal():
            raise click.BadParameter(f"{value!r} is not NAME=PEOPLE, such as popular_left=103.")
        if name in arms:
            raise click.BadParameter(f"{name} is given twice. Give it once.")
        arms[name] = int(size)
    return arms


@click.command(
    context_settings={"show_default": True},
    epilog="\b\nCrowds:\n" + "\n".join(f"  {name:<10} {text}" for name, text in CROWDS.items()),
)
@click.option("-o", "--output", type=OUTPUT, required=True, help="The CSV file, or - to print.")
@click.option("--crowd", type=click.Choice(list(CROWDS)), default="shift", help="See below.")
@click.option("--items", type=click.IntRange(2, 10_000), default=10, help="Number of items.")
@click.option("--questions", type=click.IntRange(1), default=48, help="Comparisons a person.")
@click.option(
    "--arm",
    "arms",
    multiple=True,
    metavar="NAME=PEOPLE",
    callback=_parse_arms,
    help="An arm and its size, in place of the paper's five: random, popular_left, popular_right, "
    "popular_emphasized, unpopular_emphasized or per_question. Repeat for each arm.",
)
@click.option("--scale", type=click.FloatRange(0, 1e6), default=1.0, help="Multiplies every arm.")
@click.option("--position-effect", default=0.0229, help="2·Pr[left item chosen] − 1.")
@click.option("--badge-effect", default=0.3451, help="2·Pr[badged item chosen] − 1.")
@click.option(
    "--unbadged",
    type=click.FloatRange(0, 1),
    default=0.33,
    help="Share of questions with no badge in the per_question arm.",
)
@click.option("--backwards", metavar="ARM", help="Record this arm's choices the wrong way round.")
@click.option("--truth", type=OUTPUT, help="Also write the true no-cue matrix to this CSV file.")
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option("--json", "as_json", is_flag=True, help="Print the truth as JSON.")
def simulate(
    output: Path,
    crowd: str,
    items: int,
    questions: int,
    arms: dict[str, int],
    scale: float,
    position_effect: float,
    badge_effect: float,
    unbadged: float,
    backwards: str | None,
    truth: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Write a simulated response table whose truth is known."""
    protect_inputs([], output, truth, Path("-") if as_json else None)

    import pandas as pd

    from analysis.core.spreadsheet import write_table
    from analysis.simulation import crowds, studies

    population = crowds.Crowd(
        crowd, items, position_effect=position_effect, badge_effect=badge_effect
    )
    responses = studies.simulate(
        population,
        arms=arms or studies.PAPER_ARMS,
        scale=scale,
        questions=questions,
        unbadged=unbadged,
        backwards=backwards,
        seed=seed,
    )
    write_table(responses, output)
    people = responses["participant"].nunique()
    place = "standard output" if str(output) == "-" else output
    notes = [f"Wrote {len(responses):,} simulated answers by {people:,} participants to {place}."]
    names = studies.item_names(items)
    matrix = population.preferences() if truth or as_json else None
    if truth:
        write_table(pd.DataFrame(matrix, names, names).reset_index(names="item"), truth)
    if as_json:
        effects = {"position_effect": position_effect, "badge_effect": badge_effect}
        print_json({"crowd": crowd, **effects, "items": names, "truth": matrix, "notes": notes})
    else:
        print_notes(notes)
