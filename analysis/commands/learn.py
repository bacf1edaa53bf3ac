import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from analysis.commands.inputs import layout_options, table_options
from analysis.commands.options import json_option
from analysis.core.errors import InputError
from analysis.output.files import protect_inputs
from analysis.output.terminal import print_json

if TYPE_CHECKING:
    from analysis.core.notes import Note
    from analysis.learners.problems import Problem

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


@click.command(
    epilog="\b\nMethods:\n" + "\n".join(f"  {name:<7} {text}" for name, text in METHODS.items())
)
@click.argument("file")
@click.option("--target", metavar="COLUMN", help="What to predict; it must have two values.")
@click.option("--item", metavar="ID", help="On comparisons: predict whether this item is chosen.")
@click.option(
    "--sensitive",
    metavar="COLUMN",
    multiple=True,
    help="The groups to treat alike. Repeat to cross several columns.",
)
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
@click.option("--blind", is_flag=True, help="Use the sensitive columns to fit, never to decide.")
@click.option("--nonlinear", is_flag=True, help="Give each numeric feature a fitted shape.")
@click.option("--folds", type=click.IntRange(2, 100), default=5, show_default=True)
@click.option("--plot", type=_OUTPUT, help="Draw what closing the gap costs, as PNG, SVG or PDF.")
@click.option("--predictions", type=_OUTPUT, help="Write every held-out prediction as CSV.")
@click.option("--jobs", type=click.IntRange(1), help="Fits at once; one a core by default.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Decides the folds.")
@click.option("--details", is_flag=True, help="Print every method's rates in every group.")
@json_option
@table_options
@layout_options
def learn(
    file: str,
    target: str | None,
    item: str | None,
    sensitive: tuple[str, ...],
    ignore: tuple[str, ...],
    methods: tuple[str, ...],
    etas: tuple[float, ...],
    blind: bool,
    nonlinear: bool,
    folds: int,
    plot: Path | None,
    predictions: Path | None,
    jobs: int | None,
    seed: int,
    details: bool,
    as_json: bool,
    reading: dict[str, Any],
    layout: dict[str, Any],
) -> None:
    """Cross-validate the fairness-aware learners, and show what closing a gap costs.

    Any table needs --target and --sensitive. On a file of comparisons, --item and --sensitive learn
    who chooses that item. With neither, the two items are the features and the cue is sensitive.
    One participant's rows always stay in one fold.
    """
    import pandas as pd

    from analysis.core.notes import distinct
    from analysis.core.results import notes_json
    from analysis.core.spreadsheet import write_table
    from analysis.learners.findings import findings
    from analysis.learners.sweep import Plan, Sweep
    from analysis.output.learner_tables import sweep_tables
    from analysis.output.screen import show

    if not all(map(math.isfinite, etas)):
        raise InputError("--eta must be a finite number.")
    _check_outputs(file, plot, predictions)
    problems, notes = _problems(file, reading, layout, target, item, sensitive, ignore, folds, seed)
    if nonlinear and problems[0].procedure is not None:
        raise InputError("--nonlinear needs --target or --item: here no feature is a number.")

    # Under --blind, lr and nb are already the same as their twins without the sensitive column.
    usual = [method for method in METHODS if not (blind and method.endswith("ns"))]
    plan = Plan([name for name in METHODS if name in (methods or usual)], etas, blind, nonlinear)
    sweeps = [Sweep.run(problem, plan, jobs or -1) for problem in problems]
    summaries = [sweep.summary(seed) for sweep in sweeps]
    notes = distinct(notes + [note for sweep in sweeps for note in sweep.notes])
    if predictions:
        write_table(pd.concat(sweep.predictions() for sweep in sweeps), predictions)
    if plot:
        from analysis.report.tradeoff import draw_tradeoff

        draw_tradeoff(summaries, plot, problems[0].simulated)
    answer = findings(problems, summaries)
    if blind:
        answer.append("The decisions are blind: the groups were used only to fit.")
    if as_json:
        settings = {"folds": folds, "seed": seed, "blind": blind, "nonlinear": nonlinear}
        print_json({"findings": answer, "results": summaries} | settings | notes_json(notes))
    else:
        every_row = bool(methods or etas)
        complete = details or (every_row and len(problems) == 1)
        footer = "" if complete else "--details shows every method's rates in every group."
        show(answer, sweep_tables(summaries, details, every_row), notes, footer)


def _problems(
    file: str,
    reading: dict[str, Any],
    layout: dict[str, Any],
    target: str | None,
    item: str | None,
    sensitive: tuple[str, ...],
    ignore: tuple[str, ...],
    folds: int,
    seed: int,
) -> tuple[list["Problem"], list["Note"]]:
    from analysis.core.selection import select_comparisons
    from analysis.learners.choices import choice_problem
    from analysis.learners.mirrored import mirrored_problems
    from analysis.learners.tables import table_problem
    from analysis.reading.layouts import is_response_header
    from analysis.reading.responses import read_responses
    from analysis.reading.tables import read_table, type_numbers

    decimal = reading.pop("decimal")
    table = read_table(file, ignore=ignore, **reading)
    columns = f"The columns are: {', '.join(table.columns[:40])}."
    if target is not None and item is not None:
        raise InputError("Give --target for a plain table or --item for comparisons, not both.")
    if target is not None and sensitive:
        participant = layout["columns"].pop("participant", None)
        if any(value not in (None, {}) for value in layout.values()):
            raise InputError(
                "With --target the file is read as a plain table, so of the options for "
                "comparisons only --column participant=NAME applies. Leave out the others."
            )
        table = type_numbers(table, decimal)
        problem, notes = table_problem(table, target, sensitive, ignore, participant, folds, seed)
        return [problem], notes
    compares = item is not None or layout["columns"] or is_response_header(table.columns)
    if target is not None or not compares:
        raise InputError(
            "Give both --target and --sensitive (only a file of comparisons needs neither). "
            + columns
        )
    if item is None and (sensitive or ignore):
        raise InputError(
            "On comparisons, --sensitive and --ignore need --item ID, to learn who chooses that "
            "item. Over all items, every group wins exactly half of the time."
        )
    if item is not None and not sensitive:
        raise InputError(f"--item needs --sensitive, an attribute of the people. {columns}")
    selection = select_comparisons(read_responses(table, decimal=decimal, **layout))
    if item is None:
        return mirrored_problems(selection, folds, seed)
    problem, notes = choice_problem(selection, item, sensitive, ignore, folds, seed)
    return [problem], notes


def _check_outputs(file: str, plot: Path | None, predictions: Path | None) -> None:
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot: end the name {plot} with .png, .svg or .pdf.")
    protect_inputs([file], plot, predictions)
    for output in filter(None, (plot, predictions)):
        if not output.parent.is_dir():
            raise InputError(f"There is no folder {output.parent} to write {output.name} in.")
