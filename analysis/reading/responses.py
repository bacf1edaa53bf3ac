"""The one reader of comparison files, for every command and for the Python interface."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Literal

import pandas as pd
import pyarrow as pa

from analysis.core.errors import InputError
from analysis.reading.combine import concatenate, name_procedures, separate_participants
from analysis.reading.grid import Header, Table
from analysis.reading.items import settle_look_alikes
from analysis.reading.layouts import check_roles, columns_to_read
from analysis.reading.repeats import refuse_overlap
from analysis.reading.sources import File, Source
from analysis.reading.tables import (
    drop_empty_rows,
    load_table,
    table_from_frame,
)
from analysis.reading.translate import translate


def read_responses(
    source: File | Iterable[File] | pd.DataFrame,
    *,
    columns: Mapping[str, str] | None = None,
    winner_words: Sequence[str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: Literal[".", ","] | None = None,
    procedure_per_file: bool | None = False,
    same_participants: bool = False,
    similar_names: Literal["merge", "keep"] | None = None,
) -> pd.DataFrame:
    """Read one file, several files or a DataFrame, in any known layout, as a response table.

    `columns` maps roles to the file's column names, as in `{"left": "home.team"}`; an empty name
    ignores the role's column. `winner_words` are the file's words for left, right and a tie.
    `procedure_per_file` makes each file a procedure; `None` does so if there are several files
    and none names a procedure. `same_participants` takes an id found in several files as one
    person. `similar_names` settles items whose names differ only in case or spacing.

    `attrs["notes"]` counts every row that was left out, and `attrs["sources"]` holds each file's
    name and SHA-256. Anything ambiguous raises `InputError` with the file, row and remedy.
    """
    named = dict(columns or {})
    _check_options(named, winner_words, decimal, similar_names)
    if isinstance(source, pd.DataFrame):
        table = table_from_frame(source)
        drop_empty_rows(table)
        tables, attrs = [translate(table, named, winner_words, decimal)], dict(source.attrs)
    else:
        header = Header(recognise=partial(columns_to_read, named=named))
        tables, attrs = [], {"sources": []}
        for file in _files(source):
            with ThreadPoolExecutor(1) as pool:
                checksum = pool.submit(file.sha256)
                table = load_table(file, header, encoding, sheet)
                tables.append(translate(table, named, winner_words, decimal))
            attrs["sources"].append({"name": file.name, "sha256": checksum.result()})
        _refuse_copies(attrs["sources"])
    del table  # the cells as text can be several times the size of the result

    # Estimators pass tables through here again, and must not undo what the user has settled.
    if similar_names or not tables[0].read_before:
        settle_look_alikes(tables, similar_names)
    if len(tables) > 1 or procedure_per_file:
        _prepare_to_combine(tables, procedure_per_file, same_participants)
    responses = concatenate(tables)
    notes = list(dict.fromkeys(note for table in tables for note in table.notes))
    if responses.empty:
        raise InputError(" ".join(["No answer is left to analyse.", *notes]))
    attrs.pop("delimiter", None)
    responses.attrs = {"sources": []} | attrs | {"notes": notes, "read": True}
    pa.default_memory_pool().release_unused()
    return responses


def _files(given: Any) -> list[Source]:
    def is_file(thing: Any) -> bool:
        return isinstance(thing, str | os.PathLike | io.IOBase)

    several = isinstance(given, Iterable) and not (is_file(given) or isinstance(given, Mapping))
    files = list(given) if several else [given]
    if not files or not all(map(is_file, files)):
        raise InputError(
            "Give a path or an open file, a list of them, or one DataFrame (pandas.concat joins "
            "several)."
        )
    return [Source.at(file) for file in files]


def _prepare_to_combine(
    tables: Sequence[Table], per_file: bool | None, same_participants: bool
) -> None:
    if per_file is None:
        per_file = not any("procedure" in table.cells for table in tables)
    name_procedures(tables, per_file)
    refuse_overlap(tables)
    if not same_participants:
        separate_participants(tables)


def _refuse_copies(sources: Sequence[Mapping[str, str]]) -> None:
    seen: dict[str, str] = {}
    for source in sources:
        if source["sha256"] in seen:
            raise InputError(
                f"{source['name']} is the same file as {seen[source['sha256']]}, so its answers "
                "would count twice. Give it once."
            )
        seen[source["sha256"]] = source["name"]


def _check_options(
    named: Mapping[str, str],
    winner_words: Sequence[str] | None,
    decimal: str | None,
    similar_names: str | None,
) -> None:
    check_roles(named)
    if winner_words is not None and not 2 <= len(set(winner_words)) == len(winner_words) <= 3:
        raise InputError("Give two or three different winner words: for left, right and a tie.")
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark is '.' or ',', not {decimal!r}.")
    if similar_names not in (None, "merge", "keep"):
        raise InputError(f"similar_names is 'merge' or 'keep', not {similar_names!r}.")
