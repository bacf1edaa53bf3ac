from pathlib import Path
from typing import TYPE_CHECKING

import click

from analysis.commands.inputs import compared_files
from analysis.commands.options import (
    METHOD,
    METHODS_HELP,
    details_option,
    json_option,
    resampling_options,
)
from analysis.core.errors import NotEstimableError
from analysis.debiasing import METHODS

if TYPE_CHECKING:
    from analysis.core.selection import Selection

# The stability paper's method and no method at all are what the conclusion is set beside.
BESIDE = ("raw", "stratified")


@click.command(epilog=METHODS_HELP)
@compared_files
@click.option(
    "--method",
    "methods",
    type=METHOD,
    multiple=True,
    help="A method to compare; repeat for several.  [default: all]",
)
@click.option(
    "--reference",
    metavar="PROCEDURE",
    help="The procedure to compare the others with.  "
    "[default: random, the first file, or one without cues]",
)
@resampling_options
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Write everything, with figures, as one self-contained page.",
)
@click.option(
    "--export",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="With --report: also save its figures as PDF, SVG and PNG, and tables as CSV and LaTeX.",
)
@details_option
@json_option
def stability(
    responses: "Selection",
    methods: tuple[str, ...],
    reference: str | None,
    resamples: int | None,
    seed: int,
    report: Path | None,
    export: Path | None,
    details: bool,
    as_json: bool,
) -> None:
    """Test whether debiased preferences agree between procedures.

    A procedure is one way of showing the options, or one file. The conclusion rests on the method
    model, unless --method leaves it out.
    """
    import analysis
    from analysis.output import tables
    from analysis.output.screen import essential, show

    if export and not report:
        raise click.UsageError("--export saves the report's parts. Add --report FILE.html.")
    if len(responses.procedures) == 1 and not report:
        raise NotEstimableError(
            "Stability compares procedures, and only one has usable answers. Give several files "
            "or a procedure column. For one procedure, use `analysis effects`, `analysis debias` "
            "or --report."
        )
    # Whatever is neither printed nor written need not be fitted.
    every = details or as_json or report
    methods = methods or (tuple(METHODS) if every else (*BESIDE, "model"))
    result = analysis.assess_stability(
        responses, methods, reference=reference, resamples=resamples, seed=seed
    )
    if report:
        analysis.write_report(responses, report, stability=result, export=export)
        click.echo(f"Wrote {report}", err=True)
    if as_json:
        click.echo(result.to_json())
        return
    distances, notes, findings = result.distances, result.notes, result.findings
    if distances.empty:
        findings = [*result.effects.headlines, *result.debiased[result.method].findings]
    if not details:
        if len(methods) == len(METHODS):
            distances = distances[distances["method"].isin([*BESIDE, result.method])]
        notes = [
            note
            for note in essential(notes, responses)
            if result.method in note.about.get("methods", [result.method])
        ]
    shown = [tables.distances(distances, result.reference), *[tables.methods(methods)] * details]
    more = " --details adds the other methods." * (not details and not distances.empty)
    show(findings, shown, notes, result.debiased[result.method].coverage + more)
