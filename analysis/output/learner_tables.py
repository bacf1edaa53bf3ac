"""The tables of `analysis learn`, from the summaries of its sweeps."""

import math
import textwrap
from collections.abc import Iterator
from typing import Any

import pandas as pd

from analysis.core.notes import SOLE_PROCEDURE
from analysis.output.table import Cell, Row, Table, number, text

Summary = dict[str, Any]

_HEADINGS = (
    "Gap: the highest group's rate of positive decisions less the lowest's; below 0, it has been "
    "reversed. Equalized odds: the largest gap in true-positive or false-positive rates."
)
_PAPERS_HEADINGS = (
    "NMI (normalised mutual information): how much the decisions tell of the labels; higher is "
    "better. NPI (normalised prejudice index): how much they tell of the group; lower is better. "
    "UEI (underestimation index): how far each group's share of positive decisions is from its "
    "share of positive labels. All three run from 0 to 1."
)
_LONGEST_GROUP = 26


def sweep_tables(summaries: list[Summary], details: bool, every_row: bool) -> Iterator[Table]:
    """Without `details`, several procedures share a table of the methods that the answer names."""
    if len(summaries) > 1 and not details:
        rows = [
            row | {"procedure": summary["procedure"]}
            for summary in summaries
            for row in _rows(summary, every_row)
        ]
        title = "Decisions on held-out folds, with 95% intervals"
        labels = {"Procedure": text("procedure"), "Method": text("label")}
        yield Table("learners", title, _HEADINGS, pd.DataFrame(rows), labels, _headline_cells())
        return
    for summary in summaries:
        yield _measures(summary, explained=summary is summaries[0])
        yield _group_rates(summary, details or every_row)


def _measures(summary: Summary, explained: bool) -> Table:
    title = (
        f"{summary['size']:,} rows in {summary['folds']} held-out folds, split by "
        f"{summary['split_by']}, with 95% intervals"
    )
    if summary["procedure"] not in (None, SOLE_PROCEDURE):
        title = f"{summary['procedure']}: {title}"
    return Table(
        "learners",
        title,
        f"{_HEADINGS} {_PAPERS_HEADINGS}" * explained,
        pd.DataFrame(summary["rows"]),
        {"Method": text("label")},
        _headline_cells() | {name.upper(): number(name, ".3f") for name in ("nmi", "npi", "uei")},
    )


def _group_rates(summary: Summary, every_row: bool) -> Table:
    rows = [
        rates | {"label": row["label"], "group": group}
        for row in _rows(summary, every_row)
        for group, rates in row["groups"].items()
    ]
    return Table(
        "group_rates",
        "Positive decisions in each group: among all, among the truly positive, among the rest",
        "",
        pd.DataFrame(rows),
        {"Method": text("label"), "Group": lambda row: textwrap.fill(row["group"], _LONGEST_GROUP)},
        {
            "Size": number("size"),
            "Positive decisions": number("positive_rate", ".1%"),
            "True positives": number("true_positive_rate", ".1%"),
            "False positives": number("false_positive_rate", ".1%"),
        },
        most_rows=len(rows),
    )


def _rows(summary: Summary, every_row: bool) -> list[dict[str, Any]]:
    return [row for row in summary["rows"] if every_row or row["label"] in summary["headline"]]


def _headline_cells() -> dict[str, Cell]:
    return {
        "Accuracy": _accuracy,
        "Gap": _with_interval("cv_score"),
        "Equalized odds": _with_interval("equalized_odds"),
    }


def _accuracy(row: Row) -> str:
    reach = max(row["accuracy_high"] - row["accuracy"], row["accuracy"] - row["accuracy_low"])
    return f"{row['accuracy']:.3f}" + f" ± {reach:.3f}" * (not math.isnan(reach))


def _with_interval(column: str) -> Cell:
    def cell(row: Row) -> str:
        low, high = row[f"{column}_low"], row[f"{column}_high"]
        return number(column, "z.3f")(row) + f" ({low:z.3f}, {high:z.3f})" * (not math.isnan(low))

    return cell
