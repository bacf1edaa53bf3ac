"""A user's table as features: spellings merged, useless columns dropped, gaps filled.

Each function adds to `notes` whatever it changed.
"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.core.errors import InputError, listed
from analysis.core.notes import Note
from analysis.learners.discretizer import MAX_NUMERIC_LEVELS
from analysis.learners.participants import ENDS_IN_ID
from analysis.reading.cells import MISSING_WORDS, keyword, truth_of


def find_column(table: pd.DataFrame, name: str, option: str) -> str:
    """The table's own spelling of a column that the user named."""
    if name in table:
        return name
    matches = [title for title in table if keyword(title) == keyword(name)]
    if len(matches) != 1:
        raise InputError(
            f"{option}: there is no column {name!r}. Use one of {listed([*table], 40)}."
        )
    return matches[0]


def tidy_text(values: pd.Series, is_role: bool, notes: list[Note]) -> pd.Series:
    """Text as categories, with blanks missing and spellings that differ only in case merged."""
    if pd.api.types.is_numeric_dtype(values):
        return values
    codes, spellings = pd.factorize(values)
    keys = [" ".join(text.casefold().split()) for text in spellings.tolist()]
    missing = MISSING_WORDS - {"none", "nat"}  # as levels, these are an answer and a name
    given = [text for text, key in zip(spellings, keys, strict=True) if key not in missing]
    # Single letters are left alone: beside T and F, N may be neutral.
    if all(truth_of(text) is not None and (text[1:] or text.isdigit()) for text in given):
        keys = [key if key in missing else str(truth_of(key)) for key in keys]
    elif is_role and "na" in keys and all(re.fullmatch("[A-Z]{2,5}", text) for text in given):
        missing -= {"na"}  # beside EU or APAC, it may well be North America
        text = f"In {values.name}, NA is taken as a value. Empty the cells if it is missing."
        notes.append(Note("na_is_value", text, "caveat", column=values.name))
    usual: dict[str, str] = {}
    for at in np.argsort(-np.bincount(codes), kind="stable"):
        if keys[at] not in missing:
            usual.setdefault(keys[at], spellings[at])
    if odd := [
        text for text, key in zip(spellings, keys, strict=True) if usual.get(key, text) != text
    ]:
        text = f"In {values.name}, {listed(odd, 5)} joined the usual spelling."
        notes.append(Note("spellings_merged", text, column=values.name))
    order = {key: position for position, key in enumerate(sorted(usual))}
    recoded = np.array([order.get(key, -1) for key in keys])[codes]
    levels = pd.Categorical.from_codes(recoded, [usual[key] for key in order])
    _refuse_spoilt_numbers(values, levels)
    return pd.Series(levels, index=values.index)


def _refuse_spoilt_numbers(values: pd.Series, levels: pd.Categorical) -> None:
    """A stray word must not turn a column of measurements into hundreds of categories."""
    spellings = levels.categories.astype("str")
    if len(spellings) <= MAX_NUMERIC_LEVELS or spellings.str.match("0[0-9]").any():
        return
    is_word = ~spellings.str.fullmatch(r"[-+]?[0-9][0-9., ]*(?:[eE][-+]?[0-9]+)?")
    words = values[np.append(is_word, False)[levels.codes]]
    # Accountants write negative numbers as (12) or 12-, which may be half of a column.
    negatives = words.str.fullmatch(r"\([0-9., ]+\)|[0-9., ]+-").all()
    if 0 < len(words) < len(values) / (1 if negatives else 20):
        place = f"{words.index.name or 'row'} {words.index[0]}".strip()
        raise InputError(
            f"The column {values.name!r} holds numbers, but {place} has "
            f"{words.iloc[0]!r}. Correct or empty every such cell ({len(words):,} in all), or "
            "leave the column out with --ignore."
        )


def useless_columns(X: pd.DataFrame, notes: list[Note]) -> Iterator[str]:
    for name, values in X.items():
        if values.isna().all():
            reason = "it is empty"
        elif isinstance(values.dtype, pd.CategoricalDtype) and values.nunique() > len(X) / 2:
            reason = "its text differs in most rows, like an id"
        elif _is_row_number(name, values):
            # In a table sorted by its target, this would give the answer away.
            reason = "it numbers the rows, like an id"
        else:
            continue
        notes.append(Note("column_left_out", f"Left out the column {name}: {reason}.", column=name))
        yield name


def _is_row_number(name: str, values: pd.Series) -> bool:
    if not (pd.api.types.is_integer_dtype(values) and values.is_unique):
        return False
    counts_up = len(values) > MAX_NUMERIC_LEVELS and (np.diff(values) == 1).mean() > 0.9
    return counts_up or bool(ENDS_IN_ID.search(name))


def fill_numbers(X: pd.DataFrame, notes: list[Note]) -> pd.DataFrame:
    """Missing numbers become the median beside a flag, from which each fit learns their meaning."""
    gappy = [name for name in X.select_dtypes("number") if X[name].hasnans]
    if gappy:
        text = f"Missing numbers in {listed(gappy)} are flagged, and learnt like a category."
        notes.append(Note("missing_numbers", text, columns=gappy))
    flags = {f"{name} (missing)": X[name].isna() for name in gappy}
    return X.fillna(X[gappy].median()).assign(**flags)
