import click

import analysis
from webapp.commands.options import json_option, seed_option

SHARE = click.FloatRange(0, 1)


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
    seed: int,
    as_json: bool,
) -> None:
    """Send simulated participants to the study at URL. Its server needs --allow-bots."""
    from webapp.bots.crowd import Bots

    if drop_out + fail > 1:
        raise analysis.InputError("--drop-out and --fail add up to more than 1. Lower one.")
    crowd = Bots(url, participants, concurrency, drop_out, fail, pause, patience, seed=seed)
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
