from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from analysis.commands.inputs import response_files
from analysis.commands.options import (
    METHOD,
    METHODS_HELP,
    by_option,
    details_option,
    json_option,
    resampling_options,
)
from analysis.core.errors import NotEstimableError
from analysis.output.files import protect_inputs

if TYPE_CHECKING:
    from analysis.core.selection import Selection

MOST_SIDE_BY_SIDE = 4
ROWS_SHOWN = 120


@click.command(epilog=METHODS_HELP)
@response_files
@click.option("--method", type=METHOD, default="model", show_default=True, help="See below.")
@by_option
@resampling_options
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the ranking to this CSV file.",
)
@details_option
@json_option
def debias(
    responses: "Selection",
    method: str,
    by: str | None,
    resamples: int | None,
    seed: int,
    output: Path | None,
    details: bool,
    as_json: bool,
) -> None:
    """Rank the items as they would be chosen with no cue, and show what that changes."""
    import analysis
    from analysis.output import tables
    from analysis.output.screen import essential, show

    protect_inputs([source["name"] for source in responses.sources], output)
    result = analysis.debias(responses, method, by=by, resamples=resamples, seed=seed)
    ranking = result.ranking
    if ranking["score"].isna().all():
        causes = [note for note in result.notes if note.level != "info"]
        raise NotEstimableError(" ".join(["No item can be ranked.", *causes]))
    if output:
        analysis.write_table(ranking, output)
    if as_json:
        click.echo(result.to_json())
        return
    parts = len(ranking.drop_duplicates([name for name in ("by", "procedure") if name in ranking]))
    side_by_side = 1 < parts <= MOST_SIDE_BY_SIDE and ranking["group"].max() == 1 and not details
    main = (tables.rankings_side_by_side if side_by_side else tables.ranking)(ranking)
    shown = [replace(main, most_rows=len(ranking) if details else ROWS_SHOWN)]
    if by:
        shown.append(tables.group_distances(result.tables["tests"]))
    if details:
        shown += [tables.mechanisms(result.mechanisms), tables.pairs(result.chances)]
    notes = result.notes if details else essential(result.notes, responses)
    more = " --details adds every rank and pair, and how the cues act." * (not details)
    show(result.findings, shown, notes, result.coverage + more)
