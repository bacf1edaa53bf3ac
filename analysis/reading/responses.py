"""The one reader of comparison files, for every command and for the Python interface."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import pandas as pd
import pyarrow as pa

from analysis.core.columns import LOOKS
from analysis.core.errors import InputError, listed
from analysis.core.notes import distinct
from analysis.reading.cells import keyword
from analysis.reading.combine import join_files, name_procedures, settle_look_alikes, with_item_ids
from analysis.reading.details import paired_roles
from analysis.reading.formats import load_table
from analysis.reading.grid import Header, Table
from analysis.reading.layouts import find_roles, missing_roles, parts
from analysis.reading.request import Request, word_meanings
from analysis.reading.sources import File, Source
from analysis.reading.tables import fingerprint, table_from_frame
from analysis.reading.translate import translate


def read_responses(
    source: File | Iterable[File] | pd.DataFrame,
    *,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    winner_words: Sequence[str | Sequence[str]] | None = None,
    sides: bool | None = None,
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

    `columns` maps roles to the file's columns, as in `{"left": "home.team"}`; a list joins several,
    and an empty name turns the role off. `winner_words` are the file's words for left, right, a
    tie and no answer. `sides=False` says that the two item columns are not positions. `cues` and
    `covariates` map a name to two columns, left and right, and `length` names two columns of texts
    or of their lengths. Every other column is returned as an attribute, or only `attributes` are.

    `procedure_per_file` makes each file a procedure; `None` does so if there are several files
    and none names a procedure. `same_participants` takes an id found in several files as one
    person. `similar_names` settles items whose names differ only in case or spacing.

    `attrs["notes"]` counts every row that was left out, `attrs["sources"]` holds each file's name
    and SHA-256, and `attrs["roles"]` says which columns are returned under another name. Anything
    ambiguous raises `InputError` with the file, row and remedy.
    """
    named = {
        role: "+".join(map(str, name)) if isinstance(name, list | tuple) else str(name or "")
        for role, name in (columns or {}).items()
    }
    covariates = {**(covariates or {}), **({} if length is None else {"length": length})}
    pairs = {("cue", name): pair for name, pair in (cues or {}).items()}
    pairs |= {("covariate", name): pair for name, pair in covariates.items()}
    attributes = [attributes] if isinstance(attributes, str) else attributes
    words = None if winner_words is None else word_meanings(winner_words)
    request = Request(named, words, sides, pairs, bool(length), attributes, decimal)
    if similar_names not in (None, "merge", "keep"):
        raise InputError(f"similar_names is 'merge' or 'keep', not {similar_names!r}.")

    attrs: dict[Any, Any] = {"sources": []}
    if isinstance(source, pd.DataFrame):
        attrs |= source.attrs
        if "fingerprint" in attrs and attrs["fingerprint"] != fingerprint(source):
            attrs["sources"] = []
        elif "read" in attrs and request == Request() and not (similar_names or procedure_per_file):
            return source.copy(deep=False)
        (table := table_from_frame(source)).drop_empty_rows()
        whole = None if "read" in attrs else partial(table_from_frame, source)
        tables = [translate(table, request, whole)]
        attrs.pop("delimiter", None)
    else:
        tables, attrs["sources"] = _read_files(source, request, encoding, sheet)

    # A table that is passed in again must not undo what the user has settled.
    if similar_names or "read" not in attrs:
        settle_look_alikes(tables, similar_names)
    name_procedures(tables, procedure_per_file)
    pooled = "file" not in (attributes or ())  # Results that are split by file pool nothing.
    cells = join_files(tables, same_participants, pooled) if len(tables) > 1 else tables[0].cells
    responses = with_item_ids(cells)
    attrs["notes"] = distinct(note for table in tables for note in table.notes)
    if responses.empty:
        raise InputError(" ".join(["No answer is left to analyse.", *attrs["notes"]]))
    attrs["roles"] = _roles(tables, responses, attributes or ())
    attrs["attributes"] = list(dict.fromkeys(n for table in tables for n in table.attributes))
    responses.attrs = attrs | {"read": True, "fingerprint": fingerprint(responses)}
    pa.default_memory_pool().release_unused()
    return responses


def _read_files(
    given: Any, request: Request, encoding: str | None, sheet: str | None
) -> tuple[list[Table], list[dict[str, str]]]:
    def load(file: Source, request: Request) -> Table:
        return load_table(file, Header(recognise=partial(_wanted, request)), sheet)

    kinds = str | os.PathLike | io.IOBase
    several = isinstance(given, Iterable) and not isinstance(given, kinds | Mapping)
    files = list(given) if several else [given]
    if not files or not all(isinstance(file, kinds) for file in files):
        raise InputError("Give a path or an open file, a list of them, or one DataFrame.")
    if len(files) > 1 and request.attributes is not None:
        request = replace(request, attributes=[*request.attributes, *LOOKS])
    tables, names = [], dict[str, str]()
    for file in [Source(file, encoding) for file in files]:
        with ThreadPoolExecutor(1) as pool:
            checksum = pool.submit(file.sha256)
            whole = partial(load, file, Request(request.named))
            tables.append(translate(load(file, request), request, whole))
        if twin := names.get(checksum.result()):
            raise InputError(f"{file.name} is the same file as {twin}. Give its answers once.")
        names[checksum.result()] = file.name
    return tables, [{"name": name, "sha256": checksum} for checksum, name in names.items()]


def _wanted(request: Request, header: Sequence[str]) -> list[str]:
    """The columns worth loading, or nothing if this row is not the header."""
    roles = find_roles(header, request.named)
    needed = {keyword(part) for name in roles.values() for part in parts(name, header)}
    if missing_roles(roles) or not needed <= set(map(keyword, header)):
        return []
    needed |= set(map(keyword, paired_roles(header, request).values()))
    needed |= set(map(keyword, header if request.attributes is None else request.attributes))
    return [name for name in header if name and keyword(name) in needed]


def _roles(
    tables: Sequence[Table], responses: pd.DataFrame, asked: Sequence[str]
) -> dict[str, str]:
    """Where to find each of the files' columns that is returned under another name."""
    roles = {name: to for table in tables for name, to in table.roles.items() if to in responses}
    found = {keyword(name): to for name, to in ({n: n for n in responses} | roles).items()}
    for name in asked:
        if keyword(name) not in found:
            headings = dict.fromkeys(name for table in tables for name in table.headings if name)
            raise InputError(f"No column {name!r} has values. The columns: {listed(headings, 40)}.")
        if name not in responses:
            roles[name] = found[keyword(name)]
    return roles
