"""Attributes: the columns that have no role, kept so that results can be split by them."""

from collections.abc import Collection, Sequence
from typing import Any

from analysis.core.columns import ALL_COLUMNS
from analysis.core.errors import InputError
from analysis.reading.cells import as_text
from analysis.reading.grid import Table, keyword
from analysis.reading.numbers import NumberColumn

_RESERVED = {keyword(column.name) for column in ALL_COLUMNS}


def read_attributes(
    table: Table, used: Collection[str], wanted: Sequence[str] | None, decimal: str | None
) -> dict[str, Any]:
    """The wanted columns among those not `used`. `table.roles` learns where each one went."""
    asked = {keyword(name): name for name in wanted or ()}
    attributes = {}
    for position, name in enumerate(table.cells.columns):
        if name in used or (wanted is not None and keyword(name) not in asked):
            continue
        own = name
        # Under one of our names, the column would be taken for ours.
        while keyword(own) in _RESERVED or own in attributes:
            own += "_other"
        column = table.cells.iloc[:, position]
        attributes[own] = (
            column.array if table.typed else _typed(Table("", column.to_frame()), table, decimal)
        )
        if own != name:
            table.roles.setdefault(name, own)
    return attributes


def _typed(alone: Table, table: Table, decimal: str | None) -> Any:
    name = alone.cells.columns[0]
    alone.delimiter = table.delimiter
    if alone.cells[name].dtype.kind in "biufM":
        return alone.cells[name].array
    column = NumberColumn(alone, name)
    try:
        if column.is_numeric:
            return column.typed(decimal, None)
    except InputError:
        pass  # No result depends on an attribute's decimal mark, so it stays as it was written.
    return as_text(alone.cells[name], table.escaped)
