from pathlib import Path
from typing import TYPE_CHECKING

import click

from analysis.commands.inputs import compared_files
from analysis.commands.methods import METHOD, METHODS_HELP, resampling_options
from analysis.debiasing import METHODS
from analysis.output.terminal import print_json, print_notes
from analysis.output.text_tables import number, p_value, print_sentences, print_table

if TYPE_CHECKING:
    import pandas as pd

    from analysis.debiasing.stability import Stability


@click.command(epilog=METHODS_HELP)
@compared_files
@click.option(
    "--method",
    "methods",
    type=METHOD,
    multiple=True,
    default=list(METHODS),
    help="A method to compare; repeat for several.  [default: all]",
)
@click.option(
    "--reference",
    metavar="PROCEDURE",
    help="The procedure to compare the others with.  [default: random, or the first file]",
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
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
def stability(
    responses: "pd.DataFrame",
    methods: tuple[str, ...],
    reference: str | None,
    resamples: int | None,
    seed: int,
    report: Path | None,
    export: Path | None,
    as_json: bool,
) -> None:
    """Test whether debiased preferences agree between procedures."""
    import analysis

    if export and not report:
        raise click.UsageError("--export saves the report's parts. Add --report FILE.html.")
    result = analysis.assess_stability(
        responses, methods, reference=reference, resamples=resamples, seed=seed
    )
    if report:
        analysis.write_report(responses, report, stability=result, export=export)
        click.echo(f"Wrote {report}", err=True)
    if as_json:
        print_json(
            {"reference": result.reference, "distances": result.distances, "notes": result.notes}
        )
        return
    _print_distances(result)
    print_notes(note for note in result.notes if note not in result.warnings.values())


def _print_distances(result: "Stability") -> None:
    print_sentences("Warnings", list(result.warnings.values()))
    for procedure, table in result.distances.groupby("procedure", sort=False):
        rows = [
            {
                "Method": row.method,
                "Distance": number(row.distance, ".4f"),
                "Noise floor": number(row.noise_floor, ".4f"),
                "p": p_value(row.p_value),
                "Held-out skill": number(row.held_out_skill, ".3f"),
            }
            for row in table.itertuples()
        ]
        print_table(f"{procedure} against {result.reference}", rows, 1)
        print_sentences("Verdicts", list(table["method"] + ": " + table["verdict"]))
