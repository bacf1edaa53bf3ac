"""The sensitive columns of a table, and the groups that they form when crossed."""

from collections.abc import Hashable, Sequence
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from analysis.core.errors import InputError, listed
from analysis.learners.features import Table, column, column_names, factorize

Sensitive: TypeAlias = str | int | Sequence[str | int]

MAX_GROUPS = 100


def locate(names: Sequence[Hashable], sensitive: Sensitive) -> list[int]:
    """The positions of the sensitive columns, each given by name or position."""
    several = pd.api.types.is_list_like(sensitive, allow_sets=False)
    wanted: Any = sensitive if several else [sensitive]
    positions = [_position(names, name) for name in wanted]
    if not positions or len(set(positions)) < len(positions):
        raise InputError(f"sensitive must name one column or more, each once, not {sensitive!r}.")
    return positions


def cross(columns: Sequence[Any]) -> tuple[np.ndarray, list[Any]]:
    """Each row's group by number (-1 where a value is missing), and the groups in order.

    A group of one column is its value, and a group of several is a tuple of their values.
    """
    if len(columns) == 1:
        return factorize(columns[0])
    codes, levels = zip(*map(factorize, columns), strict=True)
    known = np.min(codes, axis=0) >= 0
    group = np.full(len(known), -1)
    combined = np.zeros(known.sum(), dtype=np.intp)
    for coded, values in zip(codes, levels, strict=True):
        # Numbering the combinations afresh after each column keeps the numbers from overflowing.
        _, first, combined = np.unique(
            combined * len(values) + coded[known], return_index=True, return_inverse=True
        )
    group[known] = combined
    return group, [
        tuple(values[coded[row]] for coded, values in zip(codes, levels, strict=True))
        for row in np.flatnonzero(known)[first]
    ]


def read_groups(table: Table, positions: Sequence[int]) -> tuple[np.ndarray, list[Any]]:
    """`cross` of a table's sensitive columns, none of which may have a missing value."""
    columns = [column(table, at) for at in positions]
    for at, values in zip(positions, columns, strict=True):
        if missing := int(pd.isna(values).sum()):
            raise InputError(
                f"{subject(table, [at])} is missing (NaN) in {missing:,} rows. Drop those rows, "
                "or give them a group of their own."
            )
    return cross(columns)


def group_name(group: Any) -> str:
    return " & ".join(map(str, group)) if isinstance(group, tuple) else str(group)


def subject(table: Table, positions: Sequence[int]) -> str:
    """How a message about these sensitive columns begins."""
    names = listed(column_names(table)[at] for at in positions)
    return f"The sensitive column {names}" if len(positions) == 1 else f"The crossing of {names}"


def with_placeholders(table: Table, names: list[Hashable], positions: Sequence[int]) -> Table:
    """A table that lacks the sensitive columns, widened to the `names` that it had in training.

    The added columns are there to keep the others in place, and must not be read. A table that
    differs in another way comes back as it is.
    """
    given = column_names(table)
    named = any(isinstance(name, str) for name in given)
    absent = [at for at in positions if not (named and names[at] in given)]
    kept = [name for at, name in enumerate(names) if at not in absent]
    if not absent or (given != kept if named else len(given) != len(kept)):
        return table
    source = np.zeros(len(names), dtype=np.intp)
    source[np.setdiff1d(range(len(names)), absent)] = range(len(kept))
    if not isinstance(table, pd.DataFrame):
        return table[:, source]
    return table.iloc[:, source].set_axis(names if named else range(len(names)), axis="columns")


def _position(names: Sequence[Hashable], sensitive: Any) -> int:
    if isinstance(sensitive, Integral) and not isinstance(sensitive, bool):
        if sensitive in names and names.index(sensitive) != sensitive:
            raise InputError(
                f"sensitive={sensitive} could be a position, or the name of the column at "
                f"{names.index(sensitive)}. Name the columns with text: X.rename(columns=str)."
            )
        if -len(names) <= int(sensitive) < len(names):
            return int(sensitive) % len(names)
        raise InputError(f"sensitive={sensitive} is outside X, which has {len(names)} columns.")
    if not isinstance(sensitive, str):
        raise InputError(
            "sensitive must be the name or position of a column of X, or a list of those, not "
            f"{sensitive!r}."
        )
    if sensitive in names:
        return names.index(sensitive)
    # A ColumnTransformer hands "sex" on as "remainder__sex".
    prefixed = [at for at, name in enumerate(names) if str(name).endswith(f"__{sensitive}")]
    if len(prefixed) == 1:
        return prefixed[0]
    if not any(isinstance(name, str) for name in names):
        raise InputError(
            f"X has no column names, so {sensitive!r} cannot be found. Give its position, or pass "
            "a DataFrame (in a Pipeline, call set_output(transform='pandas'))."
        )
    raise InputError(f"X has no column {sensitive!r}. Its columns are {listed(names)}.")
