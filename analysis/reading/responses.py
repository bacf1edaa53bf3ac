"""The one reader of comparison files, for every command and for the Python interface."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Literal

import pandas as pd
import pyarrow as pa

from analysis.core.errors import InputError, listed
from analysis.core.notes import distinct
from analysis.reading.combine import concatenate, name_procedures, separate_participants
from analysis.reading.grid import Header, Table, keyword
from analysis.reading.items import settle_look_alikes
from analysis.reading.layouts import check_roles, columns_to_read
from analysis.reading.paired import find_paired
from analysis.reading.provenance import fingerprint
from analysis.reading.repeats import refuse_overlap
from analysis.reading.request import Request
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
    cues: Mapping[str, Sequence[str]] | None = None,
    covariates: Mapping[str, Sequence[str]] | None = None,
    length: Sequence[str] | None = None,
    attributes: Sequence[str] | None = None,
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

    `cues` and `covariates` map a name to two columns, left and right, and `length` names two
    columns of texts or of their lengths. Every other column is returned as an attribute, or only
    those in `attributes`; `attrs["roles"]` says which columns are returned under another name.

    `attrs["notes"]` counts every row that was left out, and `attrs["sources"]` holds each file's
    name and SHA-256. Anything ambiguous raises `InputError` with the file, row and remedy.
    """
    check_roles(columns or {})
    request = Request(
        columns or {}, winner_words, cues or {}, covariates or {}, length, attributes, decimal
    )
    if similar_names not in (None, "merge", "keep"):
        raise InputError(f"similar_names is 'merge' or 'keep', not {similar_names!r}.")
    if isinstance(source, pd.DataFrame):
        attrs = dict(source.attrs)
        if "fingerprint" in attrs and attrs["fingerprint"] != fingerprint(source):
            attrs["sources"] = []
        elif (
            attrs.get("read") and request == Request() and not (similar_names or procedure_per_file)
        ):
            return source.copy(deep=False)
        table = table_from_frame(source)
        drop_empty_rows(table)
        tables = [translate(table, request)]
    else:
        header = Header(recognise=partial(_columns_to_read, request=request))
        tables, attrs = [], {"sources": []}
        for file in _files(source):
            with ThreadPoolExecutor(1) as pool:
                checksum = pool.submit(file.sha256)
                table = load_table(file, header, encoding, sheet)
                tables.append(translate(table, request))
            attrs["sources"].append({"name": file.name, "sha256": checksum.result()})
        _refuse_copies(attrs["sources"])
    del table  # the cells as text can be several times the size of the result

    # Estimators pass tables through here again, and must not undo what the user has settled.
    if similar_names or not tables[0].read_before:
        settle_look_alikes(tables, similar_names)
    if len(tables) > 1 or procedure_per_file:
        _prepare_to_combine(tables, procedure_per_file, same_participants)
    responses = concatenate(tables)
    notes = distinct(note for table in tables for note in table.notes)
    if responses.empty:
        raise InputError(" ".join(["No answer is left to analyse.", *notes]))
    attrs.pop("delimiter", None)
    responses.attrs = {"sources": []} | attrs
    responses.attrs |= {
        "notes": notes,
        "roles": _roles(tables, responses, attributes or ()),
        "attributes": list(dict.fromkeys(name for table in tables for name in table.attributes)),
        "read": True,
        "fingerprint": fingerprint(responses),
    }
    pa.default_memory_pool().release_unused()
    return responses


def _columns_to_read(header: Sequence[str], request: Request) -> Sequence[str]:
    needed = columns_to_read(header, request.named)
    if needed and request.attributes is None:
        return header
    paired = [name for pair in find_paired(header, request) for name in pair.columns]
    wanted = set(map(keyword, [*paired, *(request.attributes or ())]))
    return needed and [name for name in header if name in needed or keyword(name) in wanted]


def _roles(
    tables: Sequence[Table], responses: pd.DataFrame, asked: Sequence[str]
) -> dict[str, str]:
    """Where to find each of the files' columns that is returned under another name."""
    roles = {name: to for table in tables for name, to in table.roles.items() if to in responses}
    found = {keyword(name): to for name, to in ({n: n for n in responses} | roles).items()}
    for name in asked:
        if keyword(name) not in found:
            headings = dict.fromkeys(name for table in tables for name in table.headings)
            raise InputError(
                f"There is no column {name!r} to use. The columns: {listed(headings, 40)}."
            )
        if name not in responses:
            roles[name] = found[keyword(name)]
    return roles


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
