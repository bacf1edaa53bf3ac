"""Splitting the comparisons by an attribute, as `--by` does."""

import numpy as np
import pandas as pd

from analysis.core.errors import InputError, listed
from analysis.core.notes import Note
from analysis.core.selection import Selection
from analysis.core.words import counted

MOST_GROUPS = 200
# A number with more values than this, such as age, is cut into bins of about equal size.
MOST_UNBINNED = 7
BINS = 4
NOT_GIVEN = "(not given)"


def split_by(selection: Selection, by: str) -> tuple[dict[str, Selection], list[Note]]:
    """The comparisons for each value of a column, in the values' order."""
    rows = selection.rows
    values = selection.responses[_column(selection.responses, by)].iloc[rows]
    notes = []
    numeric = pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)
    if numeric and values.nunique() > MOST_UNBINNED:
        codes, labels = _binned(values)
        text = (
            f"{by} was cut into {counted(len(labels), 'bin')} with about as many answers in each."
        )
        notes.append(Note("binned", text, column=by))
    else:
        codes, found = pd.factorize(values, sort=True)
        labels = [f"{value:.10g}" if numeric else str(value) for value in found]
    if len(labels) > MOST_GROUPS:
        raise InputError(
            f"{by} has {len(labels):,} values, and the limit is {MOST_GROUPS}. Group them in a new "
            "column, or run `analysis judges` for a row per participant."
        )
    if not labels:
        raise InputError(f"{by} is empty in every comparison. Choose another column.")
    group = np.full(len(selection.responses), -2)
    group[rows] = codes
    named = dict(enumerate(labels)) | ({-1: NOT_GIVEN} if (codes < 0).any() else {})
    return {label: selection.where(group == code) for code, label in named.items()}, notes


def _column(responses: pd.DataFrame, by: str) -> str:
    """The table's column, which may be called by the name that it had in the file."""
    names = {**responses.attrs.get("roles", {}), **{name: name for name in responses.columns}}
    names = {name: column for name, column in names.items() if column in responses}
    folded = {str(name).casefold(): column for name, column in names.items()}
    if (column := names.get(by, folded.get(by.casefold()))) is None:
        raise InputError(f"There is no column {by!r}. The table has {listed(names, most=40)}.")
    return column


def _binned(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each bin is named by the lowest and the highest value in it."""
    numbers = values.astype(float).reset_index(drop=True)
    cuts = np.unique(numbers.quantile(np.arange(1, BINS) / BINS, interpolation="lower"))
    bins = pd.Series(np.searchsorted(cuts, numbers)).where(numbers.notna())
    ends = numbers.groupby(bins).agg(["min", "max"])
    labels = [" to ".join(dict.fromkeys(f"{end:.10g}" for end in row)) for row in ends.to_numpy()]
    return pd.factorize(bins, sort=True)[0], labels
