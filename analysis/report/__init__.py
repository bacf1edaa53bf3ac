"""The report: one offline HTML file, and its figures and tables as files of their own."""

import base64
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from tqdm import tqdm

from analysis.core.spreadsheet import write_table
from analysis.debiasing.stability import Stability
from analysis.output.files import protect_inputs
from analysis.output.style import FORMATS, figure_style, render, save_figure
from analysis.report import panels, prose
from analysis.report.exhibits import Chart, Section, Table
from analysis.report.latex import to_latex
from analysis.report.results import Results
from analysis.report.sections import sections_of


def write_report(
    responses: pd.DataFrame,
    path: str | Path,
    *,
    stability: Stability | None = None,
    export: str | Path | None = None,
) -> None:
    """Write the findings, figures and tables of a response table as one HTML page.

    `stability` is `assess_stability`'s result for the same table, and so sets the methods, the
    reference and the seed; by default it is computed here. `export` is a folder that also gets
    each figure as PDF, SVG and PNG, and each table as CSV and LaTeX.
    """
    results = Results.of(responses, stability)
    sections = sections_of(results)
    exhibits = [each for section in sections for each in section.exhibits]
    tables = [Path(export, f"{each.name}.csv") for each in exhibits if export is not None]
    protect_inputs([source["name"] for source in results.sources], Path(path), *tables)
    page = _page(results, sections, exhibits)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(page, encoding="utf-8")
    if export is not None:
        _export(exhibits, Path(export), results.selection.simulated)


def _page(results: Results, sections: list[Section], exhibits: list[Chart | Table]) -> str:
    charts = [each for each in exhibits if isinstance(each, Chart)]
    pictures = {}
    for chart in tqdm(charts, "Drawing", unit="figure", delay=2, disable=None, leave=False):
        with figure_style():
            drawn = [render(chart.draw(width), "svg") for width in (panels.WIDE, panels.NARROW)]
        pictures[chart.name] = [base64.b64encode(svg).decode() for svg in drawn]
    templates = Environment(
        loader=PackageLoader("analysis.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("report.html").render(
        results=results,
        design=prose.design(results),
        findings=prose.findings(results),
        methods=prose.methods(results),
        sections=sections,
        pictures=pictures,
        versions={name: version(name) for name in ("pairbias", "numpy", "scipy", "pandas")},
    )


def _export(exhibits: list[Chart | Table], folder: Path, simulated: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for each in tqdm(exhibits, "Exporting", unit="part", delay=2, disable=None, leave=False):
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
            figure.set_layout_engine("none")  # the first format's layout serves the others
