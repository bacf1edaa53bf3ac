"""The columns that describe the person or the question: those of ours, and the attributes."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from analysis.core.columns import ALL_COLUMNS, KINDS
from analysis.reading.cells import (
    as_times,
    as_truth,
    first_value,
    from_codes,
    is_missing,
    per_text,
    rename,
    text_of,
    trimmed,
)
from analysis.reading.grid import Table, keyword
from analysis.reading.items import one_spelling
from analysis.reading.numbers import as_numbers, as_whole_numbers, numbers_or_none
from analysis.reading.paired import OWN_PAIRED
from analysis.reading.request import Request

# What a column means when it is absent, and so what its empty cells mean.
DEFAULTS = {"tie": False, "completed": True, "simulated": False, "sides": True}
PROCEDURES = ("random", "fixed", "bandwagon")
_ABOUT_ITEMS = {"left", "right", "chosen", "emphasized", "chosen_side", "count"}
_RESERVED = {*(keyword(column.name) for column in ALL_COLUMNS), "answerid", "chosenswapped"}


def read_details(table: Table, roles: Mapping[str, str], decimal: str | None) -> dict[str, Any]:
    """The response table's columns that describe the person or the question."""
    values: dict[str, Any] = {}
    for column in ALL_COLUMNS:
        if (name := roles.get(role := column.name)) is None or role in _ABOUT_ITEMS:
            continue
        if column.type == "text":
            values[role] = text_of(table, name)
        elif column.type == "boolean":
            flags = as_truth(table, name, role)
            values[role] = (
                flags.to_numpy(bool, na_value=DEFAULTS[role]) if role in DEFAULTS else flags
            )
            if role == "completed":
                table.note(
                    flags.isna(), "empty_cells", f"took an empty {name} as true in {{rows}}."
                )
        elif column.type == "integer":
            numbers = as_whole_numbers(table, name)
            values[role] = numbers if numbers.dtype.kind == "i" else pd.array(numbers, "Int64")
        else:
            values[role] = (
                as_times(table, name) if column.type == "time" else as_numbers(table, name, decimal)
            )
    for role in ("participant", "procedure", "context"):
        if role in values and values[role].isna().all():
            del values[role]
    if "response_s" in roles:
        values["response_ms"] = 1000 * as_numbers(table, roles["response_s"], decimal)
    if "answer_id" in roles:
        values["answer_id"] = text_of(table, roles["answer_id"])
    if "kind" in roles or "golden" in roles:
        values["kind"] = _kinds(table, roles)
    if "participant" in values:  # MT-Bench gives its judge as a list: the model, then its prompt.
        judges = values["participant"].categories.str.replace(
            r'^\["(.+?)", ".*\]$', r"\1", regex=True
        )
        values["participant"] = rename(values["participant"], judges)
    if "procedure" in values and (empty := values["procedure"].isna()).any():
        raise table.error(empty, f"{roles['procedure']} is empty. Name the procedure in every row.")
    for role in [role for role in ("procedure", "arm") if role in values]:
        names = values[role].categories
        if role == "procedure":
            names = names.where(~names.map(keyword).isin(PROCEDURES), names.map(keyword))
        values[role] = rename(values[role], one_spelling(table, names))
    return values


def _kinds(table: Table, roles: Mapping[str, str]) -> pd.Categorical:
    if "kind" not in roles:
        controls = ~is_missing(text_of(table, roles["golden"]))
        return from_codes(controls * KINDS.index("gold"), KINDS)
    cells, codes = (
        text_of(table, roles["kind"]),
        {"": 0} | {kind: n for n, kind in enumerate(KINDS)},
    )
    kinds = per_text(cells, lambda text: codes.get(keyword(text).removesuffix("check"), -1))
    if (unknown := kinds < 0).any():
        raise table.error(
            unknown,
            f"{roles['kind']} is {first_value(cells, unknown)}. Write {', '.join(KINDS[:-1])} or "
            f"{KINDS[-1]}; if the column means something else, have it ignored with --column kind=",
        )
    return from_codes(kinds, KINDS)


def read_attributes(
    table: Table, taken: Collection[str], request: Request, typed: bool
) -> dict[str, Any]:
    """The columns that have no role. Those that hold numbers, and not codes, become numbers."""
    attributes: dict[str, Any] = {}
    wanted = request.attributes
    for name, column in table.cells.items():
        if (
            not name
            or name in taken
            or not (wanted is None or keyword(name) in map(keyword, wanted))
        ):
            continue
        own = name
        # Under one of our names, the column would be taken for ours.
        while keyword(own) in _RESERVED or OWN_PAIRED.fullmatch(own) or own in attributes:
            own += "_other"
        if own != name and name not in attributes:
            table.roles[name] = own
        attributes[own] = (
            column.array
            if typed
            else _typed(replace(table, cells=column.to_frame()), request.decimal)
        )
    table.attributes = list(attributes)
    return attributes


def _typed(table: Table, decimal: str | None) -> Any:
    name, column = next(table.cells.items())
    if column.dtype.kind in "biufM":
        return column.array
    if (numbers := numbers_or_none(table, name, decimal)) is not None:
        return numbers
    return trimmed(column, table.escaped).array if column.dtype == "str" else text_of(table, name)
