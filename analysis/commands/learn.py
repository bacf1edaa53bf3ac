import math
from pathlib import Path
from typing import Any

import click

from analysis.commands.inputs import layout_options, table_options
from analysis.core.errors import InputError
from analysis.output.files import protect_inputs
from analysis.output.terminal import print_json, print_notes
from analysis.output.text_tables import number, print_table

METHODS = {
    "lr": "logistic regression",
    "lrns": "the same without the sensitive column",
    "pr": "prejudice remover",
    "parity": "prejudice remover with equal rates of positive decisions",
    "uh": "unfairness hater",
    "nb": "naive Bayes",
    "nbns": "the same without the sensitive column",
    "cv2nb": "two naive Bayes",
}
_OUTPUT = click.Path(dir_okay=False, path_type=Path)
_COLUMNS = {
    "accuracy": "Accuracy",
    "cv_score": "Gap",
    "nmi": "NMI",
    "npi": "NPI",
    "uei": "UEI",
    "pi_over_mi": "PI/MI",
}


@click.command(
    epilog="\b\nMethods:\n" + "\n".join(f"  {name:<7} {text}" for name, text in METHODS.items())
)
@click.argument("file")
@click.option("--target", metavar="COLUMN", help="What to predict; it must have two values.")
@click.option("--sensitive", metavar="COLUMN", help="The groups to treat alike.")
@click.option("--ignore", metavar="COLUMN", multiple=True, help="A column not to learn from.")
@click.option(
    "--method",
    "methods",
    type=click.Choice(list(METHODS), case_sensitive=False),
    metavar="METHOD",
    multiple=True,
    help="See below. Repeat for several; all by default.",
)
@click.option(
    "--eta",
    "etas",
    type=click.FloatRange(0),
    metavar="ETA",
    multiple=True,
    help="The weight of the fairness penalty. Repeat to sweep. By default 1, 3, 10, 30 and 100 "
    "for pr, 30 for parity, and 0.01 and 0.1 for uh.",
)
@click.option("--folds", type=click.IntRange(2, 100), default=5, show_default=True)
@click.option("--plot", type=_OUTPUT, help="Draw accuracy against the gap, as PNG, SVG or PDF.")
@click.option("--predictions", type=_OUTPUT, help="Write every held-out prediction as CSV.")
@click.option("--jobs", type=click.IntRange(1), help="Fits at once; one a core by default.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Decides the folds.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@table_options
@layout_options
def learn(
    file: str,
    target: str | None,
    sensitive: str | None,
    ignore: tuple[str, ...],
    methods: tuple[str, ...],
    etas: tuple[float, ...],
    folds: int,
    plot: Path | None,
    predictions: Path | None,
    jobs: int | None,
    seed: int,
    as_json: bool,
    reading: dict[str, Any],
    layout: dict[str, Any],
) -> None:
    """Cross-validate the fairness-aware learners on a table.

    Any table needs --target and --sensitive. A response table needs no options: the two items are
    the features, the cue is the sensitive feature, and folds split by participant.
    """
    import pandas as pd

    from analysis.core.spreadsheet import write_table
    from analysis.learners.problems import response_problems, table_problem
    from analysis.learners.sweep import Sweep
    from analysis.reading.layouts import is_response_header
    from analysis.reading.responses import read_responses
    from analysis.reading.tables import read_table, type_numbers

    if not all(map(math.isfinite, etas)):
        raise InputError("--eta must be a finite number.")
    _check_outputs(file, plot, predictions)
    decimal = reading.pop("decimal")
    table = read_table(file, **reading)
    if target is not None and sensitive is not None:
        table = type_numbers(table, decimal)
        problem, notes = table_problem(table, target, sensitive, ignore, folds, seed)
        problems = [problem]
    elif target is sensitive is None and (layout["columns"] or is_response_header(table.columns)):
        if ignore:
            raise InputError(
                "--ignore needs --target: comparisons have only the items as features."
            )
        responses = read_responses(table, decimal=decimal, **layout)
        problems, notes = response_problems(responses, folds, seed)
    else:
        raise InputError(
            "Give both --target and --sensitive (only a file of comparisons needs neither). "
            f"The columns are: {', '.join(table.columns[:40])}."
        )

    chosen = [method for method in METHODS if method in methods or not methods]
    sweeps = [Sweep.run(problem, chosen, etas, jobs or -1) for problem in problems]
    summaries = [sweep.summary() for sweep in sweeps]
    notes = list(dict.fromkeys(notes + [note for sweep in sweeps for note in sweep.notes]))
    if predictions:
        write_table(pd.concat(sweep.predictions() for sweep in sweeps), predictions)
    if plot:
        from analysis.learners.plot import draw_tradeoff

        draw_tradeoff(summaries, plot, problems[0].simulated)
    if as_json:
        print_json({"results": summaries, "folds": folds, "seed": seed, "notes": notes})
    else:
        for summary in summaries:
            _print_summary(summary)
        print_notes(notes)


def _check_outputs(file: str, plot: Path | None, predictions: Path | None) -> None:
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot: end the name {plot} with .png, .svg or .pdf.")
    protect_inputs([file], plot, predictions)
    for output in filter(None, (plot, predictions)):
        if not output.parent.is_dir():
            raise InputError(f"There is no folder {output.parent} to write {output.name} in.")


def _print_summary(summary: dict[str, Any]) -> None:
    rates = ", ".join(f"{group} {rate:.1%}" for group, rate in summary["rates"].items())
    if summary["procedure"] is None:
        subject = f"{summary['size']:,} rows. Share of {summary['positive']}"
    else:
        subject = f"Procedure {summary['procedure']}, {summary['size']:,} mirrored rows. Chosen"
    before = f"Gap before: {summary['gap_before']:.4f}"
    rows = [
        {"Method": row["label"]}
        | {title: number(row[name], "z.4f") for name, title in _COLUMNS.items()}
        for row in summary["rows"]
    ]
    title = (
        f"{subject}: {rates}.\n{before}. After, in decisions on {summary['folds']} held-out folds:"
    )
    print_table(title, rows, text_columns=1)
