import click

import analysis
from webapp.commands.options import json_option, seed_option

SHARE = click.FloatRange(0, 1)
EFFECT: click.ParamType = click.FloatRange(-0.9, 0.9)


def _by_name(
    _context: click.Context, _option: click.Parameter, texts: tuple[str]
) -> dict[str, str]:
    if not all("=" in text for text in texts):
        raise click.BadParameter("Write a name, =, and a value.")
    return {name: value for name, _, value in (text.partition("=") for text in texts)}


def _effects(
    context: click.Context, option: click.Parameter, texts: tuple[str]
) -> dict[str, float]:
    given = _by_name(context, option, texts)
    return {name: EFFECT.convert(value, option, context) for name, value in given.items()}


@click.command(context_settings={"show_default": True})
@click.argument("url")
@click.option("-n", "--participants", type=click.IntRange(1, 1_000_000), default=20)
@click.option("--concurrency", type=click.IntRange(1, 1000), default=16, help="Bots at once.")
@click.option("--drop-out", type=SHARE, default=0.0, help="Share that leave part-way.")
@click.option("--fail", type=SHARE, default=0.0, help="Share that fail the attention checks.")
@click.option("--pause", type=click.FloatRange(0), default=0.0, help="Seconds before each answer.")
@click.option(
    "--patience",
    type=click.FloatRange(0, 86400),
    default=10.0,
    help="Seconds without a server after which they give up.",
)
@click.option(
    "--effect",
    "effects",
    metavar="CUE[.LEVEL]=SIZE",
    multiple=True,
    callback=_effects,
    help="The effect of a cue, a level or position, as 2·Pr[chosen] − 1: votes.many=0.3.",
)
@click.option(
    "--answer",
    "answers",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_by_name,
    help="What they all answer to a question of the questionnaire.",
)
@seed_option
@json_option
def bots(
    url: str,
    participants: int,
    concurrency: int,
    drop_out: float,
    fail: float,
    pause: float,
    patience: float,
    effects: dict[str, float],
    answers: dict[str, str],
    seed: int,
    as_json: bool,
) -> None:
    """Send simulated participants to the study at URL. Its server needs --allow-bots."""
    from webapp.bots.crowd import Bots

    if drop_out + fail > 1:
        raise analysis.InputError("--drop-out and --fail add up to more than 1. Lower one.")
    crowd = Bots(
        url,
        participants,
        concurrency,
        drop_out,
        fail,
        pause,
        patience,
        seed=seed,
        effects=effects,
        answers=answers,
    )
    try:
        crowd.run()
    finally:
        tally = crowd.tally
        if as_json:
            tally.acknowledged.sort()
            analysis.print_json(vars(tally))
        else:
            click.echo(
                f"{tally.completed} completed, {tally.dropped_out} dropped out, "
                f"{tally.turned_away} turned away; {len(tally.acknowledged)} answers acknowledged."
            )
            for level, effect in tally.effects.items():
                click.echo(f"The effect of {level} on them is {effect:.3f}.")
