"""The columns that describe the person, the question or the two options, rather than who won."""

import json
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.core.columns import ALL_COLUMNS, KINDS, LOOKS, paired_columns, paired_names
from analysis.core.errors import InputError
from analysis.reading import cells, values
from analysis.reading.cells import keyword, rename
from analysis.reading.grid import Table
from analysis.reading.layouts import OWN_NAMES, SIDE_MARKS, parts, twins
from analysis.reading.request import Request

# What a column means when it is absent, and so what its empty cells mean.
DEFAULTS = {"tie": False, "completed": True, "simulated": False, "sides": True}
_READERS = {
    "text": Table.text,
    "boolean": values.as_truth,
    "integer": values.as_whole_numbers,
    "number": values.as_numbers,
    "time": values.as_times,
}
_ABOUT_ITEMS = {"left", "right", "chosen", "emphasized", "chosen_side", "count"}
_RESERVED = {*map(keyword, OWN_NAMES), "answerid", "chosenswapped"}
_OWN_PAIRED = re.compile(r"(cue|covariate)[_ .](.+)[_ .](?:left|right)", re.IGNORECASE)


def read_details(table: Table) -> None:
    """Give their types to our own columns that describe the person or the question."""
    found = table.cells
    for column in ALL_COLUMNS:
        if (role := column.name) in found and role not in _ABOUT_ITEMS:
            found[role] = pd.Series(_READERS[column.type](table, role), found.index, copy=False)
    pa.default_memory_pool().release_unused()
    if "completed" in found:
        table.note(found["completed"].isna(), "empty_cells", "took {rows} as completed.")
    for role in DEFAULTS.keys() & found.columns:
        found[role] = found[role].to_numpy(bool, na_value=DEFAULTS[role])
    for role in {"participant", "procedure", "context"} & set(found):
        if found[role].isna().all():
            del found[role]
    if "response_s" in found:
        found["response_ms"] = 1000 * values.as_numbers(table, "response_s")
    if "kind" in found:
        found["kind"] = _kinds(table)
    elif "golden" in found:
        controls = ~cells.is_missing(table.text("golden"))
        found["kind"] = cells.from_codes(controls * KINDS.index("gold"), KINDS)
    if "participant" in found:  # MT-Bench gives its judge as a list: the model, then its prompt.
        judges = found["participant"].array
        models = judges.categories.str.replace(r'^\["(.+?)", ".*\]$', r"\1", regex=True)
        found["participant"] = rename(judges, models)
    if "procedure" in found:
        table.refuse(found["procedure"].isna(), "Name the procedure in every row.", "procedure")
        names = (procedures := found["procedure"].array).categories
        ours = names.map(keyword).isin(["random", "fixed", "bandwagon"])
        found["procedure"] = rename(procedures, names.where(~ours, names.map(keyword)))
    for role in filter(found.__contains__, ("procedure", "arm")):
        found[role] = rename(found[role].array, _one_spelling(table, found[role].cat.categories))


def _kinds(table: Table) -> pd.Categorical:
    codes = {"": 0} | {kind + end: n for n, kind in enumerate(KINDS) for end in ("", "check")}
    kinds = cells.per_text(table.text("kind"), lambda text: codes.get(keyword(text), -1), np.int8)
    remedy = "if the column means something else, have it ignored with --column kind="
    table.refuse(kinds < 0, f"Write one of {', '.join(KINDS)}; {remedy}", "kind")
    return cells.from_codes(kinds, KINDS)


def _one_spelling(table: Table, names: pd.Index) -> pd.Index:
    """Names of arms or levels, where those that differ only in case or spacing are one."""
    groups = cells.spellings(names)
    for group in (group for group in groups.values() if len(group) > 1):
        table.tell("merged_names", f"took {group[0]!r} as {group[-1]!r}.")
    return pd.Index([groups[cells.plain_name(name)][-1] for name in names], dtype="str")


def paired_roles(header: Sequence[str], request: Request) -> dict[str, str]:
    """The column of each side of each cue and covariate, named in our way or by the user."""
    taken = {keyword(column) for pair in request.pairs.values() for column in pair}
    found = filter(None, (_OWN_PAIRED.fullmatch(n) for n in header if keyword(n) not in taken))
    # A header in another letter case, as in CUE_VOTES_LEFT, has lost the name's own case.
    keys: list[Any] = [(m[1].lower(), m[2] if m[1].islower() else m[2].lower()) for m in found]
    roles, called = dict[str, str](), ["position"]
    for (kind, name), pair in ({key: paired_columns(*key) for key in keys} | request.pairs).items():
        if name in called:
            raise InputError(f"Two cues or covariates would be called {name}. Rename one.")
        called.append(name)
        roles.update(zip(paired_columns(kind, name), pair, strict=True))
    return roles


def read_paired(table: Table, has_length: bool) -> None:
    """A covariate holds numbers, and a cue either numbers or levels."""
    for name in paired_names("covariate", table.cells):
        left, right = pair = paired_columns("covariate", name)
        read = _log_length if has_length and name == "length" else values.as_numbers
        table.cells[left], table.cells[right] = [read(table, side) for side in pair]
    for name in paired_names("cue", table.cells):
        left, right = pair = paired_columns("cue", name)
        if all(values.holds_numbers(table, side) for side in pair):
            table.cells[left], table.cells[right] = (values.as_numbers(table, s) for s in pair)
        else:
            sides = cells.share_categories(*map(table.text, pair))
            levels = _one_spelling(table, sides[0].categories)
            levels = levels.where(~levels.str.lower().isin([*cells.MISSING_WORDS, "false"]))
            table.cells[left], table.cells[right] = (rename(side, levels) for side in sides)


def _log_length(table: Table, name: str) -> np.ndarray:
    if all(values.holds_numbers(table, side) for side in paired_columns("covariate", "length")):
        return np.log1p(np.asarray(values.as_whole_numbers(table, name), float))
    return np.log1p(np.asarray(table.cells[name].map(_characters), float))


def _characters(cell: Any) -> int:
    """The length of a text. That of a conversation is the length of the model's turns."""
    if (text := cells.spell(cell)).startswith('[{"'):
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            said = [turn["content"] for turn in json.loads(text) if turn["role"] == "assistant"]
            turns = ([{"text": turn}] if isinstance(turn, str) else turn for turn in said)
            return sum(len(part["text"] or "") for turn in turns for part in turn)
    return len(text)


def note_unused_pairs(table: Table) -> None:
    """Name each unused pair of columns that describes the two options."""
    used = {role: parts(name, table.headings) for role, name in table.labels.items()}
    unused = [n for n in table.headings if not any(n in each for each in (LOOKS, *used.values()))]
    # Columns that end in 1 and 2 are often two questions, unless the items are named so too.
    marks = [m for m in SIDE_MARKS[:3] if "1" not in m or twins(used["left"] + used["right"], *m)]
    found = {stem: pair for each in marks for stem, pair in twins(unused, *each).items() if stem}
    if found:
        stem, pair = next(iter(found.items()))
        both, names = shlex.quote(",".join(pair)), ", ".join(map("/".join, found.values()))
        options = f"--length {both}"
        if stem != "length":
            options = (
                f"--cue {stem}={both} for what you assigned, --covariate {stem}={both} for an "
                f"observed number, or {options} for texts"
            )
        message = f"did not use {names}. To allow for such a pair, give {options}."
        table.tell("unused_pair", message, "caveat", columns=list(map(list, found.values())))


def read_attributes(table: Table, wanted: Sequence[str] | None) -> pd.DataFrame:
    """The columns that have no role. A file's are numbers where they hold nothing else."""
    found, keywords = {}, {*map(keyword, table.headings if wanted is None else wanted)}
    for name, column in table.cells.items():
        if (own := name) and keyword(name) in keywords:
            # Under one of our names, the column would be taken for ours.
            while keyword(own) in _RESERVED or _OWN_PAIRED.fullmatch(own) or own in found:
                own += "_other"
            if own != name and name not in found:
                table.roles[name] = own
            found[own] = column.array
    table.cells = pd.DataFrame(found, table.cells.index, copy=False)
    for name in () if table.typed else found:
        if table.cells[name].dtype.kind not in "biufM":
            table.cells[name] = values.as_numbers_or_text(table, name)
    return table.cells
