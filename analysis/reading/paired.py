"""Cues and covariates: what a file says about each of the two options, in a pair of columns."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from analysis.core.columns import paired_columns
from analysis.core.errors import InputError
from analysis.reading.cells import MISSING_WORDS, as_text, as_written, per_row, rename
from analysis.reading.grid import Table, keyword
from analysis.reading.items import share_categories
from analysis.reading.numbers import NumberColumn, as_numbers, as_whole_numbers
from analysis.reading.request import Request

_OWN = re.compile(r"(cue|covariate)[_ .](.+)[_ .](?:left|right)", re.IGNORECASE)


@dataclass(frozen=True)
class Paired:
    kind: Literal["cue", "covariate"]
    name: str
    columns: Sequence[str]
    is_length: bool = False


def find_paired(header: Sequence[str], request: Request) -> list[Paired]:
    """The pairs that the header names in our way, and those that the user named."""
    asked = [Paired("cue", *entry) for entry in request.cues.items()]
    asked += [Paired("covariate", *entry) for entry in request.covariates.items()]
    if request.length:
        asked.append(Paired("covariate", "length", request.length, is_length=True))
    taken = {keyword(column) for pair in asked for column in pair.columns}
    found = {}
    for match in filter(None, map(_OWN.fullmatch, header)):
        kind: Any = match[1].lower()
        if keyword(match[0]) not in taken:
            found[kind, match[2]] = Paired(kind, match[2], paired_columns(kind, match[2]))
    return list((found | {(pair.kind, pair.name): pair for pair in asked}).values())


def read_paired(table: Table, pairs: Sequence[Paired], decimal: str | None) -> dict[str, Any]:
    names = ["position", *(pair.name for pair in pairs)]
    values: dict[str, Any] = {}
    for pair in pairs:
        if names.count(pair.name) > 1:
            raise InputError(f"Two cues or covariates would be called {pair.name}. Rename one.")
        columns = [table.column(name) for name in pair.columns]
        sides: Sequence[Any]
        if pair.is_length:
            sides = [np.log1p(side) for side in _characters(table, columns)]
        elif pair.kind == "covariate" or _hold_numbers(table, columns):
            sides = [as_numbers(table, name, decimal) for name in columns]
        else:
            sides = share_categories([_levels(table, name) for name in columns])
        values.update(zip(paired_columns(pair.kind, pair.name), sides, strict=True))
    return values


def note_unused_pairs(table: Table, used: Collection[str], first_item: str) -> None:
    """Name each unused pair of columns that describes the two options."""
    unused = {keyword(name): name for name in table.headings if name not in used}
    # Columns that end in 1 and 2 are often two questions, unless the items are named so too.
    endings = ["left$", "right"], ["^left", "right"], ["a$", "b"], ["1$", "2"]
    for ending, other in endings[: 4 if first_item.endswith("1") else 3]:
        for word, left in unused.items():
            stem = re.sub(ending, "", word).split(":")[-1]
            if stem and (right := unused.get(re.sub(ending, other, word), left)) != left:
                both = f"{left},{right}"
                both = f"'{both}'" if " " in both else both
                options = f"--length {both}"
                if stem != "length":
                    options = (
                        f"--cue {stem}={both} if they were assigned, --covariate {stem}={both} "
                        f"for observed numbers, or {options} for texts"
                    )
                message = f"did not use {left} and {right}. To allow for them, give {options}."
                table.tell("unused_pair", message, "caveat", columns=[left, right])


def _hold_numbers(table: Table, names: Sequence[str]) -> bool:
    return all(
        table.cells[name].dtype.kind in "iuf" or NumberColumn(table, name).possible
        for name in names
    )


def _levels(table: Table, name: str) -> pd.Categorical:
    cells = as_text(table.cells[name], table.escaped)
    absent = cells.categories.str.lower().isin([*MISSING_WORDS, "false"])
    return rename(cells, cells.categories.where(~absent))


def _characters(table: Table, names: Sequence[str]) -> list[np.ndarray]:
    if _hold_numbers(table, names):
        return [as_whole_numbers(table, name).to_numpy(float, na_value=np.nan) for name in names]
    texts = [as_written(table.cells[name]) for name in names]
    return [per_row(side, side.categories.str.len(), 0) for side in texts]
