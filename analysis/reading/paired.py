"""Cues and covariates: what a file says about each of the two options, in a pair of columns."""

import json
import re
import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.core.columns import LOOKS, paired_columns
from analysis.core.errors import InputError
from analysis.reading.cells import (
    MISSING_WORDS,
    as_written,
    rename,
    share_categories,
    text_of,
)
from analysis.reading.grid import Table, keyword
from analysis.reading.items import one_spelling
from analysis.reading.layouts import SIDE_MARKS, column_called, parts, twins
from analysis.reading.numbers import as_numbers, as_whole_numbers, holds_numbers
from analysis.reading.request import Request

OWN_PAIRED = re.compile(r"(cue|covariate)[_ .](.+)[_ .](?:left|right)", re.IGNORECASE)


class Paired(NamedTuple):
    kind: Any
    name: str
    columns: Sequence[str]
    is_length: bool = False


def find_paired(header: Sequence[str], request: Request) -> list[Paired]:
    """The pairs that the header names in our way, and those that the user named."""
    asked = [Paired("cue", *entry) for entry in request.cues.items()]
    asked += [Paired("covariate", *entry) for entry in request.covariates.items()]
    asked += [Paired("covariate", "length", request.length, True)] if request.length else []
    taken = {keyword(column) for pair in asked for column in pair.columns}
    found = (OWN_PAIRED.fullmatch(name) for name in header if keyword(name) not in taken)
    # A header in another letter case, as in CUE_VOTES_LEFT, has lost the name's own case.
    keys: list[Any] = [
        (match[1].lower(), match[2] if match[1].islower() else match[2].lower())
        for match in filter(None, found)
    ]
    own = [Paired(kind, name, paired_columns(kind, name)) for kind, name in keys]
    return list({pair[:2]: pair for pair in own + asked}.values())


def read_paired(table: Table, pairs: Sequence[Paired], decimal: str | None) -> dict[str, Any]:
    called = ["position", *(pair.name for pair in pairs)]
    values: dict[str, Any] = {}
    for pair in pairs:
        if called.count(pair.name) > 1:
            raise InputError(f"Two cues or covariates would be called {pair.name}. Rename one.")
        columns = [column_called(table, name) for name in pair.columns]
        numeric = all(holds_numbers(table, name) for name in columns)
        if pair.is_length:
            measure = as_whole_numbers if numeric else _characters
            sides: list[Any] = [np.log1p(measure(table, name)) for name in columns]
        elif numeric or pair.kind == "covariate":
            sides = [as_numbers(table, name, decimal) for name in columns]
        else:
            sides = share_categories([_levels(table, name) for name in columns])
            names = one_spelling(table, sides[0].categories)
            sides = [rename(side, names) for side in sides]
        values.update(zip(paired_columns(pair.kind, pair.name), sides, strict=True))
    return values


def note_unused_pairs(table: Table, used: Collection[str], items: Sequence[str]) -> None:
    """Name each unused pair of columns that describes the two options."""
    used = {*LOOKS, *(part for name in used for part in parts(name, table.headings))}
    unused = [name for name in table.headings if name not in used]
    items = [part for name in items for part in parts(name, table.headings)]
    # Columns that end in 1 and 2 are often two questions, unless the items are named so too.
    marks = [pair for pair in SIDE_MARKS[:3] if "1" not in pair or twins(items, *pair)]
    found = {stem: pair for each in marks for stem, pair in twins(unused, *each).items() if stem}
    if found:
        stem, pair = next(iter(found.items()))
        both = shlex.quote(",".join(pair))
        options = f"--length {both}"
        if stem != "length":
            options = (
                f"--cue {stem}={both} for what you assigned, --covariate {stem}={both} for an "
                f"observed number, or {options} for texts"
            )
        names = ", ".join("/".join(pair) for pair in found.values())
        message = f"did not use {names}. To allow for such a pair, give {options}."
        table.tell("unused_pair", message, "caveat", columns=list(map(list, found.values())))


def _levels(table: Table, name: str) -> Any:
    cells = text_of(table, name)
    absent = cells.categories.str.lower().isin([*MISSING_WORDS, "false"])
    return rename(cells, cells.categories.where(~absent))


def _characters(table: Table, name: str) -> np.ndarray:
    """The length of each text. That of a conversation is the length of the model's turns."""
    texts = table.cells[name]
    texts = texts if texts.dtype == "str" else pd.Series(as_written(texts)).astype("str")
    lengths = texts.str.len().fillna(0).to_numpy(copy=True)
    for row in np.flatnonzero(texts.str.startswith('[{"')):
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            turns = json.loads(texts.iloc[row])
            said = [turn["content"] for turn in turns if turn["role"] == "assistant"]
            pieces = (
                s if isinstance(s, str) else "".join(p["text"] or "" for p in s) for s in said
            )
            lengths[row] = sum(map(len, pieces))
    return lengths
