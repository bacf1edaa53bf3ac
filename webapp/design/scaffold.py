"""Starting a study from a folder of pictures or a list of texts."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment

import analysis
from webapp.design.fields import CONTROL_CHARACTERS
from webapp.design.loading import STUDY_FILE
from webapp.design.pictures import CONVERTIBLE, for_the_web
from webapp.design.recruiters import id_key
from webapp.design.study import MAX_ITEMS

EXAMPLE_TEXTS = {
    "en": ["Apple", "Banana", "Cherry", "Grape", "Orange", "Peach"],
    "ja": ["りんご", "バナナ", "さくらんぼ", "ぶどう", "みかん", "もも"],
}
PICTURE_FOLDER = "items"
LONGEST_ID = 60
_TABLES = (".csv", ".ods", ".tsv", ".xls", ".xlsx")
_DOCUMENTS = (".doc", ".docx", ".html", ".json", ".odt", ".pdf", ".rtf")
_SYSTEM_FILES = ("__macosx", "desktop.ini", "thumbs.db")


@dataclass
class Draft:
    """The items of a study, and the pictures to write for them, before anything is written."""

    items: list[dict[str, str]]
    pictures: dict[str, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def draft_from_pictures(folder: Path) -> Draft:
    found, others = _find_pictures(folder)
    _require_enough(len(found), f"pictures in {folder}")
    with ThreadPoolExecutor(4) as pool:
        converted = list(pool.map(for_the_web, found))
    if damaged := [file for file, result in zip(found, converted, strict=True) if result is None]:
        raise analysis.InputError(
            f"These cannot be read as pictures: {_listed(damaged)}. Save them again, or move "
            "them out of the folder."
        )
    # Sub-folders often hold the same file names, so they are part of the id.
    names = [" ".join(file.relative_to(folder).with_suffix("").parts) for file in found]
    draft = Draft([], notes=[f"Not pictures, and left out: {_listed(others)}."] if others else [])
    for number, (item, (content, suffix)) in enumerate(
        zip(_unique_ids(names), filter(None, converted), strict=True), 1
    ):
        safe = re.sub(r"[^\w-]+", "-", item).strip("-")[:40]
        name = f"{PICTURE_FOLDER}/{number:02}-{safe}{suffix}"
        label = item.replace("_", " ").strip() or item
        draft.items.append({"id": item, "label": label, "picture": name})
        draft.pictures[name] = content
    return draft


def _find_pictures(folder: Path) -> tuple[list[Path], list[Path]]:
    """The pictures under a folder, with 2 before 10, and the other files that people can see."""

    def natural(file: Path) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.as_posix().casefold())

    visible = [
        file
        for file in sorted(folder.rglob("*"), key=natural)
        if file.is_file()
        and not any(
            part.startswith(".") or part.lower() in _SYSTEM_FILES
            for part in file.relative_to(folder).parts
        )
    ]
    pictures = [file for file in visible if file.suffix.lower() in CONVERTIBLE]
    return pictures, [file for file in visible if file.suffix.lower() not in CONVERTIBLE]


def read_texts(file: Path) -> list[str]:
    """One text a line, or one a row of a spreadsheet with a single column."""
    if file.suffix.lower() not in _TABLES:
        if file.suffix.lower() in _DOCUMENTS or "\0" in (text := analysis.read_text(file)):
            raise analysis.InputError(
                f"{file} is not plain text. Save the texts as a .txt file, one a line."
            )
        return text.split("\n")
    table = analysis.read_table(file, header=False)
    filled = [column for _, column in table.items() if (column != "").any()]
    if len(filled) != 1:
        raise analysis.InputError(
            f"{file} has {len(filled)} columns. Keep only the column of texts, with no heading, "
            "or save the texts as a .txt file, one a line."
        )
    return list(filled[0])


def draft_from_texts(lines: Iterable[str]) -> Draft:
    texts = [text for line in lines if (text := _one_line(line))]
    distinct = list(dict.fromkeys(texts))
    _require_enough(len(distinct), "different texts")
    items = [
        {"id": item, "label": text}
        for item, text in zip(_unique_ids(distinct), distinct, strict=True)
    ]
    repeats = len(texts) - len(distinct)
    return Draft(items, notes=[f"Repeated texts left out: {repeats}."] if repeats else [])


def write_study(folder: Path, draft: Draft, language: str) -> Path:
    """Write the commented study file and its pictures. Nothing that exists is replaced."""
    for name in (STUDY_FILE, *draft.pictures):
        if (folder / name).exists():
            raise analysis.InputError(f"{folder / name} exists already. Choose another folder.")
    environment = Environment(trim_blocks=True, keep_trailing_newline=True)
    # A JSON string is a TOML string.
    environment.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False)
    template = (files("webapp.design") / "template.toml.jinja").read_text(encoding="utf-8")
    plain_name = unicodedata.normalize("NFKD", folder.resolve().name).lower()
    text = environment.from_string(template).render(
        name="-".join(re.findall(r"[a-z0-9]+", plain_name))[:60] or "study",
        language=language,
        items=draft.items,
        has_pictures=bool(draft.pictures),
        questions=2 + min(48, max(10, math.comb(len(draft.items), 2))),
    )
    (folder / PICTURE_FOLDER if draft.pictures else folder).mkdir(parents=True, exist_ok=True)
    for name, content in draft.pictures.items():
        (folder / name).write_bytes(content)
    (folder / STUDY_FILE).write_text(text, encoding="utf-8")
    return folder / STUDY_FILE


def _one_line(text: str) -> str:
    return unicodedata.normalize("NFC", CONTROL_CHARACTERS.sub(" ", text)).strip()


def _unique_ids(names: Iterable[str]) -> list[str]:
    ids: dict[str, str] = {}
    for name in names:
        stem = candidate = _one_line(name)[:LONGEST_ID].strip() or "item"
        copy = 1
        while id_key(candidate) in ids:
            candidate = f"{stem}-{(copy := copy + 1)}"
        ids[id_key(candidate)] = candidate
    return list(ids.values())


def _require_enough(count: int, what: str) -> None:
    if not 2 <= count <= MAX_ITEMS:
        raise analysis.InputError(
            f"A study takes 2 to {MAX_ITEMS:,} items, and the number of {what} is {count:,}. "
            "Check the path."
        )


def _listed(paths: list[Path]) -> str:
    more = f" and {len(paths) - 10} more" if len(paths) > 10 else ""
    return ", ".join(path.name for path in paths[:10]) + more
