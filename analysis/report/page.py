"""`write_report`: the page, and its figures and tables as files of their own."""

import base64
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from analysis.core.errors import InputError
from analysis.core.progress import progress
from analysis.core.selection import Selection
from analysis.core.spreadsheet import write_table
from analysis.debiasing.stability import Stability, assess_stability
from analysis.output.files import protect_inputs
from analysis.output.latex import to_latex
from analysis.output.style import (
    FORMATS,
    figure_style,
    one_warning_about_fonts,
    render,
    save_figure,
)
from analysis.output.table import Table, typeset
from analysis.reading.comparisons import Responses, read_comparisons
from analysis.report import panels, prose
from analysis.report.exhibits import Chart
from analysis.report.pictures import gallery
from analysis.report.results import Results
from analysis.report.sections import sections_of


def write_report(
    responses: Responses,
    path: str | Path,
    *,
    stability: Stability | None = None,
    export: str | Path | None = None,
    labels: Mapping[str, str] | None = None,
    pictures: Mapping[str, str | Path] | None = None,
    flow: Mapping[str, int] | None = None,
    questionnaire: Sequence[str] | None = None,
) -> None:
    """Write the findings, figures and tables of a response table as one HTML page.

    `stability` is `assess_stability`'s result for the same table, and so sets the methods, the
    reference and the seed; by default it is computed here. `export` is a folder that also gets
    each figure as PDF, SVG and PNG, and each table as CSV and LaTeX.

    The rest is what a table cannot hold. `labels` and `pictures` give items their names and picture
    files, by id. `flow` counts the people who "consented" and those of them who left no answers,
    by reason, as in `{"consented": 90, "withdrew": 2}`. `questionnaire` names columns to sum up.
    """
    selection = read_comparisons(responses)
    stability = stability or assess_stability(selection)
    if _outline(stability.selection) != _outline(selection):
        raise InputError("`stability` was computed from another table. Pass this table's.")
    results = Results(stability, labels or {}, flow or {}, questionnaire)
    sections = sections_of(results)
    exhibits = [each for section in sections for each in section.exhibits]
    tables = [
        Path(export, f"{each.name}.csv")
        for each in exhibits
        if export is not None and isinstance(each, Table)
    ]
    protect_inputs([source["name"] for source in selection.sources], Path(path), *tables)

    templates = Environment(
        loader=PackageLoader("analysis.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("report.html").render(
        results=results,
        findings=prose.findings(results),
        methods=prose.methods(results),
        sections=sections,
        drawings=_drawings([each for each in exhibits if isinstance(each, Chart)]),
        gallery=gallery(results, pictures or {}),
        typeset=typeset,
        versions={name: version(name) for name in ("pairbias", "numpy", "scipy", "pandas")},
    )
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(page, encoding="utf-8")
    if export is not None:
        _export(exhibits, Path(export), selection.simulated)


def _outline(selection: Selection) -> object:
    procedures = selection.procedures.items()
    return selection.items, {name: (each.size, each.wins.sum()) for name, each in procedures}


def _drawings(charts: list[Chart]) -> dict[str, list[str]]:
    """Each chart for a wide screen and for a phone."""
    drawings = {}
    for chart in progress(charts, "Drawing"):
        with figure_style():
            drawn = [render(chart.draw(width), "svg") for width in (panels.WIDE, panels.NARROW)]
        drawings[chart.name] = [base64.b64encode(svg).decode() for svg in drawn]
    return drawings


@one_warning_about_fonts()
def _export(exhibits: list[Chart | Table], folder: Path, simulated: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for each in progress(exhibits, "Exporting"):
        if isinstance(each, Table):
            data = each.data.assign(simulated=True) if simulated else each.data
            write_table(data, folder / f"{each.name}.csv")
            (folder / f"{each.name}.tex").write_text(to_latex(each, simulated), encoding="utf-8")
            continue
        with figure_style():
            figure = each.draw(panels.WIDE)
            if simulated:  # away from the page, nothing else would say so
                panels.label_as_simulated(figure)
        for extension in FORMATS:
            save_figure(figure, folder / f"{each.name}.{extension}")
