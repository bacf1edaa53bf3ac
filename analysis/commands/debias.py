from pathlib import Path
from typing import TYPE_CHECKING

import click

from analysis.commands.inputs import response_files
from analysis.commands.methods import METHOD, METHODS_HELP, resampling_options
from analysis.output.files import protect_inputs
from analysis.output.terminal import print_json, print_notes
from analysis.output.text_tables import number, print_sentences, print_table

if TYPE_CHECKING:
    import pandas as pd

    from analysis.debiasing.preferences import Debiased

MOST_ITEMS_IN_PRINTED_MATRIX = 12


@click.command(epilog=METHODS_HELP)
@response_files
@click.option("--method", type=METHOD, default="model", show_default=True, help="See below.")
@resampling_options
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the ranking to this CSV file.",
)
@click.option("--json", "as_json", is_flag=True, help="Print every matrix and table as JSON.")
def debias(
    responses: "pd.DataFrame",
    method: str,
    resamples: int | None,
    seed: int,
    output: Path | None,
    as_json: bool,
) -> None:
    """Estimate and rank the preferences that people would have with no cue."""
    import analysis

    protect_inputs([source["name"] for source in responses.attrs["sources"]], output)
    result = analysis.debias(responses, method, resamples=resamples, seed=seed)
    if output:
        analysis.write_table(result.ranking, output)
    if as_json:
        print_json(
            {
                "method": method,
                "items": result.items,
                "matrices": {name: each.matrix for name, each in result.estimates.items()},
                "intervals": {
                    name: {"ci_low": low.to_numpy(), "ci_high": high.to_numpy()}
                    for name, (low, high) in result.intervals.items()
                },
                "ranking": result.ranking,
                "mechanisms": result.mechanisms,
                "notes": result.notes,
            }
        )
        return
    for procedure, ranking in result.ranking.groupby("procedure", sort=False):
        if ranking["score"].notna().any():
            _print_ranking(f"{procedure}: ranking by {method}", ranking)
            _print_matrix(result, procedure, list(ranking["item"]))
    print_sentences(
        "How the cue acts",
        [
            f"{name}: {each.mechanism}"
            for name, each in result.estimates.items()
            if each.mechanism is not None
        ],
    )
    print_notes(result.notes)


def _print_ranking(title: str, ranking: "pd.DataFrame") -> None:
    whole = ranking.astype(dict.fromkeys(["rank", "rank_low", "rank_high", "group"], float))
    rows = [
        {
            "Item": row.item,
            **({"Group": number(row.group, ".0f")} if whole["group"].max() > 1 else {}),
            "Rank": number(row.rank, ".0f"),
            "Could be": _span(row.rank_low, row.rank_high, ".0f"),
            "Score": number(row.score, ".3f"),
            "95% interval": _span(row.ci_low, row.ci_high, ".3f"),
        }
        for row in whole.itertuples()
    ]
    if whole["rank"].isna().any():
        title += ", among the items that have a score"
    print_table(f"{title} (score: the mean chance of being preferred to another item)", rows, 1)


def _span(low: float, high: float, spec: str) -> str:
    return " to ".join(dict.fromkeys([number(low, spec), number(high, spec)]))


def _print_matrix(result: "Debiased", procedure: str, order: list[str]) -> None:
    if len(order) > MOST_ITEMS_IN_PRINTED_MATRIX:
        return
    matrix = result.matrices[procedure].loc[order, order].to_numpy()
    rows = [
        {"Item": f"{place:>2} {item}"}
        | {str(column): number(chance, ".2f") for column, chance in enumerate(row, 1)}
        for place, (item, row) in enumerate(zip(order, matrix, strict=True), 1)
    ]
    print_table(f"{procedure}: Pr(row preferred to column)", rows, 1)
