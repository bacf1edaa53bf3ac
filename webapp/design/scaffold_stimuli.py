"""Starting a study from the stimuli that a researcher has: any table, or a folder per context."""

import math
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import analysis
from webapp.design.mistakes import file_fault
from webapp.design.pictures import CONVERTIBLE, PICTURE_TYPES, WEB_BYTES
from webapp.design.recruiters import id_key
from webapp.design.scaffold import (
    Draft,
    convert_pictures,
    require_enough,
    unique_ids,
    visible_files,
)
from webapp.design.stimuli_reading import COLUMNS, SUFFIXES, TEXT_SUFFIXES

TABLE = "stimuli.csv"
FILE_FOLDER = "stimuli"
# Room is left for a number that keeps two ids apart.
LONGEST_ID = 90
# Reading two texts or playing two clips takes far longer than a glance at two pictures.
MOST_QUESTIONS = 20

_OTHER_HEADINGS = {
    "context": ["prompt_id", "question_id", "scene"],
    "item": ["model", "system"],
    "content": ["answer", "response", "output", "text"],
    "file": ["path", "filename"],
    "prompt": ["question", "query", "instruction"],
}


def draft_from_stimuli(source: Path, columns: dict[str, str]) -> Draft:
    if source.is_dir() and columns:
        raise analysis.InputError(f"--column is for a table, and {source} is a folder.")
    draft = Draft([])
    table = _from_folders(source, draft) if source.is_dir() else _from_table(source, columns, draft)
    _name_contexts_and_items(table, source)
    items = list(table["item"].unique())
    require_enough(len(items), f"items in {source}")
    sizes = table["context"].value_counts() if "context" in table else pd.Series([len(table)])
    if not (pairs := sum(math.comb(size, 2) for size in sizes)):
        raise analysis.InputError(
            f"No context in {source} has two items. Name the column that rows about the same "
            "prompt share: --column context=NAME."
        )
    if "content" in table:
        empty = (table["content"] == "") & (table.get("file", "") == "")
        if empty.any():
            draft.notes.append(
                f"Empty stimuli: {empty.sum()}. They are shown as empty, and count for their "
                f"items. Delete their rows from {TABLE} to leave them out."
            )
    has_prompts = any((table[role] != "").any() for role in table if role.startswith("prompt"))
    if not has_prompts and len(sizes) > 1:
        draft.notes.append(f"No prompt is shown. To show one, add a column `prompt` to {TABLE}.")
    _gather_files(table, source if source.is_dir() else source.parent, draft)

    with TemporaryDirectory() as folder:
        analysis.write_table(
            table[[role for role in COLUMNS if role in table]], Path(folder, TABLE)
        )
        draft.files[TABLE] = Path(folder, TABLE).read_bytes()
    draft.items = [{"id": item} for item in items]
    questions = 2 + min(MOST_QUESTIONS, max(pairs, 4))
    draft.settings = {"stimuli": TABLE, "has_prompts": has_prompts, "questions": questions}
    return draft


def _from_table(source: Path, columns: dict[str, str], draft: Draft) -> pd.DataFrame:
    """The table's columns under the names of their roles."""
    table = analysis.read_table(source)
    draft.notes += table.attrs["notes"]
    headings = {"_".join(name.casefold().split()): name for name in table}
    known = f"Its columns are: {', '.join(table)}."
    found = {}
    for role, name in columns.items():
        if role not in COLUMNS:
            raise analysis.InputError(f"{role!r} is no role. The roles are: {', '.join(COLUMNS)}.")
        found[role] = name if name in table else headings.get("_".join(name.casefold().split()))
        if found[role] is None:
            raise analysis.InputError(f"{source} has no column {name!r}. {known}")
    for role in COLUMNS:
        for key in [role, *_OTHER_HEADINGS.get(role, [])]:
            if key in headings and headings[key] not in found.values():
                found.setdefault(role, headings[key])
    if "context" not in found and (prompt := found.get("prompt") or found.get("prompt_file")):
        found["context"] = prompt
        found.pop("prompt", None)
    for role in ("item", "content"):
        if role not in found and not (role == "content" and "file" in found):
            raise analysis.InputError(
                f"Say which column of {source} holds the {role}: --column {role}=NAME. {known}"
            )
    draft.notes.append("Columns: " + ", ".join(f"{r}={name}" for r, name in found.items()) + ".")
    stimuli = pd.DataFrame({role: table[name] for role, name in found.items()})
    # A context that is written out in words is its own prompt, and a number or a slug is not.
    if "context" in stimuli and not found.keys() & {"prompt", "prompt_file"}:
        in_words = ~stimuli["context"].str.fullmatch(r"[A-Za-z0-9_.:/#-]*")
        if in_words.any():
            stimuli["prompt"] = stimuli["context"]
    return stimuli


def _from_folders(root: Path, draft: Draft) -> pd.DataFrame:
    """A folder for each context, and in it a file for each item and perhaps one called `prompt`."""
    rows: list[dict[str, str]] = []
    prompts: dict[str, dict[str, str]] = {}
    others = []
    for file in visible_files(root):
        path, suffix = file.relative_to(root), file.suffix.lower()
        if suffix not in {*SUFFIXES, *CONVERTIBLE}:
            others.append(path.as_posix())
            continue
        context, is_text = path.parent.as_posix(), suffix in TEXT_SUFFIXES
        value = path.as_posix()
        if is_text:
            value = analysis.read_text(file).strip() if file.stat().st_size else ""
        if file.stem.casefold() == "prompt":
            prompts.setdefault(context, {})["prompt" if is_text else "prompt_file"] = value
        else:
            rows.append(
                {"context": context, "item": file.stem, "content" if is_text else "file": value}
            )
    if others:
        draft.notes.append(f"Not texts, pictures or clips, and left out: {', '.join(others[:10])}.")
    require_enough(min(len(rows), 2), f"stimuli in {root}")
    table = pd.DataFrame([row | prompts.get(row["context"], {}) for row in rows]).fillna("")
    return table.drop(columns="context") if set(table["context"]) == {"."} else table


def _name_contexts_and_items(table: pd.DataFrame, source: Path) -> None:
    """Give each its id, and refuse rows that leave it unclear what to show."""
    roles = [role for role in ("context", "item") if role in table]
    for role in roles:
        if (blank := table[role] == "").any():
            raise analysis.InputError(
                f"Row {table.index[blank][0]} of {source} has no {role}. Fill it in, or remove it."
            )
        # Items' names that differ only in case or spacing are one item, as in the analysis.
        first: dict[str, str] = {}
        key = id_key if role == "item" else str
        spelling = {name: first.setdefault(key(name), name) for name in table[role].unique()}
        ids = dict(zip(first.values(), unique_ids(first.values(), LONGEST_ID), strict=True))
        table[role] = table[role].map({name: ids[usual] for name, usual in spelling.items()})
    if (repeated := table.duplicated(roles)).any():
        row = table[repeated].iloc[0]
        remedy = "Keep one, or give them different names."
        if "context" not in table:
            remedy = "If they answer different prompts, name that column: --column context=NAME."
        raise analysis.InputError(
            f"{source} has more than one stimulus for "
            f"{' and '.join(f'the {role} {row[role]!r}' for role in roles)}. {remedy}"
        )
    for role in {"prompt", "prompt_file"} & set(table):
        given = table[table[role] != ""]
        contexts = given["context"] if "context" in table else [""] * len(given)
        counts = Counter(context for context, _ in set(zip(contexts, given[role], strict=True)))
        if mixed := [context for context, count in counts.items() if count > 1]:
            raise analysis.InputError(
                f"The context {min(mixed)!r} of {source} has several prompts. Give it one, or let "
                "the prompts be the contexts: --column context=NAME."
            )


def _gather_files(table: pd.DataFrame, base: Path, draft: Draft) -> None:
    """Copy the files into the study. Only pictures that browsers cannot show are converted.

    The rest keep every pixel, since their quality may be what is compared.
    """
    roles = [role for role in ("file", "prompt_file") if role in table]
    names = list(dict.fromkeys(name for role in roles for name in table[role] if name))
    paths = {name: base / name.replace("\\", "/") for name in names}
    foreign = [
        path
        for path in paths.values()
        if path.suffix.lower() in CONVERTIBLE - PICTURE_TYPES.keys() and path.is_file()
    ]
    converted = dict(zip(foreign, convert_pictures(foreign), strict=True))
    if foreign:
        draft.notes.append(f"Pictures made small and saved as WebP for browsers: {len(foreign)}.")
    pictures = (path for path in paths.values() if path.suffix.lower() in PICTURE_TYPES)
    if large := sum(path.is_file() and path.stat().st_size > 3 * WEB_BYTES for path in pictures):
        draft.notes.append(
            f"Pictures over {3 * WEB_BYTES // 1000} kB: {large}. They are kept as they are, and "
            "load slowly on phones. Save them smaller unless their detail matters."
        )
    copies = {"": ""}
    for number, (name, path) in enumerate(paths.items(), 1):
        if path not in converted and (fault := file_fault(path, SUFFIXES)):
            raise analysis.InputError(fault)
        content, suffix = converted.get(path) or (path, path.suffix)
        copies[name] = f"{FILE_FOLDER}/{number:04}-{path.stem[:60]}{suffix}"
        draft.files[copies[name]] = content
    for role in roles:
        table[role] = table[role].map(copies)
